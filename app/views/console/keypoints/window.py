"""The labelling window: correct the detector on live or recorded frames, save them, and fine-tune it."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QVBoxLayout

from app.controllers.labelling import Labels, LabelSet, pictures_in
from app.models.arrays import ColorImage
from app.models.errors import BadInput
from app.models.files.images import read_photo
from app.models.garments.garment import GARMENTS, title_of
from app.models.keypoints.weights import POLICY
from app.views.console import dialogs
from app.views.console.canvas.canvas import SharedView
from app.views.console.host import Host
from app.views.console.keypoints.live import detector_from
from app.views.console.keypoints.panel import LabelPanel
from app.views.console.labels import plain_label
from app.views.console.side_window import SideWindow
from app.views.console.training.window import open_training

_KIND_KEYS = {name: str(number) for number, name in enumerate(GARMENTS, start=1)}


async def open_labelling(console: Host) -> LabellingWindow:
    window = console.findChild(LabellingWindow) or LabellingWindow(console)
    window.bring_forward()
    if not window.pages:
        window.commands["live"].trigger()
    return window


@dataclass(eq=False)
class _Page:
    source: Path | ColorImage
    labels: Labels | None = None
    """Proposed when the page is first shown, and then kept, so that turning pages loses no correction."""
    saved: tuple[Labels, Path] | None = None


class LabellingWindow(SideWindow):
    def __init__(self, console: Host) -> None:
        super().__init__(console, "Keypoint labels")
        self._console, self._view = console, SharedView(self)
        self.panel, self.label_set = LabelPanel(self._view), LabelSet()
        self.pages: list[_Page] = []
        self._index = 0

        tools = QVBoxLayout()
        tools.addWidget(plain_label("Picture", "heading"))
        tools.addWidget(self.button("live", "Take the live frame", "T", self._take_live_frame))
        tools.addWidget(self.button("open", "Open a session or photos…", "Ctrl+O", self._open))
        tools.addWidget(self.button("next", "Next", "PgDown", lambda: self._turn_to(self._index + 1)))
        tools.addWidget(self.button("previous", "Previous", "PgUp", lambda: self._turn_to(self._index - 1)))
        tools.addWidget(plain_label("It shows", "heading"))
        for kind, key in _KIND_KEYS.items():
            tools.addWidget(self.button(kind, GARMENTS[kind].title.capitalize(), key, partial(self._name, kind)))
        tools.addWidget(self.button("none", "No cloth", "0", partial(self._name, None)))
        self.command(self.menu, "hide", "Mark the point under the cursor hidden or visible", "H", self._toggle)
        self.command(self.menu, "undo", "Undo", "Ctrl+Z", self._undo)
        tools.addStretch()
        tools.addWidget(self.button("save", "Save these labels", "Ctrl+S", self._save, "go"))
        tools.addWidget(self.button("folder", "Save in another folder…", "Ctrl+Shift+S", self._choose_folder))
        tools.addWidget(self.button("tune", "Fine-tune…", "Ctrl+T", self._fine_tune))
        self.body.addWidget(self.panel, 1)
        self.body.addLayout(tools)
        self.panel.edited.connect(self._edit)
        self._enable()

    async def _take_live_frame(self) -> None:
        frame = self._console.feed.frame
        if frame is None or frame.color is None:
            raise BadInput("The camera gives no colour picture. Open a session or photos instead.")
        await self._add([frame.color])

    async def _open(self) -> None:
        if folder := await dialogs.ask_folder(self, "Label a session, frames or photos"):
            await self._add(await asyncio.to_thread(pictures_in, folder))

    async def _add(self, sources: list[Path] | list[ColorImage]) -> None:
        self.pages += map(_Page, sources)
        await self._turn_to(len(self.pages) - len(sources))

    async def _turn_to(self, index: int) -> None:
        self._index, page = index, self.pages[index]
        if page.labels is None:
            self.say("Finding keypoints.")
            self._enable()
            page.labels = await asyncio.to_thread(self._proposed, page.source)
        self._show()

    def _proposed(self, source: Path | ColorImage) -> Labels:
        color = read_photo(source) if isinstance(source, Path) else source
        return Labels.proposed(color, detector_from(self._console.folding.detector_weights))

    async def _name(self, kind: str | None) -> None:
        page, labels = self.pages[self._index], self._labels
        page.labels = await asyncio.to_thread(
            lambda: labels.named(kind, detector_from(self._console.folding.detector_weights))
        )
        self._show()

    async def _toggle(self) -> None:
        if (index := self.panel.point_at(self._view.cursor_px)) is None:
            raise BadInput("Hold the cursor over a keypoint first.")
        self._edit(self._labels.toggled(index))

    async def _undo(self) -> None:
        self._edit(self._labels.earlier or self._labels)

    async def _save(self) -> None:
        page, labels = self.pages[self._index], self._labels
        known = page.saved[1] if page.saved and page.saved[1].is_relative_to(self.label_set.folder) else None
        page.saved = labels, await asyncio.to_thread(self.label_set.save, labels, known)
        count = len(await asyncio.to_thread(self.label_set.examples))
        self.say(f"Saved. Labelled pictures in {self.label_set.folder}: {count}.")

    async def _choose_folder(self) -> None:
        if folder := await dialogs.ask_folder(self, "Keep labels in"):
            count = len(await asyncio.to_thread(LabelSet(folder).examples))
            self.label_set = LabelSet(folder)
            self.say(f"Labelled pictures in {folder}: {count}.")

    async def _fine_tune(self) -> None:
        if not await asyncio.to_thread(self.label_set.examples):
            raise BadInput("Save some labelled pictures first. Twenty of each cloth are a good start.")
        await open_training(self._console, POLICY, [self.label_set.file])

    def _edit(self, labels: Labels) -> None:
        if self.pages[self._index].labels:
            self.pages[self._index].labels = labels
            self._show()

    def _show(self) -> None:
        page = self.pages[self._index]
        if page.labels:
            self.panel.show_labels(page.labels)
            kind = title_of(page.labels.kind)
            todo = (
                "Saved." if page.saved and page.saved[0] is page.labels else "Drag wrong points into place, and save."
            )
            self.say(f"Picture {self._index + 1} of {len(self.pages)}: {kind}. {todo}")
        self._enable()

    def _enable(self) -> None:
        shown = bool(self.pages and self.pages[self._index].labels)
        self.enable(next=self._index + 1 < len(self.pages), previous=self._index > 0)
        self.enable(**dict.fromkeys([*_KIND_KEYS, "none", "hide", "undo", "save"], shown))

    @property
    def _labels(self) -> Labels:
        labels = self.pages[self._index].labels
        assert labels
        return labels
