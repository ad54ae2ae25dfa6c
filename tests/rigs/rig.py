"""A test controller in a process of its own, on a loopback address that no other run is using.

The test asks and the server answers in lines of JSON. A server exits when its input closes, so none outlives a run.
"""

import json
import os
import select
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np

PATIENCE_S = 60


def wait_until(condition):
    """The first true value of `condition()`. Patient, for a loaded machine."""
    end_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < end_s, "waited in vain"
        time.sleep(0.005)
    return value


def claim_address(wanted=None):
    """An address, and a socket that holds the claim. Not 127.0.0.1, where ur_rtde skips its remote-control check."""
    claim = socket.socket(socket.AF_UNIX)
    for index in range(253):
        address = wanted or f"127.0.0.{2 + (os.getpid() + index) % 253}"
        try:
            claim.bind(f"\0foldstation-rig-{address}")
        except OSError:
            continue
        return address, claim
    raise RuntimeError("every loopback address is claimed")


class Rig:
    """Use it in a `with`. Times are `time.monotonic`, which all processes share."""

    def __init__(self, server, **options):
        self.address, self._claim = claim_address()
        ours, theirs = socket.socketpair()  # not the server's output, to which its libraries print
        self._process = subprocess.Popen(
            [sys.executable, "-m", server, json.dumps({"address": self.address, **options})],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            stdin=theirs,
            stdout=subprocess.DEVNULL,
            start_new_session=True,  # Linux shares the processor by session, and each driver has one of its own
        )
        with ours, theirs:
            self._link = ours.makefile("rw")
        self._asking = threading.Lock()
        self.ask("status")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._link.close()
        self._claim.close()

    def ask(self, request, *arguments):
        with self._asking:
            print(json.dumps([request, *arguments]), file=self._link, flush=True)
            return json.loads(self._link.readline())

    def status(self):
        """By the controller's own account: `base_from_tip`, `joints_rad`, `moving`, `opening_m`, `payload_kg`,
        `moves` (a count of commands) and `stops_s` (when each stop arrived)."""
        return self.ask("status")

    def base_from_tip(self):
        return np.array(self.status()["base_from_tip"])

    def trip(self):
        """A protective stop or a reflex."""
        self.ask("trip")

    def drop_link(self):
        """Closes every connection, and accepts new ones."""
        self.ask("drop_link")

    def silence(self, silent=True):
        """Leaves the connections open, and neither reads nor writes."""
        self.ask("silence", silent)


def answer(controller):
    """In a server: answers the test's request, if one is waiting."""
    if select.select([sys.stdin], [], [], 0)[0]:
        line = sys.stdin.readline()
        if not line:
            os._exit(0)
        request, *arguments = json.loads(line)
        os.write(sys.stdin.fileno(), f"{json.dumps(getattr(controller, request)(*arguments))}\n".encode())
