"""The methods that change rows. On a table each is one commit; on a transaction each waits for the commit."""

from __future__ import annotations

import os
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from bergy import _arrow, _convert, _given_rows, _native
from bergy.expressions import BooleanExpression
from bergy.expressions._logic import as_expression
from bergy.expressions.literals import TimestampLiteral, TimestampNanoLiteral, literal
from bergy.schema import Schema
from bergy.table._nested_values import to_array
from bergy.table._reports import UpsertResult, WriteResult
from bergy.table._scan import ALWAYS_TRUE
from bergy.table.refs import MAIN_BRANCH
from bergy.typedef import EMPTY_DICT, Properties
from bergy.types import _check_zone

if TYPE_CHECKING:
    import pyarrow as pa

_Result = TypeVar("_Result")

# In the order of bergy_write_mode and bergy_schema_mode.
_MODES = ("append", "overwrite", "overwrite_partitions", "upsert")
_SCHEMA_MODES = (None, "merge", "overwrite")
_NULL = (0, None)


class _OwnBranch(str):
    """The default of `branch=`. It reads as main, and in an audit means the branch that is audited."""


OWN_BRANCH = _OwnBranch(MAIN_BRANCH)


def write_options(
    branch: str | None,
    snapshot_properties: Properties,
    *,
    case_sensitive: bool = True,
    mode: str = "append",
    schema_mode: str | None = None,
    where: str | BooleanExpression | None = None,
    join_cols: Iterable[str] | None = None,
    updates: bool = True,
    inserts: bool = True,
    equality_deletes: bool = False,
    constraint: BooleanExpression | None = None,
) -> _native.WriteOptions:
    return _native.write_options(
        branch,
        _convert.properties(snapshot_properties),
        case_sensitive,
        _convert.choice("mode", mode, _MODES),
        _convert.choice("schema_mode", schema_mode, _SCHEMA_MODES),
        None if where is None else as_expression(where)._compile(),
        _native.texts(*_convert.names(join_cols or ())),
        updates,
        inserts,
        equality_deletes,
        None if constraint is None else constraint._compile(),
    )


def write_data(
    data: Any,
    write: Callable[[object], _Result],
    table_schema: Callable[[], pa.Schema],
    mode: str = "append",
    schema_mode: str | None = None,
) -> _Result:
    """Calls `write` with the rows, or with a way to have Ray's workers write them."""
    if _arrow.is_instance(data, "pandas", "DataFrame") and not len(data) and schema_mode != "overwrite":
        data = _given_rows.typed_like_table(_given_rows.as_reader(data).read_all(), table_schema)
    if not _arrow.is_instance(data, "ray.data", "Dataset"):
        return _given_rows.write_rows(data, write, table_schema)

    from bergy.integrations.ray import _write_dataset

    return _write_dataset(data, write, table_schema, mode, schema_mode)


