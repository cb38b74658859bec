"""`bergy load --check`."""

import json

import pytest

GOOD = "id,score,day,full name\n1,0.5,2026-01-01,a\n2,1,2026-01-02,b\n"


def test_a_load_that_passes_is_published(command):
    checks = [
        "not_empty",
        "not-null(id, score)",
        'unique(id, "full name")',
        "between(id, 0.5, 2)",
        "between(score, null, 1)",
        "between(day, 2026-01-01, '2026-01-02')",
        "row_count_within(2)",
        'schema(id long, score double, day date, "full name" string)',
        "id in (1, 2)",
    ]
    report = command.json("load", "db.t", command.file(GOOD), *(f"--check={check}" for check in checks))

    assert [(check["name"], check["passed"]) for check in report["checks"]] == [
        (name, True) for name in checks
    ]
    assert command.json("count", "db.t") == {"count": 2, "snapshot_id": report["snapshot_id"]}


def test_a_failed_check_exits_with_3_and_changes_nothing(command):
    command.run("load", "db.t", command.file(GOOD))
    before = command.json("log", "db.t"), set(command.folder.rglob("*.parquet"))
    load = ["load", "db.t", "in.csv", "--check", "unique(id)", "--check", "not_empty", "--check", "score < 1"]

    message = command.fails(*load, status=3)
    assert "unique(id): 2 rows" in message and '"day":"2026-01-02"' in message

    unique, not_empty, below = json.loads(command.run(*load, "--json", status=3))["checks"]
    assert (unique["passed"], unique["count"], unique["rows"]) == (False, 2, [{"id": 1}, {"id": 2}])
    assert (not_empty["passed"], below["count"], below["rows"][0]["id"]) == (True, 2, 2)
    assert (command.json("log", "db.t"), set(command.folder.rglob("*.parquet"))) == before


def test_a_failed_check_leaves_no_new_table(command):
    command.fails("load", "db.t", command.file(GOOD), "--check", "id > 1", status=3)
    assert command.json("ls") == {"namespaces": [], "tables": []}
    assert not [path for path in command.folder.glob("warehouse/db/**/*") if path.is_file()]

    command.run("load", "db.t", "in.csv", "--check", "id > 0")
    assert command.json("describe", "db.t")["location"].endswith("/db/t")


def test_merged_columns_and_properties_wait_for_the_checks(command):
    command.run("load", "db.t", command.file("id\n7\n"))
    load = ["load", "db.t", command.file(GOOD), "--schema-mode", "merge", "--property", "owner=me", "--check"]
    command.fails(*load, "not_null(score)", status=3)
    described = command.json("describe", "db.t")
    assert (len(described["columns"]), described["properties"].get("owner")) == (1, None)

    command.run(*load, "between(score, 0, 1)")
    described = command.json("describe", "db.t")
    assert (len(described["columns"]), described["properties"].get("owner")) == (4, "me")


def test_a_branch_is_checked_and_published_in_place_of_main(command):
    command.run("load", "db.t", command.file(GOOD))
    load = ["load", "db.t", command.file("id\n7\n"), "--branch", "dev", "--check", "unique(id)"]
    command.run(*load)
    command.fails(*load, status=3)
    assert (command.run("count", "db.t"), command.run("count", "db.t", "--ref", "dev")) == ("2\n", "3\n")


@pytest.mark.parametrize(
    "check",
    [
        "unique",
        "unique(a,)",
        'unique("a)',
        "not_empty(a)",
        "between(a, 1)",
        "row_count_within(x)",
        "uniq(id)",
        "",
    ],
)
def test_a_check_that_cannot_be_read_is_wrong_usage(command, check):
    assert "check" in command.fails("load", "db.t", command.file(GOOD), "--check", check, status=2)
