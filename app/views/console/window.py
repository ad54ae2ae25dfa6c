"""The console's window: it draws the folding loop's state and sends it commands."""

import asyncio
from pathlib import Path

from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication

from app.controllers.folding import Folding
from app.controllers.loop.state import State
from app.controllers.options import Options
from app.models.camera import Intrinsics
from app.models.frame import Frame
from app.views.console.actions import Actions
from app.views.console.banners import Banners
from app.views.console.canvas.canvas import SharedView
from app.views.console.choosing import use_goal_at
from app.views.console.commands import MENUS, UNLISTED
from app.views.console.docks import Docks
from app.views.console.host import Host
from app.views.console.keys import KeyGuard
from app.views.console.panels.camera import CameraPanel
from app.views.console.panels.feed import LiveFeed
from app.views.console.screen import show_on_screen
from app.views.console.side_window import SideWindow
from app.views.console.status_line import StatusLine
from app.views.console.theme import Theme, apply_palette, desktop_theme, icon, style_sheet
from app.views.console.tools import Tool
from app.views.console.top_bar import TopBar


class Console(Host):
    def __init__(self, options: Options) -> None:
        super().__init__()
        self.folding = Folding(options, listener=self._show_state)
        self.state = self.folding.state
        self._closed = asyncio.Event()
        self._lens: Intrinsics | None = None

        self.shared_view = SharedView(self)
        self.commands = Actions(self, lambda error: self.banners.show_error(error))
        self.status = StatusLine()
        self.commands.add_menus(self.status.menus, MENUS)
        self.commands.add_unlisted(UNLISTED)
        self.camera = CameraPanel(self.shared_view, self.folding)
        self.camera.finds_cloth = True
        self.banners: Banners = Banners(self.commands)
        self.docks = Docks(self, self.shared_view, self.commands.menus["&View"], lambda: self.folding.cell)
        self.top_bar = TopBar(self.commands)
        self.feed = LiveFeed(self.folding.frame, self)
        self.setCentralWidget(self.camera)
        self.addToolBar(self.top_bar)
        self.top_bar.toggleViewAction().setVisible(False)
        self.setMenuWidget(self.status)
        self.setStatusBar(self.banners)
        self.setWindowIcon(icon("foldstation"))
        self.setAcceptDrops(True)

        self.feed.arrived.connect(self._show_frame)
        self.feed.counted.connect(self._show_devices)
        self.shared_view.pointed.connect(self._show_position)
        self.camera.region_drawn.connect(self.commands["moves_tool"].trigger)
        self.docks.strip.chosen.connect(self.folding.select_subgoal)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_desktop)
        self._follow_desktop()
        self.docks.restore()
        self._show_state(self.state)

    async def operate(self) -> None:
        """Shows the console until it is closed, then ends the session and lets go of the devices."""
        with KeyGuard(self.folding.stop, self):
            show_on_screen(self)
            self.activateWindow()  # A bare X server gives no window the keyboard by itself.
            self.folding.open()
            self.feed.start()
            try:
                await self._closed.wait()
            finally:
                self.feed.stop()
                self.camera.keypoints.stop()
                self.commands.cancel()
                await self.folding.close()
                for window in self.findChildren(SideWindow):
                    await window.end()

    def use_tool(self, tool: Tool) -> None:
        self.camera.tool = tool
        self._show_state(self.state)

    def zoom_to_picture(self) -> None:
        if self._lens:
            self.shared_view.zoom_to_whole(self._lens.width, self._lens.height)

    def zoom_to_cloth(self) -> None:
        self.shared_view.zoom_to_cloth()

    def set_theme(self, theme: Theme) -> None:
        apply_palette(theme)
        self.setStyleSheet(style_sheet(theme))
        self.docks.plot.set_theme(theme)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.state.moving:
            self.folding.stop()
        self.docks.save()
        self._closed.set()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile() and self.commands["open_goal"].isEnabled():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(event.mimeData().urls()[0].toLocalFile())
        self.commands.start("drop", lambda: use_goal_at(self, path))

    def _follow_desktop(self) -> None:
        self.set_theme(desktop_theme())

    def _show_state(self, state: State) -> None:
        asks = state.needs_depth_unit and not self.state.needs_depth_unit
        self.state = state
        if self.camera.tool.designs != bool(state.design):
            self.camera.tool = Tool.FOLD_DRAG if state.design else Tool.MOVES
        self.setWindowTitle(" – ".join(filter(None, ["Foldstation", state.mode])))
        self.commands.refresh(state)
        for view in (self.top_bar, self.camera, self.docks, self.status):
            view.show_state(state)
        self.banners.show_state(state, self.camera.tool.value)
        self.shared_view.follow_cloth(state)
        if asks:
            self.commands["depth_unit"].trigger()

    def _show_frame(self, frame: Frame) -> None:
        if frame.intrinsics != self._lens:
            self._lens = frame.intrinsics
            self.shared_view.begin_with(frame.intrinsics)
        self.camera.show_frame(frame)
        if self.docks.depth.isVisible():
            self.docks.depth.offer(frame)
        if cell := self.folding.cell:
            self.docks.scene.show_frame(frame, cell.camera_pose)

    def _show_devices(self, frames_per_s: float) -> None:
        self.status.show_devices(self.folding.devices(), frames_per_s)

    def _show_position(self) -> None:
        view = self.shared_view
        view.marks = self.status.show_position(view.cursor_px, self.feed.frame, self.state.observation)
