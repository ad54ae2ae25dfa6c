"""What commands and side windows may ask of the console."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMainWindow

if TYPE_CHECKING:
    from app.controllers.folding import Folding
    from app.controllers.loop.state import State
    from app.views.console.actions import Actions
    from app.views.console.canvas.canvas import SharedView
    from app.views.console.docks import Docks
    from app.views.console.panels.camera import CameraPanel
    from app.views.console.panels.feed import LiveFeed
    from app.views.console.tools import Tool
    from app.views.console.top_bar import TopBar


class Host(QMainWindow):
    folding: Folding
    state: State
    """The snapshot on show: what the operator confirms is what the operator saw."""
    commands: Actions
    shared_view: SharedView
    camera: CameraPanel
    docks: Docks
    top_bar: TopBar
    feed: LiveFeed

    def use_tool(self, tool: Tool) -> None:
        raise NotImplementedError

    def zoom_to_picture(self) -> None:
        raise NotImplementedError

    def zoom_to_cloth(self) -> None:
        raise NotImplementedError
