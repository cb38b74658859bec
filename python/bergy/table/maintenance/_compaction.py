"""Rewriting a table's files without changing its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from bergy import _convert, _native
from bergy.expressions import BooleanExpression
from bergy.expressions._logic import as_expression
from bergy.table.maintenance._base import MaintenanceReport, OfTable
from bergy.table.refs import MAIN_BRANCH
from bergy.typedef import EMPTY_DICT, Properties

# In the order of bergy_rewrite_strategy.
_STRATEGIES = ("binpack", "sort", "zorder", "hilbert")
_EXECUTORS = (None, "ray")


class Compaction(OfTable):
    def _rewrite(
        self,
        function: Callable[..., dict[str, Any]],
        dry_run: bool,
        branch: str,
        snapshot_properties: Properties,
        options: Properties,
        *arguments: Any,
    ) -> MaintenanceReport:
        properties = map(_convert.properties, (snapshot_properties, options))
        counts = function(self.tbl._handle, dry_run, branch, *properties, *arguments)
        return MaintenanceReport(**counts, dry_run=dry_run)

    def rewrite_data_files(
        self,
        where: str | BooleanExpression | None = None,
        strategy: str = "binpack",
        sort_by: Iterable[str] | None = None,
        target_file_size_bytes: int | None = None,
        *,
        min_file_size_bytes: int | None = None,
        max_file_size_bytes: int | None = None,
        min_input_files: int | None = None,
        delete_file_threshold: int | None = None,
        delete_ratio_threshold: float | None = None,
        partial_progress: bool | None = None,
        rewrite_all: bool | None = None,
        options: Properties = EMPTY_DICT,
        case_sensitive: bool = True,
        branch: str = MAIN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
        dry_run: bool = False,
        executor: str | None = None,
    ) -> MaintenanceReport:
        """Joins small files, splits large ones, and folds deletes in, among those that may match `where`.

        `strategy` is "binpack", "sort", "zorder" or "hilbert". `options` takes Spark's, by their names.
        With `executor="ray"`, the groups of files are rewritten on a Ray cluster.
        """
        run_tasks = None
        if _convert.choice("executor", executor, _EXECUTORS):
            from bergy.integrations.ray import _rewrite_groups

            run_tasks = _rewrite_groups
        named = {
            "target-file-size-bytes": target_file_size_bytes,
            "min-file-size-bytes": min_file_size_bytes,
            "max-file-size-bytes": max_file_size_bytes,
            "min-input-files": min_input_files,
            "delete-file-threshold": delete_file_threshold,
            "delete-ratio-threshold": delete_ratio_threshold,
            "partial-progress.enabled": partial_progress,
            "rewrite-all": rewrite_all,
        }
        return self._rewrite(
            _native.table_rewrite_data_files,
            dry_run,
            branch,
            snapshot_properties,
            {**options, **{key: value for key, value in named.items() if value is not None}},
            None if where is None else as_expression(where)._compile(),
            case_sensitive,
            _convert.choice("strategy", strategy, _STRATEGIES),
            _native.texts(*_convert.names(sort_by or ())),
            run_tasks,
        )

    def rewrite_position_deletes(
        self,
        *,
        rewrite_all: bool = False,
        branch: str = MAIN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
        dry_run: bool = False,
    ) -> MaintenanceReport:
        """Leaves each data file with at most one file of position deletes, or on version 3 with a vector."""
        function = _native.table_rewrite_position_deletes
        return self._rewrite(function, dry_run, branch, snapshot_properties, {"rewrite-all": rewrite_all})

    def rewrite_manifests(
        self,
        *,
        rewrite_all: bool = False,
        branch: str = MAIN_BRANCH,
        snapshot_properties: Properties = EMPTY_DICT,
        dry_run: bool = False,
    ) -> MaintenanceReport:
        """Gathers the entries into manifests of the target size, in the order of their partitions."""
        function = _native.table_rewrite_manifests
        return self._rewrite(function, dry_run, branch, snapshot_properties, {"rewrite-all": rewrite_all})
