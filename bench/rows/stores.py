"""Scans and appends on an object store that is far away."""

from functools import partial

from bench import remote
from bench.answers import digest, digest_of_source, summarise_rows
from bench.measure import Faster, Row

DELAY_SECONDS = 0.02


def summarise_upload(uploaded):
    rows, size = remote.read_back(uploaded)
    return digest(rows), size


def on_minio(description, jobs, summarise, dataset, workspace):
    reached = {label: workspace.reach_minio(DELAY_SECONDS) for label in jobs}
    return Row(
        f"{description}, on MinIO behind {DELAY_SECONDS * 1000:g} ms",
        {label: partial(job, reached[label][0]) for label, job in jobs.items()},
        summarise,
        [Faster(1)],
        digest_of_source(dataset),
        relays={label: relay for label, (_, relay) in reached.items()},
    )


def scan_on_minio(name, writer, workspace):
    dataset, (access, _) = workspace.dataset(name), workspace.reach_minio(0)
    job = remote.append_with_iceberg_api(writer, dataset, workspace.scratch, access)
    table = job.run(*job.prepare())
    readers = {
        "bergy": partial(remote.scan_with_iceberg_api, "bergy"),
        "bergy, first scan": partial(
            remote.scan_with_iceberg_api, "bergy", properties={"io.manifest.cache-enabled": "false"}
        ),
        "pyiceberg": partial(remote.scan_with_iceberg_api, "pyiceberg"),
        "polars": remote.scan_with_polars,
        "duckdb": remote.scan_with_duckdb,
        "polars, bare files": remote.scan_files_with_polars,
        "duckdb, bare files": remote.scan_files_with_duckdb,
    }
    jobs = {label: partial(reader, table) for label, reader in readers.items()}
    return on_minio(
        f"all of {name}, from files that {writer} wrote", jobs, summarise_rows, dataset, workspace
    )


def append_on_minio(name, workspace):
    dataset = workspace.dataset(name)
    writers = {
        "bergy": partial(remote.append_with_iceberg_api, "bergy"),
        "pyiceberg": partial(remote.append_with_iceberg_api, "pyiceberg"),
        "polars, bare files": remote.write_files_with_polars,
        "duckdb, bare files": remote.write_files_with_duckdb,
    }
    jobs = {label: partial(writer, dataset, workspace.scratch) for label, writer in writers.items()}
    return on_minio(f"{name} from memory", jobs, summarise_upload, dataset, workspace)


ROWS = {
    "s3-scan": partial(scan_on_minio, "lineitem", "bergy"),
    "s3-scan-foreign": partial(scan_on_minio, "lineitem", "pyiceberg"),
    "s3-append": partial(append_on_minio, "lineitem"),
}
