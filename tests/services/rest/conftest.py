import uuid

import pytest

from bergy.catalog import load_catalog
from support.rest_gateway import Gateway, rows


@pytest.fixture
def direct(rest_server):
    return load_catalog("direct", **rest_server)


@pytest.fixture
def space(direct):
    """An empty namespace."""
    name = f"n{uuid.uuid4().hex[:12]}"
    direct.create_namespace(name)
    return name


@pytest.fixture
def name(direct, space):
    """Of a table with the row 1."""
    direct.write(f"{space}.t", rows(1), table_properties={"commit.retry.min-wait-ms": 1})
    return f"{space}.t"


@pytest.fixture
def gateway(rest_server):
    with Gateway(rest_server["uri"]) as gateway:
        yield gateway
