"""Writing the types of format version 3, as pyarrow and DuckDB see the files."""

import json
import math
import struct

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.schema import Schema
from bergy.types import (
    GeographyType,
    GeometryType,
    ListType,
    LongType,
    MapType,
    NestedField,
    StringType,
    StructType,
    TimestampNanoType,
    TimestamptzNanoType,
    UnknownType,
    VariantType,
)
from support import variants
from support.samples import local_path
from support.shapes import collection, geoarrow_field, header, line, point, polygon

V3 = {"format-version": "3"}
NAN = math.nan
DOCUMENTS = [{"a": 1, "b": [True, {"é": "x"}]}, "text", None, [1.5]]
SHAPES = [
    point(1, 2),
    None,
    polygon((0, 0), (4, 0), (0, -3), (0, 0)),
    collection(line((7, 1), (-2, 9), order=">")),
]


@pytest.fixture
def table_of(catalog):
    """A table whose column `c` has a type, with values in it."""

    def make(kind, values, properties=None):
        name = f"db.t{len(catalog.list_tables('db'))}"
        table = catalog.create_table(
            name, Schema(NestedField(1, "c", kind)), properties=V3 | (properties or {})
        )
        table.append(pa.table({"c": values}))
        return table

    return make


def only_file(table):
    [task] = table.scan().plan_files()
    return task.file, pq.ParquetFile(local_path(task.file.file_path))


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (VariantType(), pa.array([*map(variants.cell_of, DOCUMENTS), None])),
        (GeometryType("EPSG:3857"), pa.array(SHAPES)),
        (GeographyType(), pa.array(SHAPES)),
        (TimestampNanoType(), pa.array([-1, None, 2**62 + 1], pa.timestamp("ns"))),
        (TimestamptzNanoType(), pa.array([-1, None, 2**62 + 1], pa.timestamp("ns", "UTC"))),
    ],
    ids=["variant", "geometry", "geography", "timestamp_ns", "timestamptz_ns"],
)
def test_values_are_kept_at_any_depth_and_through_a_delete(catalog, kind, values):
    count = len(values)
    schema = Schema(
        NestedField(1, "id", LongType()),
        NestedField(2, "c", kind),
        NestedField(3, "box", StructType(NestedField(6, "c", kind), NestedField(7, "u", UnknownType()))),
        NestedField(4, "many", ListType(8, kind, False)),
        NestedField(5, "named", MapType(9, StringType(), 10, kind, False)),
    )
    offsets = [0, 0, *[count] * (count - 1)]
    rows = pa.table(
        {
            "id": range(count),
            "c": values,
            "box": pa.StructArray.from_arrays([values, pa.nulls(count)], ["c", "u"]),
            "many": pa.ListArray.from_arrays(offsets, values),
            "named": pa.MapArray.from_arrays(offsets, list("abcde"[:count]), values),
        }
    )
    table = catalog.create_table("db.t", schema, properties=V3)
    table.append(rows)
    scanned = table.scan().to_arrow()
    assert scanned.cast(rows.schema) == rows

    stored = only_file(table)[1].read()
    assert stored["many"].to_pylist() == rows["many"].to_pylist()
    assert stored["box"].type.names == ["c"]

    table.append(scanned)
    table.delete("id = 0")
    assert table.scan().to_arrow().cast(rows.schema) == pa.concat_tables([rows[1:], rows[1:]])


def test_duckdb_reads_variants_and_geometries(table_of):
    cells = [variants.cell_of(document) for document in DOCUMENTS if document]
    file, _ = only_file(table_of(VariantType(), cells))
    found = duckdb.sql(f"SELECT typeof(c), c::JSON FROM '{local_path(file.file_path)}'").fetchall()
    assert [(kind, json.loads(text)) for kind, text in found] == [
        ("VARIANT", one) for one in DOCUMENTS if one
    ]

    file, _ = only_file(table_of(GeometryType(), SHAPES[:3]))
    found = duckdb.sql(f"SELECT c::VARCHAR FROM '{local_path(file.file_path)}'").fetchall()
    assert found == [("POINT (1 2)",), (None,), ("POLYGON ((0 0, 4 0, 0 -3, 0 0))",)]