class RowChanges(ABC):
    """With `branch=None`, a snapshot builds on main but moves no branch, and can be cherry-picked later."""

    _own_branch = MAIN_BRANCH

    @abstractmethod
    def _change(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls a function of the library with a transaction and the arguments."""

    @abstractmethod
    def _schema(self) -> Schema: ...

    def _options(
        self, branch: str | None, snapshot_properties: Properties, **more: Any
    ) -> _native.WriteOptions:
        return write_options(
            self._own_branch if branch is OWN_BRANCH else branch, snapshot_properties, **more
        )

    def _write(self, df: Any, options: _native.WriteOptions, mode: str = "append") -> WriteResult:
        counts = write_data(
            df,
            lambda rows: self._change(_native.transaction_write, rows, options),
            lambda: self._schema().as_arrow(),
            mode,
        )
        return WriteResult(*counts, seconds=0)

    def append(
        self, df: Any, snapshot_properties: Properties = EMPTY_DICT, branch: str | None = OWN_BRANCH
    ) -> None:
        """Adds rows. Columns match by name, and a missing one gets its write default, else null.

        `df` is anything that offers an Arrow C stream or array (pyarrow, Polars, a DuckDB relation, a scan),
        a pandas frame, whose index counts where it has names, or an iterator of these. It is streamed. A Ray
        dataset is written by its workers.
        """
        self._write(df, self._options(branch, snapshot_properties))

    def overwrite(
        self,
        df: Any,
        overwrite_filter: str | BooleanExpression = ALWAYS_TRUE,
        snapshot_properties: Properties = EMPTY_DICT,
        case_sensitive: bool = True,
        branch: str | None = OWN_BRANCH,
    ) -> None:
        """Replaces the rows that match with all those of `df`, in one snapshot."""
        where = as_expression(overwrite_filter)
        options = self._options(
            branch, snapshot_properties, case_sensitive=case_sensitive, mode="overwrite", where=where
        )
        self._write(df, options)

    def dynamic_partition_overwrite(
        self, df: Any, snapshot_properties: Properties = EMPTY_DICT, branch: str | None = OWN_BRANCH
    ) -> None:
        """Replaces the partitions in which `df` has rows."""
        self._write(df, self._options(branch, snapshot_properties, mode="overwrite_partitions"))

    def upsert(
        self,
        df: Any,
        join_cols: Iterable[str] | None = None,
        when_matched_update_all: bool = True,
        when_not_matched_insert_all: bool = True,
        case_sensitive: bool = True,
        branch: str | None = OWN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
        *,
        equality_deletes: bool = False,
    ) -> UpsertResult:
        """Replaces the rows whose key is in `df`, where they differ, and inserts the others.

        The key is `join_cols`, else the identifier fields. With `equality_deletes`, the table is not read and
        every row counts as inserted; not every engine can then read the table.
        """
        options = self._options(
            branch,
            snapshot_properties,
            case_sensitive=case_sensitive,
            mode="upsert",
            join_cols=join_cols,
            updates=when_matched_update_all,
            inserts=when_not_matched_insert_all,
            equality_deletes=equality_deletes,
        )
        result = self._write(df, options, "upsert")
        return UpsertResult(result.rows_updated, result.rows_inserted)

    def delete(
        self,
        delete_filter: str | BooleanExpression = ALWAYS_TRUE,
        snapshot_properties: Properties = EMPTY_DICT,
        case_sensitive: bool = True,
        branch: str | None = OWN_BRANCH,
    ) -> None:
        """Deletes the rows that match. When none does, it warns and makes no snapshot."""
        where = as_expression(delete_filter)
        options = self._options(branch, snapshot_properties, case_sensitive=case_sensitive, where=where)
        snapshot_id, *_ = self._change(_native.transaction_delete, options)
        if snapshot_id is None:
            warnings.warn("Delete operation did not match any records", stacklevel=2)

    def _assignment(
        self, column: str, value: Any, case_sensitive: bool
    ) -> tuple[str, tuple[int, Any], object]:
        if value is None:
            return column, _NULL, None
        if getattr(value, "ndim", 0) > 0:
            value = value.tolist()
        if not isinstance(value, (list, tuple, Mapping)) and not hasattr(value, "as_py"):
            constant = literal(value)
            if isinstance(constant, (TimestampLiteral, TimestampNanoLiteral)):
                _check_zone(value, column, self._schema().find_type(column, case_sensitive))
            return column, constant._to_native(), None

        pyarrow = _arrow.require("pyarrow")
        field = self._schema().find_field(column, case_sensitive)
        is_scalar = hasattr(value, "as_py")
        array = pyarrow.repeat(value, 1) if is_scalar else to_array([value], field.field_type, column)
        return column, _NULL, pyarrow.table({field.name: array}).__arrow_c_stream__()

    def update(
        self,
        values: Mapping[str, Any],
        where: str | BooleanExpression = ALWAYS_TRUE,
        snapshot_properties: Properties = EMPTY_DICT,
        case_sensitive: bool = True,
        branch: str | None = OWN_BRANCH,
    ) -> WriteResult:
        """Sets columns, or dotted fields of structs, to constants in the rows that match."""
        started = time.perf_counter()
        assignments = tuple(self._assignment(*item, case_sensitive) for item in values.items())
        options = self._options(
            branch, snapshot_properties, case_sensitive=case_sensitive, where=as_expression(where)
        )
        counts = self._change(_native.transaction_update, assignments, options)
        return WriteResult(*counts, seconds=time.perf_counter() - started)

    def add_files(
        self,
        file_paths: Iterable[str | os.PathLike[str]],
        snapshot_properties: Properties = EMPTY_DICT,
        check_duplicate_files: bool = True,
        branch: str | None = OWN_BRANCH,
    ) -> None:
        """Adopts Parquet files where they lie. From then on they are the table's, to delete too."""
        paths: Iterable[Any] = [file_paths] if isinstance(file_paths, (str, os.PathLike)) else file_paths
        locations = _native.texts(*(os.fspath(path) for path in paths))
        options = self._options(branch, snapshot_properties)
        self._change(_native.transaction_add_files, locations, not check_duplicate_files, options)
