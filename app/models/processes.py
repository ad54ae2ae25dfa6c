"""Starting a module of ours in a process of its own. Unlike `multiprocessing`, this never imports the user's script."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any


def start_module(module: str, *arguments: str, env: Mapping[str, str], **options: Any) -> subprocess.Popen[bytes]:
    """Out of Ctrl-C's reach, and with `env` added. The options are those of `Popen`.

    A bundle has no interpreter; its program, packaging/bundled.py, answers to this command line in place of one.
    """
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **env},
        start_new_session=True,
        **options,
    )


def kill_with_children(pid: int) -> None:
    """A process from `start_module` that has not been waited for, and all that it started."""
    import psutil  # slow to import, and seldom needed

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for each in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                each.kill()
    if sys.platform != "win32":  # once it has died, only its process group still holds its children
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
