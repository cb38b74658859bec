"""The data sets, which are kept between runs, and the tables of them, which every run writes anew."""

import sys
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from bench import changes, contenders
from bench.datasets import MAKERS, Dataset
from bench.delay import Relay
from bench.remote import Access

FILES_TO_PLAN = 50_000
FILES_PER_MANIFEST = 1_000
SMALL_FILES = 2_000

WRITERS = {
    "bergy": partial(contenders.append_with_iceberg_api, "bergy"),
    "pyiceberg": partial(contenders.append_with_iceberg_api, "pyiceberg"),
    "pyiceberg with snappy": partial(contenders.append_with_iceberg_api, "pyiceberg", codec="snappy"),
    "spark": changes.append_with_spark,
}
# What the writer of a table adds to the name of a row that uses it.
SUFFIXES = dict(zip(WRITERS, ["", "-foreign", "-snappy", "-spark"], strict=True))


class Workspace:
    def __init__(self, data, scratch, scale, servers):
        """`servers` is an ExitStack, which stops them."""
        self.data = data
        self.scratch = scratch
        self.scale = scale
        self._tables = {}
        self._servers = servers
        self._minio = None

    def dataset(self, name, factor=1):
        import pyarrow as pa
        import pyarrow.parquet as pq

        folder, (make, partition_by) = f"{name}-{self.scale * factor:g}", MAKERS[name]
        if not (self.data / folder).exists():
            # Made aside and then moved, so that an interrupted run leaves nothing half done.
            draft = Dataset(self.new_folder() / f"{name}.parquet")
            make(draft.parquet, self.scale * factor)
            rows = pq.read_table(draft.parquet)
            # PyIceberg cannot filter its own files once it has written string views.
            plain = [
                field.with_type(pa.string()) if field.type == pa.string_view() else field
                for field in rows.schema
            ]
            rows = rows.cast(pa.schema(plain))
            with pa.ipc.new_file(draft.arrow, rows.schema) as writer:
                writer.write_table(rows)
            draft.parquet.parent.rename(self.data / folder)
        return Dataset(self.data / folder / f"{name}.parquet", partition_by)

    def new_folder(self):
        return contenders.new_folder(self.scratch)

    def reach_minio(self, delay_seconds):
        """The way to it through a new relay, and that relay."""
        if self._minio is None:
            sys.path.append(str(Path(__file__).parents[1] / "tests"))
            from support.servers.minio import minio

            self._minio = self._servers.enter_context(minio(self.new_folder()))
        root, properties = self._minio
        relay = Relay(urlsplit(properties["s3.endpoint"]).port, delay_seconds)
        return Access(root, properties, relay.address), relay

    def table(self, name, writer, factor=1):
        """The metadata file of a data set as one of WRITERS writes it."""
        if (name, writer, factor) not in self._tables:
            job = WRITERS[writer](self.dataset(name, factor), self.scratch)
            self._tables[name, writer, factor] = job.run(*job.prepare()).metadata
        return self._tables[name, writer, factor]

    def table_of_small_files(self, name, rows_per_file, file_count=SMALL_FILES):
        """The first rows, in files that PyIceberg wrote and one commit added. Gives the rows too."""
        from pyiceberg.io.pyarrow import _dataframe_to_data_files

        rows = contenders.load_rows(self.dataset(name))[: file_count * rows_per_file]
        table = contenders.create_table("pyiceberg", self.new_folder(), rows.schema, [])
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for start in range(0, len(rows), rows_per_file):
                for file in _dataframe_to_data_files(
                    table.metadata, rows[start : start + rows_per_file], table.io
                ):
                    append.append_data_file(file)
        return table.metadata_location, rows

    def streamed_folder(self, copies):
        """The warehouse for a table of so many copies of lineitem."""
        return self.scratch / f"streamed-{copies}"

    def table_of_many_files(self, writer):
        """Manifests of files that need not exist, with statistics of lineitem's columns."""
        if ("many files", writer) not in self._tables:
            write = self._write_many_files if writer == "pyiceberg" else self._rewrite_manifests
            self._tables["many files", writer] = write()
        return self._tables["many files", writer]

    def _rewrite_manifests(self):
        """An append of no rows that merges every manifest."""
        import bergy

        catalog = bergy.connect(self.new_folder())
        catalog.create_namespace("bench")
        table = catalog.register_table("bench.t", self.table_of_many_files("pyiceberg"))
        with table.transaction() as transaction:
            transaction.set_properties({"commit.manifest.min-count-to-merge": 2})
            transaction.append([])
        return table.metadata_location

    def _write_many_files(self):
        from pyiceberg.manifest import DataFile
        from pyiceberg.typedef import Record

        count = int(FILES_TO_PLAN * self.scale)
        sample = contenders.load_rows(self.dataset("lineitem"))[:1000]
        table = contenders.create_table("pyiceberg", self.new_folder(), sample.schema, ["l_linenumber"])
        table.append(sample)
        model = next(iter(table.scan().plan_files())).file
        table.delete()

        copied = [
            "content",
            "file_format",
            "file_size_in_bytes",
            "column_sizes",
            "value_counts",
            "null_value_counts",
        ]
        for start in range(0, count, FILES_PER_MANIFEST):
            with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
                for number in range(start, min(count, start + FILES_PER_MANIFEST)):
                    # Each file holds its own thousand order keys, which are field 1.
                    lowest, highest = (
                        key.to_bytes(8, "little") for key in (number * 1000, number * 1000 + 999)
                    )
                    file = DataFile.from_args(
                        file_path=model.file_path.replace(".parquet", f"-{number}.parquet"),
                        partition=Record(number % 7 + 1),
                        record_count=1000 + number % 100,
                        lower_bounds={**model.lower_bounds, 1: lowest},
                        upper_bounds={**model.upper_bounds, 1: highest},
                        **{name: getattr(model, name) for name in copied},
                    )
                    file.spec_id = table.spec().spec_id
                    append.append_data_file(file)
        return table.metadata_location
