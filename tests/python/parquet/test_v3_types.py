"""Geometries, geographies, nanosecond timestamps and the unknown type."""

import json
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.expressions import EqualTo
from bergy.io import read_parquet
from bergy.types import (
    GeographyType,
    GeometryType,
    ListType,
    LongType,
    NestedField,
    StructType,
    TimestampNanoType,
    TimestamptzNanoType,
    UnknownType,
)
from support.rows import ids
from support.shapes import point

ID = NestedField(1, "id", LongType())
LONGITUDE_LATITUDE = {"crs": "OGC:CRS84", "crs_type": "authority_code"}


def geoarrow_metadata(field):
    assert (field.type, field.metadata[b"ARROW:extension:name"]) == (pa.binary(), b"geoarrow.wkb")
    return json.loads(field.metadata[b"ARROW:extension:metadata"])


def described_by(file):
    """The GeoArrow metadata for a file's last column, from its annotation as pyarrow parses it."""
    annotation = json.loads(file.schema.column(len(file.schema) - 1).logical_type.to_json())
    edges = {"edges": annotation.get("algorithm", "spherical")} if annotation["Type"] == "Geography" else {}
    kind, _, name = annotation.get("crs", "").partition(":")
    if kind == "srid":
        return {"crs": name, "crs_type": "srid", **edges}
    if kind:
        text = file.metadata.metadata[name.encode()] if kind == "projjson" else annotation["crs"]
        return {"crs": json.loads(text), "crs_type": "projjson", **edges}
    return LONGITUDE_LATITUDE | edges


def test_each_geospatial_file_of_the_corpus(corpus, v3_table_over):
    paths = sorted((corpus / "parquet/geospatial").glob("*.parquet"))
    assert paths
    for path in paths:
        file = pq.ParquetFile(path)
        found, wanted = pa.table(read_parquet(path)), file.read()
        name = wanted.column_names[-1]
        assert found.to_pylist() == wanted.to_pylist(), path.name
        assert geoarrow_metadata(found.field(name)) == described_by(file), path.name

        table = v3_table_over(path, NestedField(1, name, GeometryType()))
        shapes = wanted[name].to_pylist()
        assert table.scan(f"{name} IS NULL").to_arrow().num_rows == shapes.count(None), path.name
        assert table.scan(f"{name} IS NOT NULL").to_arrow()[name].to_pylist() == [*filter(None, shapes)]


@pytest.mark.parametrize(
    ("kind", "metadata"),
    [
        (GeometryType(), LONGITUDE_LATITUDE),
        (GeometryType("EPSG:3857"), {"crs": "EPSG:3857"}),
        (GeometryType("SRID:5070"), {"crs": "5070", "crs_type": "srid"}),
        (GeometryType("projjson:mine"), {"crs": {"name": "Mine"}, "crs_type": "projjson"}),
        (GeometryType("projjson:lost"), {"crs": "projjson:lost"}),
        (GeographyType(), LONGITUDE_LATITUDE | {"edges": "spherical"}),
        (GeographyType("EPSG:4269", "karney"), {"crs": "EPSG:4269", "edges": "karney"}),
    ],
    ids=str,
)
def test_shapes_are_wkb_with_their_crs_and_edges_at_any_depth(v3_table_over, path, kind, metadata):
    shapes = [point(1, 2), None, point(-170, 5)]
    rows = pa.table({"id": [0, 1, 2], "shape": shapes, "many": [shapes, None, []]})
    pq.write_table(rows, path)
    fields = NestedField(2, "shape", kind), NestedField(3, "many", ListType(4, kind, False))
    table = v3_table_over(path, ID, *fields, properties={"mine": '{"name": "Mine"}'})

    found = table.scan().to_arrow()
    assert table.schema().find_field("shape").field_type == kind
    assert found.to_pylist() == rows.to_pylist()
    assert geoarrow_metadata(found.field("shape")) == metadata
    assert geoarrow_metadata(found.field("many").type.value_field) == metadata


