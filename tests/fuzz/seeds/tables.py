"""The metadata, manifests and tasks of small tables."""

import gzip
import itertools
import json
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from pyiceberg.schema import Schema as TheirSchema

import bergy
from bergy import _native
from bergy.schema import Schema
from bergy.types import NestedField
from fuzz.seeds.inputs import avro_parts, seed, split_avro_bytes
from support.crafted_tables import CraftedTable
from support.every_type import LAYOUTS, SCHEMA, filters_on, rows_of, spec_of
from support.random_tables import mode_properties
from support.rows import to_arrow
from support.samples import local_path

JSON, TABLE_METADATA, USE_TABLE, VIEW, SCHEMA_JSON, NAME_MAPPING = range(6)
SCAN_TASK, WRITE_TASK, REWRITE_TASK, RESULT = range(4)
MANIFEST_DEEDS = range(7)
CHECKSUM_SIZE = 4
COLUMNS = {
    "type": "struct",
    "schema-id": 0,
    "fields": [{"id": 1, "name": "id", "required": False, "type": "long"}],
}
VIEW_METADATA = {
    "view-uuid": "00000000-0000-0000-0000-000000000001",
    "format-version": 1,
    "location": "/fuzz/view",
    "current-version-id": 1,
    "versions": [
        {
            "version-id": 1,
            "timestamp-ms": 1,
            "schema-id": 0,
            "default-namespace": ["db"],
            "summary": {},
            "representations": [{"type": "sql", "sql": "SELECT 1", "dialect": "spark"}],
        }
    ],
    "schemas": [COLUMNS],
    "version-log": [{"timestamp-ms": 1, "version-id": 1}],
    "properties": {"comment": "a view"},
}
OLD_METADATA = {
    "format-version": 1,
    "location": "/fuzz/t",
    "last-updated-ms": 1,
    "last-column-id": 1,
    "schema": COLUMNS,
    "partition-spec": [{"name": "part", "transform": "bucket[2]", "source-id": 1}],
    "current-snapshot-id": 1,
    "snapshots": [{"snapshot-id": 1, "timestamp-ms": 1, "manifests": ["/fuzz/t/m.avro"]}],
    "statistics": [{"snapshot-id": 1, "statistics-path": "/fuzz/t/s", "blob-metadata": []}],
    "partition-statistics": [{"snapshot-id": 1, "statistics-path": "/fuzz/t/p"}],
}
DEFAULTS = [
    ("boolean", True),
    ("double", 1.5),
    ("decimal(9, 2)", "14.20"),
    ("date", "2017-11-16"),
    ("time", "22:31:08.123456"),
    ("timestamptz_ns", "2017-11-16T22:31:08.123456789+00:00"),
    ("uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7"),
    ("fixed[2]", "00ff"),
    ("geography(srid:4326, karney)", None),
    ({"type": "list", "element-id": 2, "element-required": False, "element": "int"}, [1, None]),
    ({"type": "struct", "fields": [{"id": 2, "name": "n", "required": False, "type": "int"}]}, {"2": 1}),
    (
        {"type": "map", "key-id": 2, "key": "string", "value-id": 3, "value-required": True, "value": "long"},
        {"keys": ["a"], "values": [1]},
    ),
]


def content_of(location):
    return Path(local_path(location)).read_bytes()


def small_tables(folder, step):
    """For some of the ways to partition: a table with data and deletes, a filter, and its rows."""
    catalog = bergy.connect(folder)
    catalog.create_namespace("db")
    for number, layout in enumerate(LAYOUTS[::step]):
        version = number % 3 + 1
        properties = mode_properties(version, "merge-on-read" if version > 1 else "copy-on-write")
        properties["write.manifest.compression-codec"] = "gzip" if number % 7 == 0 else "uncompressed"
        properties["write.parquet.compression-codec"] = "uncompressed"
        schema = SCHEMA.select("id", layout.top_column)
        table = catalog.create_table(
            f"db.t{number}", schema, partition_spec=spec_of(layout), properties=properties
        )
        rows = to_arrow(schema, rows_of(schema)[:3] * 2)
        table.append(rows.set_column(0, rows.field(0), [list(range(len(rows)))]))
        if number % 2:
            table.delete("id = 1")
        texts = [text for row_filter in filters_on(layout.column) if (text := row_filter.text())]
        yield table, texts[number % len(texts)], rows


def with_equality_deletes(folder):
    schema = Schema(NestedField(1, "id", "long"), NestedField(2, "word", "string"))
    crafted = CraftedTable(folder / "crafted", TheirSchema.model_validate_json(schema.model_dump_json()), 3)
    partition = (crafted.add_spec("word"), "a")
    data = crafted.data({"id": [1, 2], "word": ["a", "a"]}, partition)
    crafted.commit(data)
    deletes = [crafted.equality(["id"], [{"id": 1}], partition), *crafted.vectors([(data, [1])])]
    return bergy.table.StaticTable.from_metadata(crafted.commit(*deletes))