def test_a_variant_has_counts_and_no_bounds(table_of):
    file, stored = only_file(table_of(VariantType(), [variants.cell_of(None), None, variants.cell_of(1)]))
    chunks = [stored.metadata.row_group(0).column(i) for i in range(2)]

    assert (file.value_counts, file.null_value_counts, file.lower_bounds or {}) == ({1: 3}, {1: 1}, {})
    assert file.column_sizes == {1: sum(chunk.total_compressed_size for chunk in chunks)}
    assert [chunk.statistics.has_min_max for chunk in chunks] == [False, False]


@pytest.mark.parametrize(
    ("shapes", "lower", "upper", "codes"),
    [
        (SHAPES, (-2, -3), (7, 9), [1, 3, 7]),
        ([point(170, 0), point(-170, 1)], (-170, 0), (170, 1), [1]),
        ([point(1, NAN), point(NAN, 5), line()], (1, 5), (1, 5), [1, 2]),
        ([point(1, 2, 3, code=1001), point(4, 0)], (1, 0, 3), (4, 2, 3), [1, 1001]),
        ([point(1, 2, 3, code=2001)], (1, 2, NAN, 3), (1, 2, NAN, 3), [2001]),
        ([line((1, 2, 3, 4), (5, 6, 7, 8), code=3002)], (1, 2, 3, 4), (5, 6, 7, 8), [3002]),
        ([point(1, NAN), collection()], None, None, [1, 7]),
    ],
)
def test_a_geometry_has_its_box_in_the_footer_and_the_manifest(table_of, shapes, lower, upper, codes):
    file, stored = only_file(table_of(GeometryType(), shapes))
    chunk = stored.metadata.row_group(0).column(0)
    assert (chunk.geo_statistics.geospatial_types, chunk.statistics and chunk.statistics.has_min_max) in [
        (codes, False),
        (codes, None),
    ]

    for corner, bounds, end in ((lower, file.lower_bounds, "min"), (upper, file.upper_bounds, "max")):
        assert (bounds or {}) == ({1: struct.pack(f"<{len(corner)}d", *corner)} if corner else {})
        in_footer = [getattr(chunk.geo_statistics, axis + end) for axis in "xyzm"]
        assert [x for x in in_footer if x is not None] == [x for x in corner or () if not math.isnan(x)]


