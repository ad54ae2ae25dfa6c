"""Opens the console."""

import asyncio
import gc
import os
import signal
import sys
import traceback
from typing import TYPE_CHECKING, Any

import qasync
from PySide6.QtWidgets import QApplication

from app.models.errors import BadInput

if TYPE_CHECKING:
    from app.views.console.window import Console

_SWITCH_INTERVAL_S = 0.0001


def launch(**options: Any) -> int:
    """Takes the fields of `Options`."""
    app = application()
    gc.disable()  # until `_leave_libraries_alone`
    from app.controllers.options import Options
    from app.views.console.window import Console

    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        console = Console(Options(**options))
        _outlive_errors(console, loop)
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: loop.call_soon(console.close))
        loop.run_until_complete(asyncio.gather(console.operate(), _leave_libraries_alone(console)))
    return 0


def application() -> QApplication:
    """The one application, set up for the console."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise BadInput("There is no display for the console. Use a desktop or `ssh -X`, or `foldstation run GOAL`.")
    # Each of Qt's calls into Python waits this long for a busy worker thread; the default of 5 ms drops frames.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    app = QApplication.instance() or QApplication(["foldstation"])
    assert isinstance(app, QApplication)
    app.setStyle("Fusion")
    app.setDesktopFileName("foldstation")
    app.setQuitOnLastWindowClosed(False)  # The session is closed after the window.
    return app


async def _leave_libraries_alone(console: Console) -> None:
    """Numba and torch bring half a million objects for good. Each search of them for garbage would stall the window."""
    await console.folding.idle()
    gc.freeze()
    gc.enable()


def _outlive_errors(console: Console, loop: asyncio.AbstractEventLoop) -> None:
    """A fault in the console itself stops any motion and is shown; the session goes on."""

    def show(error: BaseException) -> None:
        if console.state.moving:
            console.folding.stop()
        traceback.print_exception(error)
        console.banners.show_error(f"Something went wrong in the console: {error!r}. The terminal has the details.")

    sys.excepthook = lambda kind, error, trace: show(error)
    loop.set_exception_handler(lambda _, context: show(context.get("exception") or RuntimeError(context["message"])))
