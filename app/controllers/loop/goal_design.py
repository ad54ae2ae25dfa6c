"""Making a goal on a simulated cloth. Meanwhile nothing is offered, so no arm can move."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from app.controllers.loop import setup
from app.controllers.loop.draft import Pixel
from app.controllers.loop.loop import Loop
from app.models.errors import BadInput
from app.models.observation import Observation
from app.models.records import events

if TYPE_CHECKING:
    from app.models.goals.design import Design

type Stroke = Literal["drag", "line"]
_FOLDING = "Simulating the fold."


async def begin(loop: Loop) -> None:
    state = loop.state
    if state.flat is None:
        raise BadInput("A goal is designed on the registered cloth. Lay it flat and look again first.")
    if state.goal_in_making:
        raise BadInput("Save or cancel the goal in the making first.")
    design = await loop.background.run("Making a cloth like yours.", _blank, state.flat)
    loop.make_way_for_hands()
    loop.withdraw()
    loop.update(design=design, proposal=None, recovery=None)


async def fold(loop: Loop, stroke: Stroke, start_px: Pixel, end_px: Pixel) -> None:
    design = _design(loop)
    if not np.isfinite([start_px, end_px]).all():
        raise BadInput(f"{start_px} and {end_px} are not both pixels.")
    ends_m = np.array([design.now.picture.surface_at_pixel(pixel)[:2] for pixel in (start_px, end_px)])
    make = design.with_drag if stroke == "drag" else design.with_line
    loop.update(design=await loop.background.run(_FOLDING, make, ends_m))


async def flip(loop: Loop) -> None:
    loop.update(design=await loop.background.run(_FOLDING, _design(loop).flipped))


async def undo(loop: Loop) -> None:
    loop.update(design=_design(loop).undone())


async def redo(loop: Loop) -> None:
    loop.update(design=_design(loop).redone())


async def save(loop: Loop, path: Path) -> None:
    """The design stays on show unless it is safely on disk."""
    recipe = _design(loop).recipe()
    await asyncio.to_thread(recipe.save, path)
    loop.recorder.note(events.GoalDesigned(path=path, recipe=recipe.model_dump(mode="json")))
    loop.update(design=None)
    if loop.untouched:
        await setup.choose_goal(loop, path)
    else:
        loop.options = replace(loop.options, goal=path)
        await setup.new_towel(loop)
    loop.update(notice=f"The recipe is saved as {path.name}.")


async def cancel(loop: Loop) -> None:
    loop.update(design=None)
    await loop.refresh()


def _blank(flat: Observation) -> Design:
    from app.models.goals.design import Design  # imports the simulator, which is slow

    return Design.on(flat)


def _design(loop: Loop) -> Design:
    if loop.state.design is None:
        raise BadInput("No goal is being designed.")
    return loop.state.design
