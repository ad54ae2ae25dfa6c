"""A Robotiq gripper through the socket of its URCap, in the child process. Positions run from 0, open, to 255."""

import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass

from app.hardware.sdk_child import Checks, Link, Reading, first_line
from app.models.errors import DeviceFault

_PORT = 63352
_RESET, _ACTIVE = 0, 3
_TRAVELLING = 0
_SHUT = 255
_FIRST_MAJOR_FAULT = 10
_STROKE_LIMIT_S = 15.0


@dataclass
class RobotiqLink(Link):
    host: str
    open_position: int
    force: int
    speed: int

    period_s = 0.02
    _stroke = None

    def open(self) -> None:
        self._stream = socket.create_connection((self.host, _PORT), timeout=2.0).makefile("rwb")
        # Before activation nothing is known, so assume that it holds cloth: it is then opened before it is used.
        self._closed = self._get("STA") != _ACTIVE or self._get("PRE") == _SHUT

    def read(self) -> Reading:
        fault = self._trouble()
        if self._stroke and time.monotonic() > self._deadline_s:
            fault = "The fingers did not finish their stroke. Free them, then clear the fault."
        if self._stroke and (fault or not next(self._stroke, False)):
            self._stroke = None
        return Reading(time.monotonic(), self._closed, self._stroke is not None, fault)

    def set_closed(self, closed: bool) -> None:
        self._closed, self._deadline_s = closed, time.monotonic() + _STROKE_LIMIT_S
        self._stroke = self._go_to(_SHUT if closed else self.open_position)

    def recover(self) -> None:
        if self._trouble():
            self._set("ACT 0 ATR 0")
            while self._trouble():
                time.sleep(self.period_s)
            self._closed = True

    def check(self) -> Checks:
        self.open()
        active = self._get("STA") == _ACTIVE
        yield f"The gripper answers{'' if active else '; its first command will activate it'}.", self._trouble()

    def explain(self, error: Exception) -> str:
        return f"The link failed ({first_line(error)}). Check the cable, and that Robotiq's URCap is installed."

    def _go_to(self, position: int) -> Iterator[bool]:
        """Yields while it waits. Activation runs the fingers through their stroke, so it waits for a command."""
        if self._get("STA") != _ACTIVE:
            self._set("ACT 0 ATR 0")
            while self._get("STA") != _RESET:
                yield True
            self._set("ACT 1")
            while self._get("STA") != _ACTIVE:
                yield True
        self._set(f"POS {position} SPE {self.speed} FOR {self.force} GTO 1")
        while self._get("PRE") != position or self._get("OBJ") == _TRAVELLING:
            yield True

    def _trouble(self) -> str | None:
        code = self._get("FLT")
        return f"It reports fault {code}. Clear the fault to reset it." if code >= _FIRST_MAJOR_FAULT else None

    def _get(self, register: str) -> int:
        self._send(f"GET {register}")
        answer = self._stream.readline().decode()
        if "?" in answer:
            raise DeviceFault("The controller sees no gripper. Check the gripper's cable and its power.")
        if not answer.startswith(register):
            raise ConnectionError(f"the answer to GET {register} was {answer!r}")
        return int(answer.split()[1])

    def _set(self, registers: str) -> None:
        self._send(f"SET {registers}")
        if self._stream.read(3) != b"ack":  # no line end follows it
            raise ConnectionError(f"SET {registers} was not acknowledged")

    def _send(self, line: str) -> None:
        self._stream.write(f"{line}\n".encode())
        self._stream.flush()
