import json
import struct
from pathlib import Path

import fastavro
import pyarrow as pa
import pyiceberg.catalog.sql
import pytest

from bergy.table import StaticTable
from support.ailments import write
from support.every_type import ENGINE_SCHEMAS, ROWS
from support.random_tables import mode_properties, random_case, seeds
from support.reachable import edited
from support.rows import to_arrow
from support.samples import files_of, local_path, orders

DAMAGES = {
    "missing": Path.unlink,
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-3]),
    "grown": lambda path: path.write_bytes(path.read_bytes() + b"more"),
}


def problems(table, **arguments):
    return [(local_path(found.file), found.cause) for found in table.maintenance.verify(**arguments).problems]


@pytest.fixture
def every_kind(catalog):
    """A table with each kind of file. Only old snapshots have some of them."""
    table = write(catalog, [orders(), orders(6)], table_properties=mode_properties(2, "merge-on-read"))
    table.delete("id = 1")
    with table.transaction() as transaction:
        transaction.upgrade_table_version(3)
    table.delete("id = 7")
    table.upsert(orders(2, 1), ["id"], equality_deletes=True)
    table.maintenance.rewrite_data_files(rewrite_all=True)

    def add_statistics(metadata):
        for key in ("statistics", "partition-statistics"):
            path = local_path(table.metadata_location).with_name(key)
            path.write_bytes(b"0123456789")
            described = {"statistics-path": str(path), "file-size-in-bytes": 10}
            metadata[key] = [described | {"snapshot-id": metadata["current-snapshot-id"]}]

    return edited(table, add_statistics)


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_to_any_file_is_found_and_named(every_kind, damage):
    report = every_kind.maintenance.verify(deep=True)
    assert report.ok
    assert (report.snapshots, report.data_files, report.delete_files, report.statistics_files) == (6, 4, 3, 2)

    earlier_versions = files_of(every_kind, "*.metadata.json") - {local_path(every_kind.metadata_location)}
    for path in files_of(every_kind) - earlier_versions:
        content = path.read_bytes()
        DAMAGES[damage](path)
        for deep in (False, True):
            found = problems(every_kind, deep=deep)
            assert {file for file, _ in found} == {path}
            assert damage != "missing" or found == [(path, "it is missing")]
        path.write_bytes(content)


def test_it_goes_on_after_a_problem_across_batches(make_table):
    table = make_table(pa.table({"id": range(1100)}), ["id"])
    for number in range(70):
        table.append(pa.table({"id": [number]}))
    lost = sorted(files_of(table, "*.parquet"))[::100]
    for path in lost:
        path.unlink()

    report = table.maintenance.verify()

    assert sorted(local_path(problem.file) for problem in report.problems) == lost
    assert (report.snapshots, report.data_files, report.rows_decoded, bool(report)) == (71, 1170, 0, False)


def test_one_snapshot_may_be_checked_alone(make_table):
    table = make_table(orders())
    (old,), first = files_of(table, "*.parquet"), table.current_snapshot().snapshot_id
    table.overwrite(orders(6))
    old.unlink()

    assert problems(table, snapshot_id=table.current_snapshot().snapshot_id) == []
    assert problems(table, snapshot_id=first) == [(old, "it is missing")]
    with pytest.raises(ValueError, match="no snapshot 7"):
        table.maintenance.verify(snapshot_id=7)


def test_an_encrypted_table_is_refused_and_not_called_damaged(make_table):
    table = edited(
        make_table(orders()), lambda metadata: metadata.update(properties={"encryption.key-id": "key"})
    )
    with pytest.raises(NotImplementedError, match="encrypted"):
        table.maintenance.verify()


def read_avro(path):
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        return list(reader), reader.metadata


def edit_avro(path, edit):
    """Changes the file's one record."""
    (record,), header = read_avro(path)
    edit(record)
    schema = json.loads(header.pop("avro.schema"))
    with path.open("wb") as file:
        fastavro.writer(file, schema, [record], metadata=header)


def misstate(table, of_file=len, of_manifest=len):
    manifest = local_path(table.inspect.manifests()["path"][0].as_py())
    edit_avro(manifest, lambda entry: of_file(entry["data_file"]))
    manifest_list = local_path(table.current_snapshot().manifest_list)
    edit_avro(
        manifest_list,
        lambda listed: (listed.update(manifest_length=manifest.stat().st_size), of_manifest(listed)),
    )


def metric(name, field_id, value):
    return lambda file: next(pair for pair in file[name] if pair["key"] == field_id).update(value=value)


