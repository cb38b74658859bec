"""Spark and Bergy change one table in turns, and agree after each. BERGY_SEEDS=1-9 plays other seeds."""

import itertools

import fastavro
import pyarrow as pa
import pytest

from support.engines import ApiReader, duckdb_reader
from support.histories import VALUES, History
from support.random_tables import MODES, mode_properties, seeds
from support.rows import by_id
from support.samples import local_path, orders
from support.spark_answers import check_the_past, play


class Turns(History):
    """The methods with `our` or `us` are Bergy's. `renewed` has the ids whose rows were written anew."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.renewed = set()

    def _note(self, deed):
        self.log.append(f"bergy: {deed}")
        self.table.transaction().set_properties({"write.format.default": "parquet"}).commit_transaction()

    def _rows_with(self, row_ids):
        """Values that the table has, under other ids."""
        rows = self.table.scan().to_arrow()
        rows = rows.take(self._random.choices(range(len(rows)), k=len(row_ids)))
        return rows.set_column(rows.column_names.index("id"), "id", pa.array(row_ids, rows["id"].type))

    def _where(self):
        return f"id IN ({', '.join(map(str, self._some_ids(3)))})"

    def write_orc(self):
        self._alter("SET TBLPROPERTIES ('write.format.default' = 'orc')")
        self.insert()

    def our_delete(self):
        self._note("delete")
        self.table.delete(self._where())

    def our_update(self):
        self._note("update")
        name, field, _ = self._random.choice([e for e in self._fields(True) if e[1].field_type.is_primitive])
        self.table.update({name: self._random.choice(VALUES[type(field.field_type)])}, self._where())

    def our_upsert(self):
        self._note("upsert")
        self.table.upsert(self._rows_with(self._some_ids(4) + self._new_ids(6)), ["id"])

    def our_blind_upsert(self):
        self._note("upsert by equality deletes")
        row_ids = self._some_ids(3) + self._new_ids(3)
        self.renewed.update(row_ids)
        self.table.upsert(self._rows_with(row_ids), ["id"], equality_deletes=True)

    def our_overwrite(self):
        self._note("overwrite")
        self.table.overwrite(self._rows_with(self._new_ids(5)), self._where())

    def our_upgrade(self):
        self._note("upgrade")
        self.table.transaction().upgrade_table_version(3).commit_transaction()

    def compact_by_us(self):
        self._note("compact")
        strategy, sort_by = self._random.choice(
            [("binpack", None), ("sort", ["id desc"]), ("hilbert", ["id"])]
        )
        assert self.table.maintenance.rewrite_data_files(
            None, strategy, sort_by, rewrite_all=True
        ).data_files_added

    def compact_deletes_by_us(self):
        self._note("rewrite deletes")
        self.table.maintenance.rewrite_position_deletes(rewrite_all=True)

    def compact_manifests_by_us(self):
        self._note("rewrite manifests")
        assert self.table.maintenance.rewrite_manifests(rewrite_all=True).manifests_added

    def turns(self, version, upgrades):
        ours = [self.our_delete, self.our_update, self.our_upsert, self.our_overwrite, self.our_upsert]
        ours += [self.our_blind_upsert if version > 1 else self.our_delete]
        theirs = [self.delete, self.update, self.merge, self.evolve, self.change_spec, self.write_orc]
        self._random.shuffle(ours)
        self._random.shuffle(theirs)
        turns = list(itertools.chain(*zip(ours, theirs, strict=True)))
        turns[6:6] = [self.our_upgrade] * upgrades
        ending = [self.compact_deletes_by_us, self.compact_manifests_by_us, self.update, self.compact_by_us]
        return [self.insert, self.insert, *turns, *ending, self.our_update, self.compact]


@pytest.mark.parametrize("seed", seeds(usual="0"))
@pytest.mark.parametrize(("version", "mode"), MODES)
def test_we_agree_after_each_turn(spark, java_table, catalog, version, mode, seed):
    name = f"db.turns_{version}_{mode[:4]}_{seed}"
    upgrades = version == 3 and (seed + (mode == "merge-on-read")) % 2 == 1
    history = Turns(spark, java_table, catalog, name, name, mode_properties(2 if upgrades else version, mode))
    try:
        answers = play(spark, history, history.turns(version, upgrades))
        check_the_past(history.table, answers)
    except Exception:
        print(*history.log, sep="\n")
        raise

    pairs = {(row["id"], row.get("_row_id")) for answer in answers for row in answer.rows}
    pairs = {(key, row_id) for key, row_id in pairs if row_id is not None and key not in history.renewed}
    assert len(pairs) == len({key for key, _ in pairs}) == len({row_id for _, row_id in pairs})
    assert bool(pairs) == (version == 3)


@pytest.mark.parametrize(("version", "mode"), MODES)
def test_pyiceberg_and_duckdb_read_our_changes(catalog, pyiceberg_catalog, duck, version, mode):
    name = f"db.changed_{version}_{mode[:4]}"
    catalog.write(
        name, orders(count=20), partition_by=["region"], table_properties=mode_properties(version, mode)
    )
    table = catalog.load_table(name)
    table.delete("id IN (1, 2)")
    table.update({"region": "asia"}, "id IN (4, 6)")
    table.upsert(orders(18, 4).drop_columns("ts"), ["id"])
    expected = by_id(table.scan().to_arrow())

    assert [row["id"] for row in expected] == [0, *range(3, 22)]
    assert by_id(ApiReader(pyiceberg_catalog.load_table(name)).rows()) == expected
    assert by_id(duckdb_reader(duck, table).rows()) == expected
    if version > 1:
        table.upsert(orders(0, 2).drop_columns("region"), ["id"], equality_deletes=True)
        expected = by_id(table.scan().to_arrow())
        assert by_id(duckdb_reader(duck, table).rows()) == expected

    table.maintenance.rewrite_data_files(rewrite_all=True)
    table.maintenance.rewrite_manifests(rewrite_all=True)
    assert by_id(ApiReader(pyiceberg_catalog.load_table(name)).rows()) == expected
    assert by_id(duckdb_reader(duck, table).rows()) == expected


def without_docs(schema):
    if isinstance(schema, dict):
        return {key: without_docs(value) for key, value in schema.items() if key != "doc"}
    return [without_docs(item) for item in schema] if isinstance(schema, list) else schema


def describe_snapshot(table):
    """All of the head that does not depend on who wrote it."""
    snapshot = table.refresh().current_snapshot()
    with local_path(snapshot.manifest_list).open("rb") as file:
        listed = fastavro.reader(file)
        manifests = list(listed)
    described = {
        "list": (without_docs(listed.writer_schema), sorted(listed.metadata.keys() - {"iceberg.schema"}))
    }

    for manifest in (
        manifest for manifest in manifests if manifest["added_snapshot_id"] == snapshot.snapshot_id
    ):
        path = local_path(manifest["manifest_path"])
        assert manifest["manifest_length"] == path.stat().st_size
        with path.open("rb") as file:
            reader = fastavro.reader(file)
            entries = [
                (entry["status"], entry["snapshot_id"] == snapshot.snapshot_id, entry.get("sequence_number"))
                for entry in reader
            ]
        header = {key: reader.metadata.get(key) for key in ("partition-spec-id", "format-version", "content")}
        kind = manifest.get("content"), manifest["added_files_count"] > 0
        numbers = [manifest.get(key) for key in ("sequence_number", "min_sequence_number")]
        described[kind] = without_docs(reader.writer_schema), header, sorted(entries, key=repr), numbers

    summary = snapshot.summary.additional_properties
    counts = {
        key: count
        for key, count in summary.items()
        if key.startswith(("added", "deleted", "removed", "total"))
    }
    return described | {
        "operation": snapshot.summary.operation,
        "counts": {key: "size" in key or count for key, count in counts.items()},
    }


@pytest.mark.parametrize(("version", "mode"), MODES)
def test_our_manifests_mirror_those_of_java(spark, catalog, version, mode):
    names = [f"db.mirror_{who}_{version}_{mode[:4]}" for who in ("ours", "java")]
    for name in names:
        catalog.write(
            name, orders(count=12), partition_by=["region"], table_properties=mode_properties(version, mode)
        )
    ours, theirs = map(catalog.load_table, names)

    for number in (0, 3):
        ours.update({"amount": 1}, f"id = {number}")
        spark.sql(f"UPDATE {names[1]} SET amount = 1 WHERE id = {number}")
        # On version 2, Spark merges a file's position deletes.
        if number == 0 or (version, mode) == (3, "merge-on-read"):
            assert describe_snapshot(ours) == describe_snapshot(theirs)
