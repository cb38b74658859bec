import pytest

from support.random_tables import MODES, mode_properties


@pytest.fixture(params=MODES, ids=lambda mode: f"v{mode[0]}-{mode[1]}")
def any_mode(request):
    """The properties of each format version, with each way to remove rows."""
    return mode_properties(*request.param)


@pytest.fixture(params=[2, 3], ids=["positions", "vectors"])
def merge_on_read(request):
    return mode_properties(request.param, "merge-on-read")
