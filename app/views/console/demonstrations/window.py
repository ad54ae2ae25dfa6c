"""The demonstration window: hands on the left as they are followed, then each step for review."""

import asyncio
from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QVBoxLayout

from app.controllers.demonstration import CameraGuess, Demonstration
from app.controllers.hand_watch import HandView
from app.hardware.cameras.playback import RECORDING_SUFFIXES, VIDEO_SUFFIXES
from app.models.action import Action
from app.models.demonstrations.demonstration import Shown
from app.models.errors import BadInput, UnknownDepthUnit
from app.views.console import dialogs
from app.views.console.canvas.canvas import SharedView
from app.views.console.canvas.overlays import CENTRE, Caption
from app.views.console.demonstrations.stage import Stage
from app.views.console.host import Host
from app.views.console.labels import counted
from app.views.console.side_window import SideWindow
from app.views.console.training.window import open_training

_LIST_WIDTH = 330


class DemonstrationWindow(SideWindow):
    def __init__(self, console: Host) -> None:
        super().__init__(console, "Demonstrations")
        self._console, self.shown = console, Demonstration(self._hear)
        self._done = asyncio.Event()
        self._done.set()
        self._saved: tuple[list[Shown], Path] | None = None
        view = SharedView(self)
        self.before, self.after, self.steps = Stage(view), Stage(view), QListWidget()

        sources, review, pictures, results = QHBoxLayout(), QVBoxLayout(), QHBoxLayout(), QHBoxLayout()
        sources.addWidget(self.button("watch", "Watch hands", "Ctrl+W", self._watch, "go"))
        sources.addWidget(self.button("footage", "Open footage…", "Ctrl+O", self._open_footage))
        sources.addWidget(self.button("folder", "Open sessions or episodes…", "Ctrl+Shift+O", self._open_folder))
        sources.addWidget(self.button("finish", "Finish", "Ctrl+.", self._finish))
        review.addWidget(self.steps)
        review.addWidget(self.button("keep", "Keep", "K", self._keep))
        review.addWidget(self.button("drop", "Drop", "Del", self._drop))
        review.addWidget(self.button("undo", "Undo", "Ctrl+Z", self._undo))
        results.addWidget(self.button("session", "Save as a session", "Ctrl+S", self._save_session))
        results.addWidget(self.button("goal", "Save as a goal…", "Ctrl+G", self._save_goal))
        results.addWidget(self.button("train", "Train on it…", "Ctrl+T", self._train))
        pictures.addWidget(self.before)
        pictures.addWidget(self.after)
        main = QVBoxLayout()
        for row, stretch in ((sources, 0), (pictures, 1), (results, 0)):
            main.addLayout(row, stretch)
        self.body.addLayout(main, 1)
        self.body.addLayout(review)
        self.steps.setWordWrap(True)
        self.steps.setFixedWidth(_LIST_WIDTH)
        self.steps.currentRowChanged.connect(lambda: self._show_step())
        self.before.moved.connect(self._set_moves)
        self.before.set_overlays([Caption("Watch hands through the cell's camera, or open a file", CENTRE)])
        self._show_step()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._done.set()

    async def _watch(self) -> None:
        folding = self._console.folding
        folding.watch_hands(self.shown, self._begin("The cell stays disarmed until you finish."))
        await folding.idle()
        self._end()
        if folding.state.error:
            self.say(folding.state.error, is_error=True)

    async def _open_footage(self) -> None:
        kinds = " ".join(f"*{suffix}" for suffix in VIDEO_SUFFIXES + RECORDING_SUFFIXES)
        if path := await dialogs.ask_file(self, "Open a video or a RealSense recording", f"Footage ({kinds})"):
            await self._read(path, CameraGuess())

    async def _open_folder(self) -> None:
        if folder := await dialogs.ask_folder(self, "Open sessions, or SSFold's episodes"):
            try:
                await self._read(folder, CameraGuess())
            except UnknownDepthUnit:
                if depth_scale_m := await dialogs.ask_depth_scale_m(self):
                    await self._read(folder, CameraGuess(depth_scale_m=depth_scale_m))

    async def _read(self, source: Path, camera: CameraGuess) -> None:
        if not self._done.is_set():
            raise BadInput("Finish the demonstration that is under way first.")
        try:
            await self.shown.read(source, camera, self._begin(f"Reading {source.name}."))
        finally:
            self._end()

    async def _finish(self) -> None:
        self._done.set()

    async def _keep(self) -> None:
        self.shown.keep(self.steps.currentRow())
        self._show_step()

    async def _drop(self) -> None:
        self.shown.drop(self.steps.currentRow())
        self._show_step()

    async def _undo(self) -> None:
        self.steps.setCurrentRow(self.shown.undo())
        self._show_step()

    async def _save_session(self) -> None:
        self.say(f"The session is in {await self._session()}.")

    async def _save_goal(self) -> None:
        if folder := await dialogs.ask_new_path(self, "Save the goal as a new folder", "shown-fold"):
            goal = await self.shown.save_goal(folder)
            self._console.folding.choose_goal(folder)
            self.say(f"The goal, of {counted(len(goal.subgoals), 'step')}, is in {folder}. The console now folds it.")

    async def _train(self) -> None:
        await open_training(self._console, data=[await self._session()])

    async def _session(self) -> Path:
        """Saved once for each state of the review."""
        if self._saved is None or self._saved[0] != self.shown.kept:
            self.say("Saving the session.")
            self._saved = self.shown.kept, await self.shown.save_session()
        return self._saved[1]

    def _begin(self, news: str) -> asyncio.Event:
        self._done = asyncio.Event()
        self.say(news)
        self._show_step()
        return self._done

    def _end(self) -> None:
        self._done.set()
        warnings = [watch.unpictured or "" for watch in self.shown.watches[-1:]]
        self.say(" ".join([f"{len(self.shown.kept)} of {len(self.shown.steps)} steps are kept.", *warnings]))
        self._show_step()

    def _hear(self, news: HandView | Shown) -> None:
        if isinstance(news, Shown):
            self.steps.addItem("")
            self.steps.setCurrentRow(self.steps.count() - 1)
        else:
            self.before.show_sight(news)
            if news.played is not None:
                self.say(f"{news.played:.0%} of the footage is read.")

    def _set_moves(self, moves: Action) -> None:
        try:
            self.shown.set_moves(self.steps.currentRow(), moves)
            self.say("")
        except BadInput as error:
            self.say(str(error), is_error=True)
        self._show_step()

    def _show_step(self) -> None:
        row, idle = self.steps.currentRow(), self._done.is_set()
        step = self.shown.steps[row] if row >= 0 else None
        if step:
            self.steps.item(row).setText(f"{row + 1}  ✗ Dropped. {step.doubt}" if step.doubt else f"{row + 1}  ✓ Kept")
            self.before.show_moves(step.before, step.moves)
            self.after.show_frame(step.after.frame, Caption("After"))
        self.enable(watch=idle, footage=idle, folder=idle, finish=not idle, undo=self.shown.can_undo)
        self.enable(keep=step and step.doubt, drop=step and not step.doubt)
        self.enable(**dict.fromkeys(("session", "goal", "train"), idle and self.shown.kept))
