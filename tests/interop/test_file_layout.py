"""Our files lie where Java's location providers would put them."""

import pytest

from support.reachable import soon
from support.samples import local_path, orders


@pytest.mark.parametrize("data_path", [None, "{table}/inner/", "{outside}"])
@pytest.mark.parametrize("partition_by", [[], ["region"]])
@pytest.mark.parametrize(("is_hashed", "has_partition_paths"), [(True, True), (True, False), (False, False)])
def test_paths_are_javas(
    catalog, java_table, warehouse, tmp_path, data_path, partition_by, is_hashed, has_partition_paths
):
    name = tmp_path.name
    properties = {
        "write.object-storage.enabled": is_hashed,
        "write.object-storage.partitioned-paths": has_partition_paths,
        "write.delete.mode": "merge-on-read",
    }
    if data_path:
        properties["write.data.path"] = data_path.format(
            table=f"file://{warehouse}/db/{name}", outside=f"file://{tmp_path}"
        )
    catalog.write(f"db.{name}", orders(), partition_by=partition_by, table_properties=properties)
    table = catalog.load_table(f"db.{name}")
    table.delete("id = 0")

    theirs = java_table(f"db.{name}")
    tasks = list(theirs.newScan().planFiles().iterator())
    files = [file for task in tasks for file in (task.file(), *task.deletes())]
    assert len(files) == (4 if partition_by else 2)
    for file in files:
        own_name = local_path(file.location()).name
        own_name = own_name[own_name.index("-") + 1 :] if len(own_name.split("-")[0]) == 8 else own_name
        partition = [theirs.spec(), file.partition()] if partition_by else []
        assert file.location() == theirs.locationProvider().newDataLocation(*partition, own_name)

    table.delete()
    assert table.expire_snapshots().older_than(soon()).commit().data_files_removed == len(tasks)
