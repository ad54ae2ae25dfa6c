"""Takes the arms through a checked plan, watching them all the way. Only the safety gate uses it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from app.hardware.cell import Cell
from app.hardware.devices import Arm, Gripper
from app.hardware.legs import Leg, shortest_s
from app.models.arrays import Floats, Points3
from app.models.errors import DeviceFault
from app.models.route import Stance

POLL_S = 0.02
_ARRIVAL_M = 0.003
_STRAY_M = 0.025
_APART_M = 0.015
_PATIENCE_S = 3.0


def require_healthy(cell: Cell) -> None:
    for device, fault in cell.faults().items():
        if fault:
            raise DeviceFault(f"The {device} has a fault. {fault}")


class Supervisor:
    def __init__(self, cell: Cell, halt_if_stopped: Callable[[], None]) -> None:
        self._cell, self._halt_if_stopped = cell, halt_if_stopped

    async def follow(self, legs: Sequence[Leg], every_grip: bool = False) -> None:
        """`every_grip` commands the fingers even where they report the wanted state, which a crash makes doubtful."""
        taught_rad: dict[int, Floats] = {}
        for leg in legs:
            await self._travel(leg)
            taught_rad = {arm: rad for arm, rad in taught_rad.items() if arm not in leg.base_from_tips} | leg.taught_rad
            arrived = replace(leg.end, closed=leg.start.closed)
            if not self._cell.is_at(arrived, [taught_rad.get(arm) for arm in range(len(arrived.closed))], _ARRIVAL_M):
                raise DeviceFault("An arm came to rest away from its waypoint. Look for what is in its way.")
            await self._grip(leg.end, np.flatnonzero((leg.start.closed != leg.end.closed) | every_grip).tolist())

    async def _travel(self, leg: Leg) -> None:
        arms, speed_m_s = [each.arm for each in self._cell.manipulators], self._cell.layout.speed_m_s
        lines_s = (shortest_s(arms[at].state().base_from_tip, end, speed_m_s) for at, end in leg.base_from_tips.items())
        duration_s = max([leg.duration_s, *lines_s])
        for index, target in leg.base_from_tips.items():
            self._halt_if_stopped()
            arms[index].move_tip(target, duration_s)
        for index, joints_rad in leg.taught_rad.items():
            self._halt_if_stopped()
            arms[index].move_joints(joints_rad, duration_s)
        await self._wait_for(arms, 3 * duration_s + _PATIENCE_S, leg.tips_m, bool(leg.start.closed.all()))

    async def _grip(self, stance: Stance, which: Sequence[int]) -> None:
        grippers = [self._cell.manipulators[index].gripper for index in which]
        for gripper, index in zip(grippers, which, strict=True):
            self._halt_if_stopped()
            gripper.set_closed(bool(stance.closed[index]))
        await self._wait_for(grippers, 2 * _PATIENCE_S, np.array([stance.tips_m] * 2), bool(stance.closed.all()))

    async def _wait_for(self, devices: Sequence[Arm | Gripper], limit_s: float, path_m: Points3, held: bool) -> None:
        clock = self._cell.clock
        give_up_s = clock.now_s() + limit_s
        while True:
            # Read first: a stop or a fault also ends a move, and must not pass for its arrival.
            moving = any(device.state().moving for device in devices)
            self._halt_if_stopped()
            require_healthy(self._cell)
            _require_in_step(self._cell.stance().tips_m, path_m, held)
            if not moving:
                return
            if clock.now_s() > give_up_s:
                raise DeviceFault(f"An arm or a gripper did not finish its move within {limit_s:.0f} s.")
            await clock.sleep(POLL_S)


def _require_in_step(tips_m: Points3, path_m: Points3, held: bool) -> None:
    """The gate checked the arms at the same instants of (instants, arms, 3), so that is where they have to be."""
    steps_m, gone_m = np.diff(path_m, axis=0), tips_m - path_m[:-1]
    shares = (gone_m * steps_m).sum(axis=(1, 2)) / (np.square(steps_m).sum(axis=(1, 2)) + 1e-12)
    astray_m = np.linalg.norm(gone_m - shares.clip(0, 1)[:, None, None] * steps_m, axis=2)
    if not astray_m.max(axis=1).min() <= _STRAY_M:
        raise DeviceFault("An arm strayed from its path, or fell out of step with the other.")
    if held and len(tips_m) == 2:
        planned_m = np.linalg.norm(path_m[:, 0] - path_m[:, 1], axis=1).max()
        if np.linalg.norm(tips_m[0] - tips_m[1]) > planned_m + _APART_M:
            raise DeviceFault("The arms drew apart while both held the cloth.")
