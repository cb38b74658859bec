"""Tables with delete files, put together file by file with pyarrow, fastavro and pyroaring."""

import json
import struct
import uuid
import zlib
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.schema import Schema
from pyiceberg.types import LongType, NestedField, StringType
from pyroaring import BitMap64

DATA, POSITIONS, EQUALITY = 0, 1, 2
PATH_ID = 2147483546
POSITION_SCHEMA = Schema(
    NestedField(PATH_ID, "file_path", StringType(), required=True),
    NestedField(2147483545, "pos", LongType(), required=True),
)
LINEAGE_FIELDS = (
    NestedField(2147483540, "_row_id", LongType()),
    NestedField(2147483539, "_last_updated_sequence_number", LongType()),
)
FIRST_PARTITION_ID = 1000


def record(name, *fields):
    """Each field is (id, name, type), and is optional when its name ends in a question mark."""
    return {
        "type": "record",
        "name": name,
        "fields": [
            {"field-id": number, "name": label.rstrip("?"), "type": kind}
            | ({"type": ["null", kind], "default": None} if label.endswith("?") else {})
            for number, label, kind in fields
        ],
    }


def map_type(key_id, kind="bytes"):
    pair = record(f"k{key_id}_v{key_id + 1}", (key_id, "key", "int"), (key_id + 1, "value", kind))
    return {"type": "array", "logicalType": "map", "items": pair}


def entry_type(partition_fields):
    file = record(
        "r2",
        (134, "content", "int"),
        (100, "file_path", "string"),
        (101, "file_format", "string"),
        (102, "partition", record("r102", *partition_fields)),
        (103, "record_count", "long"),
        (104, "file_size_in_bytes", "long"),
        (110, "null_value_counts?", map_type(121, "long")),
        (125, "lower_bounds?", map_type(126)),
        (128, "upper_bounds?", map_type(129)),
        (135, "equality_ids?", {"type": "array", "element-id": 136, "items": "int"}),
        (142, "first_row_id?", "long"),
        (143, "referenced_data_file?", "string"),
        (144, "content_offset?", "long"),
        (145, "content_size_in_bytes?", "long"),
    )
    return record(
        "manifest_entry",
        (0, "status", "int"),
        (1, "snapshot_id?", "long"),
        (3, "sequence_number?", "long"),
        (4, "file_sequence_number?", "long"),
        (2, "data_file", file),
    )


MANIFEST_TYPE = record(
    "manifest_file",
    (500, "manifest_path", "string"),
    (501, "manifest_length", "long"),
    (502, "partition_spec_id", "int"),
    (517, "content", "int"),
    (515, "sequence_number", "long"),
    (516, "min_sequence_number", "long"),
    (503, "added_snapshot_id", "long"),
    (504, "added_files_count", "int"),
    (505, "existing_files_count", "int"),
    (506, "deleted_files_count", "int"),
    (512, "added_rows_count", "long"),
    (513, "existing_rows_count", "long"),
    (514, "deleted_rows_count", "long"),
    (520, "first_row_id?", "long"),
)


def vector_blob(positions):
    bitmap = BitMap64(positions)
    bitmap.run_optimize()
    content = b"\xd1\xd3\x39\x64" + bitmap.serialize()
    return struct.pack(">I", len(content)) + content + struct.pack(">I", zlib.crc32(content))


