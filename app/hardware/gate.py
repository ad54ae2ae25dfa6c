"""The safety gate: the only way to a command for an arm or a gripper."""

import asyncio
import copy
import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from app.hardware.cell import Cell
from app.hardware.devices import Arm, Gripper
from app.hardware.locks import ArmedNotice
from app.hardware.safety.monitor import POLL_S, Monitor, require_commandable, require_healthy
from app.hardware.safety.trajectory import Segment, timed, trace
from app.models.errors import DeviceFault, FoldstationError, UnsafeMotion
from app.models.layout import Mode
from app.models.motion.limits import check_plan, slowed_to_pass
from app.models.motion.plan import MotionPlan, travel_times_s
from app.models.motion.waypoints import GripperPoses
from app.models.obstacles import NO_OBSTACLES, Obstacles

ARM_TOLERANCE_M, ARM_TOLERANCE_RAD = 0.002, 0.02
"""An arm that is further than this from a plan's start voids its confirmation."""
JOINT_TOLERANCE_RAD = 0.01
_CLEARING_S = 10.0
_numbers = count(1)


def arming_question(notes: Sequence[str]) -> str:
    """What a person must say yes to before a real cell is armed, with the cell's `arming_notes`."""
    question = "Is the hardware emergency stop within your reach, and is everyone clear of the arms?"
    return "\n\n".join([question, "Stop motion is a software stop, and the camera protects no one.", *notes])


class Lapsed(UnsafeMotion):
    """What was confirmed no longer holds; nothing has moved."""


class MotionStopped(FoldstationError):
    """A stop ended the motion part-way."""


@dataclass(frozen=True, eq=False)
class Permit:
    """The right to run one plan, once. Any newer permit, a stop or arming voids it."""

    number: int
    plan: MotionPlan
    recovering: bool
    fingerprint: bytes
    obstacles: Obstacles
    segments: Sequence[Segment]
    """The plan as it was checked, from the joints that were measured then."""


