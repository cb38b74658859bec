"""What a new table looks like, in the form that the library takes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from bergy import _convert, _native
from bergy.partitioning import UNPARTITIONED_PARTITION_SPEC, PartitionSpec
from bergy.schema import Schema
from bergy.table.sorting import UNSORTED_SORT_ORDER, SortOrder
from bergy.typedef import EMPTY_DICT, Properties

if TYPE_CHECKING:
    import pyarrow as pa


def define_table(
    schema: Schema | pa.Schema,
    location: str | os.PathLike[str] | None,
    partition_spec: PartitionSpec = UNPARTITIONED_PARTITION_SPEC,
    sort_order: SortOrder = UNSORTED_SORT_ORDER,
    properties: Properties = EMPTY_DICT,
) -> _native.Definition:
    if not hasattr(schema, "__arrow_c_schema__"):
        raise ValueError(f"expected a bergy.schema.Schema or an Arrow schema, got {type(schema).__name__}")
    return _native.table_definition(
        schema.model_dump_json() if isinstance(schema, Schema) else None,
        None if isinstance(schema, Schema) else schema.__arrow_c_schema__(),
        partition_spec.model_dump_json() if partition_spec.fields else None,
        _native.texts(),
        sort_order.model_dump_json() if sort_order.fields else None,
        _native.texts(),
        None if location is None else os.fspath(location),
        _convert.properties(properties),
    )


def define_by_terms(
    partition_by: Iterable[str] | None, sort_by: Iterable[str] | None, properties: Properties
) -> _native.Definition:
    """Of a table that takes its columns from the rows that are written."""
    terms = _native.texts(*_convert.names(partition_by or ()))
    sort_terms = _native.texts(*_convert.names(sort_by or ()))
    return _native.table_definition(
        None, None, None, terms, None, sort_terms, None, _convert.properties(properties)
    )
