"""Takes the arms through a checked plan, watching them all the way. Only the safety gate uses it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from app.hardware.cell import Cell
from app.hardware.devices import Arm, Gripper
from app.hardware.safety.trajectory import Segment, shortest_s
from app.models.arrays import Floats, Points3
from app.models.errors import DeviceFault
from app.models.motion.limits import format_mm
from app.models.motion.waypoints import GripperPoses

POLL_S = 0.02
_ARRIVAL_M = 0.003
_STRAY_M = 0.025
_APART_M = 0.015
_PATIENCE_S = 3.0
_OFF_MODEL_RAD = 0.05
"""A controller's own line, by its calibrated kinematics, ends a little off the joints that the model gives."""
_LEAST_SPEED_SHARE = 0.02


def require_healthy(cell: Cell) -> None:
    for device, fault in cell.faults().items():
        if fault:
            raise DeviceFault(f"The {device} has a fault. {fault}")


def require_commandable(cell: Cell) -> None:
    require_healthy(cell)
    for each in cell.manipulators:
        if interlock := each.arm.state().interlock:
            raise DeviceFault(f"The arm '{each.name}' takes no command. {interlock}")


class Monitor:
    def __init__(self, cell: Cell, halt_if_stopped: Callable[[], None]) -> None:
        self._cell, self._halt_if_stopped = cell, halt_if_stopped
        self._zeros_n: list[Floats | None] = [None] * len(cell.manipulators)
        self._zero_sensors(range(len(cell.manipulators)))

    async def follow(self, segments: Sequence[Segment], every_grip: bool = False) -> int | None:
        """Where contact ends a descent short of its waypoint, it returns that waypoint, with the fingers still open.

        `every_grip` commands the fingers even where they report the wanted state, which a crash makes doubtful.
        """
        taught_rad: dict[int, Floats] = {}
        for segment in segments:
            await self._travel(segment)
            taught_rad = {
                arm: rad for arm, rad in taught_rad.items() if arm not in segment.base_from_tips
            } | segment.taught_rad
            arrived, descended = (
                replace(segment.end, tips_m=segment.end.tips_m.copy(), closed=segment.start.closed),
                [*segment.descents],
            )
            arrived.tips_m[descended, 2] = np.maximum(arrived.tips_m, self._cell.gripper_poses().tips_m)[descended, 2]
            if not self._cell.is_at(arrived, [taught_rad.get(arm) for arm in range(len(arrived.closed))], _ARRIVAL_M):
                raise DeviceFault("An arm came to rest away from its waypoint. Look for what is in its way.")
            if (arrived.tips_m - segment.end.tips_m).max() > _ARRIVAL_M:
                return segment.last
            await self._grip(
                segment.end, np.flatnonzero((segment.start.closed != segment.end.closed) | every_grip).tolist()
            )
            # A sensor's offset changes with the posture, so it is zeroed wherever the tool is known to be free.
            self._zero_sensors(
                np.flatnonzero(~(segment.start.closed | segment.end.closed)).tolist() if not descended else ()
            )
        return None

    async def _travel(self, segment: Segment) -> None:
        arms, speed_m_s = [each.arm for each in self._cell.manipulators], self._cell.layout.speed_m_s
        lines, taught_rad = ({}, {}) if segment.flow else (segment.base_from_tips, segment.taught_rad)
        lines_s = (shortest_s(arms[at].state().base_from_tip, end, speed_m_s) for at, end in lines.items())
        duration_s = max([segment.duration_s, *lines_s])
        # No arm is asked to make up for its speed slider, which may be raised meanwhile: the other waits for it.
        shares = {at: _speed_share(arms[at]) for at in (*lines, *taught_rad, *segment.flow)}
        durations_s = {at: duration_s * share / min(shares.values()) for at, share in shares.items()}
        for index, trajectory in segment.flow.items():
            each = self._cell.manipulators[index]
            if not each.has_joints_at(trajectory.joints_rad[0], _OFF_MODEL_RAD):
                raise DeviceFault(f"The joints of arm '{each.name}' are not where its checked path begins.")
        for index, trajectory in segment.flow.items():
            self._halt_if_stopped()
            arms[index].follow(trajectory.lasting(durations_s[index]), segment.base_from_tips.get(index))
        for index, target in lines.items():
            self._halt_if_stopped()
            (arms[index].descend if index in segment.descents else arms[index].move_tip)(target, durations_s[index])
        for index, joints_rad in taught_rad.items():
            self._halt_if_stopped()
            arms[index].move_joints(joints_rad, durations_s[index])
        await self._wait_for(arms, 3 * duration_s + _PATIENCE_S, lambda: self._watch(segment))

    async def _grip(self, poses: GripperPoses, which: Sequence[int]) -> None:
        grippers = [self._cell.manipulators[index].gripper for index in which]
        for gripper, index in zip(grippers, which, strict=True):
            self._halt_if_stopped()
            gripper.set_closed(bool(poses.closed[index]))
        path_m, held = np.array([poses.tips_m] * 2), bool(poses.closed.all())
        await self._wait_for(
            grippers, 2 * _PATIENCE_S, lambda: _require_in_step(self._cell.gripper_poses().tips_m, path_m, held)
        )

    async def _wait_for(self, devices: Sequence[Arm | Gripper], limit_s: float, watch: Callable[[], None]) -> None:
        """Time counts towards the limit at the pace of the lowest speed slider."""
        clock, spent_s = self._cell.clock, 0.0
        while True:
            # Read first: a stop or a fault also ends a move, and must not pass for its arrival.
            moving, before_s = any(device.state().moving for device in devices), clock.now_s()
            self._halt_if_stopped()
            require_commandable(self._cell)
            watch()
            if not moving:
                return
            if spent_s > limit_s:
                raise DeviceFault(f"An arm or a gripper did not finish its move within {limit_s:.0f} s.")
            await clock.sleep(POLL_S)
            share = min((_speed_share(device) for device in devices if isinstance(device, Arm)), default=1.0)
            spent_s += (clock.now_s() - before_s) * share

    def _watch(self, segment: Segment) -> None:
        states = [each.arm.state() for each in self._cell.manipulators]
        self._halt_if_stopped()
        tips_m = self._cell.gripper_poses().tips_m
        for arm, (each, state, zero_n) in enumerate(zip(self._cell.manipulators, states, self._zeros_n, strict=True)):
            if arm in segment.descents:
                above_m = tips_m[arm, 2] - max(segment.descents[arm], segment.end.tips_m[arm, 2] + _ARRIVAL_M)
                if above_m > 0 and not (state.moving or state.fault):
                    raise DeviceFault(
                        f"Arm '{each.name}' met something at {format_mm(tips_m[arm])}, well above the cloth. "
                        "Look for what is in its way."
                    )
            elif state.force_n is not None and zero_n is not None:
                self._require_light_touch(each.name, tips_m[arm], float(np.linalg.norm(state.force_n - zero_n)))
        if segment.descents:  # each arm's ends by itself
            for arm in range(len(tips_m)):
                _require_in_step(tips_m[[arm]], segment.tips_m[:, [arm]], held=False)
        else:
            _require_in_step(tips_m, segment.tips_m, bool(segment.start.closed.all()))

    def _require_light_touch(self, arm: str, tip_m: Points3, force_n: float) -> None:
        if not force_n <= (limit_n := self._cell.layout.force_limit_n):
            raise DeviceFault(
                f"Arm '{arm}' felt {force_n:.0f} N at {format_mm(tip_m)}, and the cell allows {limit_n:g}. "
                "Look for what it has met, or where the cloth is caught."
            )

    def _zero_sensors(self, arms: Iterable[int]) -> None:
        for arm in arms:
            self._zeros_n[arm] = self._cell.manipulators[arm].arm.state().force_n


def _speed_share(arm: Arm) -> float:
    return min(max(arm.state().speed_share, _LEAST_SPEED_SHARE), 1.0)


def _require_in_step(tips_m: Points3, path_m: Points3, held: bool) -> None:
    """The gate checked the arms at the same instants of (instants, arms, 3), so that is where they have to be."""
    steps_m, gone_m = np.diff(path_m, axis=0), tips_m - path_m[:-1]
    shares = (gone_m * steps_m).sum(axis=(1, 2)) / (np.square(steps_m).sum(axis=(1, 2)) + 1e-12)
    astray_m = np.linalg.norm(gone_m - shares.clip(0, 1)[:, None, None] * steps_m, axis=2)
    near = astray_m.max(axis=1) <= _STRAY_M
    if not near.any():
        raise DeviceFault("An arm strayed from its path, or fell out of step with the other.")
    if held and len(tips_m) == 2:
        spans_m = np.linalg.norm(path_m[:, 0] - path_m[:, 1], axis=1)
        planned_m = np.maximum(spans_m[:-1], spans_m[1:])[near].max()
        if np.linalg.norm(tips_m[0] - tips_m[1]) > planned_m + _APART_M:
            raise DeviceFault("The arms drew apart while both held the cloth.")
