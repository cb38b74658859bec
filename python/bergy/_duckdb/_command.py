"""`bergy sql`. The C command chooses the format, and the library writes it."""

from __future__ import annotations

import argparse
import contextlib
import difflib
import signal
import sys
from typing import TYPE_CHECKING, Any

from bergy import _command, _native
from bergy._duckdb._views import connect, quote
from bergy.exceptions import NoSuchNamespaceError, NoSuchTableError

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from bergy.catalog import Catalog

# To a bergy_text_format.
_TEXT_FORMATS = {"csv": 0, "jsonl": 1, "json": 2, "table": 3}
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


def _with_suggestion(error: NoSuchTableError, catalog: Catalog) -> NoSuchTableError:
    namespace, _, name = str(error).rpartition(": ")[2].rpartition(".")
    with contextlib.suppress(NoSuchNamespaceError, ValueError):
        for close in difflib.get_close_matches(name, [table[-1] for table in catalog.list_tables(namespace)]):
            return NoSuchTableError(f"{error}; did you mean '{namespace}.{close}'?")
    return error


def _write_text(stream: object, options: argparse.Namespace, descriptor: int) -> None:
    look = (options.width, options.color, options.unicode, options.spreadsheet)
    # The reader has what it wanted, as `head` does.
    with contextlib.suppress(BrokenPipeError):
        _native.write_text(stream, _TEXT_FORMATS[options.format], descriptor, *look)


def _query(options: argparse.Namespace) -> None:
    connection = connect(None)
    connection.execute("SET enable_progress_bar = false")
    catalog = _command.open_catalog(options)
    try:
        rows = catalog.sql(options.query, connection=connection)
    except NoSuchTableError as error:
        raise _with_suggestion(error, catalog) from None
    if rows is None:
        return

    stream = _writable(rows).__arrow_c_stream__()
    if options.format == "parquet":
        _native.write_parquet(stream, options.output)
    elif options.output == "-":
        _write_text(stream, options, sys.stdout.fileno())
    else:
        with open(options.output, "wb") as file:
            _write_text(stream, options, file.fileno())


def main() -> int:
    parser = _command.make_parser("sql")
    parser.add_argument("query")
    parser.add_argument("--format", type=str.lower, choices=[*_TEXT_FORMATS, "parquet"], default="csv")
    parser.add_argument("-o", "--output", default="-")
    parser.add_argument("--width", type=int, default=0)
    for flag in ("--color", "--unicode", "--spreadsheet"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    # A query commits nothing, so Ctrl-C can end it at once, as it ends `bergy scan`.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _command.run(lambda: _query(options))
