"""The methods of PyIceberg's main classes are here with the same parameters, or are listed as missing."""

import importlib
import inspect

import pytest

OF_EVERY_CATALOG = {"commit_table", "supports_server_side_planning"}
MISSING = {
    "catalog.Catalog": OF_EVERY_CATALOG,
    "catalog.sql.SqlCatalog": OF_EVERY_CATALOG | {"create_tables", "destroy_tables"},
    "catalog.rest.RestCatalog": OF_EVERY_CATALOG | {"auth_url", "load_credentials", "plan_scan", "url"},
    "table.Table": {"location_provider", "to_bodo", "to_daft"},
    "table.Transaction": {"update_location", "update_snapshot"},
    "table.DataScan": {"partition_filters"},
    "table.IncrementalAppendScan": set(),
    "table.inspect.InspectTable": set(),
    "table.maintenance.MaintenanceTable": set(),
    "table.update.schema.UpdateSchema": {"assign_new_column_id"},
    "table.update.spec.UpdateSpec": set(),
    "table.update.sorting.UpdateSortOrder": set(),
    "table.update.snapshot.ManageSnapshots": set(),
    "table.update.snapshot.ExpireSnapshots": set(),
    "table.update.statistics.UpdateStatistics": set(),
    "io.FileIO": set(),
    "view.View": set(),
}


def members(package, path):
    module, _, name = path.rpartition(".")
    kind = getattr(importlib.import_module(f"{package}.{module}"), name)
    return {name: value for name, value in inspect.getmembers(kind) if not name.startswith("_")}


def parameters(function):
    return [name for name in inspect.signature(function).parameters if not name.startswith("_")]


@pytest.mark.parametrize("path", MISSING)
def test_a_class_has_pyicebergs_methods(path):
    ours, theirs = members("bergy", path), members("pyiceberg", path)
    assert theirs.keys() - ours.keys() == MISSING[path]
    for name in theirs.keys() & ours.keys():
        # That one takes its argument by the base class's name too, which comes first.
        if callable(theirs[name]) and (path, name) != ("catalog.sql.SqlCatalog", "namespace_exists"):
            expected = parameters(theirs[name])
            assert (name, parameters(ours[name])[: len(expected)]) == (name, expected)
