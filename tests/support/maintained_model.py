"""The modelled table, with branches, tags and maintenance among its steps."""

import pytest

from bergy.exceptions import CommitFailedException
from support.model import LINEAGE, ModelledTable, as_new, values_of
from support.reachable import reachable, soon
from support.samples import files_of


class MaintainedTable(ModelledTable):
    """`_columns_of` has the names that each snapshot's columns had, by field id."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._columns_of = {}

    def _columns(self):
        return {field.field_id: field.name for field in self.schema.fields}

    def _settle(self, rows, last_sequence_number):
        super()._settle(rows, last_sequence_number)
        for snapshot_id in self.past:
            self._columns_of.setdefault(snapshot_id, self._columns())

    def _rows_of(self, snapshot_id):
        """Its rows, in today's columns."""
        then, now = self._columns_of[snapshot_id], self._columns()
        return [
            {name: row.get(then.get(field_id)) for field_id, name in now.items()}
            | {name: row[name] for name in LINEAGE}
            for row in self.past[snapshot_id]
        ]

    def _ancestors(self, branch):
        found, snapshot = [], self.table.snapshot_by_name(branch)
        while snapshot is not None:
            found.append(snapshot.snapshot_id)
            snapshot = self.table.snapshot_by_id(snapshot.parent_snapshot_id)
        return found

    def _check_branch(self, branch, rows):
        self.branch = branch
        self._settle(rows, self.table.last_sequence_number)

    # Refs.

    def tag(self):
        self.log.append("tag")
        name, refs = self.random.choice("ab"), self.table.manage_snapshots()
        if self.past and self.random.random() < 0.7:
            refs.create_tag(self.random.choice(list(self.past)), name)
        else:
            refs.remove_tag(name)
        refs.commit()

    def move_branch(self):
        if not self.past:
            return
        target, refs = self.random.choice(list(self.past)), self.table.manage_snapshots()
        self.log.append(f"move {self.branch} to {target}")
        if target in self._ancestors(self.branch):
            refs.rollback_to_snapshot(target, branch=self.branch)
        elif self.branch == "main":
            refs.set_current_snapshot(target)
        else:
            refs.create_branch(target, self.branch)
        refs.commit()
        self._check_branch(self.branch, self._rows_of(target))

    def publish(self):
        if "side" not in self.rows:
            return
        self.log.append("fast-forward")
        head = self.table.current_snapshot()
        if head is not None and head.snapshot_id not in self._ancestors("side"):
            with pytest.raises(CommitFailedException, match="main has moved"):
                self.table.manage_snapshots().fast_forward("main", "side")
            return
        self.table.manage_snapshots().fast_forward("main", "side").remove_branch("side").commit()
        self._check_branch("main", self.rows.pop("side"))

    def cherry_pick(self):
        """An append to a branch of its own, after which main moves."""
        self.branch = "picked"
        self.log.append("cherry-pick")
        known = {row["id"] for row in self.rows["main"]}
        self._commit(self.append())
        new = [values_of(row) for row in self.rows.pop("picked", []) if row["id"] not in known]
        self.branch = "main"
        if new:
            before, head = self.table.last_sequence_number, self.table.current_snapshot()
            picked = self.table.snapshot_by_name("picked").snapshot_id
            self.change_rows()
            self.table.manage_snapshots().cherry_pick(picked).commit()
            has_moved = self.table.current_snapshot().snapshot_id != picked
            assert has_moved or self.table.current_snapshot().parent_snapshot_id == (
                head and head.snapshot_id
            )
            self._settle(self.rows["main"] + as_new(new) if has_moved else self._rows_of(picked), before)
        self.table.manage_snapshots().remove_branch("picked").commit()

    # Maintenance, after which every kept snapshot must read the same.

    def _rewritten(self, rewrite, **options):
        if self.branch in self.table.refs():
            self.log.append(f"{rewrite.__name__} on {self.branch} with {options}")
            before = self.table.last_sequence_number
            rewrite(branch=self.branch, rewrite_all=self.random.random() < 0.5, **options)
            self._settle(self._present(), before)

    def compact(self):
        strategy = self.random.choice(["binpack", "binpack", "sort", "zorder", "hilbert"])
        self._rewritten(
            self.table.maintenance.rewrite_data_files,
            where=self._filter().expression() if self.random.random() < 0.3 else None,
            strategy=strategy,
            sort_by=None if strategy == "binpack" else ["id"],
            min_input_files=2,
            partial_progress=self.random.random() < 0.3,
        )

    def compact_deletes(self):
        self._rewritten(self.table.maintenance.rewrite_position_deletes)

    def compact_manifests(self):
        self._rewritten(self.table.maintenance.rewrite_manifests)

    def _cleaned_up(self):
        kept = {snapshot.snapshot_id for snapshot in self.table.snapshots()}
        self.past = {snapshot_id: rows for snapshot_id, rows in self.past.items() if snapshot_id in kept}
        self.check_the_past()
        assert files_of(self.table) == reachable(self.table)

    def expire(self):
        count = self.random.choice([1, 2, 5])
        self.log.append(f"expire all but {count}")
        kept = {
            snapshot_id
            for name, ref in self.table.refs().items()
            for snapshot_id in self._ancestors(name)[: count if ref.snapshot_ref_type == "branch" else 1]
        }
        self.table.expire_snapshots().older_than(soon()).retain_last(count).commit()
        assert {snapshot.snapshot_id for snapshot in self.table.snapshots()} == kept
        self._cleaned_up()

    def sweep(self):
        self.log.append("sweep")
        self.table.maintenance.sweep_branches(soon(), prefix="si", force=True)
        assert "side" not in self.table.refs()
        self.rows.pop("side", None)
        self._cleaned_up()

    def remove_orphans(self):
        self.log.append("remove orphans")
        abandoned = self.table.transaction()
        self._random_change().make(abandoned)
        self.table.maintenance.remove_orphan_files(soon(), force=True)
        self._cleaned_up()

    def maintain(self):
        """It may make several snapshots, each with main's rows."""
        self.log.append("run")
        before, known = self.table.last_sequence_number, set(self._ancestors("main"))
        assert self.table.maintenance.run().ok
        self.branch = "main"
        self._settle(self._present(), before)
        for snapshot_id in set(self._ancestors("main")) - known:
            self.past.setdefault(snapshot_id, self.rows["main"])
            self._columns_of.setdefault(snapshot_id, self._columns())
        self._cleaned_up()
        assert {step.outcome for step in self.table.maintenance.run().steps} == {"unneeded"}

    def examine(self):
        self.log.append("health and verify")
        verified, health = self.table.maintenance.verify(deep=True), self.table.maintenance.health()
        assert verified.problems == ()
        assert verified.snapshots == health.snapshots == len(self.table.snapshots())
        files = [task.file for task in self.table.scan().plan_files()]
        assert (health.data_files, health.data_rows) == (len(files), sum(file.record_count for file in files))
        assert health.data_rows >= len(self.rows["main"])

    def steps(self):
        refs = [self.tag, self.move_branch, self.publish, self.cherry_pick, self.switch_branch]
        rewrites = [self.compact, self.compact, self.compact_deletes, self.compact_manifests]
        upkeep = [self.expire, self.sweep, self.remove_orphans, self.maintain, self.examine]
        return [*super().steps(), *refs, *rewrites, *upkeep]
