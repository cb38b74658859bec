"""Several tables in one commit."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from bergy.exceptions import CommitFailedException, TableAlreadyExistsError
from bergy.types import LongType

ROW = pa.table({"id": [1]})


@pytest.fixture(autouse=True)
def two_tables(catalog):
    for name in ("db.a", "db.b"):
        catalog.write(name, ROW, table_properties={"commit.retry.min-wait-ms": 1})


def counts(catalog):
    return {name[-1]: catalog.load_table(name).scan().count() for name in catalog.list_tables("db")}


def files(warehouse):
    return {path for path in warehouse.rglob("*") if path.is_file()}


def test_every_table_changes_at_the_commit_and_not_before(catalog):
    with catalog.transaction() as transaction:
        transaction.table("db.a").append(ROW)
        transaction.table(("db", "a")).append(ROW)
        transaction.table("db.b")
        transaction.create_table("db.c", ROW.schema).append(ROW)
        assert counts(catalog) == {"a": 1, "b": 1}

    assert counts(catalog) == {"a": 3, "b": 1, "c": 1}
    assert len(catalog.load_table("db.b").metadata.metadata_log) == 0


def test_an_exception_leaves_no_trace(catalog, warehouse):
    before = files(warehouse)

    with pytest.raises(KeyError), catalog.transaction() as transaction:
        transaction.table("db.a").append(ROW)
        raise KeyError

    assert files(warehouse) == before


def test_a_conflict_on_the_last_table_undoes_the_first(catalog, warehouse):
    transaction = catalog.transaction()
    late = transaction.table("db.b")
    catalog.load_table("db.b").update_schema().add_column("theirs", LongType()).commit()
    before = files(warehouse)
    transaction.table("db.a").append(ROW)
    late.update_schema().add_column("ours", LongType()).commit()

    with pytest.raises(CommitFailedException, match=r"schema of db\.b"):
        transaction.commit_transaction()

    assert counts(catalog) == {"a": 1, "b": 1}
    assert files(warehouse) == before
    with pytest.raises(RuntimeError, match="failed to commit"):
        transaction.commit_transaction()


def test_a_name_taken_meanwhile_rolls_back_pointers_that_had_moved(catalog, warehouse):
    transaction = catalog.transaction()
    first = transaction.table("db.a")
    transaction.create_table("db.c", ROW.schema)
    catalog.create_table("db.c", ROW.schema)
    before = files(warehouse)
    first.append(ROW)

    with pytest.raises(TableAlreadyExistsError):
        transaction.commit_transaction()

    assert counts(catalog) == {"a": 1, "b": 1, "c": 0}
    assert files(warehouse) == before


def test_a_table_cannot_commit_alone(catalog):
    member = catalog.transaction().table("db.a")
    member.append(ROW)

    with pytest.raises(RuntimeError, match="not alone"):
        member.commit_transaction()

    assert counts(catalog) == {"a": 1, "b": 1}


def test_racing_transactions_all_land_whole(catalog):
    def append_to(names):
        with catalog.transaction() as transaction:
            for name in names:
                transaction.table(name).append(ROW)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append_to, [("db.a", "db.b"), ("db.b", "db.a")] * 6))

    assert counts(catalog) == {"a": 13, "b": 13}
