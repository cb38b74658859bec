"""The one assertion of the interop tests."""

from support.every_type import all_filters, rows_of
from support.filters import matching_ids
from support.rows import by_id


def assert_reads(reader, schema, filters=None):
    """The reader must find the shared rows, with the columns of `schema`, with and without filters."""
    rows = rows_of(schema)
    assert by_id(reader.rows()) == by_id(rows)
    for row_filter in all_filters(schema) if filters is None else filters:
        assert reader.ids(row_filter) == matching_ids(row_filter, rows), row_filter
