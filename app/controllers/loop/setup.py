"""Changing the goal, the policy, the cell, the cloth and its mask. Each ends with a new proposal."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from app.controllers.loop.draft import Pixel
from app.controllers.loop.loop import Loop
from app.controllers.loop.state import Progress
from app.hardware.cameras.playback import ReplayCamera
from app.hardware.cell_file import example_cells
from app.models.errors import BadInput, ClothOutOfView, NoCloth, UnsafeMotion
from app.models.goal import Goal
from app.models.obstacles import NO_OBSTACLES
from app.models.perception.foreign import NotCloth
from app.models.policies.policy import Policy


async def choose_goal(loop: Loop, goal: str | Path | Goal | None) -> None:
    await _choose(loop, goal=goal)


async def set_fixed_goal(loop: Loop, fixed: bool) -> None:
    await _choose(loop, fixed_goal=fixed)


async def choose_policy(loop: Loop, policy: str | Policy) -> None:
    await loop.use_policy(policy)
    await loop.refresh()


async def choose_cell(loop: Loop, cell: str | Path, rehearse: bool = False) -> None:
    await loop.use_cell(cell, rehearse or cell in example_cells())
    await loop.refresh()


async def show_frame(loop: Loop, index: int) -> None:
    if not isinstance(camera := loop.cell.camera, ReplayCamera):
        raise BadInput("Only a replay has frames to choose from.")
    await camera.show(index)
    loop.forget_marks()
    await loop.refresh()


async def start_over(loop: Loop) -> None:
    loop.update(flat=None, goal=None, progress=Progress())
    await loop.refresh()


async def register_as_flat(loop: Loop) -> None:
    """The operator's word holds even for a cloth that looks like a heap."""
    require_clear_view(loop)
    loop.withdraw()
    await loop.look(as_flat=True)
    await loop.refresh()


async def vouch_for_cloth(loop: Loop) -> None:
    """The thing that was marked is cloth. That holds for the picture that the operator saw, not for the next."""
    if doubt := loop.state.not_cloth:
        loop.vouch_for(doubt.observation)
        await loop.refresh()


async def new_towel(loop: Loop) -> None:
    loop.forget_marks()
    loop.update(vouched=())
    if loop.state.simulated:
        loop.cell.lay_new_cloth()
        await start_over(loop)
    else:
        _wait_for_cloth(loop)
        loop.update(flat=None, goal=None, progress=Progress())


async def crumple(loop: Loop) -> None:
    require_clear_view(loop)
    await loop.crumple()
    await loop.refresh()


async def register_size(loop: Loop, width_m: float, length_m: float) -> None:
    await loop.use_towel_size((width_m, length_m))
    loop.forget_marks()
    await start_over(loop)


async def mark_cloth(loop: Loop, pixel: Pixel, on_cloth: bool) -> None:
    key = "on_cloth_px" if on_cloth else "off_cloth_px"
    await correct_mask(loop, {key: (*getattr(loop.state.hints, key), pixel)})


async def correct_mask(loop: Loop, changes: dict[str, Any]) -> None:
    """Before the first fold the registration rests on the mask, so it is made again."""
    old = loop.state.hints
    loop.use_hints(replace(old, **changes))
    try:
        await loop.picture()
    except NoCloth, ClothOutOfView, NotCloth:
        pass  # a further hint may mend that; `refresh` says so
    except BadInput:
        loop.use_hints(old)
        raise
    await (start_over if loop.untouched and loop.state.subgoal_index == 0 else Loop.refresh)(loop)


async def picture_empty_table(loop: Loop) -> None:
    require_clear_view(loop)
    loop.make_way_for_hands()
    empty = await loop.cell.capture_empty_table()
    loop.gate.obstacles = NO_OBSTACLES
    if loop.state.simulated:
        await correct_mask(loop, {"empty": empty})
    else:
        loop.use_hints(replace(loop.state.hints, empty=empty))
        _wait_for_cloth(loop, "The empty table is pictured.")


def require_clear_view(loop: Loop) -> None:
    if not loop.cell.at_home():
        raise UnsafeMotion("The arms are not at their picture pose. Bring them there first.")


async def _choose(loop: Loop, **changes: Any) -> None:
    """The options change only once the goal has been laid by them."""
    await loop.lay_goal(replace(loop.options, **changes))
    loop.options = replace(loop.options, **changes)
    await loop.refresh()


def _wait_for_cloth(loop: Loop, notice: str | None = None) -> None:
    loop.make_way_for_hands()
    loop.withdraw()
    loop.update(observation=None, proposal=None, recovery=None, not_cloth=None, notice=notice)
