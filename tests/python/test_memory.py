"""Streaming keeps memory flat. Each measurement is a process of its own."""

import pytest

from support.samples import output_of, start_python

# The batches are made as they are read. Their random values do not compress.
APPEND = """
import sys
import numpy, pyarrow as pa
import bergy

def batches(count, size=100_000):
    random = numpy.random.default_rng(0)
    for start in range(0, count, size):
        numbers = random.integers(0, 2**62, size)
        yield pa.record_batch({
            "id": numpy.arange(start, start + size),
            "key": numbers % 20,
            "number": numbers,
            "real": random.random(size),
            "text": pa.array(numbers).cast("string"),
        })

properties = {"write.parquet.row-group-size-bytes": 2**24}
result = bergy.connect(sys.argv[1]).write(
    "db.t", batches(int(sys.argv[2])), partition_by=sys.argv[3:], table_properties=properties
)
assert result.rows_inserted == int(sys.argv[2])
"""

ROW_SIZE = 54

SCAN = """
import sys
import bergy

batches = bergy.connect(sys.argv[1]).load_table("db.t").scan().to_arrow_batch_reader()
assert sum(batch.num_rows for batch in batches) == int(sys.argv[2])
"""

SORT = """
import sys
import bergy

catalog = bergy.connect(sys.argv[1])
rows = catalog.load_table("db.t").scan()
result = catalog.write("db.sorted", rows, sort_by=["number"], partition_by=["key"])
assert result.rows_inserted == int(sys.argv[2])
"""

PRINT_PEAK = """
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def peak_memory(script, *arguments, limit="128MB"):
    # With the threads fixed, the smaller run fills the pipeline on any machine.
    process = start_python(script + PRINT_PEAK, *arguments, BERGY_THREADS="2", BERGY_MEMORY_LIMIT=limit)
    return int(output_of(process))


@pytest.mark.parametrize("partition_by", [[], ["key"]], ids=["unpartitioned", "partitioned"])
def test_ten_times_the_rows_need_at_most_half_as_much_memory_again(tmp_path, partition_by):
    small, large = [(tmp_path / str(count), count) for count in (1_500_000, 15_000_000)]

    assert peak_memory(APPEND, *large, *partition_by) <= 1.5 * peak_memory(APPEND, *small, *partition_by)
    assert peak_memory(SCAN, *large) <= 1.5 * peak_memory(SCAN, *small)


def test_sorting_eight_times_the_limit_stays_within_half_as_much_again(tmp_path):
    limit_in_kib = 64 * 1024
    count = 8 * limit_in_kib * 1024 // ROW_SIZE
    count += -count % 100_000
    output_of(start_python(APPEND, tmp_path, count))

    assert peak_memory(SORT, tmp_path, count, limit=f"{limit_in_kib}KB") <= 1.5 * limit_in_kib