def test_a_box_spans_row_groups_and_shrinks_with_a_delete(catalog):
    schema = Schema(NestedField(1, "id", LongType()), NestedField(2, "c", GeometryType()))
    table = catalog.create_table("db.t", schema, properties=V3 | {"write.parquet.row-group-limit": "100"})
    table.append(pa.table({"id": range(300), "c": [point(n // 50, -n // 50) for n in range(300)]}))
    assert only_file(table)[0].upper_bounds[2] == struct.pack("<dd", 5, 0)

    table.delete("id >= 250")
    file, _ = only_file(table)
    assert (file.lower_bounds[2], file.upper_bounds[2]) == (
        struct.pack("<dd", 0, -5),
        struct.pack("<dd", 4, 0),
    )


def test_a_geography_has_its_crs_and_edges_and_a_box_over_its_bulge(table_of):
    file, stored = only_file(table_of(GeographyType("EPSG:4269", "karney"), [line((-60, 60), (60, 60))]))
    annotation = json.loads(stored.schema.column(0).logical_type.to_json())

    assert annotation == {"Type": "Geography", "crs": "EPSG:4269", "algorithm": "karney"}
    east, north = struct.unpack("<dd", file.upper_bounds[1])
    assert (east, north) == (60, stored.metadata.row_group(0).column(0).geo_statistics.ymax)
    assert 73.9 < north < 76  # the way passes 73.9 degrees


def test_a_crs_that_a_property_defines_is_in_the_footer(table_of):
    _, stored = only_file(table_of(GeometryType("projjson:mine"), SHAPES, {"mine": '{"name": "Mine"}'}))
    assert stored.metadata.metadata == {b"mine": b'{"name": "Mine"}'}


@pytest.mark.parametrize(
    ("metadata", "kind"),
    [
        ({"crs": "OGC:CRS84"}, GeometryType()),
        ({}, GeometryType("SRID:0")),
        ({"crs": "5070", "crs_type": "srid"}, GeometryType("srid:5070")),
        ({"crs": {"name": "Mercator", "id": {"authority": "EPSG", "code": 3857}}}, GeometryType("EPSG:3857")),
        ({"edges": "spherical"}, GeographyType()),
        ({"edges": "karney"}, GeographyType("OGC:CRS84", "karney")),
    ],
    ids=str,
)
def test_a_new_table_takes_its_shapes_from_geoarrow(make_table, metadata, kind):
    table = make_table(pa.table([SHAPES], pa.schema([geoarrow_field("c", **metadata)])), properties=V3)
    assert table.schema().find_field("c").field_type == kind


def test_a_crs_with_no_name_is_refused(make_table):
    with pytest.raises(ValueError, match="column c: its CRS has no id"):
        make_table(pa.table([SHAPES], pa.schema([geoarrow_field("c", crs={"name": "Mine"})])), properties=V3)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (b"", "cut off"),
        (point(1, 2)[:-1], "cut off"),
        (header(2) + b"\xff" * 4, "cut off"),
        (header(7) + b"\xff" * 4, "cut off"),
        (point(1, 2) + b"\0", "bytes follow"),
        (b"POINT (1 2)", "no byte order"),
        (point(1, 2, 3, code=0x8000_0001), "extended WKB"),
        (point(1, 2, code=8), "not a point"),
        (point(1, 2, code=4001), "not a point"),
        (collection(line(), code=4), "not of its collection's kind"),
        ((header(7) + b"\1\0\0\0") * 10_000, "nested too deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_wkb_is_refused(table_of, warehouse, shape, cause):
    with pytest.raises(ValueError, match=f"column 'c.element': .*{cause}"):
        table_of(ListType(2, GeographyType(), False), [[point(0, 0), shape]])
    assert not list(warehouse.rglob("*.parquet"))


NO_NAMES = variants.encode_metadata([])
OBJECT = variants.cell_of({"a": 1, "b": 2})


@pytest.mark.parametrize(
    ("metadata", "value", "cause"),
    [
        (b"", b"\0", "metadata is empty"),
        (b"\2\0\0", b"\0", "encoding version 2"),
        (NO_NAMES, b"", "value is empty"),
        (NO_NAMES, b"\x05\xff", "not UTF-8"),
        (NO_NAMES, OBJECT["value"], "no name for a field"),
        (OBJECT["metadata"], OBJECT["value"][:-1], "cut off"),
        (variants.encode_metadata(["b", "a"]), OBJECT["value"], "not sorted by name"),
        (OBJECT["metadata"].replace(b"ab", b"ba"), b"\0", "though its metadata says so"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_variant_is_refused(table_of, warehouse, metadata, value, cause):
    with pytest.raises(ValueError, match=f"column 'c': .*{cause}"):
        table_of(VariantType(), [OBJECT, None, {"metadata": metadata, "value": value}])
    assert not list(warehouse.rglob("*.parquet"))


def test_a_variant_column_is_named_as_one_when_data_does_not_fit(table_of):
    table = table_of(VariantType(), [OBJECT])
    with pytest.raises(ValueError, match="column 'c' has type variant in the table, but int64 in the data"):
        table.append(pa.table({"c": [1]}))


def test_a_new_table_cannot_require_an_unknown_column(catalog):
    schema = Schema(NestedField(1, "id", LongType()), NestedField(2, "later", UnknownType(), required=True))
    with pytest.raises(ValueError, match="later has no type yet"):
        catalog.create_table("db.t", schema, properties=V3)
