"""Keeps every test, and every process that one starts, away from the network and the user's own catalogs."""

import os
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

# A run in the background, or under nohup, would pass on that it ignores signals that tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

for name in list(os.environ):
    if name.upper().endswith("_PROXY") or name.startswith(
        ("PYICEBERG_", "AWS_", "AZURE_", "GOOGLE_", "IDENTITY_", "MSI_", "GCE_", "STORAGE_EMULATOR_")
    ):
        del os.environ[name]

os.environ["PYICEBERG_HOME"] = str(Path(__file__).parent / "support" / "home")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["NO_GCE_CHECK"] = "true"
os.environ["AZURE_TOKEN_CREDENTIALS"] = "EnvironmentCredential"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "CLOUDSDK_CONFIG"):
    os.environ[name] = os.devnull
