import pytest

from support.orchestrators import Dagster, Rivers


@pytest.fixture(params=[Rivers, Dagster])
def tool(request, tmp_path):
    return request.param(tmp_path / "warehouse")
