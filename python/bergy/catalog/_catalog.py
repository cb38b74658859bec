"""What every catalog offers. An identifier is a dotted name or a tuple of levels."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from bergy import _convert, _native
from bergy._convert import dotted
from bergy.catalog._definition import define_by_terms, define_table
from bergy.catalog._notebook import catalog_html
from bergy.catalog._transaction import CatalogTransaction
from bergy.catalog._views import Views
from bergy.exceptions import (
    NamespaceAlreadyExistsError,
    NoSuchNamespaceError,
    NoSuchTableError,
    TableAlreadyExistsError,
)
from bergy.expressions import BooleanExpression
from bergy.partitioning import UNPARTITIONED_PARTITION_SPEC, PartitionSpec
from bergy.schema import Schema
from bergy.table import CreateTableTransaction, Table, WriteResult
from bergy.table._row_changes import write_data, write_options
from bergy.table.maintenance._health import RunReport, run_report
from bergy.table.refs import MAIN_BRANCH
from bergy.table.sorting import UNSORTED_SORT_ORDER, SortOrder
from bergy.typedef import EMPTY_DICT, Identifier, Properties

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa


class PropertiesUpdateSummary(NamedTuple):
    removed: list[str]
    updated: list[str]
    missing: list[str]  # asked to be removed, but not set


def _flatten(properties: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in properties.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def catalog_properties(properties: Mapping[str, Any]) -> _native.Properties:
    """`ssl={"cabundle": x}` is the property ssl.cabundle, and None leaves a property unset."""
    return _convert.properties(dict(_flatten(properties)))


def open_as(catalog_type: str, name: str, *properties: Mapping[str, Any]) -> _native.Catalog:
    """From these properties alone, so that no configured secret goes to a server that it is not meant for."""
    merged = {key: value for given in properties for key, value in given.items()}
    return _native.catalog_open(name, catalog_properties(merged | {"type": catalog_type}))


class Catalog(Views):
    """Open one with `bergy.connect` or `load_catalog`. Threads may share it."""

    def __init__(self, handle: _native.Catalog) -> None:
        self._handle = handle
        self.name, self.properties = _native.catalog_describe(handle)

    @classmethod
    def _restore(cls, saved: str) -> Catalog:
        catalog = object.__new__(cls)
        Catalog.__init__(catalog, _native.catalog_restore(saved))
        return catalog

    def __reduce__(self) -> tuple[Any, ...]:
        """The pickle holds the properties, secrets too."""
        state = {name: value for name, value in vars(self).items() if name not in ("_handle", "properties")}
        return self._restore, (_native.catalog_save(self._handle),), state

    def create_namespace(self, namespace: str | Identifier, properties: Properties = EMPTY_DICT) -> None:
        _native.catalog_create_namespace(self._handle, dotted(namespace), _convert.properties(properties))

    def create_namespace_if_not_exists(
        self, namespace: str | Identifier, properties: Properties = EMPTY_DICT
    ) -> None:
        with suppress(NamespaceAlreadyExistsError):
            self.create_namespace(namespace, properties)

    def drop_namespace(self, namespace: str | Identifier) -> None:
        """Fails while the namespace holds tables or other namespaces."""
        _native.catalog_drop_namespace(self._handle, dotted(namespace))

    def namespace_exists(self, namespace: str | Identifier) -> bool:
        try:
            self.load_namespace_properties(namespace)
        except NoSuchNamespaceError:
            return False
        return True

    def list_namespaces(self, namespace: str | Identifier = ()) -> list[Identifier]:
        """Those directly under `namespace`, or at the top."""
        names = _native.catalog_list_namespaces(self._handle, dotted(namespace) if namespace else None)
        return [_native.names_split(name) for name in names]

    def load_namespace_properties(self, namespace: str | Identifier) -> dict[str, str]:
        return _native.catalog_load_namespace(self._handle, dotted(namespace))

    def update_namespace_properties(
        self,
        namespace: str | Identifier,
        removals: Iterable[str] | None = None,
        updates: Properties = EMPTY_DICT,
    ) -> PropertiesUpdateSummary:
        removals = _convert.names(removals or ())
        before = self.load_namespace_properties(namespace)
        _native.catalog_update_namespace(
            self._handle, dotted(namespace), _convert.properties(updates), _native.texts(*removals)
        )
        return PropertiesUpdateSummary(
            removed=[key for key in removals if key in before],
            updated=list(updates or ()),
            missing=[key for key in removals if key not in before],
        )

    def create_table(
        self,
        identifier: str | Identifier,
        schema: Schema | pa.Schema,
        location: str | os.PathLike[str] | None = None,
        partition_spec: PartitionSpec = UNPARTITIONED_PARTITION_SPEC,
        sort_order: SortOrder = UNSORTED_SORT_ORDER,
        properties: Properties = EMPTY_DICT,
    ) -> Table:
        """Field ids are assigned afresh, and the spec and the order follow them."""
        definition = define_table(schema, location, partition_spec, sort_order, properties)
        return Table(_native.catalog_create_table(self._handle, dotted(identifier), definition), self)

    def create_table_if_not_exists(
        self,
        identifier: str | Identifier,
        schema: Schema | pa.Schema,
        location: str | os.PathLike[str] | None = None,
        partition_spec: PartitionSpec = UNPARTITIONED_PARTITION_SPEC,
        sort_order: SortOrder = UNSORTED_SORT_ORDER,
        properties: Properties = EMPTY_DICT,
    ) -> Table:
        try:
            return self.create_table(identifier, schema, location, partition_spec, sort_order, properties)
        except TableAlreadyExistsError:
            return self.load_table(identifier)

    def create_table_transaction(
        self,
        identifier: str | Identifier,
        schema: Schema | pa.Schema,
        location: str | os.PathLike[str] | None = None,
        partition_spec: PartitionSpec = UNPARTITIONED_PARTITION_SPEC,
        sort_order: SortOrder = UNSORTED_SORT_ORDER,
        properties: Properties = EMPTY_DICT,
    ) -> CreateTableTransaction:
        """The table appears at the commit, with the changes made until then."""
        definition = define_table(schema, location, partition_spec, sort_order, properties)
        handle = _native.transaction_begin_create(self._handle, dotted(identifier), definition)
        return CreateTableTransaction(handle, cache(lambda: self.load_table(identifier)))

    def transaction(self) -> CatalogTransaction:
        """Changes to several tables that commit together, or not at all."""
        return CatalogTransaction(self)

    def load_table(self, identifier: str | Identifier) -> Table:
        return Table(_native.catalog_load_table(self._handle, dotted(identifier)), self)

    def table_exists(self, identifier: str | Identifier) -> bool:
        try:
            self.load_table(identifier)
        except NoSuchTableError:
            return False
        return True

    def list_tables(self, namespace: str | Identifier) -> list[Identifier]:
        return [
            _native.names_split(name) for name in _native.catalog_list_tables(self._handle, dotted(namespace))
        ]

    def register_table(
        self, identifier: str | Identifier, metadata_location: str | os.PathLike[str], overwrite: bool = False
    ) -> Table:
        """Gives a name to the table that a metadata file describes. One that it replaces keeps its files."""
        file = os.fspath(metadata_location)
        handle = _native.catalog_register_table(self._handle, dotted(identifier), file, overwrite)
        return Table(handle, self)

    def rename_table(self, from_identifier: str | Identifier, to_identifier: str | Identifier) -> Table:
        _native.catalog_rename_table(self._handle, dotted(from_identifier), dotted(to_identifier))
        return self.load_table(to_identifier)

    def drop_table(self, identifier: str | Identifier) -> None:
        """Forgets the table and leaves its files."""
        _native.catalog_drop_table(self._handle, dotted(identifier))

    def purge_table(self, identifier: str | Identifier) -> None:
        """Drops the table and deletes its files."""
        _native.catalog_purge_table(self._handle, dotted(identifier))

    def write(
        self,
        identifier: str | Identifier,
        data: Any,
        mode: str = "append",
        *,
        where: str | BooleanExpression | None = None,
        join_cols: Iterable[str] | None = None,
        schema_mode: str | None = None,
        partition_by: Iterable[str] | None = None,
        sort_by: Iterable[str] | None = None,
        table_properties: Properties = EMPTY_DICT,
        snapshot_properties: Properties = EMPTY_DICT,
        branch: str = MAIN_BRANCH,
    ) -> WriteResult:
        """Writes `data`, as `Table.append` takes it, in one commit, which also sets `table_properties`.

        `mode` is "append", "overwrite" (all rows, or those of `where`) or "upsert" (by `join_cols`).
        `schema_mode` "merge" adds columns and widens types; "overwrite" also drops those that the data lacks.
        A missing namespace and table are created, with `partition_by` terms such as "day(ts)" and `sort_by`
        terms such as "ts desc nulls last".
        """
        started = time.perf_counter()
        name = dotted(identifier)
        definition = define_by_terms(partition_by, sort_by, table_properties)
        options = write_options(
            branch, snapshot_properties, mode=mode, schema_mode=schema_mode, where=where, join_cols=join_cols
        )
        counts = write_data(
            data,
            lambda rows: _native.catalog_write(self._handle, name, rows, definition, options),
            lambda: self._schema_for_no_batches(name),
            mode,
            schema_mode,
        )
        return WriteResult(*counts, seconds=time.perf_counter() - started)

    def sql(
        self, query: str, params: Any = None, connection: duckdb.DuckDBPyConnection | None = None
    ) -> duckdb.DuckDBPyRelation:
        """A lazy DuckDB query over this catalog's tables, such as `select * from shop.orders`."""
        from bergy._duckdb import run_sql

        return run_sql(self, query, params, connection)

    def maintain(self, namespace: str | Identifier, *, dry_run: bool = False) -> RunReport:
        """Runs the maintenance of each table in and below the namespace. One that fails raises nothing."""
        return run_report(_native.catalog_maintain(self._handle, dotted(namespace), dry_run), dry_run)

    def _schema_for_no_batches(self, name: str) -> pa.Schema:
        try:
            return self.load_table(name).schema().as_arrow()
        except NoSuchTableError:
            raise ValueError(f"cannot create {name} from an empty iterator, which has no schema") from None

    @staticmethod
    def identifier_to_tuple(identifier: str | Identifier) -> Identifier:
        return _native.names_split(identifier) if isinstance(identifier, str) else tuple(identifier)

    @staticmethod
    def table_name_from(identifier: str | Identifier) -> str:
        return Catalog.identifier_to_tuple(identifier)[-1]

    @staticmethod
    def namespace_from(identifier: str | Identifier) -> Identifier:
        return Catalog.identifier_to_tuple(identifier)[:-1]

    @staticmethod
    def namespace_to_string(identifier: str | Identifier, err: type[Exception] = ValueError) -> str:
        levels = [level.strip() for level in Catalog.identifier_to_tuple(identifier)]
        if not levels or "" in levels:
            raise err(f"{identifier!r} is no namespace: it has no level, or a blank one")
        return ".".join(levels)

    @staticmethod
    def identifier_to_database(identifier: str | Identifier, err: type[Exception] = ValueError) -> str:
        match Catalog.identifier_to_tuple(identifier):
            case (database,):
                return database
        raise err(f"{identifier!r} is no database, whose name has one level")

    @staticmethod
    def identifier_to_database_and_table(
        identifier: str | Identifier, err: type[Exception] = ValueError
    ) -> tuple[str, str]:
        match Catalog.identifier_to_tuple(identifier):
            case (database, table):
                return database, table
        raise err(f"{identifier!r} is not a database and a table, as in shop.orders")

    def close(self) -> None:
        """Never needed: the connection closes with the last object that uses it."""

    def __enter__(self) -> Catalog:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _repr_html_(self) -> str:
        return catalog_html(self)

    def __repr__(self) -> str:
        return f"{self.name} ({type(self)})"
