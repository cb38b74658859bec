"""What an audit publishes, and what it leaves when it does not."""

import pickle

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable

from bergy import checks
from bergy.exceptions import AuditFailedError, NoSuchTableError
from bergy.table._audit import publish_all
from bergy.types import DoubleType
from support.audits import assert_tidy, once, reloaded, rows, state_of
from support.rows import ids


def test_the_checked_snapshot_is_published(versioned_table):
    table, seen = versioned_table, []
    before = state_of(table)

    with table.audit([checks.unique("id"), lambda scan: seen.append((scan.snapshot(), ids(scan)))]) as staged:
        staged.append(rows(4))
        assert state_of(table) == before
        assert ids(staged.scan()) == ids(reloaded(table).scan(ref=staged.branch)) == [1, 2, 3, 4]

    assert seen == [(table.current_snapshot(), [1, 2, 3, 4])]
    assert [result.passed for result in staged.results] == [True, True]
    assert_tidy(table)


def test_every_write_method_is_staged(versioned_table, tmp_path):
    table = versioned_table
    pq.write_table(rows(9), tmp_path / "adopted.parquet")
    with table.audit([checks.unique("id")]) as staged:
        staged.append(rows(4, 5))
        staged.delete("id = 1")
        staged.update({"word": "b"}, where="id = 4")
        staged.upsert(rows(2, 6, word="c"), join_cols=["id"])
        staged.overwrite(rows(7, word="d"), overwrite_filter="id = 5")
        staged.add_files([tmp_path / "adopted.parquet"])
        assert ids(reloaded(table).scan()) == [1, 2, 3]

    found = table.scan().to_arrow().sort_by("id").to_pydict()
    assert found == {"id": [2, 3, 4, 6, 7, 9], "word": ["c", "a", "b", "c", "d", "a"]}
    assert len(table.history()) == 2
    table.maintenance.verify()


def test_an_empty_table_is_audited(catalog, version):
    table = catalog.create_table("db.t", rows().schema, properties={"format-version": version})
    with pytest.raises(AuditFailedError, match="no rows"), table.audit([checks.not_empty()]):
        pass
    with pytest.raises(AuditFailedError), table.audit([checks.unique("id")]) as staged:
        staged.append(rows(1, 1))
    assert (table.snapshots(), table.refs()) == ([], {})

    with table.audit([checks.not_empty(), checks.row_count_within(2)]) as staged:
        staged.append(rows(1))
        assert StaticTable.from_metadata(table.metadata_location).scan().to_arrow().num_rows == 0

    assert ids(table.scan()) == [1]
    assert_tidy(table)


def test_the_error_lists_each_failed_check(versioned_table):
    table = versioned_table
    before = state_of(table)
    wanted = [checks.not_empty(), checks.unique("id"), checks.between("id", 0, 10), "word = 'a'"]

    with pytest.raises(AuditFailedError) as caught, table.audit(wanted) as staged:
        staged.delete("id = 2")
        staged.append(rows(3, 3, *range(11, 31)))

    repeated, beyond = pickle.loads(pickle.dumps(caught.value)).failures
    assert (repeated.name, repeated.count, repeated.rows) == ("unique(id)", 2, [{"id": 3}])
    assert (beyond.count, beyond.rows) == (20, rows(*range(11, 16)).to_pylist())
    assert "failed 2 of 4 checks" in str(caught.value)
    assert 'between(id, 0, 10): 20 rows out of range\n    {"id": 11, "word": "a"}' in str(caught.value)
    assert state_of(table) == before
    assert len(table.snapshots()) == 1
    assert_tidy(table)


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt])
@pytest.mark.parametrize("place", ["block", "check"])
def test_an_exception_leaves_nothing(table, kind, place):
    def fail(_scan=None):
        raise kind("boom")

    before = state_of(table)
    with pytest.raises(kind, match="boom"), table.audit([fail]) as staged:
        staged.overwrite(rows(4))
        if place == "block":
            fail()

    assert state_of(table) == before
    assert len(table.snapshots()) == 1
    assert_tidy(table)


