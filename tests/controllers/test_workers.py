import os
import subprocess
import sys

import cv2
import pytest

from app.controllers.workers import in_parallel
from app.models.errors import FoldstationError

KILLED = """
import os, signal
from app.controllers.workers import in_parallel
for _ in in_parallel(abs, range(4), 2):
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_job_has_one_thread_even_in_the_callers_process(monkeypatch):
    def threads(_=None):
        return cv2.getNumThreads(), os.environ.get("OMP_NUM_THREADS")

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    earlier = threads()
    assert list(in_parallel(threads, [0], 1)) == [(1, "1")] and threads() == earlier


def test_a_dead_worker_is_told_in_a_line():
    with pytest.raises(FoldstationError, match="A worker died"):
        list(in_parallel(os._exit, [1, 1], 2))


def test_workers_end_with_a_killed_command():
    # The pipe closes only when every worker, each of which holds it, has ended.
    assert subprocess.run([sys.executable, "-c", KILLED], capture_output=True, timeout=120).returncode < 0
