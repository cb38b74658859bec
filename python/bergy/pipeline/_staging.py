"""Writing a step's rows to an audit of its table."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from bergy import _given_rows, _native
from bergy.catalog._definition import define_by_terms
from bergy.pipeline import _ledger, _results
from bergy.pipeline._graph import Graph
from bergy.pipeline._ledger import Ledger, Position
from bergy.pipeline._records import Run
from bergy.pipeline._state import Result
from bergy.table import Table
from bergy.table._audit import Audit
from bergy.table._row_changes import write_options

if TYPE_CHECKING:
    import pyarrow as pa

    from bergy.catalog import Catalog


def positions_after(run: Run, graph: Graph, ledger: Ledger, table_name: str) -> list[Position]:
    """An output that keeps its rows also keeps its place in the sources that this run leaves out."""
    sources = graph.outputs[table_name].sources
    reached = [
        Position(name, pin.table_uuid, pin.snapshot_id, graph.keepers_of(name) if sources[name] else [])
        for name, pin in sorted(run.inputs.items())
        if name in sources
    ]
    if run.replay_of or graph.replaces(table_name):
        return reached
    return reached + ledger.positions_besides(sources, _ledger.uuids_of(run))


def _rows_of(result: Result) -> Any:
    reader = _results.stream(result.path)
    if not reader.schema.names:
        return []
    types = result.facts.duckdb_types
    if not types or not any(name in kind for kind in types for name in ("UUID", "HUGEINT", "DECIMAL")):
        return reader

    # A write fits such columns of a relation to the table's.
    from bergy._duckdb._views import connect, quote

    names = reader.schema.names
    casts = [f"#{place + 1}::{kind} AS {quote(names[place])}" for place, kind in enumerate(types)]
    return connect(None).from_arrow(reader).project(", ".join(casts))


class Staging:
    def __init__(self, catalog: Catalog, run: Run, graph: Graph, name: str, table: Table | None) -> None:
        """`table` is None if it does not exist yet."""
        node = graph.outputs[name]
        assert node.step.output
        self._catalog = catalog
        self._run = run
        self._output = node.step.output
        self._table = table
        self._summary = {
            **self._output.snapshot_properties,
            **_ledger.summary_of(run, positions_after(run, graph, Ledger(table, run.pipeline), name)),
        }
        self.audit = Audit(partial(catalog.load_table, self._output.table), node.step.checks, run.branch)

    def _table_schema(self) -> pa.Schema:
        if self._table is None:
            raise ValueError(
                f"cannot create {self._output.table} from a step that yields nothing, not even columns"
            )
        return self._table.schema().as_arrow()

    def _fitted(self, result: Result) -> Any:
        if result.facts.rows_out == 0 and self._table and self._output.schema_mode != "overwrite":
            no_rows = _results.read(result.path)
            return _given_rows.typed_like_table(no_rows, self._table_schema) if no_rows.num_columns else []
        return _rows_of(result)

    def _begin(self, rows: object) -> _native.Transaction:
        output = self._output
        # All branches share the properties and the schema, so a replay leaves them.
        properties = {} if self._run.replay_of and self._table else output.table_properties
        definition = define_by_terms(output.partition_by, output.sort_by, properties)
        return _native.transaction_begin_write(self._catalog._handle, output.table, rows, definition)

    def _branch_off(self) -> None:
        """A replay builds on what its run built on, so that the branch shows the table as that left it."""
        metadata = self.audit.table_metadata
        base = self._run.outputs[self._output.table].parent_snapshot_id
        is_kept = base is not None and metadata.snapshot_by_id(base) is not None
        if is_kept or metadata.current_snapshot():
            self.audit.manage_snapshots().create_branch(base if is_kept else None, self._run.branch).commit()
        if is_kept or not metadata.current_snapshot():
            return
        if base is not None and (self._output.mode != "overwrite" or self._output.where is not None):
            warnings.warn(
                f"snapshot {base} of {self._output.table} has expired, so the replay has only the run's rows",
                stacklevel=1,
            )
        self.audit._change(_native.transaction_delete, write_options(self._run.branch, {}, where="true"))

    def write(self, result: Result, creates_first: bool, on_begun: Callable[[str], None]) -> None:
        """It always makes a snapshot, since a REST catalog guards a commit by refs and not by properties."""
        output, audit = self._output, self.audit
        options = write_options(
            self._run.branch,
            self._summary,
            mode=output.mode,
            schema_mode=None if self._run.replay_of else output.schema_mode,
            where=output.where,
            join_cols=output.join_cols,
        )

        def write_stream(rows: object) -> int | None:
            if creates_first and self._table is None:
                _native.transaction_commit(self._begin(rows))
            audit._begin(self._begin(rows))
            on_begun(audit.branch)
            if self._run.replay_of:
                self._branch_off()
            return audit._change(_native.transaction_write, rows, options)[0]

        if _given_rows.write_rows(self._fitted(result), write_stream, self._table_schema) is None:
            audit.append([], self._summary)
