"""The commands that change rows, columns and names."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def orders(command):
    columns = "id int not null, region string, amount decimal(9, 2)"
    command.run("create", "shop.orders", columns, "--key", "id", "--partition-by", "region")
    command.run("load", "shop.orders", command.file("id,region,amount\n1,eu,1.5\n2,eu,2\n3,us,3\n"))


def lines(command, *arguments):
    header, *rows = command.run("scan", "shop.orders", *arguments).splitlines()
    return [header, *sorted(rows)]


def columns_of(command, table="shop.orders"):
    return [(column["name"], column["type"]) for column in command.json("describe", table)["columns"]]


def counts(result):
    return result["rows_inserted"], result["rows_updated"], result["rows_deleted"]


@pytest.mark.parametrize(
    ("options", "expected", "changed"),
    [
        ("--mode overwrite", ["2,eu,9.00", "4,eu,4.00"], (2, 0, 3)),
        ("--mode overwrite --where id=2", ["1,eu,1.50", "2,eu,9.00", "3,us,3.00", "4,eu,4.00"], (2, 0, 1)),
        ("--mode overwrite-partitions", ["2,eu,9.00", "3,us,3.00", "4,eu,4.00"], (2, 0, 2)),
        ("--mode upsert", ["1,eu,1.50", "2,eu,9.00", "3,us,3.00", "4,eu,4.00"], (1, 1, 0)),
        ("--mode upsert --insert-only", ["1,eu,1.50", "2,eu,2.00", "3,us,3.00", "4,eu,4.00"], (1, 0, 0)),
        ("--mode upsert --key id,region --update-only", ["1,eu,1.50", "2,eu,9.00", "3,us,3.00"], (0, 1, 0)),
        (
            "--mode upsert --key id,region --equality-deletes",
            ["1,eu,1.50", "2,eu,9.00", "3,us,3.00", "4,eu,4.00"],
            (2, 0, 0),
        ),
    ],
)
@pytest.mark.usefixtures("orders")
def test_load_has_each_mode(command, options, expected, changed):
    file = command.file("id,region,amount\n2,eu,9\n4,eu,4\n")

    result = command.json("load", "shop.orders", file, *options.split(), "--snapshot-property", "job=7")

    assert (lines(command)[1:], counts(result)) == (expected, changed)
    assert command.json("log", "shop.orders")[0]["summary"]["job"] == "7"


@pytest.mark.usefixtures("orders")
def test_a_schema_mode_infers_new_columns_and_keeps_the_others_types(command):
    file = command.file("id,amount,paid\n4,4.5,2026-07-01\n")
    assert "paid" in command.fails("load", "shop.orders", file)
    kept = [("id", "int"), ("region", "string"), ("amount", "decimal(9, 2)")]

    pq.write_table(pa.table({"id": [5], "tags": [["a"]]}), command.folder / "more.parquet")
    command.run("load", "shop.orders", file, "more.parquet", "--schema-mode", "merge")
    assert columns_of(command) == [*kept, ("tags", "list<string>"), ("paid", "date")]

    command.run("alter", "shop.orders", "--drop-partition", "region")
    command.run("load", "shop.orders", file, "--mode", "overwrite", "--schema-mode", "overwrite")
    assert lines(command) == ["id,amount,paid", "4,4.50,2026-07-01"]


@pytest.mark.usefixtures("orders")
def test_delete_and_update_change_what_matches(command):
    assert command.run("delete", "shop.orders", "--where", "id = 1").startswith(
        "Deleted 1 row from shop.orders"
    )
    updated = command.json(
        "update", "shop.orders", "--set", "amount=7.25", "--set-null", "region", "--where", "id = 3"
    )

    assert (lines(command)[1:], counts(updated)) == (["2,eu,2.00", "3,,7.25"], (0, 1, 0))
    assert command.json("delete", "shop.orders", "--where", "id = 9")["snapshot_id"] is None
    assert "amount" in command.fails("update", "shop.orders", "--set", "amount=much", "--all")

    command.run("delete", "shop.orders", "--all", "--branch", "empty")
    assert (len(lines(command)), len(lines(command, "--ref", "empty"))) == (3, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("delete a.b", "--all"),
        ("delete a.b --all --where id=1", "either"),
        ("update a.b --set id=1", "--all"),
        ("update a.b --all", "--set"),
        ("update a.b --all --set id", "COLUMN=VALUE"),
        ("load a.b f --where id=1", "--mode overwrite"),
        ("load a.b f --key id", "--mode upsert"),
        ("load a.b f --schema-mode grow", "merge"),
        ("alter a.b --json", "something to change"),
        ("alter a.b --sort-by id --unsorted", "excludes"),
        ("drop a.b --all", "does not take --all"),
    ],
)
def test_a_change_that_is_not_spelled_out_is_wrong_usage(command, arguments, message):
    assert message in command.fails(*arguments.split(), status=2)


def test_create_reads_nested_types(command):
    columns = 'id long NOT NULL, "a b" map<string, list<decimal(9, 2)>>,'
    columns += "at: struct<x int not null, t: timestamp_ns>"

    created = command.json("create", "a.t", columns, "--format-version", 3, "--sort-by", "at.x desc,id")

    described = command.json("describe", "a.t")
    assert created == {"table": "a.t", "metadata_location": described["metadata_location"]}
    assert described["sort_by"] == ["at.x desc nulls last", "id asc nulls first"]
    assert columns_of(command, "a.t") == [
        ("id", "long"),
        ("a b", "map<string, list<decimal(9, 2)>>"),
        ("at", "struct<x: int, t: timestamp_ns>"),
    ]
    assert "already exists" in command.fails("create", "a.t", "id long")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("", "expected a name"),
        ("id", "expected a type"),
        ("id bigint", "unknown type 'bigint'"),
        ("id long not", "expected null"),
        ("m map<int>", "expected ,"),
        ("d decimal(9", "unknown type"),
        ("id long, id int", "two columns"),
        ("l " + "list<" * 200, "nested more than"),
    ],
)
def test_create_refuses_bad_columns(command, columns, message):
    assert message in command.fails("create", "a.t", columns)


@pytest.mark.usefixtures("orders")
def test_alter_makes_all_its_changes_in_one_commit(command):
    command.run(
        *(
            "alter",
            "shop.orders",
            "--drop-partition",
            "region",
            "--drop-column",
            "region",
            "--drop-key",
            "--yes",
        ),
        *("--add-column", "note string not null default not = set", "--add-column", '"a.b c" int'),
        *("--set-type", "id=long", "--rename-column", "amount=total", "--move-first", "note"),
        *("--make-optional", "id", "--set-doc", "id=the key", "--add-partition", "bucket(4, id)"),
        *("--sort-by", "total desc", "--property", "owner=me", "--format-version", "3"),
    )

    described = command.json("describe", "shop.orders")
    assert lines(command)[:2] == ["note,id,total,a.b c", "not = set,1,1.50,"]
    assert (described["partition_by"], described["sort_by"]) == (["bucket(4, id)"], ["total desc nulls last"])
    assert (described["format_version"], described["properties"]) == (3, {"owner": "me"})
    assert "/00002-" in described["metadata_location"]

    assert "long -> int" in command.fails("alter", "shop.orders", "--unsorted", "--set-type", "id=int")
    assert command.json("describe", "shop.orders") == described
    command.run("alter", "shop.orders", "--unsorted", "--unset-property", "owner")
    assert [command.json("describe", "shop.orders")[key] for key in ("sort_by", "properties")] == [[], {}]


@pytest.mark.usefixtures("orders")
def test_a_table_is_renamed_dropped_registered_and_purged(command):
    file = command.json("rename", "shop.orders", "old.orders")["metadata_location"]
    assert command.json("drop", "old.orders", "--yes") == {"table": "old.orders", "purged": False}
    command.fails("register", "never.made", "missing.metadata.json")

    command.run("register", "back.orders", file)

    assert command.json("ls")["tables"] == ["back.orders"]
    assert "never" not in command.json("ls")["namespaces"]
    assert command.run("count", "back.orders") == "3\n"
    command.run("drop", "back.orders", "--yes", "--purge")
    assert not list(command.folder.rglob("*.parquet"))


@pytest.mark.usefixtures("orders")
def test_add_files_adopts_a_file_once(command):
    pq.write_table(
        pa.table({"id": pa.array([4], pa.int32()), "region": ["us"]}), command.folder / "old.parquet"
    )

    assert counts(command.json("add-files", "shop.orders", "old.parquet")) == (1, 0, 0)

    assert "old.parquet" in command.fails("add-files", "shop.orders", "old.parquet")
    command.run("add-files", "shop.orders", "old.parquet", "--allow-duplicates")
    assert lines(command)[-2:] == ["4,us,", "4,us,"]


def test_a_number_is_no_date_and_an_empty_prefix_no_choice(command):
    (command.folder / "days.csv").write_text("id,d\n1,2026-07-01\n")
    command.run("load", "a.b", "days.csv")

    for arguments in [
        ("delete", "a.b", "--where", "d < 20260301"),
        ("update", "a.b", "--set", "d=20260301", "--where", "id = 1"),
        ("load", "a.b", "days.csv", "--check", "d < 20260301"),
        ("load", "a.b", "days.csv", "--check", "between(d, 0, 20260301)"),
    ]:
        assert "write a date as '2026-03-01'" in command.fails(*arguments)
    assert "prefix is empty" in command.fails("sweep", "a.b", "--prefix", "", "--yes")
    assert command.json("scan", "a.b") == [{"id": 1, "d": "2026-07-01"}]
