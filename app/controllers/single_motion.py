"""One motion of one arm outside the folding loop, through the gate and under a confirmation of its own.

gate.arm()
moved = await move_once(gate, joint_move(cell, "left", joints_rad), confirm, recorder)
"""

import asyncio
from collections.abc import Awaitable, Callable

import numpy as np
from numpy.typing import ArrayLike

from app.controllers.recorder import Recorder
from app.hardware.cell import Cell
from app.hardware.gate import Gate
from app.hardware.manipulator import taught_pose
from app.models.errors import UnsafeMotion
from app.models.motion import MotionPlan
from app.models.route import Route, nearest_turn


def joint_move(cell: Cell, arm: str, joints_rad: ArrayLike) -> MotionPlan:
    """From where the arm is, along a straight line in joint space. The tool may end at any tilt."""
    index = list(cell.layout.arms).index(arm)
    each, route = cell.manipulators[index], Route(cell.layout, cell.stance())
    if each.kinematics is None:
        raise UnsafeMotion(f"The arm '{arm}' has no kinematic model, so it can make no joint move.")
    route.go_to({index: taught_pose(each.kinematics, each.table_from_base, np.asarray(joints_rad, float))})
    return route.plan()


def tip_move(cell: Cell, arm: str, tip_m: ArrayLike, yaw_rad: float | None = None) -> MotionPlan:
    """From where the arm is, straight to a point of the table frame. The tool ends pointing down."""
    index, route = list(cell.layout.arms).index(arm), Route(cell.layout, cell.stance())
    yaws_rad = route.end.yaws_rad[[index]]
    route.go_turned([index], np.asarray(tip_m)[None], yaws_rad if yaw_rad is None else nearest_turn(yaw_rad, yaws_rad))
    return route.plan()


async def move_once(
    gate: Gate,
    plan: MotionPlan,
    confirm: Callable[[MotionPlan], Awaitable[bool]],
    recorder: Recorder | None = None,
    recovering: bool = False,
) -> bool:
    """False where `confirm` says no. A plan that the gate refuses raises `UnsafeMotion` before anybody is asked.

    `recovering` lets it start beyond a limit, as from a tip that touches the table.
    """
    await asyncio.to_thread(gate.check, plan, recovering)
    permit = gate.permit(plan, recovering)
    try:
        if not await confirm(plan):
            return False
        if recorder:
            recorder.note("motion intent", plan=plan)
            await recorder.flush()
        await gate.run(permit)
    finally:
        if gate.pending is permit:
            gate.withdraw()
    if recorder:
        recorder.note("motion done")
    return True
