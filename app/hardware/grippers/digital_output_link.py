"""A digital output of a UR controller through ur_rtde, in the child process."""

import time
from dataclasses import dataclass

from rtde_io import RTDEIOInterface
from rtde_receive import RTDEReceiveInterface

from app.hardware.arms.ur_link import RATE_HZ, forbid_reconnecting
from app.hardware.sdk_child import Checks, Link, Reading

_BANKS = {
    "standard": (0, RTDEIOInterface.setStandardDigitalOut),
    "configurable": (8, RTDEIOInterface.setConfigurableDigitalOut),
    "tool": (16, RTDEIOInterface.setToolDigitalOut),
}
"""Each bank's first bit in the controller's report, and its setter."""
_ECHO_LIMIT_S = 1.0


@dataclass
class DigitalOutputLink(Link):
    host: str
    bank: str
    pin: int
    closed_when: str
    stroke_s: float

    period_s = 0.02
    _wanted = None
    _arrival_s = 0.0

    def open(self) -> None:
        self._listen()
        self._io = RTDEIOInterface(self.host)
        forbid_reconnecting()

    def read(self) -> Reading:
        closed, late_s, fault = self._closed(), time.monotonic() - self._arrival_s, None
        if closed == self._wanted and late_s > 0:
            self._wanted = None
        elif self._wanted is not None and late_s > _ECHO_LIMIT_S:
            self._wanted, fault = None, "The output did not switch. See the I/O set-up on the pendant."
        return Reading(self._receive.getTimestamp(), closed, self._wanted is not None, fault)

    def set_closed(self, closed: bool) -> None:
        _, switch = _BANKS[self.bank]
        switch(self._io, self.pin, closed == (self.closed_when == "high"))
        self._wanted, self._arrival_s = closed, time.monotonic() + self.stroke_s

    def check(self) -> Checks:
        self._listen()
        yield f"The {self.bank} output {self.pin} holds the gripper {'closed' if self._closed() else 'open'}.", None

    def _listen(self) -> None:
        self._receive = RTDEReceiveInterface(self.host, RATE_HZ, ["timestamp", "actual_digital_output_bits"])

    def _closed(self) -> bool:
        first_bit, _ = _BANKS[self.bank]
        return self._receive.getDigitalOutState(first_bit + self.pin) == (self.closed_when == "high")
