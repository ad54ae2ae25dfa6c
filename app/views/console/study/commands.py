"""The console's ways into a study. They import the rest only when they are used."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from app.hardware.cell_file import DEFAULT_CELL
from app.models.layout import Mode
from app.views.console import dialogs
from app.views.console.choices import list_choices

if TYPE_CHECKING:
    from app.views.console.window import Console


async def new_study(console: "Console") -> None:
    from app.views.console.study.form import StudyForm

    cell = console.folding.cell_spec
    form = StudyForm(
        console, str(cell) if isinstance(cell, str | Path) else DEFAULT_CELL, *await asyncio.to_thread(list_choices)
    )
    if await dialogs.answered(form) and form.saved:
        await _conduct(console, form.saved)


async def open_study(console: "Console") -> None:
    if path := await dialogs.ask_file(console, "Begin or resume a study", "Studies (*.yaml *.yml protocol.json)"):
        await _conduct(console, path)


async def open_study_folder(console: "Console") -> None:
    if folder := await dialogs.ask_folder(console, "Resume a study from its folder"):
        await _conduct(console, folder)


async def _conduct(console: "Console", spec: Path) -> None:
    """The console lets go of a real cell, which each trial connects for itself."""
    from app.views.console.study.window import StudyWindow

    if console.state.mode is Mode.LIVE:
        console.folding.choose_cell(DEFAULT_CELL)
        await console.folding.idle()
    window = StudyWindow(console, spec)
    console.commands["stop"].triggered.connect(window.trial_page.stop)
    try:
        await window.operate()
    finally:
        console.commands["stop"].triggered.disconnect(window.trial_page.stop)
        console.activateWindow()
