"""Write, audit, publish."""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from bergy import _native
from bergy.checks import Check, CheckResult, holds
from bergy.exceptions import AuditFailedError
from bergy.expressions import BooleanExpression
from bergy.table._function_check import FunctionCheck
from bergy.table._scan import ALWAYS_TRUE, DataScan
from bergy.table._transaction import Transaction
from bergy.table.metadata import TableMetadata
from bergy.table.refs import MAIN_BRANCH
from bergy.typedef import EMPTY_DICT

if TYPE_CHECKING:
    from bergy.schema import Schema
    from bergy.table._table import Table

_Result = TypeVar("_Result")
CheckLike: TypeAlias = Check | str | BooleanExpression | Callable[[DataScan], Any]
_ONLY_IN_A_BLOCK = "an audit takes changes inside its one `with` block, and publishes at the end of that"


class _Running(NamedTuple):
    transaction: _native.Transaction
    audit: _native.Audit
    table: _native.Table


def _as_check(given: CheckLike) -> Check | FunctionCheck:
    if isinstance(given, (str, BooleanExpression)):
        return holds(given)
    return given if isinstance(given, Check) else FunctionCheck(given)


class Audit(Transaction):
    """A transaction that is published at the end of its `with` block, if every check passes.

    Make one with `Table.audit`. `branch` names its private branch, and afterwards `results` has those of the
    last run of the checks.
    """

    def __init__(self, get_table: Callable[[], Table], checks: Iterable[CheckLike], target: str) -> None:
        self._set_up(get_table, autocommit=False)
        self._own_branch = target
        self._checks = [_as_check(check) for check in checks]
        # They run first in each round, stop the publication by raising, and have no results.
        self._guards: list[FunctionCheck] = []
        self._running: _Running | None = None
        self._staged: TableMetadata | None = None
        self.branch = ""
        self.results: list[CheckResult] = []

    def _begin(self, transaction: _native.Transaction) -> None:
        """The transaction may be one that creates its table."""
        audit, table, self.branch = _native.audit_begin(transaction, self._own_branch)
        self._running = _Running(transaction, audit, table)
        self._handle = transaction
        self._note_staged()

    def _require_running(self) -> _Running:
        if self._running is None:
            raise RuntimeError(_ONLY_IN_A_BLOCK)
        return self._running

    def _note_staged(self) -> None:
        self._staged = TableMetadata(_native.transaction_metadata(self._require_running().transaction))

    def _check_usable(self) -> None:
        self._require_running()
        if self._is_in_library:
            raise RuntimeError(
                "an audit cannot be changed by its checks, nor by the iterator that it is reading"
            )

    def _change(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        with self._lock:
            result = self._call(function, *arguments)
            _native.audit_save(self._require_running().audit)
            self._note_staged()
            return result

    @property
    def table_metadata(self) -> TableMetadata:
        """The table as it would be published."""
        return self._staged if self._running and self._staged else self._get_table().metadata

    def schema(self) -> Schema:
        return self._schema()

    def scan(
        self,
        row_filter: str | BooleanExpression = ALWAYS_TRUE,
        selected_fields: Iterable[str] = ("*",),
        case_sensitive: bool = True,
        limit: int | None = None,
    ) -> DataScan:
        """Rows of the table as it would be published. Read them before the audit ends."""
        return DataScan(
            self._require_running().table,
            self.table_metadata,
            row_filter=row_filter,
            selected_fields=selected_fields,
            case_sensitive=case_sensitive,
            snapshot_id=None,
            options=EMPTY_DICT,
            limit=limit,
            ref=self._own_branch if self._is_on_side_branch() else None,
            as_of=None,
        )

    def _is_on_side_branch(self) -> bool:
        """Until its first write, a missing branch stands at main's head."""
        return self._own_branch != MAIN_BRANCH and self._own_branch in self.table_metadata.refs

    def _scan_for_check(self) -> DataScan:
        self._note_staged()
        return self.scan()

    def _publication(self) -> tuple[_native.Audit, tuple[_native.Check, ...]]:
        return self._require_running().audit, tuple(
            check._compile() if isinstance(check, Check) else check.compile(self._scan_for_check)
            for check in (*self._guards, *self._checks)
        )

    def _end(self) -> None:
        """Abandons the audit, unless it has ended."""
        with self._lock:
            running, self._running, self._handle = self._running, None, None
            if running is None:
                return
            found = zip(self._checks, _native.audit_results(running.audit)[len(self._guards) :], strict=False)
            self.results = [
                CheckResult._from_native(result) if isinstance(check, Check) else check.result
                for check, result in found
            ]
            try:
                _native.audit_abandon(running.audit)
            except Exception as error:
                # The exception that ended the block matters more.
                warnings.warn(f"the branch {self.branch} is left to sweep: {error}", stacklevel=3)

    def commit_transaction(self) -> Table:
        raise RuntimeError(_ONLY_IN_A_BLOCK)

    def __enter__(self) -> Audit:
        with self._lock:
            if self._staged is not None:
                raise RuntimeError(_ONLY_IN_A_BLOCK)
            self._begin(_native.transaction_begin(self._get_table()._handle))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            publish_all([self])
        else:
            self._end()


def _list_failures(audits: list[Audit], names: list[str]) -> AuditFailedError:
    lines: list[str] = []
    failures: list[CheckResult] = []
    for audit, name in zip(audits, names, strict=True):
        failed = [result for result in audit.results if not result]
        if failed:
            lines.append(
                f"{name} failed {len(failed)} of {len(audit.results)} checks, so nothing was published:"
            )
        lines += [textwrap.indent(str(result), "  ") for result in failed]
        failures += failed
    return AuditFailedError("\n".join(lines), failures)


def _publish(audits: list[Audit], is_atomic: bool) -> None:
    with ExitStack() as held:
        for audit in audits:
            held.enter_context(audit._lock)
            held.callback(audit._end)
        for audit in audits:
            audit._check_usable()
            audit._is_in_library = True
        _native.audit_publish(tuple(audit._publication() for audit in audits), is_atomic)


def publish_all(audits: list[Audit], is_atomic: bool = True) -> None:
    """Publishes running audits once all have passed their checks: in one commit, or else in turn."""
    names = [_native.table_name(audit._require_running().table) for audit in audits]
    try:
        return _publish(audits, is_atomic)
    except AuditFailedError:
        failure: BaseException = _list_failures(audits, names)
    except RuntimeError as stopped:
        every = [check for audit in audits for check in (*audit._guards, *audit._checks)]
        functions = [check for check in every if isinstance(check, FunctionCheck)]
        failure = next((check.exception for check in functions if check.exception is not None), stopped)
    raise failure
