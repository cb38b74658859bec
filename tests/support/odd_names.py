"""Names that would mean something else in a path, a URL, a header, XML, JSON, SQL or a terminal."""

import pyarrow as pa

from bergy.expressions import EqualTo
from bergy.partitioning import PartitionField, PartitionSpec
from bergy.schema import Schema
from bergy.transforms import IdentityTransform
from bergy.types import NestedField, StringType
from support.reachable import soon

NAMES = [
    "..",
    "../../../out",
    "..\\..\\out",
    "/out/",
    "%2e%2e%2fout",
    "a?purgeRequested=true&b#c;d",
    "a' OR '1'='1",
    'a"; DROP TABLE iceberg_tables; --',
    "`a`\\",
    "a\r\nX-Injected: 1",
    "</Key><a&amp;]]>",
    "%s%n{rows}$(a)*",
    "\x1b]0;a\x07\x1b[2J",
]


def create_partitioned(catalog, identifier, column):
    schema = Schema(NestedField(1, column, StringType()))
    return catalog.create_table(
        identifier, schema, partition_spec=PartitionSpec(PartitionField(1, 1000, IdentityTransform(), column))
    )


def work_under(table, name):
    """The name is that of the table's column. It becomes a value, a branch and a property too."""
    table.append(pa.table({name: [name, "plain"]}))
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, name).commit()
    table.transaction().set_properties({name: name}).commit_transaction()
    table.delete(EqualTo(name, name), branch=name)
    table.overwrite(pa.table({name: [name, name]}))
    assert table.expire_snapshots().older_than(soon()).commit().files_failed == 0
    assert table.maintenance.remove_orphan_files(soon(), force=True).names == ()

    table = table.catalog.load_table(table.name())
    assert table.scan(EqualTo(name, name)).to_arrow().to_pydict() == {name: [name, name]}
    assert table.scan().use_ref(name).to_arrow().to_pydict() == {name: ["plain"]}
    assert table.properties[name] == name
