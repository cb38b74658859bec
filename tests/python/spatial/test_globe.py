"""Geographies, whose edges are curved. GeographicLib says where they run."""

import random
import struct

import pytest
from geographiclib.geodesic import Geodesic

from bergy.expressions import BBoxIntersects
from bergy.types import GeographyType
from support.rows import ids
from support.shapes import line, point, polygon

GLOBES = {"spherical": Geodesic(1, 0), "karney": Geodesic.WGS84}


def bounds_of(table):
    """Of each file, in the order of writing."""
    files = sorted((task.file for task in table.scan().plan_files()), key=lambda file: file.lower_bounds[1])
    return [struct.unpack("<4d", file.lower_bounds[2] + file.upper_bounds[2]) for file in files]


def points_along(globe, start, end):
    way = globe.InverseLine(start[1], start[0], end[1], end[0])
    positions = (way.Position(way.s13 * step / 24) for step in range(1, 24))
    return [(position["lon2"], position["lat2"]) for position in positions]


def random_edge(rng):
    start = rng.uniform(-180, 180), rng.choice([rng.uniform(-90, 90), rng.uniform(80, 90)])
    end = Geodesic(1, 0).ArcDirect(start[1], start[0], rng.uniform(0, 360), 10 ** rng.uniform(-3, 2.25))
    return start, (end["lon2"], end["lat2"])


@pytest.mark.parametrize("algorithm", GLOBES)
def test_bounds_cover_every_point_of_an_edge(table_of_shapes, algorithm):
    rng = random.Random(3)
    edges = [random_edge(rng) for _ in range(200)]
    table = table_of_shapes(GeographyType("OGC:CRS84", algorithm), *[[line(*edge)] for edge in edges])

    all_bounds = bounds_of(table)
    for edge, (west, south, east, north) in zip(edges, all_bounds, strict=True):
        for x, y in points_along(GLOBES[algorithm], *edge):
            assert south <= y <= north, edge
            assert (west <= x <= east) if west <= east else (x >= west or x <= east), edge
    assert sum(west > east for west, _, east, _ in all_bounds) > 5
    assert sum(north - south < 10 for _, south, _, north in all_bounds) > 100


def test_a_box_on_the_bulge_of_an_edge_finds_it(table_of_shapes):
    table = table_of_shapes("geography", [line((-60, 60), (60, 60))])

    assert ids(table, row_filter=BBoxIntersects("shape", (-1, 73, 1, 74))) == [0]
    assert table.scan(BBoxIntersects("shape", (-1, 74, 1, 75))).explain().files_planned == 0


def test_bounds_and_boxes_cross_the_antimeridian(table_of_shapes):
    table = table_of_shapes("geography", [point(175, 0), point(-178, 1)], [point(-5, 0), point(5, 1)])
    assert bounds_of(table) == [(175, 0, -178, 1), (-5, 0, 5, 1)]

    for box, expected in [((170, 0, -170, 1), [0, 1]), ((-179, 0, -170, 1), [1]), ((0, 0, 10, 1), [3])]:
        assert ids(table, row_filter=BBoxIntersects("shape", box)) == expected
        assert table.scan(BBoxIntersects("shape", box)).explain().files_planned == 1


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (point(180, 0), (-180, -1, -179, 1)),
        (point(10, 90), (100, 89, 101, 90)),
        (polygon((0, 80), (120, 80), (-120, 80), (0, 80)), (0, 88, 1, 89)),
        (polygon((0, 0), (0, 1), (1, 0), (0, 0)), (100, 50, 101, 51)),
        (point(200, 0), (-161, -1, -159, 1)),
    ],
    ids=["antimeridian", "pole", "ring around a pole", "clockwise ring", "off the globe"],
)
def test_what_some_engine_would_find_is_kept(table_of_shapes, shape, box):
    assert ids(table_of_shapes("geography", [shape]), row_filter=BBoxIntersects("shape", box)) == [0]


def test_a_small_anticlockwise_ring_has_a_small_box(table_of_shapes):
    table = table_of_shapes("geography", [polygon((0, 0), (1, 0), (0, 1), (0, 0))])
    assert bounds_of(table) == [pytest.approx((0, 0, 1, 1), abs=1e-3)]
