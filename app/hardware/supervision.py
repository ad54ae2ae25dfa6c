"""Takes the arms through a checked plan, watching them all the way. Only the safety gate uses it."""

import copy
from collections.abc import Callable, Sequence

import numpy as np

from app.hardware.cell import Cell
from app.hardware.devices import Arm, Gripper
from app.hardware.manipulator import pointing_down
from app.models.arrays import Pose
from app.models.errors import DeviceFault
from app.models.limits import MAX_TURN_RAD_S
from app.models.motion import MotionPlan
from app.models.route import Stance

POLL_S = 0.02
_ARRIVAL_M, _ARRIVAL_RAD = 0.003, 0.05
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

    async def follow(self, plan: MotionPlan, every_grip: bool = False) -> None:
        """`every_grip` commands the fingers even where they report the wanted state, which a crash makes doubtful."""
        plan = copy.deepcopy(plan)
        for waypoint, duration_s in enumerate(np.diff(plan.times_s).tolist(), start=1):
            start, end = Stance.along(plan, waypoint - 1), Stance.along(plan, waypoint)
            await self._travel(start, end, duration_s)
            await self._grip(end, np.flatnonzero((start.closed != end.closed) | every_grip).tolist())

    async def _travel(self, start: Stance, end: Stance, duration_s: float) -> None:
        going = (start.tips_m != end.tips_m).any(axis=1) | (start.yaws_rad != end.yaws_rad)
        targets = {
            each.arm: pointing_down(each.table_from_base, end.tips_m[index], end.yaws_rad[index])
            for index, each in enumerate(self._cell.manipulators)
            if going[index]
        }
        duration_s = max([duration_s, *(self._shortest_s(arm, target) for arm, target in targets.items())])
        for arm, target in targets.items():
            self._halt_if_stopped()
            arm.move_tip(target, duration_s)
        await self._wait_for(list(targets), 3 * duration_s + _PATIENCE_S, start, end)
        if not self._cell.stance().is_near(Stance(end.tips_m, end.yaws_rad, start.closed), _ARRIVAL_M, _ARRIVAL_RAD):
            raise DeviceFault("An arm came to rest away from its waypoint. Look for what is in its way.")

    async def _grip(self, stance: Stance, which: Sequence[int]) -> None:
        grippers = [self._cell.manipulators[index].gripper for index in which]
        for gripper, index in zip(grippers, which, strict=True):
            self._halt_if_stopped()
            gripper.set_closed(bool(stance.closed[index]))
        await self._wait_for(grippers, 2 * _PATIENCE_S, stance, stance)

    def _shortest_s(self, arm: Arm, target: Pose) -> float:
        """The least time for a leg from the measured pose, which a hand may have tilted."""
        pose = arm.state().base_from_tip
        turn_rad = np.arccos(np.clip((np.trace(pose[:3, :3].T @ target[:3, :3]) - 1) / 2, -1, 1))
        distance_m = np.linalg.norm(target[:3, 3] - pose[:3, 3])
        return float(max(distance_m / self._cell.layout.speed_m_s, turn_rad / MAX_TURN_RAD_S))

    async def _wait_for(self, devices: Sequence[Arm | Gripper], limit_s: float, start: Stance, end: Stance) -> None:
        clock = self._cell.clock
        give_up_s = clock.now_s() + limit_s
        while True:
            # Read first: a stop or a fault also ends a move, and must not pass for its arrival.
            moving = any(device.state().moving for device in devices)
            self._halt_if_stopped()
            require_healthy(self._cell)
            _require_in_step(self._cell.stance(), start, end)
            if not moving:
                return
            if clock.now_s() > give_up_s:
                raise DeviceFault(f"An arm or a gripper did not finish its move within {limit_s:.0f} s.")
            await clock.sleep(POLL_S)


def _require_in_step(measured: Stance, start: Stance, end: Stance) -> None:
    """The gate checked the arms at equal fractions of each leg, so that is where they have to be."""
    legs_m, gone_m = end.tips_m - start.tips_m, measured.tips_m - start.tips_m
    fraction = min(max(np.vdot(gone_m, legs_m) / (np.vdot(legs_m, legs_m) + 1e-12), 0.0), 1.0)
    if not np.linalg.norm(gone_m - fraction * legs_m, axis=1).max() <= _STRAY_M:
        raise DeviceFault("An arm strayed from its path, or fell out of step with the other.")
    if len(start.closed) == 2 and start.closed.all():
        span_m, *planned_m = (np.linalg.norm(each.tips_m[0] - each.tips_m[1]) for each in (measured, start, end))
        if span_m > max(planned_m) + _APART_M:
            raise DeviceFault("The arms drew apart while both held the cloth.")