class CraftedTable:
    """Methods that write files return their manifest entries, which `commit` takes.

    A `partition` is a spec's id and then its values.
    """

    def __init__(self, folder, schema, version=2):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.version = version
        self.schemas = [schema]  # the last is current
        self.properties = {}
        self._specs = [[]]
        self._manifests = []
        self._snapshots = []
        self._next_row_id = 0

    def add_spec(self, column):
        """By the identity of a string column. Returns its id."""
        field = {"source-id": self.schemas[-1].find_field(column).field_id, "name": column}
        self._specs.append([field | {"field-id": FIRST_PARTITION_ID, "transform": "identity"}])
        return len(self._specs) - 1

    def _new_path(self, suffix):
        return self.folder / f"{uuid.uuid4()}.{suffix}"

    def entry(self, path, content, record_count, partition=(0,), **members):
        spec, *values = partition
        return {
            "spec": spec,
            "content": content,
            "file_path": str(path),
            "file_format": Path(path).suffix[1:].upper(),
            "partition": {
                field["name"]: value for field, value in zip(self._specs[spec], values, strict=True)
            },
            "record_count": record_count,
            "file_size_in_bytes": Path(path).stat().st_size,
            **members,
        }

    def _write(self, schema, rows, content, partition, options, **members):
        """`rows` is a list of dicts, or a dict of columns."""
        make = pa.Table.from_pylist if isinstance(rows, list) else pa.Table.from_pydict
        table = make(rows, schema_to_pyarrow(schema))
        path = self._new_path("parquet")
        pq.write_table(table, path, **{"compression": "zstd", "store_schema": False, **options})
        return self.entry(path, content, len(table), partition, **members)

    def data(self, rows, partition=(0,), with_lineage=False, **options):
        schema = Schema(*self.schemas[-1].fields, *LINEAGE_FIELDS[: 2 * with_lineage])
        return self._write(schema, rows, DATA, partition, options)

    def equality(self, columns, rows, partition=(0,), **options):
        ids = [self.schemas[-1].find_field(column).field_id for column in columns]
        schema = self.schemas[-1].select(*columns)
        return self._write(schema, rows, EQUALITY, partition, options, equality_ids=ids)

    def positions(self, deleted, partition=(0,), with_bounds=True, **options):
        """`deleted` has pairs of a data file's entry and a position, which are written in that order."""
        paths = [file["file_path"] for file, _ in deleted]
        bounds = {
            name: [{"key": PATH_ID, "value": pick(paths).encode()}]
            for name, pick in [("lower_bounds", min), ("upper_bounds", max)]
            if with_bounds
        }
        rows = {"file_path": paths, "pos": [position for _, position in deleted]}
        return self._write(POSITION_SCHEMA, rows, POSITIONS, partition, options, **bounds)

    def vectors(self, deleted):
        """One Puffin file, for pairs of a data file's entry and its positions."""
        content = b"PFA1"
        blobs = []
        for file, positions in deleted:
            blob = vector_blob(positions)
            properties = {"referenced-data-file": file["file_path"], "cardinality": str(len(set(positions)))}
            blobs.append(
                {
                    "type": "deletion-vector-v1",
                    "fields": [2147483645],
                    "snapshot-id": -1,
                    "sequence-number": -1,
                }
                | {"offset": len(content), "length": len(blob), "properties": properties}
            )
            content += blob
        footer = json.dumps({"blobs": blobs}).encode()
        path = self._new_path("puffin")
        path.write_bytes(content + b"PFA1" + footer + struct.pack("<II", len(footer), 0) + b"PFA1")
        return [
            self.entry(
                path,
                POSITIONS,
                int(blob["properties"]["cardinality"]),
                (file["spec"], *file["partition"].values()),
                referenced_data_file=file["file_path"],
                content_offset=blob["offset"],
                content_size_in_bytes=blob["length"],
            )
            for (file, _), blob in zip(deleted, blobs, strict=True)
        ]

    def _schema_json(self, index):
        return json.loads(self.schemas[index].model_dump_json()) | {"schema-id": index}

    def _write_avro(self, kind, records, header):
        path = self._new_path("avro")
        with path.open("wb") as file:
            fastavro.writer(file, kind, records, metadata={"format-version": str(self.version), **header})
        return path

    def _add_manifest(self, number, spec, holds_deletes, files):
        fields = [(field["field-id"], f"{field['name']}?", "string") for field in self._specs[spec]]
        header = {
            "schema": json.dumps(self._schema_json(len(self.schemas) - 1)),
            "partition-spec": json.dumps(self._specs[spec]),
            "partition-spec-id": str(spec),
            "content": "deletes" if holds_deletes else "data",
        }
        entries = [{"status": 1, "snapshot_id": number, "data_file": file} for file in files]
        path = self._write_avro(entry_type(fields), entries, header)

        rows = sum(file["record_count"] for file in files)
        manifest = {field["name"]: 0 for field in MANIFEST_TYPE["fields"]} | {
            "manifest_path": str(path),
            "manifest_length": path.stat().st_size,
            "partition_spec_id": spec,
            "content": int(holds_deletes),
            "added_files_count": len(files),
            "added_rows_count": rows,
            "first_row_id": None,
        }
        manifest |= dict.fromkeys(["sequence_number", "min_sequence_number", "added_snapshot_id"], number)
        if self.version >= 3 and not holds_deletes:
            manifest["first_row_id"] = self._next_row_id
            self._next_row_id += rows
        self._manifests.append(manifest)

    def commit(self, *files):
        """Returns the new metadata file. Snapshots count from 1, as their sequence numbers do."""
        number = len(self._snapshots) + 1
        first_row_id = self._next_row_id
        groups = {}
        for file in files:
            groups.setdefault((file["spec"], file["content"] != DATA), []).append(file)
        for (spec, holds_deletes), group in groups.items():
            self._add_manifest(number, spec, holds_deletes, group)

        snapshot = {
            "snapshot-id": number,
            "sequence-number": number,
            "timestamp-ms": number,
            "schema-id": len(self.schemas) - 1,
            "summary": {"operation": "overwrite"},
            "manifest-list": str(self._write_avro(MANIFEST_TYPE, self._manifests, {})),
        }
        if keys := sum(file["record_count"] for file in files if file["content"] == EQUALITY):
            snapshot["summary"]["added-equality-deletes"] = str(keys)
        if number > 1:
            snapshot["parent-snapshot-id"] = number - 1
        if self.version >= 3:
            snapshot |= {"first-row-id": first_row_id, "added-rows": self._next_row_id - first_row_id}
        self._snapshots.append(snapshot)
        return self._write_metadata(number)

    def _write_metadata(self, number):
        metadata = {
            "format-version": self.version,
            "table-uuid": str(uuid.UUID(int=1)),
            "location": str(self.folder),
            "last-sequence-number": number,
            "last-updated-ms": number,
            "last-column-id": max(schema.highest_field_id for schema in self.schemas),
            "schemas": [self._schema_json(index) for index in range(len(self.schemas))],
            "current-schema-id": len(self.schemas) - 1,
            "partition-specs": [{"spec-id": index, "fields": spec} for index, spec in enumerate(self._specs)],
            "default-spec-id": len(self._specs) - 1,
            "last-partition-id": FIRST_PARTITION_ID,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "current-snapshot-id": number,
            "properties": self.properties,
            "snapshots": self._snapshots,
            "refs": {"main": {"type": "branch", "snapshot-id": number}},
        }
        if self.version >= 3:
            metadata["next-row-id"] = self._next_row_id
        path = self.folder / f"v{number}.metadata.json"
        path.write_text(json.dumps(metadata))
        return str(path)
