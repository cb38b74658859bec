"""Writes, compacts and reads a table on Ray's workers. Needs `pip install "bergy[ray]"`.

Every node must reach the warehouse, so beyond one machine it is an object store or a shared disk.
"""

import tempfile

import ray

import bergy


def with_sensor(batch):
    return {"id": batch["id"], "sensor": batch["id"] % 4}


ray.init()  # the cluster of RAY_ADDRESS, or a new one on this machine

with tempfile.TemporaryDirectory() as folder:
    catalog = bergy.connect(folder)
    readings = ray.data.range(100_000, override_num_blocks=8).map_batches(with_sensor, batch_size=None)

    written = catalog.write("plant.readings", readings, partition_by=["sensor"])
    table = catalog.load_table("plant.readings")
    commits = len(table.snapshots())

    report = table.maintenance.rewrite_data_files(executor="ray")

    dataset = table.scan("sensor = 3", selected_fields=("id",)).to_ray()
    count = sum(len(batch["id"]) for batch in dataset.iter_batches(batch_size=None))

print(f"wrote {written.rows_inserted:,} rows as {written.files_added} files, in {commits} commit")
print(f"compacted {report.data_files_removed} files into {report.data_files_added}")
print(f"sensor 3 has {count:,} readings")
