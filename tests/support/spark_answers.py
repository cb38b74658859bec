"""What Spark finds in a table after each step of a history, and comparing Bergy's answers with that."""

from collections import Counter

from support.engines import sql_condition
from support.rows import by_id, comparable

FILE_COLUMNS = ["_file", "_pos", "_spec_id", "_partition"]
LINEAGE_COLUMNS = ["_row_id", "_last_updated_sequence_number"]
FILTER_COUNT = 8


class Answer:
    """What Spark finds in a table now. Filters are worked out as columns, so that it prunes nothing."""

    def __init__(self, spark, history):
        self.snapshot = history.table.current_snapshot()
        self.columns = [field.name for field in history.table.schema().fields]
        self.metadata_columns = FILE_COLUMNS + (LINEAGE_COLUMNS if history.table.format_version >= 3 else [])

        filters = [history.filter() for _ in range(FILTER_COUNT)]
        verdicts = ", ".join(sql_condition(row_filter, "spark") for row_filter in filters)
        query = (
            f"SELECT *, {', '.join(self.metadata_columns)}, array({verdicts}) AS passes FROM {history.name}"
        )
        self.rows = spark.sql(query).toArrow().to_pylist()
        # Before an upgrade both lineage columns are null, says the spec, but not Spark's Avro reader.
        for row in self.rows:
            if row.get("_row_id", 0) is None and row["_file"].endswith(".avro"):
                row["_last_updated_sequence_number"] = None
        self.matches = [
            (row_filter, [row for row in self.rows if row["passes"][place]])
            for place, row_filter in enumerate(filters)
        ]

    def check(self, table, snapshot_id=None):
        """`_partition` is left out of the past, since its type is that of all the table's specs."""
        extra = [name for name in self.metadata_columns if snapshot_id is None or name != "_partition"]
        scan = table.scan(snapshot_id=snapshot_id)
        assert scan.to_arrow().column_names == self.columns
        for row_filter, rows in [(None, self.rows), *self.matches]:
            filtered = scan.filter(row_filter.expression()) if row_filter else scan
            found = filtered.to_arrow()
            found.validate(full=True)
            assert by_id(found) == by_id(only(rows, self.columns)), row_filter
            assert filtered.count() == len(rows), row_filter
            located = filtered.select("id", *extra).to_arrow()
            assert by_id(located) == by_id(only(rows, ["id", *extra])), row_filter


def only(rows, names):
    return [{name: row[name] for name in names} for row in rows]


def tally(rows, names):
    return Counter(repr(comparable(row)) for row in only(rows, names))


def changes_between(table, earlier, later):
    start = earlier.snapshot and earlier.snapshot.snapshot_id
    rows = (
        table.changes(from_snapshot_id=start, to_snapshot_id=later.snapshot.snapshot_id)
        .to_arrow()
        .to_pylist()
    )
    return [[row for row in rows if row["_change_type"] == kind] for kind in ("INSERT", "DELETE")]


def assert_changes_lead_on(table, earlier, later, names):
    inserted, deleted = changes_between(table, earlier, later)
    assert tally(earlier.rows + inserted, names) == tally(later.rows + deleted, names)


def play(spark, history, steps):
    table = history.table
    answers = [Answer(spark, history)]
    for step in steps:
        step()
        table.refresh()
        previous, answer = answers[-1], Answer(spark, history)
        history.rows = answer.rows
        answers.append(answer)
        answer.check(table)
        if answer.snapshot != previous.snapshot:
            assert_changes_lead_on(table, previous, answer, answer.columns)
            if step.__name__.startswith("compact"):
                assert changes_between(table, previous, answer) == [[], []]
    return answers


def check_the_past(table, answers):
    """Each snapshot still reads as it did when it was new, with the columns that it had then."""
    firsts = {answer.snapshot.snapshot_id: answer for answer in reversed(answers) if answer.snapshot}
    assert firsts.keys() == {snapshot.snapshot_id for snapshot in table.snapshots()}
    for snapshot_id, answer in firsts.items():
        answer.check(table, snapshot_id)
        assert_changes_lead_on(table, answer, answers[-1], ["id"])
