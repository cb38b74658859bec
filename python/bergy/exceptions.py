"""Bergy's own exceptions.

Built-in ones cover the rest: ValueError for a bad argument or rows that do not fit, OSError and
FileNotFoundError for storage, and NotImplementedError for a feature that is refused by name.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bergy.checks import CheckResult


class NamespaceAlreadyExistsError(Exception):
    """The catalog already has a namespace of that name."""


class NamespaceNotEmptyError(Exception):
    """The namespace still holds tables or other namespaces."""


class NoSuchNamespaceError(Exception):
    """The catalog has no namespace of that name."""


class TableAlreadyExistsError(Exception):
    """The catalog already has a table of that name."""


class NoSuchTableError(Exception):
    """The catalog has no table of that name."""


# PyIceberg has a class of its own for a table in Glue or Hive that is of another format.
NoSuchIcebergTableError = NoSuchTableError


class ViewAlreadyExistsError(Exception):
    """The catalog already has a view, or a table, of that name."""


class NoSuchViewError(Exception):
    """The catalog has no view of that name."""


class NoSuchPropertyException(Exception):
    """A required catalog property is not set."""


class ValidationError(ValueError):
    """A type or other piece of metadata breaks the specification."""


class NotInstalledError(ModuleNotFoundError):
    """The method needs a package that is not installed."""


class RESTError(Exception):
    """A REST catalog refused a request, or gave an answer that makes no sense."""


class BadRequestError(RESTError):
    """The catalog found the request invalid: 400."""


class UnauthorizedError(RESTError):
    """The catalog does not accept the credentials: 401."""


class ForbiddenError(RESTError):
    """The credentials do not allow the request: 403."""


class AuthorizationExpiredError(RESTError):
    """The token has expired, and there is no way to get another: 419."""


class TooManyRequestsError(RESTError):
    """The catalog still throttled after every retry: 429."""


class ServerError(RESTError):
    """The catalog failed: 500, 502 or 504."""


class ServiceUnavailableError(RESTError):
    """The catalog is out of service: 503."""


class OAuthError(RESTError):
    """No token was given for the client's credentials."""


class CommitFailedException(Exception):
    """The commit did not land, and its files are gone."""


# PyIceberg has a class of its own for a change that conflicts with another writer's.
ValidationException = CommitFailedException


class CommitStateUnknownException(RESTError):
    """The commit may have landed. Its files are kept: refresh the table and look before trying again."""


class CorruptFileError(OSError, ValueError):
    """A stored file is cut off or breaks its format."""


class AuditFailedError(Exception):
    """A check failed, so nothing was published. `failures` has the result of each one that did."""

    def __init__(self, message: str, failures: Iterable[CheckResult] = ()) -> None:
        super().__init__(message)
        self.failures = list(failures)
