"""A server that shares no code with Java's."""

import pyiceberg.catalog

from bergy import checks
from bergy.catalog import load_catalog
from bergy.types import LongType
from support.reachable import soon
from support.rest_gateway import rows
from support.rows import ids


def test_a_table_is_written_audited_maintained_and_shared(seaweedfs_server):
    catalog = load_catalog("lake", **seaweedfs_server)
    theirs = pyiceberg.catalog.load_catalog("lake", **seaweedfs_server)
    catalog.write("db.t", rows(1, 2))
    theirs.load_table("db.t").append(rows(3))

    table = catalog.load_table("db.t")
    table.delete("id = 1")
    with table.audit(checks=[checks.unique("id")]) as staged:
        staged.append(rows(4))
    table.update_schema().add_column("more", LongType()).commit()
    table.update_spec().add_identity("id").commit()
    table.maintenance.rewrite_data_files(rewrite_all=True)
    table.expire_snapshots().older_than(soon()).commit()
    table.maintenance.remove_orphan_files(soon(), force=True)

    assert (len(table.snapshots()), list(table.refs())) == (1, ["main"])
    assert ids(table) == ids(theirs.load_table("db.t")) == [2, 3, 4]
    catalog.purge_table("db.t")
    assert catalog.list_tables("db") == []
