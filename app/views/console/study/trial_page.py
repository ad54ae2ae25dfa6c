"""One trial on the screen: the camera, the goal and the few commands that a protocol allows."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QVBoxLayout, QWidget

from app.controllers.studies.trial import TrialLoop, TrialStage
from app.models.frame import Frame
from app.models.goal import Goal
from app.views.console import asking, dialogs
from app.views.console.actions import CommandButton
from app.views.console.canvas.canvas import SharedView
from app.views.console.canvas.legends import Note
from app.views.console.canvas.overlays import Outline
from app.views.console.canvas.projection import outlines_on_table
from app.views.console.labels import plain_label
from app.views.console.panels.camera import CameraPanel
from app.views.console.panels.feed import LiveFeed
from app.views.console.panels.layers import SubgoalPanel
from app.views.console.panels.strip import SubgoalStrip
from app.views.console.side_window import SideWindow
from app.views.console.study.advice import advice
from app.views.console.theme import GHOST, set_tone

_PLAIN: dict[str, tuple[str, str, Callable[[TrialLoop], None]]] = {
    "flat": ("Picture it flat", "Ctrl+R", TrialLoop.picture_flat),
    "disarm": ("Disarm", "F3", TrialLoop.disarm),
    "begin": ("Start", "F5", TrialLoop.begin),
    "confirm": ("Confirm", "Return; Enter", lambda loop: loop.confirm(loop.state.offer)),
    "undo": ("Undo", "Ctrl+Z", TrialLoop.undo),
    "reject": ("Reject", "Backspace", TrialLoop.reject),
    "done": ("I am done", "Ctrl+D", TrialLoop.finish),
    "look": ("Look again", "P", TrialLoop.propose_again),
    "release": ("Release the stop", "F8", TrialLoop.release),
    "stop": ("■ Stop motion", "Esc", TrialLoop.stop),
}
_TONES = {"confirm": "go", "begin": "go", "stop": "stop"}
_ROW = ("flat", "arm", "disarm", "begin", "undo", "done", "look", "release")


class TrialPage(QWidget):
    def __init__(self, window: SideWindow) -> None:
        super().__init__()
        self.loop: TrialLoop | None = None
        self.camera: CameraPanel | None = None
        self._window, self._view, self._changed = window, SharedView(self), asyncio.Event()
        self._feed, self._zoomed = LiveFeed(lambda: self.loop.frame() if self.loop else None, self), False
        self.mode, self.heading, self.advice = (
            plain_label(name="mode"),
            plain_label(name="next"),
            plain_label(name="instruction"),
        )
        self.side_title, self.side, self.strip = plain_label(name="muted"), SubgoalPanel(self._view), SubgoalStrip()
        self.side.absent = "Shown once the trial has started"
        menu = window.menus.addMenu("&Trial")
        for name, (text, keys, run) in _PLAIN.items():
            window.command(menu, name, text, keys, partial(self._run, run))
        window.command(menu, "arm", "Arm…", "F2", self._arm)
        window.command(menu, "fail", "Count as a failure…", "Ctrl+Shift+F", self._fail)
        window.command(menu, "void", "Void for an equipment fault…", "Ctrl+Shift+V", self._void)
        self._actions = menu.actions()
        self.buttons = {
            name: CommandButton(window.commands[name], _TONES.get(name, ""))
            for name in (*_ROW, "fail", "confirm", "stop")
        }
        self.buttons["stop"].pressed.connect(self.stop)  # Not only when the button is let go.
        self._feed.arrived.connect(self._show_frame)
        self._lay_out()
        self._retire()

    async def conduct(self, loop: TrialLoop, heading: str) -> None:
        """Until the trial has ended, with no stop left latched."""
        self.loop, self.camera, self._zoomed = loop, CameraPanel(self._view, loop), False
        self.camera.keypoints.stop()  # They would be a model's hint on a garment.
        self.heading.setText(heading)
        self._pictures.insertWidget(0, self.camera, 5)
        try:
            loop.open()
            self._feed.start()
            while loop.stage is not TrialStage.ENDED or loop.state.busy or loop.state.stopped:
                self._changed.clear()
                await self._changed.wait()
        finally:
            self._feed.stop()
            await loop.close()
            self.camera.hide()
            self.camera.deleteLater()
            self._retire()

    def stop(self) -> None:
        if self.loop:
            self.loop.stop()

    def show_loop(self) -> None:
        if not (self.loop and self.camera):
            return
        loop, state = self.loop, self.loop.state
        standing = f" · {'ARMED' if state.armed else 'DISARMED'}" if loop.live else ""
        self.mode.setText(f"{state.mode}{standing}" if state.mode else "NO CELL")
        set_tone(self.mode, str(state.mode))
        self.advice.setText(advice(loop))
        self._window.say(state.error or state.notice or "", is_error=bool(state.error))
        self._show_camera(loop, self.camera)
        ghost = loop.laying.ghost if loop.laying and loop.stage is TrialStage.READY else None
        self.side_title.setText("The start to match" if ghost else "The goal, and its steps")
        shown = replace(state, observation=ghost, goal=Goal("start", (ghost,))) if ghost else state
        self.side.show_state(shown)
        self._view.follow_cloth(shown)
        self.strip.show_state(state)
        self._offer_commands(loop)
        self._changed.set()

    def _offer_commands(self, loop: TrialLoop) -> None:
        state, running, ready = loop.state, loop.stage is TrialStage.RUNNING, loop.stage is TrialStage.READY
        idle, clicking = not (state.busy or state.stopped), running and loop.by_person
        needs_flat = bool(loop.laying and loop.laying.needs_flat)
        self._window.enable(
            flat=idle and ready and needs_flat,
            arm=idle and state.mode and not state.armed,
            disarm=loop.live and state.armed,
            begin=idle and ready and state.armed and not needs_flat,
            confirm=state.can_confirm,
            undo=clicking and state.can_undo,
            reject=clicking and state.can_edit and (state.moves or state.pick_px),
            done=idle and clicking and state.observation,
            look=idle and (loop.stage is TrialStage.PREPARING or (running and loop.lacks_proposal)),
            release=state.stopped,
            stop=True,
            fail=running and not state.busy and (loop.lacks_proposal or not loop.by_person),
            void=running and not state.busy,
        )
        for name in ("flat", "arm", "disarm", "look", "release", "fail"):
            self.buttons[name].setVisible(self._window.commands[name].isEnabled())
        for name in ("undo", "done"):
            self.buttons[name].setVisible(loop.by_person)

    def _show_camera(self, loop: TrialLoop, camera: CameraPanel) -> None:
        if (laying := loop.laying) and laying.ghost and laying.viewpoint and loop.stage is TrialStage.READY:
            match = "–" if laying.match is None else f"{laying.match:.0%}"
            start = Outline(
                outlines_on_table(laying.ghost.mask, laying.ghost.grid, laying.viewpoint), GHOST, dashed=True
            )
            note = Note(f"Dashed: the start to match. Match {match}, and {laying.least_match:.0%} is needed.")
            camera.show_state(loop.state, start, note=note)
        else:
            camera.show_state(loop.state)

    def _show_frame(self, frame: Frame) -> None:
        assert self.camera
        if not self._zoomed:
            self._zoomed = True
            self._view.begin_with(frame.intrinsics)
        self.camera.show_frame(frame)

    def _retire(self) -> None:
        self.loop = self.camera = None
        for action in self._actions:
            action.setEnabled(False)

    def _lay_out(self) -> None:
        column, top, bottom, side = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout(), QVBoxLayout()
        self._pictures = QHBoxLayout()
        self.heading.setWordWrap(True)
        self.advice.setWordWrap(True)
        self.strip.setFixedHeight(self.strip.minimumHeight())
        rows: tuple[tuple[QBoxLayout, list[QWidget]], ...] = (
            (top, [self.mode, self.heading, *(self.buttons[name] for name in ("fail", "confirm", "stop"))]),
            (side, [self.side_title, self.side, self.strip]),
            (bottom, [self.advice, *(self.buttons[name] for name in _ROW)]),
        )
        for layout, widgets in rows:
            for widget in widgets:
                layout.addWidget(widget, stretch=widget in (self.heading, self.side, self.advice))
        self._pictures.addLayout(side, 2)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(top)
        column.addLayout(self._pictures, 1)
        column.addLayout(bottom)

    async def _run(self, command: Callable[[TrialLoop], None]) -> None:
        if self.loop:
            command(self.loop)

    async def _arm(self) -> None:
        if self.loop:
            await self._with_consent(TrialLoop.arm, *asking.arming(self.loop.state))

    async def _fail(self) -> None:
        await self._with_consent(TrialLoop.fail, "Failure", "End this trial as a failure, for good?", "&Failure")

    async def _void(self) -> None:
        question = "Did the equipment fail? This attempt stays on record, and the trial is run again."
        await self._with_consent(TrialLoop.void, "Void the trial", question, "&Void")

    async def _with_consent(self, command: Callable[[TrialLoop], None], *question: str) -> None:
        """The study goes on while the question is open, and the answer holds for no later trial."""
        loop = self.loop
        if loop and await dialogs.ask_consent(self._window, *question) and loop is self.loop:
            command(loop)
