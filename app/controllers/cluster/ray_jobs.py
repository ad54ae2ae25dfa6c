"""`in_parallel` on a Ray cluster. Ray runs a job again when its worker or its node dies."""

import logging
import os
import secrets
import socket
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Any

# Read as Ray is imported. Otherwise it swaps a loopback address for the one by which it would reach a public name
# server, and uploads the working folder of a command that `uv run` has started.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"

import ray

from app.controllers.cluster.file_transfer import Parcel, pack
from app.controllers.cluster.node import fingerprint, received, run_job
from app.models.errors import BadInput, FoldstationError

_RETRIES = 3
_JOBS_PER_CORE = 4
"""Sent ahead, so that one slow job leaves no core idle, and a long run does not fill the cluster's memory."""
_ANSWER_LIMIT_S = 5.0


def on_cluster[Job, Result](
    address: str, work: Callable[[Job], Result], jobs: Sequence[Job], reads: Iterable[Path], writes: Path | None
) -> Iterator[Result]:
    if not jobs:
        return
    shared, run, waiting = pack((work, writes), reads), secrets.token_hex(8), iter(jobs)
    with _connected(address):
        task, stored, sent = ray.remote(max_retries=_RETRIES)(run_job), ray.put(shared), deque[Any]()
        while True:
            room = _JOBS_PER_CORE * max(1, int(ray.cluster_resources().get("CPU", 0))) - len(sent)
            sent.extend(task.remote(stored, pack(job), run, fingerprint()) for job in islice(waiting, max(0, room)))
            if not sent:
                return
            yield received(_fetched(sent.popleft()))


@contextmanager
def _connected(address: str) -> Iterator[None]:
    if address != "auto":
        _require_listener(address)
    with redirect_stdout(sys.stderr):  # where Ray tells of a dead worker, which would spoil a command's JSON
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            advice = "This machine must be a node of it, with the same Ray and Python."
            raise BadInput(f"Cannot join the Ray cluster at {address} ({_last_line(error)}). {advice}") from error
        try:
            yield
        finally:
            ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray would try a wrong address for minutes, and start a cluster of its own for `local`."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not (port.isdecimal() and int(port) < 2**16):
        raise BadInput(f"--ray takes the head node's HOST:PORT, or auto, not {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _ANSWER_LIMIT_S).close()
    except (OSError, UnicodeError) as error:
        raise BadInput(f"No Ray cluster answers at {address}: {error}.") from error


def _fetched(reference: Any) -> Parcel:
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        raise FoldstationError(f"A job failed on the cluster: {_last_line(error)}.") from error


def _last_line(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2].strip(" .")
