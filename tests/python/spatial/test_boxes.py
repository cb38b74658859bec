"""BBoxIntersects on the plane: on a geometry, and on four columns."""

import math
import pickle
import random

import duckdb
import pyarrow as pa
import pytest

from bergy.expressions import BBoxIntersects
from bergy.expressions.parser import parse
from bergy.table.sorting import SortField, SortOrder
from support.rows import ids
from support.shapes import collection, line, point, polygon

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def random_box(rng, x, y, size):
    west, south = x + rng.randint(0, 20), y + rng.randint(0, 20)
    return west, south, west + rng.randint(0, size), south + rng.randint(0, size)


def meet(a, b):
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]


def shape_in(box, rng):
    west, south, east, north = box
    return rng.choice(
        [
            line((west, north), (east, south), order=rng.choice("<>")),
            polygon((west, south), (east, south), (west, north), (west, south)),
            collection(point(west, south), point(east, north, 5, code=1001)),
        ]
    )


def test_shapes_and_columns_give_the_rows_whose_boxes_meet(table_of_shapes, make_table):
    rng = random.Random(1)
    files = [[random_box(rng, x, y, 4) for _ in range(60)] for x in (-30, 0, 30) for y in (-30, 0)]
    boxes = [box for file in files for box in file]
    small_groups = {"write.parquet.row-group-limit": "20"}
    shapes = table_of_shapes(
        "geometry", *[[shape_in(box, rng) for box in file] for file in files], properties=small_groups
    )
    corners = {name: [box[place] for box in boxes] for place, name in enumerate(CORNERS)}
    columns = make_table(pa.table({"id": range(len(boxes)), **corners}))

    found = 0
    for _ in range(150):
        wanted = random_box(rng, rng.randint(-50, 40), rng.randint(-50, 10), 12)
        inside = [number for number, box in enumerate(boxes) if meet(box, wanted)]
        outside = sorted(set(range(len(boxes))) - set(inside))
        found += len(inside)
        for table, term in ((shapes, "shape"), (columns, CORNERS)):
            assert ids(table, row_filter=BBoxIntersects(term, wanted)) == inside
            assert ids(table, row_filter=~BBoxIntersects(term, wanted)) == outside
    assert found > 200


def test_files_and_row_groups_are_skipped_by_their_boxes(table_of_shapes):
    files = [[point(x + n / 100, 0) for n in range(100)] for x in range(4)]
    table = table_of_shapes("geometry", *files, properties={"write.parquet.row-group-limit": "25"})
    scan = table.scan(BBoxIntersects("shape", (2.3, -1, 2.315, 1)))

    assert scan.to_arrow()["id"].to_pylist() == [230, 231]
    assert (scan.explain().files_planned, scan.explain().files_skipped_by_statistics) == (1, 3)
    assert (scan.metrics().row_groups_read, scan.metrics().row_groups_skipped_by_statistics) == (1, 3)


def test_row_groups_of_another_writer_are_skipped(table_of_shapes, tmp_path):
    path = tmp_path / "duck.parquet"
    duckdb.sql(
        f"COPY (SELECT range id, format('POINT ({{}} 1)', range)::GEOMETRY shape FROM range(8192)) "
        f"TO '{path}' (ROW_GROUP_SIZE 2048, GEOPARQUET_VERSION 'NONE')"
    )
    table = table_of_shapes("geometry")
    table.add_files([str(path)])
    scan = table.scan(BBoxIntersects("shape", (5000, 0, 5001, 2)))

    assert scan.to_arrow()["id"].to_pylist() == [5000, 5001]
    assert scan.metrics().row_groups_skipped_by_statistics == 3


