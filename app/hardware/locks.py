"""What every Foldstation on a machine shares, whoever runs it: which devices are taken, and whether a cell is armed.

A lock is an empty folder, because any user may open and lock a folder that another has made. The kernel lets go of
it when its process ends, however that happens.

Windows locks files only, and has no timer with which a job could give way.
"""

import atexit
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from app.models.errors import DeviceFault, StorageFault

_ARMED = "armed"
_LOOKING_PERIOD_S = 0.25
_GLANCE_S = 0.05


@contextmanager
def device_lock(name: str) -> Iterator[None]:
    lock = _open(f"device-{name}")
    try:
        if not _take(lock):
            raise DeviceFault(f"The device {name} is in use by another Foldstation. Close that first.")
        yield
    finally:
        os.close(lock)


class ArmedNotice:
    """Posted while a real cell is armed. Any number of cells may post theirs at once."""

    def __init__(self) -> None:
        self._locks: list[int] = []

    def post(self) -> None:
        if sys.platform != "win32" and not self._locks:
            import fcntl

            lock = _open(_ARMED)
            fcntl.flock(lock, fcntl.LOCK_SH)
            self._locks.append(lock)

    def withdraw(self) -> None:
        """Callable from any thread, and twice at once."""
        with suppress(IndexError):
            os.close(self._locks.pop())


def give_way_to_armed_cells(announce: bool = False) -> None:
    """From now on, this process sleeps while any real cell is armed: a late packet stops an arm in mid-move."""
    if sys.platform == "win32":
        return
    import fcntl

    def wait(*_: object) -> None:
        lock = _open(_ARMED)
        try:
            if not _take(lock):
                time.sleep(_GLANCE_S)  # it may only be another job, looking at the same moment
                if announce and not _take(lock):
                    os.write(2, b"\nPaused while a real cell is armed.\n")
                fcntl.flock(lock, fcntl.LOCK_EX)
        finally:
            os.close(lock)
        signal.setitimer(signal.ITIMER_VIRTUAL, _LOOKING_PERIOD_S)

    # The timer counts processor time, so it leaves a waiting process alone.
    signal.signal(signal.SIGVTALRM, wait)
    signal.siginterrupt(signal.SIGVTALRM, False)
    atexit.register(signal.setitimer, signal.ITIMER_VIRTUAL, 0)
    wait()


@contextmanager
def giving_way_to_armed_cells() -> Iterator[None]:
    """For a background job's command."""
    give_way_to_armed_cells(announce=True)
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _open(name: str) -> int:
    # Not the user's temporary folder, which may be theirs alone.
    shared = os.environ["PUBLIC"] if sys.platform == "win32" else "/tmp"
    path = Path(os.environ.get("FOLDSTATION_LOCKS", shared), f"foldstation-{quote(name, safe='')}.lock")
    try:
        if sys.platform == "win32":
            return os.open(path, os.O_RDWR | os.O_CREAT)
        with suppress(FileExistsError):
            path.mkdir()
            path.chmod(0o755)
        return os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise StorageFault(f"Cannot open the lock {path}: {error.strerror}.") from error


def _take(lock: int) -> bool:
    from filelock import lock_descriptor  # slow to import, and `--help` imports this module

    return lock_descriptor(lock, blocking=False)
