"""Every Arrow form goes in, and pyarrow finds the same values in the files."""

import uuid
from datetime import date, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

TEXT = ["", None, "short", "é" * 40, "twelve bytes", None, "thirteen byte", "short"] * 5
LISTS = [[1, None], None, [], [2], [3, 4, 5], None] * 5
POINT = pa.struct([("x", pa.int64()), ("y", pa.string())])
POINTS = [{"x": 1, "y": "a"}, None, {"x": None, "y": None}, {"x": 4, "y": "d"}] * 5
MAP = pa.map_(pa.string(), pa.int64())
INTS = pa.list_(pa.int64())
HIDDEN = pa.array([False, True, False])
REQUIRED_INT = pa.field("n", pa.int32(), nullable=False)

FORMS = {
    "null": (pa.nulls(20), POINT),
    "boolean": (pa.array([True, None, False] * 30), pa.bool_()),
    "uint8": (pa.array([0, 255, None] * 5, pa.uint8()), pa.int32()),
    "uint64": (pa.array([0, 2**63 - 1, None] * 5, pa.uint64()), pa.int64()),
    "float16": (pa.array(np.array([1.5, -65504, 6e-8, np.inf] * 3, np.float16)), pa.float32()),
    "decimal32": (pa.array([Decimal("-1.28"), None] * 5, pa.decimal32(5, 2)), pa.decimal128(9, 3)),
    "decimal256": (pa.array([Decimal(-(10**27)), None] * 5, pa.decimal256(60, 9)), pa.decimal128(30, 2)),
    "date64": (pa.array([date(1969, 12, 31), None] * 5, pa.date64()), pa.date32()),
    "time32": (pa.array([time(23, 59, 59), None] * 5, pa.time32("s")), pa.time64("us")),
    "zoned": (pa.array([-1, None, 7] * 5, pa.timestamp("ms", "Asia/Tokyo")), pa.timestamp("us", "UTC")),
    "string": (pa.array(TEXT), pa.string()),
    "large_string": (pa.array(TEXT, pa.large_string()), pa.string()),
    "string_view": (pa.array(TEXT, pa.string_view()), pa.string()),
    "fixed": (pa.array([b"abc", None] * 5, pa.binary(3)), pa.binary()),
    "binary_view": (pa.array([b"abc", None] * 5, pa.binary_view()), pa.binary(3)),
    "uuid": (pa.array([uuid.UUID(int=2**127), None] * 5, pa.uuid()), pa.uuid()),
    "dictionary": (pa.array(TEXT).dictionary_encode(), pa.string()),
    "null_in_dictionary": (pa.array(TEXT, pa.large_string()).dictionary_encode("encode"), pa.string()),
    "dictionary_of_structs": (
        pa.DictionaryArray.from_arrays(
            pa.array([2, None, 0, 1] * 5, pa.uint8()), pa.array(POINTS, POINT)[1:]
        ),
        POINT,
    ),
    "run_end": (pc.run_end_encode(pa.array([text for text in TEXT for _ in range(4)])), pa.string()),
    "large_list": (pa.array(LISTS, pa.large_list(pa.int8())), INTS),
    "large_list_view": (pa.array(LISTS, pa.large_list_view(pa.int64())), INTS),
    "overlapping_views": (
        pa.ListViewArray.from_arrays([3, 0, 1] * 4, [2, 4, 0] * 4, pa.array(range(9))[2:]),
        INTS,
    ),
    "fixed_size_list": (pa.array([[1, None], None, [3, 4]] * 5, pa.list_(pa.int16(), 2)), INTS),
    "reordered_struct": (pa.array(POINTS, pa.struct([("y", pa.string_view()), ("x", pa.int8())])), POINT),
    "list_of_structs": (pa.array([POINTS[:3], None, []] * 5, pa.list_(POINT)), pa.list_(POINT)),
    "map": (pa.array([[("a", 1), ("b", None)], None, []] * 5, MAP), MAP),
}


@pytest.fixture
def stored(catalog):
    """Appends an array to a new table whose column has a type, and reads the file with pyarrow."""

    def store(array, column_type):
        name = f"db.t{len(catalog.list_tables('db'))}"
        table = catalog.create_table(name, pa.schema([("c", column_type)]))
        table.append(pa.table({"c": array}))
        (task,) = table.scan().plan_files()
        return pq.read_table(task.file.file_path.removeprefix("file://"))["c"]

    return store


@pytest.mark.parametrize("form", FORMS)
def test_a_form_is_stored_as_the_columns_type_whole_and_in_slices(stored, form):
    array, column_type = FORMS[form]
    pieces = pa.chunked_array([array, array[3:-1], array[:0], array[9:10], array[1:]])

    found = stored(pieces, column_type)

    assert found.type == column_type
    assert found.to_pylist() == pieces.to_pylist()


def test_what_a_null_hides_need_not_fit(stored):
    numbers = pa.array([1, 2**40, 3])
    structs = pa.StructArray.from_arrays([numbers], ["n"], mask=HIDDEN)
    holes = pa.StructArray.from_arrays([pa.array([1, None, 3])], ["n"], mask=HIDDEN)
    lists = pa.ListArray.from_arrays([0, 1, 2, 3], numbers, mask=HIDDEN)
    unused = pa.DictionaryArray.from_arrays([0, None, 2], numbers)

    assert stored(structs, pa.struct([REQUIRED_INT])).to_pylist() == [{"n": 1}, None, {"n": 3}]
    assert stored(holes, pa.struct([REQUIRED_INT])).to_pylist() == [{"n": 1}, None, {"n": 3}]
    assert stored(lists, pa.list_(REQUIRED_INT)).to_pylist() == [[1], None, [3]]
    assert stored(unused, pa.int32()).to_pylist() == [1, None, 3]


def test_a_missing_nested_column_is_null(stored):
    assert stored(pa.array([{"x": 1}, None]), POINT).to_pylist() == [{"x": 1, "y": None}, None]


def test_a_list_of_keys_and_values_is_a_map(stored):
    assert stored(pa.array([[{"key": "a", "value": 1}], None]), MAP).to_pylist() == [[("a", 1)], None]


@pytest.mark.parametrize(
    ("array", "column_type", "words"),
    [
        (pa.array([[1, None]]), pa.list_(REQUIRED_INT), "'c.element' is required"),
        (pa.array([{"m": 1}]), pa.struct([REQUIRED_INT, ("m", pa.int32())]), "'c.n' is required"),
        (pa.array([{"x": 1, "z": 2}]), POINT, "'c.z'"),
        (pa.StructArray.from_arrays([[1], [2]], ["x", "x"]), POINT, "'c.x' more than once"),
        (pa.array([[{"x": "1"}]]), pa.list_(POINT), "'c.element.x' has type int64 .* string"),
        (pa.array([b"abc"]), pa.uuid(), "3 bytes"),
    ],
)
def test_a_mismatch_names_the_nested_column(stored, array, column_type, words):
    with pytest.raises(ValueError, match=words):
        stored(array, column_type)


def test_a_batch_may_hold_more_than_two_gigabytes(write_files):
    count, size = 2100, 2**20
    offsets = pa.py_buffer(np.arange(count + 1) * size)
    zeros = pa.py_buffer(np.zeros(count * size, np.uint8))

    (path,) = write_files(pa.table({"c": pa.LargeStringArray.from_buffers(count, offsets, zeros)}))

    file = pq.ParquetFile(path)
    assert file.metadata.num_rows == count
    assert next(file.iter_batches(2))["c"].to_pylist() == ["\0" * size] * 2
