import pytest

from bergy.pipeline import Pipeline, _retry
from support.pipelines import numbers


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(_retry, "_FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def catalog(catalog):
    """With db.source, whose ids are 1, 2 and 3."""
    catalog.write("db.source", numbers(1, 2, 3))
    return catalog


@pytest.fixture
def pipe(catalog):
    return Pipeline("job", catalog)
