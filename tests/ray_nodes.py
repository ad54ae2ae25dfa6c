"""Two Ray nodes of one core each, which listen on loopback and reach nothing else."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def two_nodes():
    """Gives the head's address, and the environment of a command that is to use it."""
    # The folder's name is short, as the paths of Ray's sockets must be.
    with tempfile.TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as proxy:
        # Without this file the head asks cloud metadata servers where it runs, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        env = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",  # or the head reports that statistics are off
            "no_proxy": "127.0.0.1",
            **dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{proxy.getsockname()[1]}"),
        }
        # Without this setting each node looks up its route to a public name server, to learn its own address.
        on_loopback = env | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, __file__], env=on_loopback, start_new_session=True, **pipes) as nodes:
            try:
                yield next(line.strip() for line in nodes.stdout if line.startswith("127.0.0.1:")), env
            finally:
                os.killpg(nodes.pid, signal.SIGKILL)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):  # nothing has asked for the web
            proxy.accept()


if __name__ == "__main__":
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(
            node_ip_address="127.0.0.1",
            resources={"TPU": 0},  # looking for one can ask a metadata server too
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
        )
    print(cluster.address, flush=True)
    sys.stdin.read()
