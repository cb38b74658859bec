"""One program, on every catalog and on every store. Only the configuration differs."""

import json
import os
import pickle
import re
import subprocess
import uuid
from pathlib import Path

import pyarrow as pa
import pyiceberg.catalog
import pytest

from bergy import checks
from bergy.catalog import load_catalog
from bergy.exceptions import AuditFailedError, NoSuchTableError, TableAlreadyExistsError
from support.random_tables import mode_properties
from support.reachable import soon
from support.rows import ids
from support.samples import orders, output_of, start_python
from support.servers.process import Store
from support.shared_catalogs import SCHEMA, check_views, statistics_file, view_version

# Built with ThreadSanitizer.
THREADS = Path(__file__).parents[2] / "build/threads/tests/reliability_threads"
SETUPS = [
    ("sqlite", "minio"),
    ("sqlite", "azurite"),
    ("sqlite", "gcs"),
    ("postgresql", "minio"),
    ("mariadb", "local"),
    ("hive", "local"),
    ("glue", "minio"),
    ("rest", "local"),
    ("vending", "minio"),
]


@pytest.fixture(scope="module", params=SETUPS, ids="-".join)
def properties(request, tmp_path_factory):
    kind, store_kind = request.param
    folder = tmp_path_factory.mktemp("behaviour")
    store = (
        Store(f"file://{folder}", {})
        if store_kind == "local"
        else request.getfixturevalue(f"{store_kind}_server")
    )
    own = (
        {"uri": f"sqlite:///{folder}/catalog.db"}
        if kind == "sqlite"
        else request.getfixturevalue(f"{kind}_server")
    )
    return {"warehouse": f"{store.root}/behaviour_{kind}"} | store.properties | own


@pytest.fixture
def catalog(properties):
    return load_catalog("shared", **properties)


@pytest.fixture
def name(catalog):
    namespace = f"db_{uuid.uuid4().hex[:8]}"
    catalog.create_namespace(namespace)
    return f"{namespace}.t"


@pytest.fixture
def theirs(properties):
    return pyiceberg.catalog.load_catalog("shared", **properties)


def test_threads_that_share_handles_have_no_data_race(properties, tmp_path):
    settings = {"catalog": {"shared": {key: str(value) for key, value in properties.items()}}}
    (tmp_path / ".pyiceberg.yaml").write_text(json.dumps(settings))
    subprocess.run([THREADS, "shared"], env=os.environ | {"PYICEBERG_HOME": str(tmp_path)}, check=True)


def test_a_pickled_table_keeps_its_version_and_its_credentials(catalog, name):
    catalog.write(name, pa.table({"id": [1]}))
    table = catalog.load_table(name)
    saved = pickle.dumps((catalog, table, table.scan()))
    catalog.write(name, pa.table({"id": [2]}))

    own_catalog, restored, scan = pickle.loads(saved)
    assert (type(own_catalog), own_catalog.properties) == (type(catalog), catalog.properties)
    assert (restored.catalog, restored, ids(restored)) == (own_catalog, table, [1])
    restored.append(pa.table({"id": [3]}))
    assert (ids(table.refresh()), scan.to_arrow()["id"].to_pylist()) == ([1, 2, 3], [1])


def test_views_work_or_are_refused_by_name(catalog, name, properties):
    if properties.get("type") not in ("glue", "hive"):
        check_views(catalog, name.split(".")[0])
        return
    with pytest.raises(NotImplementedError, match=f"views are not supported .* {properties['type']}"):
        catalog.create_view(name, SCHEMA, view_version())
    for call in (catalog.load_view, catalog.list_views, catalog.drop_view, catalog.view_exists):
        with pytest.raises(NotImplementedError, match="views are not supported"):
            call(name)


def test_statistics_are_set_and_removed_beside_another_writer(catalog, name):
    catalog.write(name, pa.table({"id": [1]}))
    table = catalog.load_table(name)
    first = table.current_snapshot().snapshot_id
    second = catalog.write(name, pa.table({"id": [2]})).snapshot_id
    table.update_statistics().set_statistics(statistics_file(first)).commit()
    assert (catalog.load_table(name).metadata.statistics, ids(table)) == ([statistics_file(first)], [1, 2])

    table.update_statistics().set_statistics(statistics_file(second)).remove_statistics(first).commit()
    table.update_statistics().set_statistics(statistics_file(second, "better.puffin")).commit()
    assert catalog.load_table(name).metadata.statistics == [statistics_file(second, "better.puffin")]


def test_files_are_reached_with_the_tables_credentials(catalog, name):
    catalog.write(name, pa.table({"id": [1, 2]}))
    table = catalog.load_table(name)
    note = table.io.new_output(f"{table.location()}/metadata/note.txt")
    with note.create() as stream:
        stream.write(b"checked by hand")
    with note.to_input_file().open() as stream:
        assert (stream.seek(8), stream.read()) == (8, b"by hand")
    table.io.delete(note)
    assert not note.exists()
    assert [manifest.added_rows_count for manifest in table.current_snapshot().manifests(table.io)] == [2]


def test_a_table_is_registered_in_place_of_another(catalog, name, properties):
    catalog.write(name, pa.table({"id": [1]}))
    catalog.write(f"{name}_other", pa.table({"id": [2]}))
    file = catalog.load_table(f"{name}_other").metadata_location
    if properties.get("type") == "rest":
        with pytest.raises(NotImplementedError, match="overwrite is not supported"):
            catalog.register_table(name, file, overwrite=True)
        return
    catalog.register_table(name, file, overwrite=True).append(pa.table({"id": [3]}))
    assert ids(catalog.load_table(name)) == [2, 3]


