"""The files that a table reaches, found with no help from Bergy, and making a table old."""

import datetime as dt
import json
import os
import time

import fastavro

from support.samples import files_of, local_path

DELETED = 2
DAY_MS = 86_400_000


def _records(location):
    with local_path(location).open("rb") as file:
        return list(fastavro.reader(file))


def reachable(table):
    metadata = json.loads(local_path(table.metadata_location).read_text())
    lists = {snapshot["manifest-list"] for snapshot in metadata.get("snapshots", [])}
    manifests = {manifest["manifest_path"] for location in lists for manifest in _records(location)}
    entries = [entry for manifest in manifests for entry in _records(manifest)]
    statistics = metadata.get("statistics", []) + metadata.get("partition-statistics", [])
    locations = [
        table.metadata_location,
        *(entry["metadata-file"] for entry in metadata.get("metadata-log", [])),
        *(file["statistics-path"] for file in statistics),
        *lists,
        *manifests,
        *(entry["data_file"]["file_path"] for entry in entries if entry["status"] != DELETED),
    ]
    return set(map(local_path, locations))


def edited(table, edit):
    """Changes the metadata file in place, and loads the table anew."""
    path = local_path(table.metadata_location)
    metadata = json.loads(path.read_text())
    edit(metadata)
    path.write_text(json.dumps(metadata))
    return table.catalog.load_table(table.name())


def age_file(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)
    return path


def aged(table, days):
    """The table as if nothing had happened to it for so long."""

    def shift(metadata):
        metadata["last-updated-ms"] -= days * DAY_MS
        for key in ("snapshots", "snapshot-log", "metadata-log"):
            for entry in metadata.get(key, []):
                entry["timestamp-ms"] -= days * DAY_MS

    table = edited(table, shift)
    for path in files_of(table):
        age_file(path, days)
    return table


def soon():
    """A time after all that has happened."""
    return dt.datetime.now(dt.timezone.utc) + dt.timedelta(minutes=1)
