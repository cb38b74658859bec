"""A catalog's calls on views."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from bergy import _convert, _native
from bergy._convert import dotted
from bergy.catalog._definition import define_table
from bergy.exceptions import NoSuchViewError, TableAlreadyExistsError, ViewAlreadyExistsError
from bergy.schema import Schema
from bergy.typedef import EMPTY_DICT, Identifier, Properties
from bergy.view import View, ViewMetadata, ViewVersion

if TYPE_CHECKING:
    import pyarrow as pa


def _view(name: str, file: str, json: str) -> View:
    return View(_native.names_split(name), ViewMetadata.model_validate_json(json), file)


class Views:
    """REST and SQL catalogs have views. The others raise NotImplementedError."""

    _handle: _native.Catalog

    def create_view(
        self,
        identifier: str | Identifier,
        schema: Schema | pa.Schema,
        view_version: ViewVersion,
        location: str | os.PathLike[str] | None = None,
        properties: Properties = EMPTY_DICT,
    ) -> View:
        """`schema` has the query's columns. Nothing runs the query, or checks it."""
        name = dotted(identifier)
        queries = [item.root for item in view_version.representations]
        created = _native.catalog_create_view(
            self._handle,
            name,
            define_table(schema, location, properties=properties),
            _native.texts(*(query.dialect for query in queries)),
            _native.texts(*(query.sql for query in queries)),
            view_version.default_catalog,
            _native.texts(*view_version.default_namespace),
            _convert.properties(view_version.summary),
        )
        return _view(name, *created)

    def register_view(self, identifier: str | Identifier, metadata_location: str | os.PathLike[str]) -> View:
        """Gives a name to the view that a metadata file describes."""
        name = dotted(identifier)
        try:
            return _view(name, *_native.catalog_load_view(self._handle, name, os.fspath(metadata_location)))
        except ViewAlreadyExistsError as error:
            if self.view_exists(name):
                raise
            raise TableAlreadyExistsError(str(error)) from None

    def load_view(self, identifier: str | Identifier) -> View:
        name = dotted(identifier)
        return _view(name, *_native.catalog_load_view(self._handle, name, None))

    def view_exists(self, identifier: str | Identifier) -> bool:
        try:
            self.load_view(identifier)
        except NoSuchViewError:
            return False
        return True

    def list_views(self, namespace: str | Identifier) -> list[Identifier]:
        return [
            _native.names_split(name) for name in _native.catalog_list_views(self._handle, dotted(namespace))
        ]

    def drop_view(self, identifier: str | Identifier) -> None:
        _native.catalog_drop_view(self._handle, dotted(identifier))
