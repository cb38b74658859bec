"""What must hold for any schema, rows, layout and filter."""

import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, note
from hypothesis import strategies as st

import bergy
from support.filters import matching_ids
from support.random_tables import random_case, random_filter
from support.rows import by_id, to_arrow
from support.samples import local_path, output_of, start_python

seeds = st.integers(0, 2**32)


def write(case, folder):
    note(f"{case.schema}\n{case.spec}\n{case.properties}\n{len(case.rows)} rows")
    catalog = bergy.connect(folder)
    catalog.create_namespace("db")
    return case.write(catalog, "db.t")


@given(seeds)
def test_rows_survive_a_round_trip(seed):
    case = random_case(seed, depth=3)
    with tempfile.TemporaryDirectory() as folder:
        table = write(case, folder)
        found = table.scan().to_arrow()
        files = [pq.ParquetFile(local_path(task.file.file_path)).read() for task in table.scan().plan_files()]

    found.validate(full=True)
    assert found.schema == to_arrow(case.schema, []).schema
    assert by_id(found) == by_id(case.rows)
    assert by_id([row for file in files for row in file.to_pylist()]) == by_id(case.rows)


@given(seeds)
def test_a_filtered_scan_equals_the_filtered_rows(seed):
    case = random_case(seed, depth=1)
    with tempfile.TemporaryDirectory() as folder:
        table = write(case, folder)
        everything = table.scan().to_arrow().sort_by("id")
        assert by_id(everything) == by_id(case.rows)

        for _ in range(15):
            row_filter = random_filter(case.schema, case.rows, case.random)
            note(row_filter)
            wanted = matching_ids(row_filter, case.rows)
            others = everything.column_names[1:]
            columns = ["id", *(name for name in others if case.random.random() < 0.5)]

            scan = table.scan(row_filter.expression(), columns)
            assert by_id(scan.to_arrow()) == by_id(everything.select(columns).take(pa.array(wanted, "int64")))
            assert scan.count() == len(wanted)
            assert table.scan(row_filter.text() or row_filter.expression(), limit=40).count() == len(
                wanted[:40]
            )


ANSWER_AT_ONE_LEVEL = """
import hashlib, os, sys
import bergy
from support.random_tables import random_case, random_filter
from support.rows import by_id

catalog = bergy.connect(sys.argv[1])
catalog.create_namespace("db")
for seed in range(30):
    case = random_case(seed, depth=seed % 3)
    table = case.write(catalog, f"db.t{seed}")
    assert by_id(table.scan().to_arrow()) == by_id(case.rows), seed

    files = [task.file for task in table.scan().plan_files()]
    answers = sorted(repr(([*file.partition], file.lower_bounds, file.upper_bounds)) for file in files)
    for _ in range(8):
        row_filter = random_filter(case.schema, case.rows, case.random).expression()
        answers.append(by_id(table.scan(row_filter).to_arrow()))
    print(seed, hashlib.sha256(repr(answers).encode()).hexdigest())
"""


def test_every_simd_level_gives_the_same_answers(tmp_path):
    """A level that the CPU lacks falls back to the best that it has."""
    levels = ["none", "avx2", "avx512"]
    processes = [start_python(ANSWER_AT_ONE_LEVEL, tmp_path / level, BERGY_SIMD=level) for level in levels]
    portable, *others = [output_of(process).splitlines() for process in processes]

    assert len(portable) == 30
    assert others == [portable, portable]
