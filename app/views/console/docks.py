"""The panels around the camera's picture, and where they were left."""

from collections.abc import Callable

from platformdirs import user_config_path
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QWidget

from app.controllers.loop.state import State
from app.hardware.cell import Cell
from app.views.console.canvas.canvas import SharedView
from app.views.console.panels.depth import DepthPanel
from app.views.console.panels.layers import EvidencePanel, FlowPanel, HeatPanel, SubgoalPanel
from app.views.console.panels.progress import ProgressPlot, Timeline
from app.views.console.panels.scene import ScenePanel
from app.views.console.panels.strip import SubgoalStrip
from app.views.console.screen import size_for_screen

type Panel = DepthPanel | EvidencePanel | SubgoalStrip | Timeline | ProgressPlot | ScenePanel
_LARGEST_FIRST_SIZE = 1920, 1080
_ROOM_FOR_SCENE_PX = 1800
"""A narrower window starts without the 3-D panel."""
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Docks:
    def __init__(self, window: QMainWindow, shared: SharedView, menu: QMenu, cell: Callable[[], Cell | None]) -> None:
        self._window = window
        self._settings = QSettings(str(user_config_path("foldstation") / "console.ini"), QSettings.Format.IniFormat)
        self.depth, self.subgoal, self.flow = DepthPanel(shared), SubgoalPanel(shared), FlowPanel(shared)
        self.pick, self.place = HeatPanel(shared, "pick"), HeatPanel(shared, "place")
        self.strip, self.timeline, self.plot = SubgoalStrip(), Timeline(), ProgressPlot()
        self.scene, self._cell = ScenePanel(), cell
        self._panels: dict[str, Panel] = {
            "Depth": self.depth,
            "Sub-goal": self.subgoal,
            "Flow": self.flow,
            "Pick": self.pick,
            "Place": self.place,
            "Goal": self.strip,
            "Steps": self.timeline,
            "Progress": self.plot,
            "3-D": self.scene,
        }
        self._docks = [self._dock(title, panel) for title, panel in self._panels.items()]
        menu.addSeparator()
        for number, dock in enumerate(self._docks, 1):
            dock.toggleViewAction().setShortcut(QKeySequence(f"Ctrl+{number}"))
            menu.addAction(dock.toggleViewAction())
        self._docks[-1].toggleViewAction().triggered.connect(self._make_room_for_scene)
        window.setDockNestingEnabled(True)

    def show_state(self, state: State) -> None:
        self.scene.show_arms(cell.manipulators if (cell := self._cell()) else ())
        for panel in self._panels.values():
            panel.show_state(state)

    def arrange(self) -> None:
        """The first layout, in proportion to the window."""
        window = self._window
        depth, subgoal, flow, pick, place, strip, timeline, plot, scene = self._docks
        for dock in self._docks:
            dock.setFloating(False)
            window.removeDockWidget(dock)
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, depth)
        window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, strip)
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, scene)
        window.splitDockWidget(depth, flow, _DOWN)
        for first, second in ((depth, subgoal), (flow, pick), (pick, place), (strip, timeline), (timeline, plot)):
            window.splitDockWidget(first, second, _ACROSS)
        for dock in self._docks:
            dock.setVisible(dock is not scene or window.width() >= _ROOM_FOR_SCENE_PX)
        self._share_width()
        heights = (0.34, 0.34, 0.3, 0.3, 0.3, 0.17, 0.17, 0.17)
        window.resizeDocks(self._docks[:-1], [round(share * window.height()) for share in heights], _DOWN)

    def restore(self) -> None:
        if not self._window.restoreGeometry(self._settings.value("geometry") or b""):
            size_for_screen(self._window, *_LARGEST_FIRST_SIZE)
        self.arrange()
        self._window.restoreState(self._settings.value("docks") or b"")

    def save(self) -> None:
        self._settings.setValue("geometry", self._window.saveGeometry())
        self._settings.setValue("docks", self._window.saveState())
        self._settings.sync()

    def _share_width(self) -> None:
        right, scene = (0.47, 0.0) if self._docks[-1].isHidden() else (0.3, 0.35)
        widths = (*[right / 2] * 2, *[right / 3] * 3, 0.25, 0.275, 0.475, *[scene] * bool(scene))
        window = self._window
        window.resizeDocks(self._docks[: len(widths)], [round(share * window.width()) for share in widths], _ACROSS)

    def _make_room_for_scene(self) -> None:
        """Qt would take all of it from the camera's picture. A panel that was put elsewhere is left alone."""
        scene = self._docks[-1]
        if not scene.isFloating() and self._window.dockWidgetArea(scene) is Qt.DockWidgetArea.LeftDockWidgetArea:
            self._share_width()

    def _dock(self, title: str, panel: QWidget) -> QDockWidget:
        dock = QDockWidget(title, self._window)
        dock.setObjectName(title)
        dock.setWidget(panel)
        return dock
