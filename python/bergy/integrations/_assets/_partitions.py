"""An orchestrator's partition keys as a filter, and as the partitioning of a new table."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, time, timedelta, timezone
from typing import NamedTuple, TypeAlias

from bergy import types
from bergy.expressions import AlwaysFalse, AlwaysTrue, BooleanExpression, GreaterThanOrEqual, In, LessThan
from bergy.schema import Schema

Window: TypeAlias = tuple[datetime, datetime]

_DAY = timedelta(days=1)
_TICK = timedelta(microseconds=1)
_ZONED = (types.TimestamptzType, types.TimestamptzNanoType)
_TEMPORAL = (types.DateType, types.TimestampType, types.TimestampNanoType, *_ZONED)
# Formats whose texts are in the order of their times.
_SORTABLE_FORMAT = re.compile(r"[^%]*%Y([^%]*%m([^%]*%d([^%]*%H([^%]*%M([^%]*%S)?)?)?)?)?[^%]*")
# With each transform, the parts of a time that are at their least where a period starts.
_PERIODS = (("year", 1), ("month", 2), ("day", 3))
_LEAST_PARTS = (1, 1, 1, 0, 0, 0, 0)
# More than a year of days, so that a change of the clocks is among them.
_WINDOWS_SAMPLED = 400


class TimeGrid(NamedTuple):
    window_of: Callable[[str], Window]
    key_format: str
    all_keys: Callable[[], Sequence[str]]


class Dimension(NamedTuple):
    name: str | None  # None where there is only one
    grid: TimeGrid | None = None  # None for static and dynamic keys


def _instant(moment: datetime) -> datetime:
    return moment.astimezone(timezone.utc) if moment.tzinfo else moment


def _as_stored(moment: datetime, column_type: types.IcebergType) -> datetime:
    """Columns with a zone hold UTC, and the others the time on the wall."""
    return (_instant(moment) if isinstance(column_type, _ZONED) else moment).replace(tzinfo=None)


def _comes_twice(moment: datetime) -> bool:
    """Whether the wall shows this time again, or has before, because the clocks go back."""
    return _instant(moment.replace(fold=0)) < _instant(moment.replace(fold=1))


def _just_before(moment: datetime) -> datetime:
    return (_instant(moment) - _TICK).astimezone(moment.tzinfo) if moment.tzinfo else moment - _TICK


def _splits_repeated_times(bound: datetime) -> bool:
    return _comes_twice(bound) and _comes_twice(_just_before(bound))


def _outer_bounds(windows: Sequence[Window]) -> list[datetime]:
    """Those at which the windows meet others."""
    starts = {_instant(start): start for start, _ in windows}
    ends = {_instant(end): end for _, end in windows}
    bounds = starts | ends
    return [bounds[instant] for instant in starts.keys() ^ ends.keys()]


def _midnight(moment: datetime) -> datetime:
    return datetime.combine(moment, time())


def _dates_of(window: Window) -> Window:
    """A window has the dates from its start's up to its end's, and at least the first."""
    start, end = map(_midnight, window)
    return start, max(end, start + _DAY)


def _splits_a_date(grid: TimeGrid, bounds: Iterable[datetime]) -> bool:
    """Whether the window before one of the bounds starts on that bound's date."""
    inner = [bound for bound in bounds if bound.time() != time()]
    keys = grid.all_keys() if inner else []
    for bound in inner:
        place = bisect_left(keys, _instant(bound), key=lambda key: _instant(grid.window_of(key)[0]))
        if place and grid.window_of(keys[place - 1])[0].date() == bound.date():
            return True
    return False