@pytest.mark.parametrize(
    ("lies", "cause"),
    [
        ({"of_file": lambda file: file.update(record_count=4)}, "record count of 3, but the manifest says 4"),
        ({"of_file": lambda file: file.update(record_count=2)}, "record count of 3, but the manifest says 2"),
        ({"of_file": metric("value_counts", 1, 9)}, "'id' has a value count of 3, but the manifest says 9"),
        ({"of_file": metric("null_value_counts", 2, 0)}, "'real' has a null count of 1"),
        ({"of_file": metric("nan_value_counts", 2, 0)}, "'real' has a NaN count of 1"),
        (
            {"of_file": metric("lower_bounds", 1, struct.pack("<q", 2))},
            "'id' lies outside its recorded bounds in 1",
        ),
        ({"of_file": metric("upper_bounds", 2, struct.pack("<d", 0))}, "first with 0.5"),
        ({"of_file": metric("upper_bounds", 5, b"b")}, "'s.word' lies outside its recorded bounds"),
        ({"of_file": lambda file: file["partition"].update(part=8)}, "outside its recorded partition in 3"),
        ({"of_manifest": lambda listed: listed.update(added_rows_count=5)}, "the manifest list says 1 and 5"),
        (
            {"of_manifest": lambda listed: listed["partitions"][0].update(lower_bound=struct.pack("<q", 8))},
            "summary of partition field 'part'",
        ),
    ],
)
def test_a_deep_check_finds_wrong_counts_and_bounds(make_table, lies, cause):
    rows = {
        "id": [1, 2, 3],
        "real": [0.5, None, float("nan")],
        "s": [{"word": "a"}, None, {"word": "c"}],
        "part": [7] * 3,
    }
    table = make_table(pa.table(rows), ["part"])
    misstate(table)
    assert problems(table, deep=True) == []

    misstate(table, **lies)

    assert problems(table) == []
    assert cause in str(table.maintenance.verify(deep=True))


def test_a_deep_check_finds_changed_bytes_in_data_and_deletes(every_kind):
    for path in files_of(every_kind, "*.parquet") | files_of(every_kind, "*.puffin"):
        content = path.read_bytes()
        path.write_bytes(content[:8] + bytes(byte ^ 0x55 for byte in content[8:40]) + content[40:])
        assert problems(every_kind) == []
        assert {file for file, _ in problems(every_kind, deep=True)} == {path}
        path.write_bytes(content)


@pytest.mark.parametrize("seed", seeds("0-29"))
def test_our_random_tables_are_sound(catalog, seed):
    case = random_case(seed, depth=2)
    table = case.write(catalog, "db.t")

    report = table.maintenance.verify(deep=True)

    assert (report.problems, report.rows_decoded) == ((), len(case.rows))


@pytest.mark.parametrize("version", [1, 2])
def test_tables_of_pyiceberg_are_sound(catalog, version):
    rows = to_arrow(ENGINE_SCHEMAS["pyiceberg"], ROWS)
    theirs = pyiceberg.catalog.sql.SqlCatalog(catalog.name, **catalog.properties).create_table(
        "db.t", rows.schema, properties={"format-version": version}
    )
    theirs.append(rows)
    theirs.delete("id < 5")
    with theirs.update_spec() as update:
        update.add_identity("c_boolean").add_identity("c_date")
    theirs.append(rows)
    with theirs.update_schema() as update:
        update.update_column("c_int", pyiceberg.types.LongType()).delete_column("c_string")
    theirs.delete("id = 9")

    report = catalog.load_table("db.t").maintenance.verify(deep=True)

    assert report.problems == ()
    assert report.rows_decoded > 2 * len(ROWS)


def misrecorded_files(table):
    """By fastavro and the file system."""
    lists = {Path(snapshot.manifest_list) for snapshot in table.snapshots() if snapshot.manifest_list}
    sizes = {
        (Path(listed["manifest_path"]), listed["manifest_length"])
        for path in lists
        if path.exists()
        for listed in read_avro(path)[0]
    }
    entries = [entry for path, _ in sizes for entry in read_avro(path)[0] if entry["status"] != 2]
    sizes |= {
        (Path(entry["data_file"]["file_path"]), entry["data_file"]["file_size_in_bytes"]) for entry in entries
    }
    return {path for path in lists if not path.exists()} | {
        path for path, size in sizes if path.stat().st_size != size
    }


def test_tables_of_other_engines_have_no_problem_but_the_files_that_were_edited(corpus, monkeypatch):
    monkeypatch.chdir(corpus / "tables")
    for case in json.loads((corpus / "tables.json").read_text()):
        table = StaticTable.from_metadata(case["metadata"])
        found = problems(table, deep=True)
        assert found == problems(table)
        assert {file.resolve() for file, _ in found} == {path.resolve() for path in misrecorded_files(table)}


def unknown_transform(metadata):
    metadata["partition-specs"][0]["fields"][0]["transform"] = "later[3]"


def lost_source(metadata):
    """As when the column was dropped, and the schemas that had it have expired."""
    del metadata["schemas"][0]["fields"][1]
    metadata["partition-specs"].append({"spec-id": 1, "fields": []})
    metadata["default-spec-id"] = 1


@pytest.mark.parametrize("edit", [unknown_transform, lost_source])
def test_partition_values_of_no_known_type(catalog, edit):
    rows = pa.table({"id": [1, 2], "day": pa.array([1, 400], pa.date32())})
    for _ in range(6):
        catalog.write("db.t", rows, partition_by=["year(day)"])
    table = edited(catalog.load_table("db.t"), edit)

    assert table.maintenance.verify(deep=True).problems == ()
    assert table.maintenance.health().data_files == 12
    assert table.maintenance.run().ok
    assert table.scan().count() == 12
