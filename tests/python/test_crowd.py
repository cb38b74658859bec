"""Readers, writers and maintenance at once, on the embedded catalog."""

import pytest

from support import crowd


@pytest.mark.parametrize(("version", "mode"), crowd.MODES if crowd.IS_SOAK else crowd.MODES[1:])
def test_all_see_the_acknowledged_history(tmp_path, version, mode):
    properties = {"uri": f"sqlite:///{tmp_path}/catalog.db", "warehouse": str(tmp_path / "warehouse")}
    crowd.check_crowd(properties, tmp_path, version, mode)
