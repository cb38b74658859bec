"""Namespaces, tables and every kind of update, on Java's server."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from bergy import checks, exceptions
from bergy.catalog.rest import RestCatalog
from bergy.table._audit import publish_all
from bergy.transforms import IdentityTransform
from bergy.types import LongType
from support.maintained_model import MaintainedTable
from support.random_tables import MODES, mode_properties, seeds
from support.rest_gateway import rows
from support.rows import ids
from support.samples import files_of


def test_namespaces_nest_and_hold_properties(direct, space):
    assert isinstance(direct, RestCatalog)
    direct.create_namespace((space, "eu"), {"owner": "ops", "tier": "1"})
    direct.create_namespace((space, "eu", "north"))
    direct.update_namespace_properties((space, "eu"), {"tier"}, {"owner": "data"})

    assert (space,) in direct.list_namespaces()
    assert direct.list_namespaces(space) == [(space, "eu")]
    assert direct.list_namespaces((space, "eu")) == [(space, "eu", "north")]
    properties = direct.load_namespace_properties((space, "eu"))
    assert (properties["owner"], "tier" in properties) == ("data", False)
    direct.drop_namespace((space, "eu", "north"))
    assert not direct.namespace_exists((space, "eu", "north"))


def test_failures_have_pyicebergs_names(direct, space, name):
    for kind, call, *arguments in [
        (exceptions.NamespaceAlreadyExistsError, direct.create_namespace, space),
        (exceptions.NamespaceNotEmptyError, direct.drop_namespace, space),
        (exceptions.NoSuchNamespaceError, direct.drop_namespace, "missing"),
        (exceptions.NoSuchNamespaceError, direct.list_tables, "missing"),
        (exceptions.NoSuchNamespaceError, direct.list_namespaces, "missing"),
        (exceptions.NoSuchNamespaceError, direct.create_table, "missing.t", rows().schema),
        (exceptions.NoSuchNamespaceError, direct.rename_table, name, "missing.t"),
        (exceptions.NoSuchTableError, direct.load_table, "missing.t"),
        (exceptions.NoSuchTableError, direct.load_table, "t"),
        (exceptions.NoSuchTableError, direct.drop_table, f"{space}.missing"),
        (exceptions.NoSuchTableError, direct.rename_table, f"{space}.missing", f"{space}.other"),
        (exceptions.TableAlreadyExistsError, direct.create_table, name, rows().schema),
        (exceptions.TableAlreadyExistsError, direct.create_table_transaction, name, rows().schema),
    ]:
        with pytest.raises(kind):
            call(*arguments)


def test_rename_register_and_purge(direct, space, name):
    table = direct.rename_table(name, f"{space}.renamed")
    direct.drop_table(table.name())
    assert direct.list_tables(space) == []

    table = direct.register_table(f"{space}.back", table.metadata_location)
    table.append(rows(2))
    assert ids(table) == [1, 2]
    direct.purge_table(table.name())
    assert (direct.list_tables(space), files_of(table)) == ([], set())


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_staged_table_appears_at_its_commit(direct, space, version):
    name = f"{space}.inner.deep.t"
    with direct.create_table_transaction(name, rows().schema, properties={"format-version": version}) as new:
        new.append(rows(1))
        new.update_spec().add_identity("id").commit()
        new.append(rows(2))
        assert not direct.table_exists(name)

    table = direct.load_table(name)
    assert (table.format_version, len(table.specs()), ids(table)) == (version, 2, [1, 2])
    assert all(task.file.file_path.startswith(table.location()) for task in table.scan().plan_files())


def test_one_commit_takes_steps_that_undo_each_other(direct, space):
    table = direct.create_table(f"{space}.t", rows().schema, properties={"format-version": 1, "old": "x"})
    with table.transaction() as steps:
        steps.append(rows(1))
        steps.upgrade_table_version(2)
        steps.update_schema().add_column("brief", LongType()).commit()
        steps.update_spec().add_identity("brief").commit()
        steps.update_sort_order().asc("brief", IdentityTransform()).commit()
        steps.append(rows(2))
        steps.update_spec().remove_field("brief").commit()
        steps.update_sort_order().asc("id", IdentityTransform()).commit()
        steps.upgrade_table_version(3)
        steps.update_schema().rename_column("brief", "renamed").commit()
        steps.remove_properties("old")
        steps.append(rows(3))
        staged = steps.table_metadata

    served = direct.load_table(table.name()).metadata
    for member in ("format_version", "schemas", "partition_specs", "sort_orders", "snapshots", "properties"):
        assert getattr(served, member) == getattr(staged, member)
    assert (served.default_spec_id, served.default_sort_order_id, ids(table)) == (0, 2, [1, 2, 3])


def test_several_tables_commit_together(direct, space, name):
    other = direct.create_table(f"{space}.other", rows().schema)
    with direct.transaction() as both:
        both.table(name).append(rows(2))
        both.table(other.name()).append(rows(3))
    assert (ids(direct.load_table(name)), ids(other.refresh())) == ([1, 2], [3])

    with pytest.raises(NotImplementedError, match="create a table"), direct.transaction() as both:
        both.table(name).append(rows(4))
        both.create_table(f"{space}.new", rows().schema)
    assert ids(direct.load_table(name)) == [1, 2]


def test_audits_publish_or_leave_nothing(direct, name):
    table = direct.load_table(name)
    with table.audit(checks=[checks.unique("id")]) as staged:
        staged.append(rows(2))
        direct.load_table(name).append(rows(3))
    before = {path for path in files_of(table) if "metadata.json" not in str(path)}
    with pytest.raises(exceptions.AuditFailedError), table.audit(checks=[checks.unique("id")]) as staged:
        staged.append(rows(1))

    table.refresh()
    assert (ids(table), list(table.refs()), len(table.snapshots())) == ([1, 2, 3], ["main"], 3)
    assert {path for path in files_of(table) if "metadata.json" not in str(path)} == before


def test_audits_of_several_tables_publish_together(direct, space, name):
    tables = [direct.load_table(name), *(direct.create_table((space, last), rows().schema) for last in "ab")]
    audits = [table.audit(checks=[checks.unique("id")]).__enter__() for table in tables]
    audits[0].append(rows(2))
    audits[1].append(rows(3))
    publish_all(audits)
    assert [ids(table) for table in tables] == [[1, 2], [3], []]


@pytest.mark.parametrize("version", [1, 3])
def test_racing_writers_all_land(direct, space, version):
    def write(first):
        for number in range(first, first + 4):
            direct.write(f"{space}.t", rows(number), table_properties={"format-version": version})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(0, 24, 4)))
    table = direct.load_table(f"{space}.t")
    assert ids(table) == list(range(24))
    assert not table.maintenance.verify().problems


@pytest.mark.parametrize("seed", seeds(usual="1-1"))
@pytest.mark.parametrize(("version", "mode"), MODES)
def test_every_snapshot_equals_the_model(direct, space, version, mode, seed):
    random = Random(f"{version} {mode} {seed}")
    properties = mode_properties(random.randint(1, version), mode)
    direct.create_namespace_if_not_exists("db")
    model = MaintainedTable(direct, f"{space}.t{space}", random, properties)
    try:
        model.play(10)
        model.upgrade(version)
        model.play(25)
        model.check_the_past()
        model.expire()
    except Exception:
        print(*model.log, sep="\n")
        raise


def test_pyiceberg_shares_a_table(direct, rest_server, space, name):
    from pyiceberg.catalog import load_catalog

    theirs = load_catalog("theirs", **rest_server)
    theirs.load_table(name).append(rows(2, 3))
    theirs.create_table(f"{space}.theirs", rows().schema).append(rows(7))

    ours = direct.load_table(name)
    ours.delete("id = 2")
    ours.maintenance.rewrite_data_files(rewrite_all=True)
    direct.write(f"{space}.theirs", rows(8))
    assert ids(theirs.load_table(name)) == ids(ours) == [1, 3]
    assert ids(theirs.load_table(f"{space}.theirs")) == [7, 8]
