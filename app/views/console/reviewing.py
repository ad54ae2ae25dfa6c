"""The console's commands for looking back."""

from pathlib import Path
from typing import TYPE_CHECKING

from app.views.console.snapshot import save_view

if TYPE_CHECKING:
    from app.views.console.window import Console


def browse_sessions(console: "Console") -> None:
    _show(console, None)


def replay_this_session(console: "Console") -> None:
    _show(console, console.state.session)


async def save_pointed_view(console: "Console") -> None:
    await save_view(console.shared_view.last_pointed)


def _show(console: "Console", folder: Path | None) -> None:
    from app.views.console.replay.window import ReplayWindow  # its buttons come from the table that lists this

    (console.findChild(ReplayWindow) or ReplayWindow(console)).present(folder)
