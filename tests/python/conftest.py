"""Fixtures for every Python test. Helpers that are not fixtures are in tests/support/."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

import bergy

# Seeded, so that a run is repeatable. `--hypothesis-profile=thorough` searches further, at random.
# A case comes from one seed, which shrinking cannot make simpler.
COMMON = {
    "phases": [Phase.explicit, Phase.generate],
    "deadline": None,
    "database": None,
    "suppress_health_check": list(HealthCheck),
}
settings.register_profile("seeded", derandomize=True, max_examples=100, **COMMON)
settings.register_profile("thorough", derandomize=False, max_examples=2000, **COMMON)
settings.load_profile("seeded")


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "warehouse"


@pytest.fixture
def catalog(warehouse):
    """An embedded catalog with the empty namespace `db`."""
    catalog = bergy.connect(warehouse)
    catalog.create_namespace("db")
    return catalog


@pytest.fixture
def make_table(catalog):
    """Makes a new table of the rows: `make_table(rows, partition_by=[...], properties={...})`."""

    def make(rows, partition_by=(), properties=None):
        name = f"db.t{len(catalog.list_tables('db'))}"
        catalog.write(name, rows, partition_by=partition_by, table_properties=properties or {})
        return catalog.load_table(name)

    return make


@pytest.fixture(scope="session")
def corpus():
    """The folder of files that other engines wrote."""
    if "BERGY_CORPUS" not in os.environ:
        pytest.skip("BERGY_CORPUS does not name a corpus of other engines' files")
    return Path(os.environ["BERGY_CORPUS"])