class Gate:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._permit: Permit | None = None
        self._running = False
        self._latch: object | None = None
        self.obstacles = NO_OBSTACLES
        """What the camera has seen standing on the table."""
        self._traced: tuple[tuple[bytes, Obstacles, bool], list[Segment]] | None = None
        self._armed = cell.mode.is_simulated
        self._notice = ArmedNotice()

    @property
    def armed(self) -> bool:
        return self._armed

    @property
    def stopped(self) -> bool:
        return self._latch is not None

    @property
    def pending(self) -> Permit | None:
        return self._permit

    def withdraw(self) -> None:
        self._permit = None

    def stop(self) -> None:
        """Stop every arm before returning, and latch. It takes no lock, so any thread may call it at any time."""
        self._latch = object()
        for manipulator in self._cell.manipulators:
            try:
                manipulator.arm.stop()
            except Exception:  # a plug-in's bug must not keep the other arm going
                logging.getLogger(__name__).exception("The arm '%s' did not take the stop", manipulator.name)
        self._permit = None
        if self._cell.mode is Mode.LIVE:
            self._armed = False
            self._notice.withdraw()

    async def release(self) -> None:
        """Clear faults and unlatch, without moving. A fault that stays, or a further stop, keeps the latch."""
        if self._running:
            raise UnsafeMotion("The arms are still in motion.")
        latch, clock = self._latch, self._cell.clock
        devices: list[Arm | Gripper] = [part for each in self._cell.manipulators for part in (each.arm, each.gripper)]
        cleared: set[tuple[int, str]] = set()
        self._cell.camera.clear_fault()
        give_up_s = clock.now_s() + _CLEARING_S
        while (any(self._cell.faults().values()) or self._any_moving()) and clock.now_s() < give_up_s:
            # A driver that hangs on a lost link is ended seconds later, and has a fault to clear only then.
            for index, device in enumerate(devices):
                if (fault := device.state().fault) and (index, fault) not in cleared and self._latch is latch:
                    cleared.add((index, fault))
                    device.clear_fault()
            await clock.sleep(POLL_S)
        require_healthy(self._cell)
        if self._latch is latch:
            self._latch = self._permit = None

    def require_armable(self) -> None:
        if self._cell.mode is Mode.REPLAY:
            raise UnsafeMotion("A replay moves nothing, and cannot be armed.")
        if self._cell.unmeasured:
            raise UnsafeMotion(f"The cell cannot be armed: {self._cell.unmeasured}. Run `foldstation calibrate`.")

    def arm(self) -> None:
        self.require_armable()
        self._require_released()
        self._require_ready()
        if self._cell.mode is Mode.LIVE:
            self._notice.post()
        self._armed, self._permit = True, None

    def disarm(self) -> None:
        self._armed = False
        if self._running:
            self.stop()
        self._notice.withdraw()

    def set_guiding(self, arm: str, guiding: bool) -> None:
        """Let a person move an arm by hand. That disarms the cell, and makes any other arm hold still again."""
        arms = {each.name: each.arm for each in self._cell.manipulators}
        if guiding:
            self.disarm()
            self._require_released()
            for other in arms.keys() - {arm}:
                with suppress(DeviceFault):  # it cannot be guided at all
                    arms[other].set_guiding(False)
        arms[arm].set_guiding(guiding)

    def check(self, plan: MotionPlan, recovering: bool = False) -> None:
        """Raises `UnsafeMotion` with the reason. Any thread may call it; on a real cell it takes tenths of a second."""
        self._segments(plan, recovering)

    def permit(self, plan: MotionPlan, recovering: bool = False) -> Permit:
        """Check a plan that is about to be shown for confirmation. That is quick just after its `check`."""
        self._permit = None
        self._require_released()
        obstacles, segments = self.obstacles, self._segments(plan, recovering)
        self._permit = permit = Permit(next(_numbers), plan, recovering, self._fingerprint(plan), obstacles, segments)
        return permit

    def verify(self, permit: Permit) -> None:
        """Raises what `run` would raise before moving, and leaves the permit unused."""
        self._require_released()
        if not self.armed:
            raise UnsafeMotion("The cell is disarmed. Arm it first.")
        if permit is not self._permit or self._running:
            raise Lapsed("That confirmation was used already, or is for an older plan.")
        if permit.fingerprint != self._fingerprint(permit.plan):
            raise Lapsed("The plan or the calibration has changed since it was shown.")
        if permit.obstacles is not self.obstacles and not self._is_still_clear(permit):
            raise Lapsed("What stands on the table has changed since the plan was shown. Nothing has moved.")
        self._require_ready()
        plan, measured = permit.plan, self._cell.gripper_poses()
        at_start = measured.is_near(GripperPoses.along(plan, 0), ARM_TOLERANCE_M, ARM_TOLERANCE_RAD)
        if self._any_moving() or not (at_start and self._joints_are_at_start(permit.segments)):
            raise Lapsed("An arm has moved since the plan was shown.")
        tips_m = np.concatenate([[measured.tips_m], plan.tips_m[1:]])
        # The supervisor likewise allows each segment the time that it needs from where the arms really are.
        times_s = plan.times_s + travel_times_s(tips_m, self._cell.layout.speed_m_s)
        from_here = replace(plan, tips_m=tips_m, times_s=times_s, descents=())
        check_plan(from_here, self._cell.layout, permit.recovering, self.obstacles)

    async def run(self, permit: Permit) -> None:
        """Carry out a confirmed plan. Whatever ends it early, cancellation included, stops every arm and latches."""
        self.verify(permit)
        self._permit, self._running = None, True
        try:
            supervisor, plan, segments = Monitor(self._cell, self._halt_if_stopped), permit.plan, permit.segments
            while waypoint := await supervisor.follow(segments, every_grip=permit.recovering):
                rest = plan.after_contact(waypoint, self._cell.gripper_poses().tips_m)
                plan = await asyncio.to_thread(slowed_to_pass, rest, self.check)
                segments = self._segments(plan, recovering=False)
        except BaseException as error:
            self.stop()
            if isinstance(error, Exception) and not isinstance(error, FoldstationError):
                raise DeviceFault(f"A driver failed with {error!r}. Every arm is stopped.") from error
            raise
        finally:
            self._running = False

    def _segments(self, plan: MotionPlan, recovering: bool) -> list[Segment]:
        cell, plan, obstacles, traced = self._cell, copy.deepcopy(plan), self.obstacles, self._traced
        check_plan(plan, cell.layout, recovering, obstacles)
        key = self._fingerprint(replace(plan, times_s=np.zeros(0))), obstacles, recovering
        known = traced and traced[0] == key and self._joints_are_at_start(traced[1])
        segments = timed(traced[1] if traced and known else trace(plan, cell.manipulators, cell.layout.speed_m_s), plan)
        if cell.has_kinematics:
            from app.hardware.safety import joint_checks  # Pinocchio comes with an arm's extra

            if not known:
                joint_checks.check_postures(segments, cell.manipulators, cell.layout, obstacles, recovering)
                self._traced = key, segments
            joint_checks.check_rates(segments, cell.manipulators, cell.layout.speed_m_s)
        return segments

    def _is_still_clear(self, permit: Permit) -> bool:
        """Nothing has come, and the plan also passes the newest measurement of what was there."""
        if self.obstacles.exceeds(permit.obstacles):
            return False
        try:
            self._segments(permit.plan, permit.recovering)
        except UnsafeMotion:
            return False
        return True

    def _joints_are_at_start(self, segments: Sequence[Segment]) -> bool:
        arms = self._cell.manipulators
        return all(
            arms[arm].has_joints_at(path[0], JOINT_TOLERANCE_RAD) for arm, path in segments[0].joints_rad.items()
        )

    def _require_ready(self) -> None:
        """A fault latches. An interlock only disarms, since it means that somebody is at the arm."""
        try:
            require_commandable(self._cell)
        except DeviceFault:
            self.stop() if any(self._cell.faults().values()) else self.disarm()
            raise

    def _halt_if_stopped(self) -> None:
        if self.stopped:
            raise MotionStopped("Motion was stopped part-way. The grippers may hold cloth.")

    def _require_released(self) -> None:
        if self.stopped:
            raise UnsafeMotion("Motion is stopped. Release the stop first.")

    def _any_moving(self) -> bool:
        return any(manipulator.arm.state().moving for manipulator in self._cell.manipulators)

    def _fingerprint(self, plan: MotionPlan) -> bytes:
        cell = self._cell
        arrays = [
            plan.times_s,
            plan.tips_m,
            plan.yaws_rad,
            plan.closed,
            cell.table_from_camera,
            *plan.joints_rad.values(),
        ]
        arrays += [pose for each in cell.manipulators for pose in (each.table_from_base, each.tip_from_camera)]
        parts = [array.tobytes() for array in arrays if array is not None]
        rest = plan.arms, plan.tips_m.shape, list(plan.joints_rad), plan.descents, plan.flows, plan.elbows, cell.layout
        return hashlib.sha256(b"".join([*parts, repr(rest).encode()])).digest()
