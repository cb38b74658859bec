import pytest

from support.audits import rows


@pytest.fixture(params=[1, 2, 3], ids=lambda version: f"v{version}")
def version(request):
    return request.param


@pytest.fixture
def table(make_table):
    return make_table(rows(1, 2, 3))


@pytest.fixture
def versioned_table(make_table, version):
    modes = {f"write.{command}.mode": "merge-on-read" for command in ("delete", "update", "merge")}
    return make_table(rows(1, 2, 3), properties={"format-version": version, **(modes if version > 1 else {})})
