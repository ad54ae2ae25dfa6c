"""The commands that offer a list."""

import asyncio
from pathlib import Path

from PySide6.QtGui import QAction

from app.models.policies.plugin.source import is_address
from app.views.console import choices, dialogs
from app.views.console.host import Host
from app.views.console.labels import key_name
from app.views.console.picker import Choice, Picker

_MOUSE = (
    "On the camera's picture, click a pick and then its place, or drag either end of an arrow. "
    "In any picture, the wheel zooms and a drag pans. "
    "Drop a recipe, picture or folder on the window to make it the goal."
)
_ADDRESS = "For a policy that a server runs, type its address: ws://HOST:PORT. The camera's pictures are sent there."


async def choose_command(console: Host) -> None:
    """Read from the actions themselves, so that it cannot go out of date."""
    found: dict[str, QAction] = {}
    listed = []
    for topic, action in console.commands.by_topic():
        found[action.text()] = action
        listed.append(Choice(action.text(), (key_name(action), topic), enabled=action.isEnabled()))
    if name := await Picker(console, "Commands and keys", listed, hint=_MOUSE).choice():
        found[name].trigger()


async def choose_cell(console: Host) -> None:
    others = [console.commands[name] for name in ("open_cell", "rehearse_cell", "open_frames")]
    cells = await asyncio.to_thread(choices.cell_choices)
    if name := await Picker(console, "Choose a cell", cells, console.state.cell_name, others=others).choice():
        console.folding.choose_cell(name)


async def choose_policy(console: Host) -> None:
    def address(text: str) -> Choice | None:
        return Choice(text, ("Ask the server at this address.",)) if is_address(text) else None

    policies, others = await asyncio.to_thread(choices.policy_choices), [console.commands["open_policy"]]
    picker = Picker(
        console, "Choose a policy", policies, console.state.policy_name, hint=_ADDRESS, others=others, typed=address
    )
    if name := await picker.choice():
        console.folding.choose_policy(name)


async def choose_goal(console: Host) -> None:
    others = [console.commands[name] for name in ("open_goal", "open_goal_folder", "begin_design")]
    goals, current = await asyncio.to_thread(choices.goal_choices), console.state.goal
    if name := await Picker(console, "Choose a goal", goals, current.name if current else "", others=others).choice():
        console.folding.choose_goal(name)


async def open_goal_folder(console: Host) -> None:
    if folder := await dialogs.ask_folder(console, "Open a goal folder"):
        await use_goal_at(console, folder)


async def use_goal_at(console: Host, path: Path) -> None:
    """Where the path holds several, they are offered."""
    while several := await asyncio.to_thread(choices.goals_within, path):
        if not (name := await Picker(console, f"Choose a goal in {path.name}", several).choice()):
            return
        path /= name
    console.folding.choose_goal(path)
