"""A name stays a name: it leaves no folder, and changes no query and no terminal."""

import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import bergy
from bergy.exceptions import NoSuchTableError
from bergy.pipeline import Input, Pipeline
from support.odd_names import NAMES, create_partitioned, work_under
from support.samples import files_of, local_path
from support.shared_catalogs import ids, rows

each_name = pytest.mark.parametrize("name", NAMES, ids=ascii)


@pytest.fixture
def warehouse(tmp_path):
    """So deep that a name which did climb would stay in the test's folder."""
    warehouse = tmp_path / "a" / "b" / "c" / "warehouse"
    yield warehouse
    assert {path for path in tmp_path.rglob("*") if not path.is_relative_to(warehouse)} == set(
        warehouse.parents[:3]
    )


def level(name):
    """A SQL catalog refuses a dot in a namespace's level."""
    return name.replace(".", ",")


@each_name
def test_a_table_works_under_it_and_stays_in_its_folder(catalog, warehouse, name):
    catalog.write("db.plain", rows(1))
    namespace = (level(name), level(name))
    catalog.create_namespace(namespace, {name: name})
    table = create_partitioned(catalog, (*namespace, name), name)
    work_under(table, name)

    assert local_path(table.location()).resolve().parent.parent == warehouse
    assert set(warehouse.rglob("*.parquet")) == files_of(table, "*.parquet") | files_of(
        catalog.load_table("db.plain"), "*.parquet"
    )
    assert catalog.list_tables(namespace) == [(*namespace, name)]
    assert catalog.load_namespace_properties(namespace)[name] == name
    with pytest.raises(NoSuchTableError):
        catalog.drop_table(("db", name))
    catalog.rename_table(table.name(), ("db", name))
    catalog.purge_table(("db", name))
    assert (files_of(table), ids(catalog.load_table("db.plain"))) == (set(), [1])


@pytest.mark.parametrize(
    "identifier", [("..", "t"), ("", "", "", "t"), ("db", ""), ("db", "a\0b")], ids=ascii
)
def test_what_cannot_be_a_name_is_refused(catalog, identifier):
    with pytest.raises(ValueError, match=r"dot|empty|null|NUL"):
        catalog.write(identifier, rows(1))


@pytest.mark.parametrize("ending", ["db", "db-journal", "db-wal"])
def test_a_namespace_cannot_take_the_place_of_the_catalogs_files(warehouse, ending):
    bergy.connect(warehouse).write(("catalog", ending, "t"), rows(1))

    assert ids(bergy.connect(warehouse).load_table(("catalog", ending, "t"))) == [1]
    assert not (warehouse / f"catalog.{ending}").is_dir()


def test_names_that_come_to_one_folder_get_two(catalog):
    tables = [catalog.create_table(("db", name), rows().schema) for name in ("a/b", "a_b", "a\nb", "a_b/")]

    assert len({table.location() for table in tables}) == len(tables)


@each_name
def test_duckdb_takes_it_as_a_name(catalog, name):
    catalog.write(("db", name), pa.table({name: [name, "plain"], "nested": [{name: 1}, {name: 2}]}))
    quoted = '"' + name.replace('"', '""') + '"'

    found = catalog.sql(f"SELECT {quoted}, nested FROM db.{quoted} WHERE {quoted} = ?", [name])
    assert (found.columns, found.fetchall()) == ([name, "nested"], [(name, {name: 1})])
    connection = catalog.load_table(("db", name)).scan().to_duckdb(name)
    assert connection.sql(f"SELECT count(*) FROM {quoted}").fetchall() == [(2,)]


@each_name
def test_a_pipeline_takes_it_as_a_name_and_a_value(catalog, warehouse, name):
    catalog.write("db.words", pa.table({"word": [name, "plain"]}))
    # A pipeline's name and a run's id may hold no control character.
    label = re.sub(r"[\x00-\x1f]", " ", name)
    pipeline = Pipeline(label, catalog)

    @pipeline.step(reads={"words": Input("db.words", row_filter="word = :word")}, writes=("db", name))
    def chosen(words):
        return words

    pipeline.run({"word": name}, run_id=label)

    assert catalog.load_table(("db", name)).scan().to_arrow().to_pydict() == {"word": [name]}
    assert [(run.id, run.pipeline) for run in pipeline.history()] == [(label, label)]
    assert len(list(warehouse.glob(".pipelines-*/v1/*/runs/*/run.jsonl"))) == 1


def test_the_command_sends_a_terminal_no_control_character(catalog, warehouse):
    name = "\x1b[2J\r\x07\x9b"
    work_under(create_partitioned(catalog, "db.t", name), name)
    catalog.write(("db", name), rows(1))
    catalog.create_namespace(name)

    def bergy_says(*arguments):
        command = [Path(sys.executable).with_name("bergy"), "--warehouse", warehouse, "--yes", *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        is_wrong = "missing = 1" in arguments or f"db.{name}s" in arguments
        assert done.returncode == is_wrong, done.stdout
        return done.stdout.decode()

    for arguments in [
        ("ls",),
        ("ls", "db"),
        ("describe", "db.t"),
        ("log", "db.t"),
        ("branch", "db.t"),
        ("doctor", "db.t"),
        ("plan", "db.t"),
        ("orphans", "db.t", "--dry-run"),
        ("verify", "db.t"),
        ("scan", "db.t", "--where", "missing = 1"),
        ("describe", f"db.{name}"),
        ("describe", f"db.{name}s"),
        ("log", f"db.{name}"),
        ("verify", f"db.{name}"),
        ("branch", "db.t", f"{name}2"),
        ("delete", f"db.{name}", "--where", "id = 1"),
        ("expire", f"db.{name}"),
        ("maintain", f"db.{name}"),
        ("drop", f"db.{name}"),
    ]:
        said = bergy_says(*arguments)
        assert "--help" not in said
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", said), arguments
