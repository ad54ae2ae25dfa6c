"""The arms in a person's hands, with the cell disarmed, or moving by themselves, with the person clear of them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from app.controllers.calibration.guide import Guide
from app.controllers.calibration.prompts import Choice
from app.controllers.loop.recorder import Recorder
from app.controllers.single_motion import move_once
from app.hardware.calibration.board import sight_board
from app.hardware.calibration.measurements import ArmPose, Shot
from app.hardware.calibration.transforms import difference
from app.hardware.calibration.write_cell import unused
from app.hardware.cell import Cell
from app.hardware.cell_file import ArmSection
from app.hardware.gate import arming_question
from app.hardware.safety.monitor import require_healthy
from app.models.errors import BadInput, DeviceFault
from app.models.frame import Frame
from app.models.layout import Placement, Position
from app.models.motion.plan import MotionPlan

_STILL_MM, _STILL_DEG = 0.5, 0.1
_ARM, _MOVE = Choice("Arm the cell", consent=True), Choice("Move", consent=True)
_NOT_NOW = Choice("Not now")
_FREE, _JOG = Choice("Free the arm", consent=True), Choice("Leave it stiff")
_WATCHING_S = 0.2

type Move = Callable[..., Awaitable[None]]
"""Takes what will happen in words, the plan, and details for the question."""


class Declined(Exception):
    """The person would not arm the cell, or let it move."""


@asynccontextmanager
async def by_hand(guide: Guide, *arms: str) -> AsyncIterator[None]:
    """The first arm is freed once the person holds it. Each question meanwhile offers another in its place."""
    gate = guide.gate

    def set_guiding(arm: str, guiding: bool) -> None:
        # An arm that has no guiding of its own can still be jogged from its pendant.
        with suppress(DeviceFault):
            gate.set_guiding(arm, guiding)

    async def free(arm: str) -> None:
        for each in arms:
            set_guiding(each, False)
        section = guide.cell.layout.arms[arm]
        notes = [section.arm.guiding_note] if isinstance(section, ArmSection) and section.arm else []
        text = f"Arm '{arm}' will go limp, so that you can guide it. Take hold of its tool first."
        freed = (await guide.ask_once(text, _FREE, _JOG, notes=notes)).choice is _FREE
        if freed:
            set_guiding(arm, True)
        guide.other_ways = {
            Choice(f"Guide '{each}'…"): partial(free, each) for each in arms if each != arm or not freed
        }

    gate.disarm()
    watching = asyncio.ensure_future(_watch(guide.cell))
    try:
        await free(arms[0])
        yield
    finally:
        watching.cancel()
        guide.other_ways = {}
        for arm in arms:
            set_guiding(arm, False)


async def _watch(cell: Cell) -> None:
    """An arm stays limp only while its state is read."""
    while True:
        cell.faults()
        await asyncio.sleep(_WATCHING_S)


def read_arms(guide: Guide) -> dict[str, ArmPose]:
    require_healthy(guide.cell)
    readings = {}
    for each in guide.cell.manipulators:
        state = each.arm.state()
        taught = state.joints_rad is not None and each.kinematics is not None
        joints_deg = np.degrees(np.asarray(state.joints_rad)).round(3).tolist() if taught else None
        readings[each.name] = ArmPose(base_from_tip=Placement.of(state.base_from_tip), joints_deg=joints_deg)
    return readings


async def touch(guide: Guide, arm: str) -> Position:
    """A tip is the point between closed fingertips: a 2F-85's open ones end 14 mm further back."""
    if not guide.fingers_are_closed:
        raise DeviceFault("The fingers have opened, so the tip is not where they end.")
    return read_arms(guide)[arm].base_from_tip.position_m


async def still_picture(guide: Guide) -> tuple[Frame, dict[str, ArmPose]]:
    before = read_arms(guide)
    frame = await guide.cell.camera.capture()
    for name, after in read_arms(guide).items():
        shift_mm, turn_deg = difference(before[name].base_from_tip.matrix, after.base_from_tip.matrix)
        if shift_mm > _STILL_MM or turn_deg > _STILL_DEG:
            raise BadInput(f"Arm '{name}' moved while the picture was taken. Let go of it, and record again.")
    return frame, before


async def shoot_board(guide: Guide) -> Shot:
    frame, readings = await still_picture(guide)
    sighting = await asyncio.to_thread(sight_board, frame)
    return Shot(sighting=sighting, base_from_tips={name: each.base_from_tip for name, each in readings.items()})


@asynccontextmanager
async def armed(guide: Guide, purpose: str) -> AsyncIterator[Move]:
    """Gives the way to move, which asks each time. Raises `Declined`."""
    question = f"{purpose}\n\n{arming_question(guide.cell.arming_notes)}"
    if (await guide.ask(question, _ARM, _NOT_NOW)).choice is _NOT_NOW:
        raise Declined
    gate, recorder = guide.gate, Recorder(unused(guide.folder / "motions"))

    async def move(words: str, plan: MotionPlan, recovering: bool = False, **details: Any) -> None:
        async def confirm(plan: MotionPlan) -> bool:
            return (await guide.ask(f"Stand clear. {words}", _MOVE, _NOT_NOW, **details)).choice is _MOVE

        if not await move_once(gate, plan, confirm, recorder, recovering):
            raise Declined

    try:
        gate.arm()
        yield move
    finally:
        gate.disarm()
        await recorder.close()
