"""Tables in need of maintenance. Each function makes `db.t` so that it has the finding of its name."""

import time
import uuid

import pyarrow as pa

from support.random_tables import mode_properties
from support.reachable import DAY_MS, age_file, edited
from support.samples import local_path, orders

KEEP_NOTHING = {"history.expire.max-snapshot-age-ms": 0}
AILMENTS = {}


def ailment(make):
    AILMENTS[make.__name__] = make
    return make


def write(catalog, batches, name="db.t", **options):
    for rows in batches:
        catalog.write(name, rows, **options)
    return catalog.load_table(name)


@ailment
def small_files(catalog, name="db.t", properties=None):
    return write(catalog, (orders(6 * n) for n in range(6)), name, table_properties=properties or {})


@ailment
def deleted_rows(catalog):
    table = write(catalog, [orders(0, 10)], table_properties=mode_properties(3, "merge-on-read"))
    table.delete("id < 4")
    return table


def shared_deletes(catalog, deleted):
    """Files of 5 and of 95 rows."""
    properties = mode_properties(2, "merge-on-read") | {"write.delete.granularity": "partition"}
    table = write(catalog, [orders(0, 5), orders(5, 95)], table_properties=properties)
    table.delete(deleted)
    return table


@ailment
def scattered_deletes(catalog):
    table = write(catalog, [orders(0, 100)], table_properties=mode_properties(2, "merge-on-read"))
    table.delete("id = 4")
    with table.transaction() as transaction:
        transaction.upgrade_table_version(3)
    return table


@ailment
def equality_deletes(catalog):
    table = write(catalog, [orders()])
    table.upsert(orders(4, 3), ["id"], equality_deletes=True)
    return table


@ailment
def dangling_deletes(catalog):
    properties = mode_properties(2, "merge-on-read") | {"write.delete.granularity": "partition"}
    table = write(catalog, [orders(), orders(6)], partition_by=["region"], table_properties=properties)
    table.delete("id IN (0, 6)")
    table.append(orders(13, 1))
    keeping = {"remove-dangling-deletes": False}
    table.maintenance.rewrite_data_files("region = 'eu'", rewrite_all=True, options=keeping)
    return table


@ailment
def small_manifests(catalog):
    return write(catalog, (orders(n, 1) for n in range(12)), partition_by=["id"])


@ailment
def missing_statistics(catalog):
    return write(catalog, [orders()], table_properties={"write.metadata.metrics.default": "counts"})


@ailment
def overlapping_files(catalog):
    return write(catalog, (pa.table({"id": [n, 50, 100 - n]}) for n in range(3)), sort_by=["id"])


@ailment
def old_snapshots(catalog):
    return write(catalog, [orders(), orders(6)], table_properties=KEEP_NOTHING)


def add_audit_branch(table, days_old):
    name = f"bergy-audit-{int(time.time() * 1000) - days_old * DAY_MS}-{uuid.uuid4()}"
    table.append(orders(100), branch=name)
    return name


@ailment
def leaked_branches(catalog):
    table = write(catalog, [orders()])
    add_audit_branch(table, days_old=4)
    return table


def add_orphan(table, days_old):
    path = local_path(table.location()) / "data" / f"{uuid.uuid4()}.parquet"
    path.write_bytes(b"stray")
    return age_file(path, days_old)


def asking_for_orc(table):
    return edited(table, lambda metadata: metadata["properties"].update({"write.format.default": "orc"}))


def findings(table):
    return [finding.name for finding in table.maintenance.health().findings]
