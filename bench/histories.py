"""Tables with more files or snapshots than there is time to write, made by repeating their metadata."""

import json
from pathlib import Path

from bench import changes, contenders


def read_metadata(location):
    """It, and its current snapshot."""
    metadata = json.loads(Path(location.removeprefix("file:")).read_text())
    return metadata, next(
        each for each in metadata["snapshots"] if each["snapshot-id"] == metadata["current-snapshot-id"]
    )


def write_metadata(metadata, folder):
    path = folder / "00001-repeated.metadata.json"
    path.write_text(json.dumps(metadata))
    return f"file://{path}"


def repeat_manifests(location, copies, folder):
    import fastavro

    metadata, snapshot = read_metadata(location)
    with (
        open(snapshot["manifest-list"].removeprefix("file:"), "rb") as old,
        open(folder / "list.avro", "wb") as new,
    ):
        reader = fastavro.reader(old)
        fastavro.writer(new, json.loads(reader.metadata["avro.schema"]), list(reader) * copies)
    snapshot["manifest-list"] = f"file://{folder}/list.avro"
    return write_metadata(metadata, folder)


def repeat_snapshot(location, count, folder):
    """The current one gets ancestors like itself, up to `count` snapshots in all."""
    metadata, current = read_metadata(location)
    ids = [*range(1, count), current["snapshot-id"]]
    metadata["snapshots"] = [
        current | {"snapshot-id": own} | ({"parent-snapshot-id": parent} if parent else {})
        for parent, own in zip([None, *ids], ids, strict=False)
    ]
    metadata["snapshot-log"] = [{"snapshot-id": own, "timestamp-ms": current["timestamp-ms"]} for own in ids]
    return write_metadata(metadata, folder)


def count_planned_files(location):
    from bergy.table import StaticTable

    return lambda: StaticTable.from_metadata(location).scan().explain().files_planned


def open_and_append(change, dataset):
    row = contenders.load_rows(dataset)[:1]
    return changes.with_iceberg_api("bergy", change, lambda table: table.append(row))


def count_snapshots(written):
    return len(read_metadata(written.metadata)[0]["snapshots"]), 0
