"""The Franka Hand through franky, in the child process."""

import time
from dataclasses import dataclass

import franky

from app.hardware.arms.franka_link import explain_franky
from app.hardware.sdk_child import Checks, Link, Reading

_ANY_WIDTH_M = 0.08
_SHUT_M = 0.008
_STROKE_LIMIT_S = 15.0
_HOMING = "The hand is not homed. Empty it and home it in Desk."


@dataclass
class FrankaHandLink(Link):
    host: str
    opening_m: float
    force_n: float
    speed_m_s: float

    period_s = 0.02
    _stroke = None
    _wanted = None
    """A command that waits for the running stroke, since the hand's own stop often fails."""

    def open(self) -> None:
        self._hand = franky.Gripper(self.host)
        state = self._hand.state
        self._closed = state.is_grasped or state.width < _SHUT_M

    def read(self) -> Reading:
        state = self._hand.state
        fault = _HOMING if state.max_width < _SHUT_M else None
        if self._stroke and self._stroke.wait(0):
            stroke, self._stroke = self._stroke, None
            if not stroke.get() and not self._closed:
                fault = "The fingers could not open. Free them, then clear the fault."
        elif self._stroke and time.monotonic() > self._deadline_s:
            raise TimeoutError("the fingers did not finish their stroke")
        if self._wanted is not None and not self._stroke and not fault:
            self._begin(self._wanted, state.max_width)
        return Reading(state.time.to_msec(), self._closed, self._stroke is not None, fault)

    def set_closed(self, closed: bool) -> None:
        self._wanted = closed

    def recover(self) -> None:
        self._wanted = None

    def check(self) -> Checks:
        width_m = franky.Gripper(self.host).state.max_width
        yield f"The hand answers, and opens to {width_m * 1000:.0f} mm.", _HOMING if width_m < _SHUT_M else None

    def explain(self, error: Exception) -> str:
        return explain_franky(error) or super().explain(error)

    def _begin(self, closed: bool, widest_m: float) -> None:
        self._closed, self._wanted, self._deadline_s = closed, None, time.monotonic() + _STROKE_LIMIT_S
        if closed:  # a `move` that meets cloth would stall
            self._stroke = self._hand.grasp_async(0.0, self.speed_m_s, self.force_n, _ANY_WIDTH_M, _ANY_WIDTH_M)
        else:
            self._stroke = self._hand.move_async(min(self.opening_m, widest_m), self.speed_m_s)
