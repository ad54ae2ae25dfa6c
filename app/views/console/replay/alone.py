"""A replay without the console."""

import asyncio
import signal
from pathlib import Path

import qasync

from app.views.console.launch import application
from app.views.console.replay.window import ReplayWindow
from app.views.console.theme import apply_palette, desktop_theme, icon, style_sheet


async def show_replay(window: ReplayWindow, folder: Path | None) -> None:
    """Until the window is closed."""
    closed = asyncio.Event()
    window.closed.connect(closed.set)
    window.present(folder)
    try:
        await closed.wait()
    finally:
        await window.end()
        window.deleteLater()


def launch_replay(folder: Path | None) -> None:
    with qasync.QEventLoop(application()) as loop:
        asyncio.set_event_loop(loop)
        window, theme = ReplayWindow(None), desktop_theme()
        apply_palette(theme)
        window.setStyleSheet(style_sheet(theme))
        window.setWindowIcon(icon("foldstation"))
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # an idle Qt loop would never let Python hear of it
        loop.run_until_complete(show_replay(window, folder))
