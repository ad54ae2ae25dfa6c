"""The proof of a calibration: its residuals, the cell file, and each arm hovering over one point of the picture."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.controllers.calibration.freedrive import Move, armed, by_hand
from app.controllers.calibration.guide import NEXT, Guide
from app.controllers.calibration.practice import require_no_real_work
from app.controllers.calibration.prompts import Answer, Choice, Entry
from app.hardware.calibration.residuals import ArmResiduals, arm_residuals, hides_the_cloth
from app.hardware.calibration.write_cell import suggested_workspace, write_cell_file
from app.hardware.cell import Cell
from app.models.arrays import Pixels, Points3
from app.models.camera import Viewpoint
from app.models.errors import BadInput, UnsafeMotion
from app.models.files.config import validated
from app.models.files.images import write_picture
from app.models.frame import Frame
from app.models.layout import Box
from app.models.motion.plan import MotionPlan
from app.models.motion.recovery import Recovery, plan_recovery
from app.models.motion.waypoints import PlanBuilder
from app.models.perception.occupancy import measure_obstacles

if TYPE_CHECKING:
    from app.hardware.simulated.lab import SimulatedLab

_SAVE = Choice("Save the cell")
_SIDES = ("least x", "least y", "greatest x", "greatest y", "height")


@dataclass
class Review:
    cell: Path | None = None
    """None until the file is written."""
    old_cell: Path | None = None
    poses: Path | None = None
    table_scatter_mm: float | None = None
    arms: dict[str, ArmResiduals] = field(default_factory=dict)
    hovered: bool = False
    """The person saw each arm hover over the point."""


async def review(guide: Guide, outcome: Review) -> None:
    survey, box = guide.survey, suggested_workspace(guide.survey)
    assert survey.table
    arms = {name: arm_residuals(survey, name) for name in survey.arms}
    notes = [f"Depth about the table's plane: {survey.table.roughness_mm:.1f} mm"]
    if not survey.table.marker:
        notes.append("There is no table marker, so a knocked camera will go unnoticed.")
    for each in guide.cell.manipulators:
        notes += [f"Arm '{each.name}'", *(f"    {line}" for line in arms[each.name].lines())]
        if hides_the_cloth(survey, each):
            notes.append("    At home it hides part of the area. Go back and teach a home further out.")
    limits_m = (*box.low_m[:2], *box.high_m)
    entries = [Entry(f"Workspace: {side} (mm)", f"{1000 * m:.0f}") for side, m in zip(_SIDES, limits_m, strict=True)]
    empty_table = Path(guide.folder.name, survey.table.frame)

    async def save(answer: Answer) -> Path | None:
        low_x_m, low_y_m, *high_m = (answer.number(entry, -3000, 3000) / 1000 for entry in entries)
        workspace = validated({"low_m": (low_x_m, low_y_m, 0), "high_m": high_m}, Box, guide.folder)
        if guide.rehearse:
            await asyncio.to_thread(require_no_real_work, guide)
        return await asyncio.to_thread(write_cell_file, guide.path, survey, workspace, empty_table)

    text = "These are the residuals. The workspace counts from the middle of the table picture: x right, y up."
    old_cell = await guide.insist(text, save, _SAVE, entries=entries, notes=notes)
    outcome.cell, outcome.old_cell, outcome.hovered = guide.path, outcome.old_cell or old_cell, False
    outcome.table_scatter_mm, outcome.arms = survey.table.roughness_mm, arms


HOVER_M, _APPROACH_M = 0.02, 0.1
_OVER_IT, _MISSED = Choice("It is over the point"), Choice("It misses")


async def hover(guide: Guide) -> bool:
    """Whether the person saw every arm over the point. Raises `Declined`."""
    cell, hits = guide.cell, []
    async with by_hand(guide, *guide.survey.arms):
        await guide.ask(
            f"The cell is saved as {guide.path}. To prove it, take the board away, lay a coin on the table where every "
            "arm reaches it, and guide the arms to somewhere near their homes.",
            NEXT,
            handwork=lambda lab: lab.lay_coin(),
        )
    async with armed(guide, "The arms will now move by themselves, slowly. You confirm each motion.") as move:
        await _take_picture_poses(guide, move)
        pixel, point_m = await _choose_point(guide)
        for index, name in enumerate(cell.layout.arms):
            place = f"({1000 * point_m[0]:.0f}, {1000 * point_m[1]:.0f}) mm"
            words = f"Arm '{name}' will go to {1000 * HOVER_M:.0f} mm above the point at {place}."
            await move(words, _down(cell, index, point_m), point_px=pixel)
            text = f"Look without reaching in. Is the middle between the fingertips of '{name}' over the point?"
            answer = await guide.ask(text, _OVER_IT, _MISSED, handwork=partial(_miss_in_words, name))
            hits.append(answer.choice is _OVER_IT)
            await move(f"Arm '{name}' will rise and return.", _back(cell, index))
    return all(hits)


def _miss_in_words(arm: str, lab: SimulatedLab) -> str:
    *beside_mm, above_mm = 1000 * lab.above_coin_m(arm)
    return f"the tip is {np.linalg.norm(beside_mm):.1f} mm beside the coin's centre, and {above_mm:.1f} mm above it."


def _coin_in_words(lab: SimulatedLab) -> str:
    return "the coin is the black disc at pixel {:.0f} {:.0f}.".format(*lab.coin_px())


async def _take_picture_poses(guide: Guide, move: Move) -> None:
    cell, check = guide.cell, partial(guide.gate.check, recovering=True)
    for stage in Recovery:
        if not cell.at_home():
            await _look_for_obstacles(guide)
            plan = await asyncio.to_thread(plan_recovery, stage, cell.layout, cell.gripper_poses(), check)
            if stage is not Recovery.LIFT or np.ptp(plan.tips_m, axis=0).any():
                await move(f"The next motion will {stage}.", plan, recovering=True)


async def _look_for_obstacles(guide: Guide) -> Frame:
    """No cloth is on the table yet, so all that stands on it counts."""
    cell, gate, frame = guide.cell, guide.gate, await guide.cell.capture()
    bare = replace(frame, mask=np.zeros((frame.intrinsics.height, frame.intrinsics.width), bool))
    gate.obstacles = await asyncio.to_thread(
        measure_obstacles, gate.obstacles, bare, cell.layout, cell.spheres_m(), cell.empty_table
    )
    return frame


async def _choose_point(guide: Guide) -> tuple[Pixels, Points3]:
    cell, frame = guide.cell, await _look_for_obstacles(guide)
    assert frame.color is not None and frame.table_from_camera is not None
    viewpoint, document = Viewpoint(frame.intrinsics, frame.table_from_camera), guide.folder / "hover.png"
    await asyncio.to_thread(write_picture, document, frame.color)

    async def use(answer: Answer) -> tuple[Pixels, Points3]:
        size = frame.intrinsics.width, frame.intrinsics.height
        if answer.pixel is None or not ((answer.pixel >= 0) & (answer.pixel < size)).all():
            raise BadInput(f"Choose a point within the picture, which is {size[0]}×{size[1]} pixels.")
        point_m = viewpoint.to_table(answer.pixel)
        try:
            for index in range(len(cell.manipulators)):
                await asyncio.to_thread(guide.gate.check, _down(cell, index, point_m))
        except UnsafeMotion as refusal:
            raise BadInput(f"{refusal} Choose another point.") from refusal
        return answer.pixel, point_m

    return await guide.insist(
        "Point at the coin in the picture.", use, NEXT, picture=frame, document=document, handwork=_coin_in_words
    )


def _down(cell: Cell, index: int, point_m: Points3) -> MotionPlan:
    route, floor_m = (
        PlanBuilder(cell.layout, cell.gripper_poses()),
        list(cell.layout.arms.values())[index].floor_under_m(point_m),
    )
    route.leave_picture_poses()
    route.go_turned([index], [(*point_m[:2], floor_m + _APPROACH_M)], route.end.yaws_rad[[index]])
    route.descend([index], floor_m + HOVER_M, top_m=floor_m)
    return route.plan()


def _back(cell: Cell, index: int) -> MotionPlan:
    route = PlanBuilder(cell.layout, cell.gripper_poses())
    route.go([index], route.end.tips_m[[index]] + (0, 0, _APPROACH_M - HOVER_M))
    route.go_home([index])
    route.take_picture_poses()
    return route.plan()