def metadata(folder):
    documents = [OLD_METADATA]
    for number, (table, _, _) in enumerate(small_tables(folder, 7)):
        snapshot = table.current_snapshot().snapshot_id
        table.manage_snapshots().create_branch(snapshot, "b", 5, 6, 7).create_tag(snapshot, "t").commit()
        if number % 2:
            table.update_sort_order().desc("id", bergy.transforms.IdentityTransform()).commit()
            table.update_spec().add_identity("id").commit()
            table.update_schema().rename_column("id", "key").commit()
        documents.append(json.loads(content_of(table.metadata_location)))
    for document, reader in itertools.product(documents, [JSON, TABLE_METADATA, USE_TABLE]):
        yield seed([reader], document)
    yield seed([USE_TABLE], gzip.compress(json.dumps(OLD_METADATA).encode()))
    yield seed([JSON], r'["\ud83d\ude42\n\u00e9", -1.5e+10, true, false, null, {"": []}]')
    yield seed([VIEW], VIEW_METADATA)
    yield seed([SCHEMA_JSON], SCHEMA.model_dump_json())
    yield seed([SCHEMA_JSON], Schema(SCHEMA.fields[0], identifier_field_ids=[1]).model_dump_json())
    for kind, value in DEFAULTS:
        field = {"id": 1, "name": "c", "required": False, "type": kind, "doc": "d"}
        schema = COLUMNS | {"fields": [field | {"initial-default": value, "write-default": value}]}
        yield seed([SCHEMA_JSON], schema)
        yield seed([USE_TABLE], OLD_METADATA | {"schema": schema, "partition-spec": []})
    yield seed(
        [NAME_MAPPING],
        TheirSchema.model_validate_json(SCHEMA.model_dump_json()).name_mapping.model_dump_json(),
    )


def manifests(folder):
    tables = [(table, text) for table, text, _ in small_tables(folder, 2)]
    for number, (table, text) in enumerate([*tables, (with_equality_deletes(folder), "id = 1")]):
        document = json.loads(content_of(table.metadata_location))
        head = document["snapshots"][-1]
        listed = content_of(head["manifest-list"])
        document |= {"snapshots": [head | {"summary": {}, "manifest-list": "/fuzz/snap-1.avro"}]}
        document |= {"snapshot-log": [], "metadata-log": []}
        for path in table.inspect.manifests()["path"].to_pylist():
            manifest = content_of(path)
            for deed in MANIFEST_DEEDS:
                yield seed([deed, 0], text, document, listed, *avro_parts(manifest))
            yield seed([number, 1], text, document, manifest, *avro_parts(listed))
    yield seed([1, 0], "id = 1", OLD_METADATA | {"partition-spec": []}, b"", *avro_parts(manifest))


def handed_out(table, rows):
    """The tasks of a write and of a compaction, and their results, as Ray would carry them."""
    found = []

    def run_writes(tasks):
        found.append((WRITE_TASK, tasks[0]))
        found.append((RESULT, _native.task_run(tasks[0], 1, rows.__arrow_c_stream__())))
        return [found[-1][1]]

    def run_rewrites(tasks):
        found.append((REWRITE_TASK, tasks[0]))
        return [_native.task_run(task, 1) for task in tasks]

    def write_elsewhere(_, write, __):
        return write((rows[:0].__arrow_c_stream__(), run_writes))

    with mock.patch("bergy._given_rows.write_rows", write_elsewhere):
        table.append(rows)
    with mock.patch.dict(
        sys.modules, {"bergy.integrations.ray": SimpleNamespace(_rewrite_groups=run_rewrites)}
    ):
        table.maintenance.rewrite_data_files(rewrite_all=True, executor="ray")
    return found


def task_parts(task):
    """The table's JSON is a part of its own. Its size takes two bytes."""
    content = task[:-CHECKSUM_SIZE]
    start = content.find(b'{"format-version"') - 2
    return [content[:start], *split_avro_bytes(content[start:])] if start > 0 else [content]


def tasks(folder):
    def scan_task(table, text):
        scan = table.scan(f"({text}) OR NOT (id IN (1, 2))", limit=100)
        return _native.scan_split(scan._handle, 1)[0][0], content_of(scan.plan_files()[0].file.file_path)

    task, data = scan_task(with_equality_deletes(folder), "word LIKE 'a%'")
    yield seed([SCAN_TASK], data, *task_parts(task))
    for table, text, rows in small_tables(folder, 4):
        task, data = scan_task(table, text)
        for kind, content in [(SCAN_TASK, task), *handed_out(table, rows)]:
            file = content_of(table.metadata_location) if kind == RESULT else data
            yield seed([kind], file, *task_parts(content))
