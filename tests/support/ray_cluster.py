"""A Ray cluster of two nodes on this machine, which speaks to nothing but loopback."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

TESTS = str(Path(__file__).parents[1])
SETTINGS = {
    # Without it, Ray finds its own address by routing to a public one, and then binds to that.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    # Others use this machine's memory too, which is no reason to kill a worker.
    "RAY_memory_monitor_refresh_ms": "0",
}
# A node that has TPUs asks a metadata address about them.
NODE = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}}


@contextmanager
def two_nodes():
    """Connects this process. Its children connect too, by `ray.init()`. Workers can import `support`."""
    # Sockets live in it, so its path must be short.
    folder = tempfile.mkdtemp(prefix="ray")
    paths = os.pathsep.join(filter(None, (TESTS, os.environ.get("PYTHONPATH"))))
    with mock.patch.dict(os.environ, SETTINGS, RAY_TMPDIR=folder, PYTHONPATH=paths):
        import ray
        from ray._private import node, ray_constants
        from ray.cluster_utils import Cluster

        # For a process that imported Ray before the variable was set.
        ray_constants.ENABLE_RAY_CLUSTER = False
        cluster = Cluster(enable_token_auth=False)
        try:
            with pytest.MonkeyPatch.context() as on_nodes:
                # For the environments that a pipeline's steps make there.
                for name, value in {"XDG_CACHE_HOME": folder, "UV_OFFLINE": "1", "UV_NO_CONFIG": "1"}.items():
                    on_nodes.setenv(name, value)
                # That process asks three metadata addresses which cloud this is, with no dashboard and no
                # usage statistics too.
                with mock.patch.object(node.Node, "start_api_server"):
                    cluster.add_node(**NODE, include_dashboard=False)
                cluster.add_node(**NODE)
            os.environ["RAY_ADDRESS"] = cluster.address
            ray.init(_node_ip_address="127.0.0.1", log_to_driver=False)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()
            shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def ray_cluster():
    with two_nodes() as cluster:
        yield cluster
