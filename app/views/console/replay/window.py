"""The replay's window. It holds no cell and no folding loop, so nothing in it can move an arm."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSplitter, QStackedWidget, QVBoxLayout, QWidget

from app.controllers import export, replay
from app.controllers.export import FORMATS, writer_of
from app.models.errors import BadInput, FoldstationError
from app.models.policies.registry import policy_names
from app.models.records.listing import list_sessions
from app.models.records.recording import Recording, read_recording
from app.models.records.session import DATABASE, sessions_folder
from app.models.records.tags import Tag, Tags, read_tags, set_tag
from app.views.console import dialogs
from app.views.console.actions import Command, CommandButton
from app.views.console.figure_dialog import save_figure
from app.views.console.labels import ElidedLabel, plain_label
from app.views.console.replay.board import PanelBoard
from app.views.console.replay.browser import Browser
from app.views.console.replay.scene import RecordedScene
from app.views.console.replay.work import Work
from app.views.console.screen import size_for_screen
from app.views.console.side_window import SideWindow
from app.views.console.theme import set_tone
from app.views.reports.scenes import scene_of, scenes_of_steps
from app.views.reports.video import write_video


class ReplayWindow(SideWindow):
    closed = Signal()

    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent, "Replay")
        self.root = sessions_folder()
        self.recording: Recording | None = None
        self.browser, self.board, self.work = Browser(), PanelBoard(), Work()
        self.scene, self._session = RecordedScene(), QSplitter()
        self.policy, self.about, self._pages = QComboBox(), ElidedLabel("next"), QStackedWidget()
        self.policy.setAccessibleName("Policy")
        self.policy.addItems(policy_names())
        for command in _ALWAYS:
            self.commands.add(self.menu, command)
        self.commands.add_menus(self.menus, {title: [group] for title, group in _WITH_A_SESSION.items()})
        for name in ("next", "previous"):
            self.commands[name].setAutoRepeat(True)
        self._for_a_session = [command.name for group in _WITH_A_SESSION.values() for command in group]
        mode = plain_label("REPLAY", "mode")
        set_tone(mode, "REPLAY")
        bar, column = QHBoxLayout(), QVBoxLayout()
        buttons = {"browse": "Sessions", "scene": "3-D", "rank": "Rank by harm", "run": "Run on this turn"}
        browse, scene, rank, run = (CommandButton(self.commands[name], text=text) for name, text in buttons.items())
        self.work.row.addWidget(CommandButton(self.commands["cancel"], text="Cancel"))
        for widget in (mode, browse, self.about, self.work, scene, rank, self.policy, run):
            bar.addWidget(widget, stretch=widget is self.about)
        for side in (self.board, self.scene):
            self._session.addWidget(side)
        self._session.setChildrenCollapsible(False)
        self._session.setFocusProxy(self.board)
        self.scene.hide()
        self._loading = plain_label("Reading…", "muted")
        self._loading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for page in (self._loading, self.browser, self._session):
            self._pages.addWidget(page)
        column.addLayout(bar)
        column.addWidget(self._pages, 1)
        self.body.addLayout(column)
        self.browser.chosen.connect(self.present)
        self.browser.needs_thumbnails.connect(lambda: self.commands.start("thumbnails", self.browser.load_thumbnails))
        self.board.turns.moved.connect(lambda: self.commands.start("load", self._load))
        size_for_screen(self, 1500, 860)
        self._show_page(self._loading, "")

    def present(self, folder: Path | None) -> None:
        """None lists the sessions."""
        self.bring_forward()
        self.commands.start("open", partial(self.open, folder or self.root))

    async def open(self, folder: Path) -> None:
        """A session, or else the list of those in the folder."""
        if not (folder / DATABASE).exists():
            self.root = folder
            await self.browse()
            return
        self._show_page(self._loading, folder.name)
        try:
            recording, tags = await asyncio.to_thread(lambda: (read_recording(folder), read_tags(folder)))
            if not recording.turns:
                raise BadInput(f"{folder} holds no picture.")
            first = await asyncio.to_thread(replay.moment_of, recording.turns[0])
        except FoldstationError:
            await self.browse()
            raise
        self.recording, self.board.shared.by_hand = recording, False
        self.board.show_other(None)
        self.board.show_moment(first)
        self._show_page(self._session, " · ".join(filter(None, [folder.name, recording.mode])))
        self.board.turns.show_turns(recording.turns)
        self._show_tags(tags)

    async def browse(self) -> None:
        self.browser.show_sessions(await asyncio.to_thread(list_sessions, self.root))
        self._show_page(self.browser, str(self.root))
        self.say("Enter or a double click opens a session.")

    async def rank(self) -> None:
        recording, turns = self._open_recording, self.board.turns
        if not turns.ranked:
            harms = await self.work.run(len(recording.steps), partial(replay.harms, recording))
            if recording is not self.recording:
                return
            turns.harms = harms
        turns.rank(not turns.ranked)
        self.say("The steps that did most harm come first." if turns.ranked else "The turns are in order of time.")

    async def run_policy(self, name: str = "", weights: Path | None = None) -> None:
        turn, name = self.board.turns.current, name or self.policy.currentText()
        assert turn
        history = replay.history_of(self._open_recording, turn)
        self.say(f"Taking {name} through the session, up to this turn.")
        proposal = await self.work.run(len(history), partial(replay.propose_anew, history, name, weights))
        if self.board.moment and self.board.moment.turn is turn:
            self.board.show_other(proposal, f"{name} with {weights.name}" if weights else name)
            self.say(f"{name}: {proposal.verdict.reason}")
        else:
            self.say(f"{name} was run on a turn that is no longer on show.")

    async def toggle_tag(self, tag: Tag) -> None:
        """On this turn's step; in a turn without one, on the session."""
        folder, turn = self._open_recording.folder, self.board.turns.current
        step = turn.step.number if turn and turn.step else None
        present = tag not in (await asyncio.to_thread(read_tags, folder)).get(step, ())
        await asyncio.to_thread(set_tag, folder, tag, step, present)
        self._show_tags(await asyncio.to_thread(read_tags, self._open_recording.folder))

    async def export(self, write: export.Writer, ending: str) -> None:
        recording = self._open_recording
        if out := await dialogs.ask_new_path(self, "Save under a new name", f"{recording.folder.name}-export{ending}"):
            self.say(f"Writing {out}.")
            await self.work.run(len(recording.turns), partial(export.export, [recording], write, out))
            self.say(f"Wrote {out}.")

    async def save_figure(self, of_all_steps: bool) -> None:
        turn = self.board.turns.current
        assert turn
        if of_all_steps:
            scenes = await asyncio.to_thread(scenes_of_steps, self._open_recording)
        else:
            scenes = [await asyncio.to_thread(scene_of, turn)]
        if path := await save_figure(self, scenes):
            self.say(f"Wrote {path}.")

    def toggle_scene(self) -> None:
        self.scene.setVisible(self.scene.isHidden())
        self._session.setSizes([round(share * self.width()) for share in (0.62, 0.38)])
        self.commands.start("load", self._load)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    @property
    def _open_recording(self) -> Recording:
        assert self.recording
        return self.recording

    async def _load(self) -> None:
        """Turns that the slider passes meanwhile are passed over."""
        while turn := self.board.turns.current:
            if not (moment := self.board.moment) or moment.turn is not turn:
                self.board.show_moment(await asyncio.to_thread(replay.moment_of, turn))
            elif not self.scene.isHidden() and self.scene.moment is not moment:
                await self.scene.show_moment(moment)
            else:
                return

    def _show_tags(self, tags: Tags) -> None:
        self.board.turns.show_tags(tags)
        keys = ", ".join(f"{number} {tag}" for number, tag in enumerate(Tag, start=1))
        self.say((f"The session is tagged {', '.join(tags[None])}.  " if None in tags else "") + f"Tags: {keys}.")

    def _show_page(self, page: QWidget, about: str) -> None:
        self._pages.setCurrentWidget(page)
        page.setFocus()
        self.about.setText(about)
        self.policy.setEnabled(page is self._session)
        self.enable(**dict.fromkeys(self._for_a_session, page is self._session))


