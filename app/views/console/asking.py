"""The commands that put a question to the operator before they act."""

import asyncio
from datetime import datetime

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from app.controllers.loop.autorun import MOST_LIVE_ACTIONS
from app.controllers.loop.state import State
from app.hardware.gate import arming_question
from app.models.errors import BadInput, StorageFault
from app.models.layout import Mode
from app.views.console import dialogs
from app.views.console.host import Host


def arming(state: State) -> tuple[str, str, str]:
    """The title, the question and the consent."""
    return "Arm the cell", arming_question(state.arming_notes), "It is within reach: &arm"


async def arm(console: Host) -> None:
    if await _consents_for_this_cell(console, *arming(console.state)):
        console.folding.arm()


async def run_to_end(console: Host) -> None:
    question = (
        f"The arms will make up to {MOST_LIVE_ACTIONS} actions without asking, and end at the first doubt.\n\n"
        "Stay within reach of the hardware emergency stop."
    )
    if console.state.mode is not Mode.LIVE or await _consents_for_this_cell(
        console, "Run to the end", question, "&Run"
    ):
        console.folding.run_to_end()


async def _consents_for_this_cell(console: Host, title: str, question: str, consent: str) -> bool:
    """The console goes on while the question is open, so the cell may have been changed meanwhile."""
    layout = console.state.layout
    return await dialogs.ask_consent(console, title, question, consent) and console.state.layout is layout


async def open_cell(console: Host) -> None:
    if path := await dialogs.ask_file(console, "Open a cell file", "Cell files (*.yaml *.yml)"):
        console.folding.choose_cell(path)


async def rehearse_cell(console: Host) -> None:
    if path := await dialogs.ask_file(console, "Rehearse a cell file", "Cell files (*.yaml *.yml)"):
        console.folding.choose_cell(path, rehearse=True)


async def open_policy(console: Host) -> None:
    if path := await dialogs.ask_file(console, "Run a policy of your own", "Python files (*.py)"):
        console.folding.choose_policy(str(path))


async def set_up_cell(console: Host) -> None:
    from app.views.console.setup.window import run_setup

    await run_setup(console)


async def open_frames(console: Host) -> None:
    if folder := await dialogs.ask_folder(console, "Use a folder of frames as the camera"):
        console.folding.choose_cell(folder)


async def give_depth_unit(console: Host) -> None:
    if depth_scale_m := await dialogs.ask_depth_scale_m(console):
        console.folding.set_depth_scale(depth_scale_m)


async def give_cloth_size(console: Host) -> None:
    if sides_m := await dialogs.ask_sides_m(console):
        console.folding.register_size(*sides_m)


async def open_goal_file(console: Host) -> None:
    kinds = "Recipes and pictures (*.yaml *.yml *.png *.jpg *.jpeg);;All files (*)"
    if path := await dialogs.ask_file(console, "Open a goal", kinds):
        console.folding.choose_goal(path)


async def save_goal(console: Host) -> None:
    if console.state.design:
        if path := await dialogs.ask_new_path(console, "Save the goal as a new recipe", f"{_stamped('fold')}.yaml"):
            console.folding.save_design(path)
    elif folder := await dialogs.ask_new_path(console, "Save the goal as a new folder", _stamped("goal")):
        console.folding.save_captured_goal(folder)


async def save_screenshot(console: Host) -> None:
    picture = console.grab().toImage()
    if path := await dialogs.ask_new_path(console, "Save a screenshot", f"{_stamped('foldstation')}.png"):
        if path.exists():
            raise BadInput(f"{path} exists already. Choose another name.")
        if not await asyncio.to_thread(picture.save, str(path)):
            raise StorageFault(f"Could not write {path}. Check that it ends in .png, and that the disk has room.")


async def open_session_folder(console: Host) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(console.state.session))):
        raise BadInput(f"This desktop has no file browser. The session is in {console.state.session}.")


def _stamped(name: str) -> str:
    return f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