def test_a_failed_audit_keeps_the_files_that_it_adopted(table, tmp_path):
    pq.write_table(rows(1), tmp_path / "adopted.parquet")
    with pytest.raises(AuditFailedError), table.audit([checks.unique("id")]) as staged:
        staged.add_files([tmp_path / "adopted.parquet"])
    assert (tmp_path / "adopted.parquet").exists()


def test_checks_see_what_was_written_not_what_was_given(catalog):
    table = catalog.create_table("db.t", pa.schema([("ts", pa.timestamp("us"))]))
    distinct = pa.table({"ts": pa.array([1001, 1002], pa.timestamp("ns"))})
    assert checks.unique("ts")(distinct)
    with pytest.raises(AuditFailedError), table.audit([checks.unique("ts")]) as staged:
        staged.append(distinct)


def evolve(staged, score):
    staged.append(rows(4))
    staged.update_schema().add_column("score", DoubleType()).rename_column("word", "text").commit()
    staged.update_spec().add_identity("score").commit()
    staged.update_sort_order().asc("id", "identity").commit()
    staged.set_properties(owner="me").upgrade_table_version(3)
    staged.append(pa.table({"id": [5], "score": [score]}))


def test_a_staged_layout_becomes_current_only_when_published(versioned_table):
    table = versioned_table
    before = state_of(table)
    wanted = [checks.between("score", 0, 1), lambda _: state_of(table) == before]

    with pytest.raises(AuditFailedError, match="1 of 2"), table.audit(wanted) as staged:
        evolve(staged, 7.0)
    assert state_of(table) == before
    assert_tidy(table)

    with table.audit(wanted) as staged:
        evolve(staged, 0.5)
    assert table.schema().column_names == ["id", "text", "score"]
    assert (table.format_version, table.properties["owner"], table.spec().fields[0].name) == (
        3,
        "me",
        "score",
    )
    assert (ids(table.scan()), ids(table.scan("score = 0.5"))) == ([1, 2, 3, 4, 5], [5])
    assert_tidy(table)


def test_pyiceberg_reads_the_table_during_an_audit_and_after_it(versioned_table):
    table = versioned_table

    def theirs():
        return StaticTable.from_metadata(reloaded(table).metadata_location)

    with table.audit([checks.unique("id")]) as staged:
        staged.upsert(rows(3, 4, word="b"), join_cols=["id"])
        staged.update_schema().add_column("score", DoubleType()).commit()
        staged.append(pa.table({"id": [5], "score": [0.5]}))
        assert theirs().scan().to_arrow().to_pydict() == rows(1, 2, 3).to_pydict()
        assert ids(theirs().scan().use_ref(staged.branch)) == [1, 2, 3, 4]

    assert theirs().scan().to_arrow().sort_by("id").to_pydict() == {
        "id": [1, 2, 3, 4, 5],
        "word": ["a", "a", "b", "b", None],
        "score": [None, None, None, None, 0.5],
    }
    assert list(theirs().refs()) == ["main"]


def asserts(scan):
    assert scan.count() == 0, "too many"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (asserts, "asserts: too many"),
        (lambda scan: False, "returned False"),
        (lambda scan: pc.all(pc.less(scan.to_arrow()["id"], 4)), "returned False"),
        (lambda scan: (scan.to_pandas()["id"] < 4).all(), "returned False"),
        (lambda scan: scan.filter("id > 2"), '2 offending rows\n.*"word": "a"'),
        (lambda scan: scan.to_pandas().query("id > 3"), "1 offending row"),
        (lambda scan: checks.CheckResult("mine", False, 7, "seven"), "mine: seven"),
    ],
)
def test_a_function_fails_in_several_ways(table, function, message):
    passing = [lambda scan: None, lambda scan: True, lambda scan: scan.filter("id > 9")]
    with (
        pytest.raises(AuditFailedError, match=message) as caught,
        table.audit([*passing, function]) as staged,
    ):
        staged.append(rows(4))
    assert len(caught.value.failures) == 1


