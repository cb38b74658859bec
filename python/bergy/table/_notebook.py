"""A table in a notebook, from its metadata alone."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from bergy import _html
from bergy._convert import EPOCH
from bergy.table.metadata import TableMetadata
from bergy.transforms import IdentityTransform, Transform

# Iceberg's own properties. Others are the user's, and may be secret.
_SHOWN_PROPERTIES = ("comment", "commit.", "gc.", "history.", "read.", "write.")
_TOTALS = {
    "Records in data files": "total-records",
    "Data files": "total-data-files",
    "Delete files": "total-delete-files",
    "Bytes": "total-files-size",
}


def _term(metadata: TableMetadata, transform: Transform, source_id: int) -> str:
    column = metadata.schema().find_column_name(source_id) or f"field {source_id}"
    return column if isinstance(transform, IdentityTransform) else f"{transform}({column})"


def _facts(metadata: TableMetadata) -> Iterator[tuple[str, object]]:
    partitioning = (_term(metadata, field.transform, field.source_id) for field in metadata.spec().fields)
    order = (
        f"{_term(metadata, field.transform, field.source_id)} {field.direction.value}"
        for field in metadata.sort_order().fields
    )
    yield "Location", _html.shown_location(metadata.location)
    yield "Format version", metadata.format_version
    yield "Partitioned by", ", ".join(partitioning) or None
    yield "Sorted by", ", ".join(order) or None
    yield "Snapshots", len(metadata.snapshots)
    yield "Branches and tags", ", ".join(sorted(metadata.refs)) or None

    if snapshot := metadata.current_snapshot():
        committed = EPOCH + timedelta(milliseconds=snapshot.timestamp_ms)
        yield "Current snapshot", f"{snapshot.snapshot_id}, of {committed:%Y-%m-%d %H:%M:%S} UTC"
        for name, key in _TOTALS.items():
            total = snapshot.summary and snapshot.summary[key]
            yield name, int(total) if total and total.isdecimal() else total
    for key, value in sorted(metadata.properties.items()):
        if key.startswith(_SHOWN_PROPERTIES):
            yield key, _html.shown_location(value)


def table_html(name: str, metadata: TableMetadata) -> str:
    return _html.titled(f"Table {name}", _html.facts(_facts(metadata)), metadata.schema()._repr_html_())