async def _open_folder(window: ReplayWindow) -> None:
    if folder := await dialogs.ask_folder(window, "Open a session, or a folder of them"):
        await window.open(folder)


async def _run_weights(window: ReplayWindow) -> None:
    if path := await dialogs.ask_file(window, "Choose weights", "Weights (*.safetensors);;All files (*)"):
        await window.run_policy(weights=path)


async def _run_file(window: ReplayWindow) -> None:
    if path := await dialogs.ask_file(window, "Choose a policy", "Python files (*.py)"):
        await window.run_policy(str(path))


async def _export(window: ReplayWindow, format_name: str) -> None:
    await window.export(await asyncio.to_thread(writer_of, format_name), FORMATS[format_name])


_ALWAYS: list[Command[ReplayWindow]] = [
    Command("browse", "List the sessions", "Ctrl+B", lambda w: w.browse()),
    Command("folder", "Open a session, or a folder of them…", "Ctrl+O", _open_folder),
    Command("cancel", "Cancel the running job", "Ctrl+.", lambda w: w.work.cancel()),
    Command("close", "Close", "Ctrl+W", lambda w: w.close()),
]
_WITH_A_SESSION: dict[str, list[Command[ReplayWindow]]] = {
    "&View": [
        Command("next", "Next turn", "Right", lambda w: w.board.turns.go(1)),
        Command("previous", "Previous turn", "Left", lambda w: w.board.turns.go(-1)),
        Command("rank", "Rank by harm, or by time again", "U", lambda w: w.rank()),
        Command("zoom_cloth", "Zoom to the cloth", "Z", lambda w: w.board.zoom(to_cloth=True)),
        Command("zoom_whole", "Show the whole picture", "0", lambda w: w.board.zoom(to_cloth=False)),
        Command("scene", "Show or hide the 3-D panel", "Ctrl+9", lambda w: w.toggle_scene()),
    ],
    "&Compare": [
        Command("policy", "Choose a policy", "Ctrl+P", lambda w: w.policy.showPopup()),
        Command("run", "Run it on this turn", "R", lambda w: w.run_policy()),
        Command("weights", "Run it with other weights…", "Shift+R", _run_weights),
        Command("own", "Run a policy from a Python file…", "Ctrl+R", _run_file),
        Command("alone", "Show only what was recorded", "X", lambda w: w.board.show_other(None)),
    ],
    "&Tag": [
        Command(tag.name, tag.capitalize(), str(number), partial(ReplayWindow.toggle_tag, tag=tag))
        for number, tag in enumerate(Tag, start=1)
    ],
    "&Save": [
        Command("view", "A figure of this turn…", "S", lambda w: w.save_figure(of_all_steps=False)),
        Command("views", "A figure of all steps…", "Ctrl+S", lambda w: w.save_figure(of_all_steps=True)),
        Command("video", "The session as a video…", "V", lambda w: w.export(write_video, ".mp4")),
        *(
            Command(name, f"The session as {name}…", f"Ctrl+{number}", partial(_export, format_name=name))
            for number, name in enumerate(FORMATS, start=1)
        ),
    ],
}