@pytest.mark.parametrize(
    ("check", "kind", "message"),
    [
        (lambda scan: 0, TypeError, "returned int"),
        (checks.not_null("nothing"), ValueError, r"check not_null\(nothing\)"),
    ],
)
def test_a_check_with_no_verdict_publishes_nothing(table, check, kind, message):
    with pytest.raises(kind, match=message), table.audit([check]) as staged:
        staged.append(rows(4))
    assert ids(table.scan()) == [1, 2, 3]
    assert_tidy(table)


@pytest.mark.parametrize(
    "evade",
    [
        lambda staged: staged.append(rows(4), branch="other"),
        lambda staged: staged.append(rows(4), branch=None),
        lambda staged: (
            staged.manage_snapshots().create_tag(staged.scan().snapshot().snapshot_id, "t").commit()
        ),
        lambda staged: staged.commit_transaction(),
    ],
)
def test_nothing_gets_past_the_checks(table, evade):
    with pytest.raises((ValueError, RuntimeError), match="an audit"), table.audit() as staged:
        evade(staged)
    assert (list(table.refs()), len(table.snapshots())) == (["main"], 1)
    assert_tidy(table)


def test_an_audit_takes_changes_only_in_its_block(table):
    audit = table.audit([lambda _: audit.append(rows(5))])
    with pytest.raises(RuntimeError, match="inside"):
        audit.append(rows(4))
    with pytest.raises(RuntimeError, match="by its checks"), audit:
        pass
    with pytest.raises(RuntimeError, match="inside"):
        audit.append(rows(4))
    assert ids(table.scan()) == [1, 2, 3]


def test_a_staged_rollback_is_checked(table):
    first = table.current_snapshot().snapshot_id
    table.append(rows(4))
    with pytest.raises(AuditFailedError), table.audit([checks.row_count_within(1)]) as staged:
        staged.manage_snapshots().rollback_to_snapshot(first).commit()
    assert ids(table.scan()) == [1, 2, 3, 4]
    with table.audit([checks.row_count_within(2)]) as staged:
        staged.manage_snapshots().rollback_to_snapshot(first).commit()
    assert ids(table.scan()) == [1, 2, 3]


@pytest.mark.parametrize("passes", [True, False])
def test_several_tables_are_published_together_or_not_at_all(catalog, table, passes):
    old = table.audit([checks.unique("id"), once(lambda: reloaded(table).append(rows(8)))]).__enter__()
    new = table.audit([checks.unique("id")])
    new._begin(catalog.create_table_transaction("db.new", rows().schema)._handle)
    old.append(rows(4))
    new.append(rows(1, 2 if passes else 1))

    if passes:
        publish_all([old, new])
        assert ids(catalog.load_table("db.new").scan()) == [1, 2]
    else:
        with pytest.raises(AuditFailedError, match="db.new failed"):
            publish_all([old, new])
        with pytest.raises(NoSuchTableError):
            catalog.load_table("db.new")
    assert ids(reloaded(table).scan()) == ([1, 2, 3, 4, 8] if passes else [1, 2, 3, 8])
    assert_tidy(table)


@pytest.mark.parametrize("exists", [True, False])
def test_an_audit_of_a_branch_checks_and_moves_that_branch_alone(table, exists):
    if exists:
        table.append(rows(4), branch="dev")
    table.append(rows(5))
    start = [1, 2, 3, 4 if exists else 5]

    with pytest.raises(AuditFailedError), table.audit([checks.unique("id")], branch="dev") as staged:
        staged.append(rows(start[-1]))
    seen = []
    with table.audit([lambda scan: seen.append(ids(scan))], branch="dev") as staged:
        assert ids(staged.scan()) == start
        staged.append(rows(6))
        staged.delete("id = 1", branch="dev")
    with pytest.raises(ValueError, match="publishes to the branch dev"), table.audit(branch="dev") as staged:
        staged.append(rows(7), branch="main")

    assert seen == [ids(reloaded(table).scan(ref="dev"))] == [[*start[1:], 6]]
    assert ids(reloaded(table).scan()) == [1, 2, 3, 5]
    assert_tidy(table)
