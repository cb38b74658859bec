"""Keeps every test, and every process that one starts, away from the network and the user's own catalogs."""

import os

import pytest

pytest.register_assert_rewrite("support")

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["NO_GCE_CHECK"] = "true"
for name in [name for name in os.environ if name.startswith("PYICEBERG_")]:
    del os.environ[name]
