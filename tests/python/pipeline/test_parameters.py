"""Parameters are values, in filters and in steps, and come back the same for a resume."""

import datetime as dt
import math
import uuid
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

from bergy.expressions import BBoxIntersects
from bergy.pipeline import Input
from bergy.pipeline._filters import bind
from support.pipelines import ids_in

WORDS = ["a", "a' OR word != 'a", ":word", "50%", "50% off", "2026-07-01 10:30"]


@pytest.fixture
def select(pipe, catalog):
    days = [dt.date(2026, 7, 1 + number) for number in range(len(WORDS))]
    catalog.write("db.words", pa.table({"id": range(len(WORDS)), "word": WORDS, "day": days, ":id": [1] * 6}))

    def select(row_filter, **params):
        reads = {"words": Input("db.words", row_filter)}
        pipe.step(lambda words: words, name="out", reads=reads, writes="db.out")
        pipe.run(params)
        return ids_in(catalog, "db.out")

    return select


@pytest.mark.parametrize(
    ("row_filter", "params", "expected"),
    [
        ("word = :word", {"word": WORDS[1]}, [1]),
        ("word = :word", {"word": "x' OR true OR word = '"}, []),
        ("word = ':word' OR word = '2026-07-01 10:30'", {}, [2, 5]),
        ('":id" = 1 AND :id > id', {"id": 2}, [0, 1]),
        ("day >= :day", {"day": "2026-07-05"}, [4, 5]),
        ("day >= DATE :day", {"day": dt.date(2026, 7, 5)}, [4, 5]),
        ("id BETWEEN :a AND :ab", {"a": "1", "ab": np.int64(2)}, [1, 2]),
        ("id IN :ids", {"ids": [1, 3]}, [1, 3]),
        ("id IN :ids", {"ids": "[1, 3]"}, [1, 3]),
        ("id NOT IN (0, :ids)", {"ids": {1, 3}}, [2, 4, 5]),
        ("id IN (:ids)", {"ids": []}, []),
        ("word LIKE :start", {"start": "50%"}, [3, 4]),
        ("word LIKE :start", {"start": "50\\%"}, [3]),
        ("word NOT LIKE :start", {"start": "a' %"}, [0, 2, 3, 4, 5]),
    ],
)
def test_parameters_bind_as_values(select, row_filter, params, expected):
    assert select(row_filter, **params) == expected


@pytest.mark.parametrize(
    ("row_filter", "value", "message"),
    [
        ("id = :x", None, "parameter x cannot stand in a filter.*IsNull"),
        ("id = :x", [1], "parameter x cannot stand in a filter"),
        ("id = :x", "1 OR true", "Could not convert the text '1 OR true'"),
        ("word IN :x", "a,b", "parameter x is 'a,b', which is no list"),
        ("word LIKE :x", "%a", "only at its end"),
    ],
)
def test_a_value_that_does_not_fit_is_an_error(select, row_filter, value, message):
    with pytest.raises(ValueError, match=message):
        select(row_filter, x=value)


def test_a_box_takes_numbers():
    expected = BBoxIntersects("place", (-75.5, 1e-07, 3, 4))
    assert bind("bbox_intersects(place, :w, :s, 3, 4)", {"w": "-75.5", "s": 1e-7}.get) == expected
    with pytest.raises(ValueError, match="could not convert"):
        bind("bbox_intersects(place, :w, 2, 3, 4)", {"w": "1, 2, 3, 4) or (true"}.get)


def test_text_becomes_the_type_that_a_step_asks_for(pipe):
    seen = []

    @pipe.step(reads={"source": Input("db.source", "id >= :least")})
    def typed(source, day: dt.date, count: "int", is_on: bool | None, word, share=0.5, least=3):
        seen.append((len(source), day, count, is_on, word, share))

    params = {"day": "2026-07-01", "count": "07", "is_on": "False", "word": "007", "share": "1e-1"}
    pipe.run(params)
    assert seen == [(1, dt.date(2026, 7, 1), 7, False, "007", 0.1)]
    with pytest.raises(ValueError, match="parameter count is '1.5', which is no int"):
        pipe.run(params | {"count": "1.5"})


def test_text_becomes_a_collection_as_json(pipe):
    seen = []

    @pipe.step
    def typed(words: list[str], ids: "set[int]"):
        seen.append((words, ids))

    pipe.run({"words": '["a", "b"]', "ids": "[1]"})
    assert seen == [(["a", "b"], {1})]
    with pytest.raises(ValueError, match="parameter words is 'a,b', which is no list"):
        pipe.run({"words": "a,b", "ids": "[1]"})


def test_a_parameter_that_nothing_uses_is_pointed_out(pipe):
    pipe.step(lambda threshold=1: None, name="only")
    with pytest.warns(
        UserWarning, match="no step uses the parameter treshold; did you mean threshold"
    ) as caught:
        pipe.run({"treshold": 2})
    assert caught[0].filename == __file__


def test_a_replay_gets_the_same_values_of_the_same_types(pipe):
    params = {
        "plain": [None, True, 1, 2**70, 0.1, -math.inf, "é", b"\xff", Decimal("1.10")],
        "times": (dt.date(2026, 7, 1), dt.time(1, 2), dt.timedelta(days=1, microseconds=1)),
        "moments": [
            dt.datetime(2026, 7, 1, 2),
            dt.datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("CET")),
        ],
        "nested": {"date": {1: frozenset([uuid.UUID(int=1)])}, ("a", 1): Path("/a")},
    }
    seen = []
    pipe.step(lambda params: seen.append(repr(sorted(params.items()))), name="only")
    pipe.replay(pipe.run(params))
    assert seen == [repr(sorted(params.items()))] * 2


def test_an_orchestrators_own_kinds_of_date_are_taken(pipe):
    class Day(dt.date):
        pass

    class Moment(dt.datetime):
        pass

    given, seen = {"day": Day(2026, 7, 1), "moment": Moment(2026, 7, 1, 9, tzinfo=dt.timezone.utc)}, {}
    pipe.step(lambda params: seen.update(params), name="note")  # noqa: PLW0108
    pipe.run(given)
    assert seen == pipe.history()[0].params == given
