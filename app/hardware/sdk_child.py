"""The child's side of `sdk_process`: one thread that alternates between the console's commands and an SDK.

It stops its device and exits when the console dies or the link fails. A hung SDK may hold the GIL, so hangs are left
to the kernel: each call runs under a timer whose signal kills the process, and its controller then brakes.
"""

import os
import pickle
import pkgutil
import select
import signal
import socket
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import Any, ClassVar

from app.models.errors import DeviceFault

MESSAGE_BYTES = 131072
OPENING_LIMIT_S = 20.0
MOVING_CALL_LIMIT_S = 0.3
CALL_LIMIT_S = 3.0
HEARTBEAT_LIMIT_S = 1.0

Checks = Iterator[tuple[str, str | None]]
"""What was found, and how to mend it where it is wrong."""


@dataclass(frozen=True)
class Reading:
    stamp: float
    """The device's own clock or counter. A reading is fresh only if this has changed."""
    values: Any
    moving: bool = False
    fault: str | None = None
    """A fault that leaves the link up. The child latches it."""
    limp: bool = False
    """The arm is free for a hand to move. Like a move, that must not outlast the console's attention."""
    time_s: float = 0.0
    handled: int = 0
    """The number of the last command that was started or dropped before this reading."""


class Link(ABC):
    """An SDK's connection to one device. Commands are its further methods; any exception ends the child."""

    is_arm: ClassVar[bool] = False
    period_s: ClassVar[float] = 0.01
    silence_limit_s: ClassVar[float] = 2.0

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def read(self) -> Reading | None: ...

    @abstractmethod
    def check(self) -> Checks:
        """Called in place of `open`; it changes nothing on the device."""

    def stop(self) -> None:
        """Start to brake. Only an arm has anything to do."""
        return

    def recover(self) -> None:
        """Clear the device's own fault, without moving."""
        return

    def close(self) -> None:
        return

    def explain(self, error: Exception) -> str:
        """An SDK's exception as a sentence for the operator."""
        return f"The link failed ({first_line(error)}). Check the cable, the power and the address."


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".!") or type(error).__name__


class _Outbox:
    """Sends the newest reading from a thread, so that a console which no longer reads cannot block a stop."""

    def __init__(self, readings: Connection) -> None:
        self._readings = readings
        self._newest: Reading | None = None
        self._posted = threading.Event()
        threading.Thread(target=self._send, daemon=True).start()

    def post(self, reading: Reading) -> None:
        self._newest = reading
        self._posted.set()

    def _send(self) -> None:
        with suppress(OSError):
            while self._posted.wait():
                self._posted.clear()
                self._readings.send(self._newest)


class _Server:
    def __init__(self, link: Link, commands: socket.socket, outbox: _Outbox, handled: int) -> None:
        self._link, self._commands, self._outbox, self._handled = link, commands, outbox, handled
        self._fault: str | None = None
        self._stamp: float | None = None
        self._moving = self._limp = False
        self._console = os.getppid()
        self._console_heard_s = self._device_heard_s = time.monotonic()

    def run(self) -> None:
        """Returns when the console has closed its end or died; a fork of a dead console may keep that end open."""
        while (waiting := self._receive()) is not None and os.getppid() == self._console:
            stops = [index for index, (_, name, _) in enumerate(waiting) if name == "stop"]
            for number, name, arguments in waiting[stops[-1] if stops else 0 :]:
                self._obey(name, arguments)
                self._handled = number
            unwatched = time.monotonic() - self._console_heard_s > HEARTBEAT_LIMIT_S
            if self._link.is_arm and (self._moving or self._limp) and unwatched:
                self._halt("The console stopped watching the arm, so it was stopped.")
            self._report()

    def _receive(self) -> list[tuple[int, str, tuple]] | None:
        waiting = []
        timeout_s = self._link.period_s
        while select.select([self._commands], [], [], timeout_s)[0]:
            message = self._commands.recv(MESSAGE_BYTES)
            if not message:
                return None
            self._console_heard_s, timeout_s = time.monotonic(), 0.0
            if command := pickle.loads(message):
                waiting.append(command)
        return waiting

    def _obey(self, name: str, arguments: tuple) -> None:
        if name == "stop":
            _allow(CALL_LIMIT_S)
            self._link.stop()
        elif name == "recover":
            _allow(OPENING_LIMIT_S)
            self._link.recover()
            self._fault, self._moving, self._device_heard_s = None, False, time.monotonic()
        elif self._fault is None:
            self._moving = True
            self._limit_call()
            getattr(self._link, name)(*arguments)

    def _report(self) -> None:
        self._limit_call()
        reading = self._link.read()
        now_s = time.monotonic()
        if reading is not None and reading.fault:
            self._halt(reading.fault)
        if reading is not None and reading.stamp != self._stamp:
            self._stamp, self._moving, self._device_heard_s = reading.stamp, reading.moving, now_s
            self._limp = reading.limp
            self._outbox.post(replace(reading, fault=self._fault, time_s=now_s, handled=self._handled))
        elif now_s - self._device_heard_s > self._link.silence_limit_s:
            raise DeviceFault("The device has gone silent. Check its cable and its power.")

    def _halt(self, fault: str) -> None:
        if self._fault is None:
            self._fault = fault
            self._obey("stop", ())

    def _limit_call(self) -> None:
        _allow(MOVING_CALL_LIMIT_S if self._link.is_arm and self._moving else CALL_LIMIT_S)


def _allow(duration_s: float) -> None:
    signal.setitimer(signal.ITIMER_REAL, duration_s)


def _explain(link: Link | None, error: Exception) -> str:
    if isinstance(error, DeviceFault):
        return str(error)
    return link.explain(error) if link else f"The SDK does not load ({first_line(error)})."


def _findings(link: Link) -> list[tuple[str, str | None]]:
    findings = []
    try:
        for finding in link.check():
            findings.append(finding)
    except Exception as error:
        findings.append(("The check could not go on.", _explain(link, error)))
    return findings


def main(commands: socket.socket, readings: Connection) -> None:
    home, options, task, handled = pickle.loads(commands.recv(MESSAGE_BYTES))
    _allow(OPENING_LIMIT_S)
    link: Link | None = None
    try:
        link = opened = pkgutil.resolve_name(home)(**options)
        if task == "check":
            readings.send(Reading(0, _findings(opened)))
            return
        opened.open()
        if task == "recover":
            opened.recover()
        _Server(opened, commands, _Outbox(readings), handled).run()
    except Exception as error:
        with suppress(OSError):  # the console may be what failed
            commands.send(_explain(link, error).encode(), socket.MSG_DONTWAIT)
    if link and task != "check":
        for step in (link.stop, link.close):
            _allow(1.0)
            with suppress(Exception):  # the link may be down, or never have opened
                step()


def launch() -> None:
    try:
        main(socket.socket(fileno=int(sys.argv[1])), Connection(int(sys.argv[2]), readable=False))
    finally:
        os._exit(0)  # the SDKs' destructors can deadlock


if __name__ == "__main__":
    from app.hardware import sdk_child  # the console could not unpickle a `Reading` of `__main__`

    sdk_child.launch()
