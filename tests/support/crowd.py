"""Sixteen processes on one table, and a check of all that they saw against what was acknowledged.

A writer has keys of its own, and all share one counter, which a lost update would leave short. It reports
each commit with its sequence number. Played in that order, the commits give the rows of every snapshot.
"""

import contextlib
import itertools
import json
import os
import random
import time
from functools import partial
from pathlib import Path

import pyarrow as pa
import pytest

from bergy import checks
from bergy.catalog import load_catalog
from bergy.exceptions import AuditFailedError, CommitFailedException
from support.random_tables import mode_properties
from support.reachable import soon
from support.samples import output_of, start_python

IS_SOAK = bool(os.environ.get("BERGY_SOAK"))
MODES = [(3, "merge-on-read"), (2, "merge-on-read"), (2, "copy-on-write")]
SCHEMA = pa.schema(dict.fromkeys(["id", "part", "value"], pa.int64()))
COUNTER = -1
DEEDS = ["append", "upsert", "count", "audit", "delete", "blind upsert", "failed audit", "update"]
STEPS = len(DEEDS) * (4 if IS_SOAK else 1)
ROLES = ["write"] * 8 + ["read"] * 5 + ["compact", "maintain", "clean"]
# So short that snapshots expire under readers and writers.
RETENTION_MS = 1000
MEMBER = "import sys; from support import crowd; crowd.take_part(*sys.argv[1:])"


def rows_of(values):
    """A row moves to another partition when its value changes."""
    return pa.table([list(values), [sum(pair) % 3 for pair in values.items()], list(values.values())], SCHEMA)


def values_of_newest(table, row_filter):
    """Refreshes the table, and again if its snapshot expires under the scan."""
    while True:
        snapshot = table.refresh().current_snapshot()
        try:
            rows = table.scan(row_filter, ["id", "value"]).to_arrow().to_pydict()
            assert table.scan(row_filter).count() == len(rows["id"]) == len(set(rows["id"]))
            return dict(zip(rows["id"], rows["value"], strict=True))
        except FileNotFoundError:
            if table.refresh().snapshot_by_id(snapshot.snapshot_id):
                raise


def do(table, deed, old, new, step):
    """Returns the new values, with None for a key that is gone."""
    changes = dict.fromkeys({"append": new, "delete": old, "update": old}.get(deed, old + new), step)
    if deed == "append":
        table.append(rows_of(changes))
    elif deed == "delete":
        table.delete(f"id IN {tuple(old)}")
        return dict.fromkeys(old)
    elif deed == "update":
        table.update({"value": step}, f"id IN {tuple(old)}")
    elif deed == "count":
        changes = {COUNTER: values_of_newest(table, f"id = {COUNTER}")[COUNTER] + 1}
        table.upsert(rows_of(changes), ["id"])
    elif deed == "audit":
        with table.audit([checks.unique("id")]) as staged:
            staged.upsert(rows_of(changes), ["id"])
    elif deed == "failed audit":
        with pytest.raises(AuditFailedError), table.audit([checks.unique("id")]) as staged:
            staged.append(rows_of(changes))
        return {}
    else:
        table.upsert(rows_of(changes), ["id"], equality_deletes=deed == "blind upsert")
    return changes