def test_the_corners_of_a_box_are_not_taken_for_bounds_of_bytes(v3_table_over, scan_text, path):
    pq.write_table(pa.table({"id": [0, 1, 2], "shape": [point(170, 2), None, point(-170, 5)]}), path)
    corners = {
        "lower_bounds": {2: struct.pack("<dd", 170, 2)},
        "upper_bounds": {2: struct.pack("<dd", -170, 5)},
    }
    table = v3_table_over(path, ID, NestedField(2, "shape", GeographyType()), **corners)

    assert (ids(table.scan("shape IS NULL")), ids(table.scan("shape IS NOT NULL"))) == ([1], [0, 2])
    assert scan_text(table, "--format", "csv").splitlines()[1].lower() == f"0,{point(170, 2).hex()}"
    with pytest.raises(ValueError, match="a geography can be tested only for being null"):
        table.scan(EqualTo("shape", point(170, 2))).to_arrow()


@pytest.mark.parametrize(
    ("kind", "zone"), [(TimestampNanoType(), None), (TimestamptzNanoType(), "UTC")], ids=str
)
@pytest.mark.parametrize("as_int96", [False, True])
def test_nanoseconds_are_kept_and_filtered(v3_table_over, scan_text, path, tmp_path, kind, zone, as_int96):
    moments = pa.array([-1, 1, 999, 1000, 2**63 - 1, None], pa.timestamp("ns", zone))
    rows = pa.table({"id": range(6), "at": moments})
    pq.write_table(rows, path, row_group_size=2, use_deprecated_int96_timestamps=as_int96)
    table = v3_table_over(path, ID, NestedField(2, "at", kind))
    offset = "+00:00" if zone else ""

    assert table.scan().to_arrow()["at"].combine_chunks() == moments
    for condition, wanted in {
        "= '1970-01-01T00:00:00.000000001{}'": [1],
        "< '1970-01-01T00:00:00.000001{}'": [0, 1, 2],
        ">= '1970-01-01T00:00:00.000000999{}'": [2, 3, 4],
        "< '9999-01-01T00:00:00{}'": [0, 1, 2, 3, 4],
        "> '9999-01-01T00:00:00{}'": [],
    }.items():
        assert ids(table.scan(f"at {condition.format(offset)}")) == wanted, condition

    assert scan_text(table, "--format", "csv").splitlines()[1] == f"0,1969-12-31T23:59:59.999999999{offset}"
    scan_text(table, "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["at"].combine_chunks() == moments


def test_dates_promote_to_nanoseconds_unless_they_do_not_fit(v3_table_over, path):
    pq.write_table(
        pa.table({"id": [0, 1], "at": pa.array([-1, 200_000], pa.date32())}), path, row_group_size=1
    )
    table = v3_table_over(path, ID, NestedField(2, "at", TimestampNanoType()))

    assert table.scan("id = 0").to_arrow()["at"].cast("int64").to_pylist() == [-86_400 * 10**9]
    with pytest.raises(Exception, match="column 'at'"):
        table.scan().to_arrow()


def test_unknown_columns_are_null_at_any_depth(v3_table_over, scan_text, path):
    pq.write_table(pa.table({"id": [0, 1], "s": [{"x": 1}, None], "l": [[None, None], None]}), path)
    table = v3_table_over(
        path,
        ID,
        NestedField(2, "u", UnknownType()),
        NestedField(3, "s", StructType(NestedField(4, "x", LongType()), NestedField(5, "u", UnknownType()))),
        NestedField(6, "l", ListType(7, UnknownType(), False)),
    )
    wanted = [
        {"id": 0, "u": None, "s": {"x": 1, "u": None}, "l": [None, None]},
        {"id": 1, "u": None, "s": None, "l": None},
    ]

    found = table.scan().to_arrow()
    found.validate(full=True)
    assert (found.field("u").type, found.to_pylist()) == (pa.null(), wanted)
    assert json.loads(scan_text(table, "--format", "json")) == wanted
    assert (ids(table.scan("u IS NULL AND s.u IS NULL")), ids(table.scan("u IS NOT NULL"))) == ([0, 1], [])