def _joined(ranges: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    joined: list[tuple[str, str]] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def _range_of(grid: TimeGrid, key: str, column_type: types.IcebergType) -> tuple[str, str] | None:
    """As texts that are in the order of their values. None where only the key itself will do."""
    first, last = grid.window_of(key)
    # Where the clocks go back at a window's end, its last moment is later on the wall than that end.
    latest = max(_as_stored(last, column_type), _as_stored(_just_before(last), column_type) + _TICK)
    window = _as_stored(first, column_type), latest
    if isinstance(column_type, types.DateType):
        start, end = (bound.date().isoformat() for bound in _dates_of(window))
    elif isinstance(column_type, _TEMPORAL):
        zone = "+00:00" if isinstance(column_type, _ZONED) else ""
        start, end = (bound.isoformat(timespec="microseconds") + zone for bound in window)
    else:
        start, end = (bound.strftime(grid.key_format) for bound in window)
        if not (_SORTABLE_FORMAT.fullmatch(grid.key_format) and key == start < end) or _comes_twice(first):
            return None
    return start, end


class _Axis(NamedTuple):
    """A dimension, on its column."""

    grid: TimeGrid | None
    column: str
    type: types.IcebergType

    def filter(self, keys: Sequence[str]) -> BooleanExpression:
        ranges = {key: _range_of(self.grid, key, self.type) if self.grid else None for key in keys}
        rows: BooleanExpression = In(self.column, [key for key, bounds in ranges.items() if not bounds])
        for start, end in _joined(filter(None, ranges.values())):
            rows |= GreaterThanOrEqual(self.column, start) & LessThan(self.column, end)
        return rows

    def shares_values(self, keys: Sequence[str]) -> bool:
        """Whether a window of another key has one of these keys' dates, or times on the wall, too."""
        if not self.grid or not isinstance(self.type, _TEMPORAL) or isinstance(self.type, _ZONED):
            return False
        bounds = _outer_bounds([self.grid.window_of(key) for key in keys])
        if isinstance(self.type, types.DateType):
            return _splits_a_date(self.grid, bounds)
        return any(map(_splits_repeated_times, bounds))

    def term(self, keys: Iterable[str]) -> str:
        if not self.grid or not isinstance(self.type, _TEMPORAL):
            return self.column
        sample = {*keys, *self.grid.all_keys()[:_WINDOWS_SAMPLED]}
        bounds = [_as_stored(bound, self.type) for key in sample for bound in self.grid.window_of(key)]
        parts = [(*bound.timetuple()[:6], bound.microsecond) for bound in bounds]
        for transform, count in _PERIODS:
            if all(moment[count:] == _LEAST_PARTS[count:] for moment in parts):
                return f"{transform}({self.column})"
        return f"{'day' if isinstance(self.type, types.DateType) else 'hour'}({self.column})"


def _blocks(keys: Iterable[tuple[str, ...]]) -> list[list[list[str]]]:
    """Few blocks that together are the keys. Each has values for every dimension, in all combinations."""
    rests: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for key in keys:
        if not key:
            return [[]]
        rests[key[0]].add(key[1:])
    firsts: dict[frozenset[tuple[str, ...]], list[str]] = defaultdict(list)
    for first, rest in sorted(rests.items()):
        firsts[frozenset(rest)].append(first)
    return [[values, *block] for rest, values in firsts.items() for block in _blocks(rest)]


class Partition(NamedTuple):
    """What one step covers. A key has a value for each dimension."""

    dimensions: list[Dimension]
    keys: list[tuple[str, ...]]

    def on(self, columns: list[str], *schemas: Schema) -> Rows:
        """A column has its type from the first schema that has it."""
        axes = []
        for dimension, column in zip(self.dimensions, columns, strict=True):
            schema = next((schema for schema in schemas if column in schema.column_names), None)
            if schema is None:
                raise ValueError(f"the partition column {column!r} is not among {schemas[0].column_names}")
            axes.append(_Axis(dimension.grid, column, schema.find_type(column)))
        return Rows(axes, self.keys)


class Rows(NamedTuple):
    """The rows of a partition."""

    axes: list[_Axis]
    keys: list[tuple[str, ...]]

    def filter(self) -> BooleanExpression:
        all_rows: BooleanExpression = AlwaysFalse()
        for block in _blocks(self.keys):
            rows: BooleanExpression = AlwaysTrue()
            for axis, values in zip(self.axes, block, strict=True):
                rows &= axis.filter(values)
            all_rows |= rows
        return all_rows

    def are_exclusive(self) -> bool:
        """Whether the filter finds no rows of other keys."""
        pairs = (pair for block in _blocks(self.keys) for pair in zip(self.axes, block, strict=True))
        return not any(axis.shares_values(values) for axis, values in pairs)

    def partition_by(self) -> list[str]:
        return [axis.term(key[place] for key in self.keys) for place, axis in enumerate(self.axes)]