def write(table, number, is_over):
    choose, own = random.Random(number), set()
    deeds = ["append", *choose.sample(DEEDS * (STEPS // len(DEEDS)), STEPS)]
    for step, deed in enumerate(deeds):
        new = [100_000 * number + 10 * step + n for n in range(8)]
        old = choose.sample(sorted(own), min(2, len(own)))
        changes = None
        while changes is None:
            with contextlib.suppress(CommitFailedException):
                changes = do(table.refresh(), deed, old, new, step)
        own = {key for key in own | changes.keys() if changes.get(key, step) is not None} - {COUNTER}
        if changes:
            yield table.current_snapshot().sequence_number, time.monotonic(), list(changes.items())


def turns(is_over, least_rest):
    """The last comes after the writers. Rests grow with the work, so that a slow machine leaves them time."""
    for turn in itertools.count():
        started, is_last = time.monotonic(), is_over()
        yield turn
        if is_last:
            return
        time.sleep(max(least_rest, 3 * (time.monotonic() - started)))


def read(table, number, is_over):
    for turn in turns(is_over, 0.2):
        started, least = time.monotonic(), (COUNTER, 300_000)[(number + turn) % 2]
        values = values_of_newest(table, f"id >= {least}")
        yield table.current_snapshot().sequence_number, started, least, hash(frozenset(values.items()))


def compact(table, number, is_over):
    rewrites = [
        partial(table.maintenance.rewrite_data_files, min_input_files=2),
        partial(table.maintenance.rewrite_data_files, min_input_files=2, partial_progress=True),
        table.maintenance.rewrite_position_deletes,
        table.maintenance.rewrite_manifests,
    ]
    for _ in turns(is_over, 1):
        for rewrite in rewrites:
            with contextlib.suppress(CommitFailedException):
                yield rewrite().data_files_removed


def maintain(table, number, is_over):
    """A routine run skips a step that meets another writer, and never fails for that."""
    for _ in turns(is_over, 1):
        yield sum(step.report.data_files_removed for step in table.maintenance.run().steps)


def clean(table, number, is_over):
    for _ in turns(is_over, 1):
        time.sleep(RETENTION_MS / 1000 if is_over() else 0)
        with contextlib.suppress(CommitFailedException):
            yield table.maintenance.expire_snapshots().commit().snapshots_removed
            assert table.maintenance.sweep_branches().refs_removed == 0
            assert table.maintenance.remove_orphan_files().names == ()


def take_part(settings, number):
    properties, name, end = json.loads(settings)
    table = load_catalog("crowd", **properties).load_table(name)
    role = globals()[ROLES[int(number)]]
    print(json.dumps(list(role(table, int(number), Path(end).exists))))


def gather(properties, name, end):
    """What the members report, by their roles."""
    settings, reports = json.dumps([properties, name, str(end)]), {role: [] for role in ROLES}
    with contextlib.ExitStack() as running:
        members = [start_python(MEMBER, settings, number) for number in range(len(ROLES))]
        for member in members:
            running.enter_context(member)
            running.callback(member.kill)
        for role, member in zip(ROLES, members, strict=True):
            if role != "write":
                end.touch()
            reports[role] += json.loads(output_of(member, timeout=3000))
    return reports


def values_at(commits, sequence_number):
    values = {COUNTER: 0}
    for _, _, changes in sorted(commit for commit in commits if commit[0] <= sequence_number):
        values.update(changes)
    return {key: value for key, value in values.items() if value is not None}


def check_crowd(properties, folder, version, mode):
    catalog, name = load_catalog("crowd", **properties), f"crowd.v{version}_{mode.replace('-', '_')}"
    own = mode_properties(version, mode)
    own |= {"commit.retry.min-wait-ms": 1, "history.expire.max-snapshot-age-ms": RETENTION_MS}
    catalog.write(name, rows_of({COUNTER: 0}), partition_by=["part"], table_properties=own)

    reports = gather(properties, name, folder / "end")

    commits, table = reports["write"], catalog.load_table(name)
    assert len({commit[0] for commit in commits}) == len(commits)
    for sequence_number, started, least, digest in reports["read"]:
        assert all(number <= sequence_number for number, ended, _ in commits if ended < started)
        expected = values_at(commits, sequence_number)
        assert digest == hash(frozenset(pair for pair in expected.items() if pair[0] >= least))
    values = values_of_newest(table, "true")
    assert values == values_at(commits, table.current_snapshot().sequence_number)
    assert values[COUNTER] == ROLES.count("write") * STEPS // len(DEEDS)

    assert len({read[0] for read in reports["read"]}) > 1
    assert sum(reports["compact"] + reports["maintain"]) > 0
    assert len(table.snapshots()) < len(commits)
    assert list(table.refs()) == ["main"]
    assert table.maintenance.verify(deep=True).problems == ()
    orphans = table.maintenance.remove_orphan_files(soon(), force=True, dry_run=True).names
    assert [orphan for orphan in orphans if not orphan.endswith(".metadata.json")] == []
    print(f"{len(commits)} commits and {len(reports['read'])} reads agree")
