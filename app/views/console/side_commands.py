"""The commands that open another window, each of which is imported only when it is wanted."""

import asyncio
from pathlib import Path

from app.hardware.cell_file import DEFAULT_CELL
from app.models.layout import Mode
from app.views.console import dialogs
from app.views.console.choices import list_choices
from app.views.console.host import Host


def demonstrate(console: Host) -> None:
    from app.views.console.demonstrations.window import DemonstrationWindow

    (console.findChild(DemonstrationWindow) or DemonstrationWindow(console)).bring_forward()


def open_manual(console: Host) -> None:
    from app.views.console.manual import ManualWindow

    (console.findChild(ManualWindow) or ManualWindow(console)).bring_forward()


async def show_version(console: Host) -> None:
    from app.views.console.manual import version_line

    await dialogs.tell(console, "About Foldstation", f"{version_line()}.\nIt is free software, under the MIT licence.")


async def train(console: Host) -> None:
    from app.views.console.training.window import open_training

    await open_training(console)


def browse_sessions(console: Host) -> None:
    _show(console, None)


def replay_this_session(console: Host) -> None:
    _show(console, console.state.session)


async def save_figure(console: Host) -> None:
    """Of the cloth and the moves as they are on show."""
    from app.views.console import figure_dialog
    from app.views.reports.scenes import Scene

    state = console.state
    assert state.observation
    layers = (*(state.proposal.layers if state.proposal else ()), *filter(None, [state.ghost]))
    await figure_dialog.save_figure(console, [Scene("", state.observation, state.subgoal, state.moves, layers)])


def _show(console: Host, folder: Path | None) -> None:
    from app.views.console.replay.window import ReplayWindow

    (console.findChild(ReplayWindow) or ReplayWindow(console)).present(folder)


def toggle_live(console: Host) -> None:
    live = console.camera.keypoints
    live.chosen = not live.is_on(console.state)
    console.use_tool(console.camera.tool)  # redraws, and ticks the menu


async def label(console: Host) -> None:
    from app.views.console.keypoints.window import open_labelling

    await open_labelling(console)


async def new_study(console: Host) -> None:
    from app.views.console.study.form import StudyForm

    cell = console.folding.cell_spec
    form = StudyForm(
        console, str(cell) if isinstance(cell, str | Path) else DEFAULT_CELL, *await asyncio.to_thread(list_choices)
    )
    if await dialogs.answered(form) and form.saved:
        await _conduct(console, form.saved)


async def open_study(console: Host) -> None:
    if path := await dialogs.ask_file(console, "Begin or resume a study", "Studies (*.yaml *.yml protocol.json)"):
        await _conduct(console, path)


async def open_study_folder(console: Host) -> None:
    if folder := await dialogs.ask_folder(console, "Resume a study from its folder"):
        await _conduct(console, folder)


async def _conduct(console: Host, spec: Path) -> None:
    """The console lets go of a real cell, which each trial connects for itself."""
    from app.views.console.study.window import StudyWindow

    if console.state.mode is Mode.LIVE:
        console.folding.choose_cell(DEFAULT_CELL)
        await console.folding.idle()
    window = StudyWindow(console, spec, console.folding.rehearses)
    console.commands["stop"].triggered.connect(window.trial_page.stop)
    try:
        await window.operate()
    finally:
        console.commands["stop"].triggered.disconnect(window.trial_page.stop)
        console.activateWindow()
