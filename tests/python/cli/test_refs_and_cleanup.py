import pytest

import bergy
from support.reachable import DAY_MS, age_file, aged, reachable
from support.samples import files_of, local_path, orders


@pytest.fixture
def table(make_table):
    table = make_table(orders(0, 1))
    table.overwrite(orders(1, 2))
    return table


def count(command, *options):
    return command.json("count", "db.t0", *options)["count"]


def test_branches_and_tags(command, table):
    first, second = (snapshot.snapshot_id for snapshot in table.snapshots())

    assert command.json("tag", "db.t0", "v1", "--snapshot", first) == {
        "table": "db.t0",
        "name": "v1",
        "snapshot_id": first,
    }
    assert "already exists" in command.fails("tag", "db.t0", "v1")
    command.run("branch", "db.t0", "dev", "--ref", "v1", "--max-ref-age", "2w")
    command.run("branch", "db.t0", "dev", "--min-snapshots", 3, "--max-snapshot-age", "90m")
    command.run("branch", "db.t0", "dev", "--rename", "next")
    command.run("tag", "db.t0", "v1", "--replace")

    assert command.run("tag", "db.t0").split() == [str(second), "v1"]
    assert {ref.pop("name"): list(ref.values()) for ref in command.json("branch", "db.t0")} == {
        "main": [second, None, None, None],
        "next": [first, 14 * DAY_MS, 5_400_000, 3],
    }
    assert command.run("branch", "db.t0", "next", "--delete", "--yes") == "Removed next from db.t0\n"
    assert "does not exist" in command.fails("branch", "db.t0", "next", "--delete", "--yes")


def test_publishing(command, table):
    table.append(orders(3, 1), branch="one")
    table.append(orders(4, 1), branch="two")

    command.run("publish", "db.t0", "one", "--delete")
    assert "main has moved" in command.fails("publish", "db.t0", "two", status=4)
    command.run("publish", "db.t0", "--snapshot", table.snapshot_by_name("two").snapshot_id)

    assert (count(command), set(table.refresh().refs())) == (4, {"main", "two"})


def test_rolling_back(command, table):
    table = aged(table, 2)
    table.append(orders(3, 1))
    first, _, third = (snapshot.snapshot_id for snapshot in table.snapshots())

    assert count(command, "--as-of", "1d") == 2
    command.run("rollback", "db.t0", "--as-of", "1d")
    assert count(command) == 2
    command.run("rollback", "db.t0", "--snapshot", first)
    assert "not an ancestor" in command.fails("rollback", "db.t0", "--snapshot", third)
    command.run("rollback", "db.t0", "--snapshot", third, "--force")
    assert count(command) == 3


def test_expiring_sweeping_and_removing_orphans(command, table, warehouse):
    table.append(orders(3, 1), branch="job_1")
    table = aged(table, 2)
    orphan = local_path(table.location()) / "data" / "stray"
    orphan.write_text("stray")
    age_file(orphan, 2)

    assert command.run("expire", "db.t0", "--yes") == "db.t0: nothing to do\n"
    assert "would remove 1 snapshot, 1 data file" in command.run(
        "expire", "db.t0", "--older-than", "1d", "--dry-run"
    )
    assert (
        command.json("expire", "db.t0", "--yes", "--older-than", "1d", "--retain-last", 2)[
            "snapshots_removed"
        ]
        == 0
    )
    assert (
        command.json("expire", "db.t0", "--yes", "--snapshot", table.snapshots()[0].snapshot_id)[
            "snapshots_removed"
        ]
        == 1
    )
    assert command.json("sweep", "db.t0", "--yes", "--prefix", "job_", "--older-than", "36h")["names"] == [
        "job_1"
    ]
    assert "less than a day old" in command.fails("orphans", "db.t0", "--yes", "--older-than", "1h")
    assert (
        command.run("orphans", "db.t0", "--yes", "--older-than", "1d")
        == f"{orphan}\ndb.t0: removed 1 file (5 B)\n"
    )

    table = bergy.connect(warehouse).load_table("db.t0")
    assert files_of(table) == reachable(table)


@pytest.mark.parametrize("verb", ["expire", "maintain"])
def test_a_file_that_cannot_be_deleted_is_named_with_the_cause(command, make_table, verb):
    table = make_table(orders(0, 1))
    [stuck] = [path for path in files_of(table) if path.suffix == ".parquet"]
    table.overwrite(orders(1, 2))
    aged(table, 30)
    stuck.unlink()
    stuck.mkdir()

    said = command.run(verb, "db.t0", "--yes", status=1) + command.stderr
    assert f"{stuck.name}: Is a directory" in said


@pytest.mark.parametrize(
    "arguments",
    [
        "branch db.t0 --delete",
        "branch db.t0 x --delete --replace",
        "branch db.t0 x --snapshot 1 --ref main",
        "branch db.t0 x --max-ref-age 7",
        "branch db.t0 x --max-ref-age 99999999999999999w",
        "tag db.t0 x --min-snapshots 1",
        "publish db.t0",
        "publish db.t0 x --snapshot 1",
        "rollback db.t0",
        "expire db.t0 --retain-last 0",
        "expire db.t0 --older-than soon",
        "expire db.t0 --older-than 7",
        "expire db.t0 --snapshot x",
    ],
)
def test_wrong_usage(command, table, arguments):
    command.fails(*arguments.split(), status=2)
