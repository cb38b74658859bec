"""Readers, writers and maintenance at once, on PostgreSQL and MinIO."""

import pytest

from support import crowd


@pytest.mark.parametrize(("version", "mode"), crowd.MODES if crowd.IS_SOAK else crowd.MODES[:1])
def test_all_see_the_acknowledged_history(postgresql_server, minio_server, tmp_path, version, mode):
    properties = {"warehouse": f"{minio_server.root}/crowd"} | minio_server.properties | postgresql_server
    crowd.check_crowd(properties, tmp_path, version, mode)