def test_an_empty_shape_meets_no_box_and_a_null_passes_neither_test(table_of_shapes):
    table = table_of_shapes("geometry", [point(1, 1), None, line(), point(math.nan, math.nan)])
    everywhere = BBoxIntersects("shape", (-math.inf, -math.inf, math.inf, math.inf))

    assert (ids(table, row_filter=everywhere), ids(table, row_filter=~everywhere)) == ([0], [2, 3])


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_a_delete_by_box_keeps_empty_shapes_and_nulls(table_of_shapes, mode):
    shapes = [point(1, 1), None, line(), point(2, 2)]
    table = table_of_shapes("geometry", shapes, [point(9, 9)], properties={"write.delete.mode": mode})
    table.delete(BBoxIntersects("shape", (0, 0, 5, 5)))

    assert ids(table) == [1, 2, 4]


def test_columns_of_points_take_a_box_across_the_antimeridian(make_table):
    table = make_table(pa.table({"id": range(4), "x": [175.0, -175.0, 0.0, None], "y": [0.0] * 4}))
    assert ids(table, row_filter=BBoxIntersects(("x", "y", "x", "y"), (170, -1, -170, 1))) == [0, 1]


def test_it_is_a_value_and_has_a_spelling():
    box = BBoxIntersects("shape", [0, -1.5, 2, 3])
    assert box == parse("bbox_intersects(shape, 0, -1.5, 2, 3)") == pickle.loads(pickle.dumps(box))
    assert ~box == parse("NOT BBOX_INTERSECTS(shape, 0, -1.5, 2, 3)")
    assert box != BBoxIntersects("shape", [0, -1.5, 2, 4])
    assert parse("bbox_intersects = 1").term.name == "bbox_intersects"


@pytest.mark.parametrize(
    ("term", "box", "cause"),
    [
        ("shape", (0, 0, 1), "a box is .xmin, ymin, xmax, ymax."),
        ("shape", (0, 5, 1, 1), "ymin above its ymax"),
        ("shape", (0, math.nan, 1, 1), "not a number"),
        ("shape", (170, 0, -170, 1), "does not wrap"),
        ("id", (0, 0, 1, 1), "needs a geometry or geography"),
        (("id", "id"), (0, 0, 1, 1), "name x and y twice"),
    ],
)
def test_a_bad_box_is_refused(table_of_shapes, term, box, cause):
    with pytest.raises(ValueError, match=cause):
        table_of_shapes("geometry", [point(0, 0)]).scan(BBoxIntersects(term, box)).count()


@pytest.mark.parametrize("strategy", ["hilbert", "zorder"])
@pytest.mark.parametrize("kind", ["geometry", "geography"])
def test_a_curve_brings_near_shapes_together(table_of_shapes, kind, strategy):
    rng = random.Random(2)
    shapes = [point(rng.uniform(-80, 80), rng.uniform(-80, 80)) for _ in range(4000)] + [None, line()]
    table = table_of_shapes(kind, shapes, properties={"write.parquet.row-group-limit": "100"})
    box = BBoxIntersects("shape", (10, 10, 20, 20))
    expected = ids(table, row_filter=box)
    table.maintenance.rewrite_data_files(strategy=strategy, sort_by=["shape"])
    scan = table.scan(box)

    assert sorted(scan.to_arrow()["id"].to_pylist()) == expected
    assert scan.metrics().rows_read <= 800
    assert table.scan().count() == len(shapes)


def test_shapes_have_no_plain_order(table_of_shapes, catalog):
    table = table_of_shapes("geometry", [point(0, 0)])
    with pytest.raises(ValueError, match="the strategy hilbert clusters them"):
        table.maintenance.rewrite_data_files(strategy="sort", sort_by=["shape"])
    with pytest.raises(ValueError, match="cannot take column shape"):
        catalog.create_table(
            "db.u",
            table.schema(),
            sort_order=SortOrder(SortField(2)),
            properties=table.properties | {"format-version": 3},
        )
    with pytest.raises(ValueError, match="cannot take column shape"):
        catalog.write("db.u", table.scan(), sort_by=["shape"], table_properties={"format-version": 3})