def orphans(table):
    return table.maintenance.remove_orphan_files(soon(), force=True, dry_run=True).names


def test_a_table_is_created_renamed_and_purged(catalog, theirs, name):
    table = catalog.create_table(name, orders().schema)
    table.append(orders())
    path = table.scan().plan_files()[0].file.file_path
    with pytest.raises(TableAlreadyExistsError):
        catalog.create_table(name, orders().schema)

    renamed = catalog.rename_table(name, f"{name}2")
    catalog.write(name, orders(6, 1))
    assert (ids(renamed), ids(catalog.load_table(name))) == (list(range(6)), [6])
    assert [table[-1] for table in catalog.list_tables(name.split(".")[0])] == ["t", "t2"]

    file = theirs.load_table(name).io.new_input(path)
    assert file.exists()
    catalog.purge_table(f"{name}2")
    assert not file.exists()
    with pytest.raises(NoSuchTableError):
        renamed.refresh()
    assert ids(catalog.load_table(name)) == [6]


def test_pyiceberg_and_we_take_turns(catalog, theirs, name):
    with theirs.create_table(name, orders().schema).update_spec() as update:
        update.add_identity("region")
    theirs.load_table(name).append(orders(0, 6))

    table = catalog.load_table(name)
    table.delete("id < 2")
    table.update_schema().add_column("note", table.schema().find_type("region")).commit()
    table.upsert(orders(5, 3).append_column("note", [["a", "b", "c"]]), ["id"])
    other = theirs.load_table(name)
    assert (
        other.scan().to_arrow().sort_by("id").to_pylist() == table.scan().to_arrow().sort_by("id").to_pylist()
    )
    other.delete("id = 7")

    assert ids(table.refresh()) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("version", [2, 3])
def test_a_table_is_changed_and_maintained(catalog, theirs, name, version):
    catalog.write(
        name,
        orders(0, 6),
        partition_by=["region"],
        table_properties=mode_properties(version, "merge-on-read"),
    )
    table = catalog.load_table(name)
    table.append(orders(6, 6))
    assert table.upsert(orders(10, 4).drop_columns("ts"), ["id"]).rows_updated == 2
    table.delete("id = 1")
    expected = [0, *range(2, 14)]
    old_paths = [task.file.file_path for task in table.scan().plan_files()]
    io = theirs.load_table(name).io
    stray = f"{table.location()}/data/region=a+b c/stray é.parquet"
    with io.new_output(stray).create() as file:
        file.write(b"stray")

    assert table.maintenance.rewrite_data_files(rewrite_all=True).data_files_added == 3
    table.maintenance.rewrite_manifests(rewrite_all=True)
    assert table.expire_snapshots().older_than(soon()).commit().data_files_removed == len(old_paths)
    assert table.maintenance.remove_orphan_files().names == ()
    assert table.maintenance.remove_orphan_files(soon(), force=True).names == (
        re.sub("^file:/+", "/", stray),
    )

    assert not any(io.new_input(path).exists() for path in [*old_paths, stray])
    assert table.maintenance.verify(deep=True).problems == ()
    assert ids(table) == ids(theirs.load_table(name)) == expected


def test_an_audit_publishes_only_what_passes(catalog, name):
    table = catalog.create_table(name, orders().schema)
    with table.audit([checks.unique("id")]) as staged:
        staged.append(orders(0, 3))
    with pytest.raises(AuditFailedError), table.audit([checks.unique("id")]) as staged:
        staged.append(orders(2, 3))
    with table.audit([checks.unique("id")]) as staged:
        staged.append(orders(3, 1))
        catalog.load_table(name).append(orders(4, 1))

    table.refresh()
    assert (ids(table), list(table.refs()), len(table.snapshots())) == (list(range(5)), ["main"], 3)
    assert orphans(table) == ()


WRITER = """
import json
import re, sys
import pyarrow as pa
from bergy.catalog import load_catalog
from bergy.exceptions import CommitFailedException

table = load_catalog("shared", **json.loads(sys.argv[1])).load_table(sys.argv[2])
writer = int(sys.argv[3])

def count_up():
    seen = table.refresh().scan("id = 0").to_arrow()["count"][0].as_py()
    table.upsert(pa.table({"id": [0], "count": [seen + 1]}), ["id"])

for step in range(3):
    for change in (lambda: table.append(pa.table({"id": [10 * writer + step], "count": [0]})), count_up):
        while True:
            try:
                change()
                break
            except CommitFailedException:
                pass
"""


def test_racing_writers_lose_nothing(catalog, properties, name):
    catalog.write(
        name, pa.table({"id": [0], "count": [0]}), table_properties={"commit.retry.min-wait-ms": 10}
    )

    for process in [start_python(WRITER, json.dumps(properties), name, writer) for writer in range(1, 5)]:
        output_of(process)

    table = catalog.load_table(name)
    assert ids(table) == [0, *(10 * writer + step for writer in range(1, 5) for step in range(3))]
    assert table.scan("id = 0").to_arrow()["count"].to_pylist() == [12]
    assert [path for path in orphans(table) if not path.endswith(".metadata.json")] == []
