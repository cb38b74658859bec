"""`bergy sql`. The C command chooses the format, and the library writes it."""

from __future__ import annotations

import argparse
import signal
import sys
from typing import TYPE_CHECKING, Any

from bergy import _command, _native
from bergy._duckdb._views import connect, quote

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

# To a bergy_text_format.
_TEXT_FORMATS = {"csv": 0, "jsonl": 1, "ndjson": 1, "json": 2, "table": 3}
# Iceberg has nothing like these, so they are written as DuckDB spells them.
_WRITTEN_AS_TEXT = {
    "interval",
    "bit",
    "union",
    "time with time zone",
    "time_ns",
    "bignum",
    "uhugeint",
    "variant",
}


def _has_no_counterpart(kind: Any) -> bool:
    if kind.id in ("list", "array", "struct", "map"):
        return any(_has_no_counterpart(child) for _, child in kind.children if not isinstance(child, int))
    return kind.id in _WRITTEN_AS_TEXT


def _writable(rows: DuckDBPyRelation) -> DuckDBPyRelation:
    """With types that the library knows, and no name twice."""
    columns = []
    taken = set()
    for number, (given, kind) in enumerate(zip(rows.columns, rows.types, strict=True), 1):
        name, repeats = given, 0
        while name in taken:
            repeats += 1
            name = f"{given}_{repeats}"
        taken.add(name)
        cast = "::VARCHAR" if _has_no_counterpart(kind) else "::DECIMAL(20)" if kind.id == "ubigint" else ""
        columns.append(f"#{number}{cast} AS {quote(name)}")
    return rows.project(", ".join(columns))


def _query(options: argparse.Namespace) -> None:
    connection = connect(None)
    connection.execute("SET enable_progress_bar = false")
    rows = _command.open_catalog(options).sql(options.query, connection=connection)
    if rows is None:
        return

    stream = _writable(rows).__arrow_c_stream__()
    if options.format == "parquet":
        _native.write_parquet(stream, options.output)
    elif options.output == "-":
        _native.write_text(stream, _TEXT_FORMATS[options.format], sys.stdout.fileno())
    else:
        with open(options.output, "wb") as file:
            _native.write_text(stream, _TEXT_FORMATS[options.format], file.fileno())


def main() -> int:
    parser = _command.make_parser("sql")
    parser.add_argument("query")
    parser.add_argument("--format", type=str.lower, choices=[*_TEXT_FORMATS, "parquet"], default="csv")
    parser.add_argument("-o", "--output", default="-")
    options = parser.parse_args()
    # A query commits nothing, so Ctrl-C can end it at once, as it ends `bergy scan`.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _command.run(lambda: _query(options))
