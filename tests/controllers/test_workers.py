import os
import subprocess
import sys

import pytest

from app.controllers.workers import in_parallel
from app.models.errors import FoldstationError

KILLED = """
import os, signal
from app.controllers.workers import in_parallel
for _ in in_parallel(abs, range(4), 2):
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_dead_worker_is_told_in_a_line():
    with pytest.raises(FoldstationError, match="A worker died"):
        list(in_parallel(os._exit, [1, 1], 2))


def test_workers_end_with_a_killed_command():
    # The pipe closes only when every worker, each of which holds it, has ended.
    assert subprocess.run([sys.executable, "-c", KILLED], capture_output=True, timeout=120).returncode < 0
