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

_SWITCH_INTERVAL_S = 0.0005
_OBJECTS_PER_COLLECTION = 20_000


def launch(**options: Any) -> int:
    """Takes the fields of `Options`."""
    app = application()  # Its setting of the collector speeds up the imports below.
    from app.controllers.options import Options
    from app.views.console.window import Console

    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        console = Console(Options(**options))
        _outlive_errors(console, loop)
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: loop.call_soon(console.close))
        loop.run_until_complete(console.operate())
    return 0


def application() -> QApplication:
    """The one application, set up for the console."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise BadInput("There is no display for the console. Use a desktop or `ssh -X`, or `foldstation run GOAL`.")
    # Each of Qt's calls into Python waits this long for a busy worker thread; the default of 5 ms drops frames.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    # By default, loading numba and torch sets off full collections that each stall the window for 100 ms.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    app = QApplication.instance() or QApplication(["foldstation"])
    assert isinstance(app, QApplication)
    app.setStyle("Fusion")
    app.setDesktopFileName("foldstation")
    app.setQuitOnLastWindowClosed(False)  # The session is closed after the window.
    return app


def _outlive_errors(console: "Console", loop: asyncio.AbstractEventLoop) -> None:
    """A fault in the console itself stops any motion and is shown; the session goes on."""

    def show(error: BaseException) -> None:
        if console.state.moving:
            console.folding.stop()
        traceback.print_exception(error)
        console.banners.show_error(f"Something went wrong in the console: {error!r}. The terminal has the details.")

    sys.excepthook = lambda kind, error, trace: show(error)
    loop.set_exception_handler(lambda _, context: show(context.get("exception") or RuntimeError(context["message"])))
