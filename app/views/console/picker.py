"""One searchable list, from which commands, cells, policies and goals are all chosen."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QKeyEvent, QPalette, QPixmap, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import (
    QAbstractItemView,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QLineEdit,
    QListView,
    QTreeView,
    QVBoxLayout,
    QWidget,
)

from app.models.arrays import ColorImage
from app.models.errors import BadInput
from app.views.console import dialogs
from app.views.console.canvas.sketch import to_qimage
from app.views.console.labels import plain_label, plain_tip
from app.views.console.screen import size_for_screen

_PICTURE_PX = 104
_MOVING_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


@dataclass(frozen=True, eq=False)
class Choice:
    name: str
    notes: tuple[str, ...] = ()
    """The further columns of a list; under a picture, its tool tip."""
    picture: Callable[[], ColorImage | None] | None = None
    """It is called on a thread."""
    enabled: bool = True


class _SearchField(QLineEdit):
    """It keeps the focus, and passes the keys that move through the list on to that."""

    def __init__(self, view: QAbstractItemView, sideways: bool) -> None:
        super().__init__(clearButtonEnabled=True)
        self._view, self._keys = view, _MOVING_KEYS + (Qt.Key.Key_Left, Qt.Key.Key_Right) * sideways

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in self._keys:
            self._view.keyPressEvent(event)
        else:
            super().keyPressEvent(event)


class Picker(QDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        choices: Sequence[Choice],
        current: str = "",
        *,
        hint: str = "",
        others: Sequence[QAction] = (),
        typed: Callable[[str], Choice | None] = lambda text: None,
    ) -> None:
        """`others` are further ways to choose, as buttons. `typed` may make a choice of what is typed."""
        super().__init__(parent)
        self.shown: list[Choice] = []
        self.has_pictures = False
        self._choices, self._current, self._typed = choices, current, typed
        self._icons: dict[Choice, QIcon] = {}
        self._model = QStandardItemModel(self)
        pictured = any(choice.picture for choice in choices)
        self.view = _tiles() if pictured else _rows()
        self.view.setModel(self._model)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.search = _SearchField(self.view, sideways=pictured)
        self.search.setPlaceholderText("Type to search")
        self._taken: Choice | None = None
        self._other: QAction | None = None

        buttons, note = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel), plain_label(hint, "muted")
        for action in others:
            button = buttons.addButton(action.text(), QDialogButtonBox.ButtonRole.ResetRole)
            button.setAutoDefault(False)
            button.clicked.connect(lambda _=False, action=action: self._leave_for(action))
        choose = buttons.addButton("Choose", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(lambda: self._take(self.view.currentIndex()))
        buttons.rejected.connect(self.reject)
        note.setWordWrap(True)
        column = QVBoxLayout(self)
        for widget in (self.search, self.view, *[note] * bool(hint), buttons):
            column.addWidget(widget)
        choose.setDefault(True)
        self.search.textChanged.connect(self._filter)
        self.view.clicked.connect(self._take)
        self.setWindowTitle(title)
        size_for_screen(self, 800, 560 if pictured else min(560, 190 + 27 * len(choices)))
        self._filter("")

    async def choice(self) -> str | None:
        """The name that was chosen, once the list has closed."""
        drawing = asyncio.ensure_future(self._draw_pictures())
        try:
            await dialogs.answered(self)
        finally:
            drawing.cancel()
        if self._other:
            self._other.trigger()
        return self._taken.name if self._taken else None

    async def _draw_pictures(self) -> None:
        for choice in self._choices:
            with suppress(BadInput):  # choosing it says what is wrong with it
                if choice.picture and (picture := await asyncio.to_thread(choice.picture)) is not None:
                    self._icons[choice] = icon = QIcon(pixmap := QPixmap.fromImage(to_qimage(picture)))
                    icon.addPixmap(pixmap, QIcon.Mode.Selected)
                    if choice in self.shown:
                        self._model.item(self.shown.index(choice)).setIcon(icon)
        self.has_pictures = True

    def _filter(self, text: str) -> None:
        """With nothing typed only the current choice is marked, so that a stray Enter does nothing new."""
        words, whole = text.lower().split(), text.strip().lower()
        found = [each for each in self._choices if all(w in " ".join((each.name, *each.notes)).lower() for w in words)]
        if words:
            found.sort(key=lambda each: (not each.enabled, each.name.lower() != whole, whole not in each.name.lower()))
        self.shown = [*filter(None, [self._typed(text.strip())]), *found]
        self._model.clear()
        for choice in self.shown:
            self._model.appendRow(self._items(choice))
        for row, choice in enumerate(self.shown):
            if choice.enabled and (words or choice.name == self._current):
                self.view.setCurrentIndex(self._model.index(row, 0))
                break

    def _items(self, choice: Choice) -> list[QStandardItem]:
        first, *notes = items = [QStandardItem(text) for text in (choice.name, *choice.notes)]
        for item in items:
            item.setEnabled(choice.enabled)
            item.setToolTip(plain_tip(item.text()))
        for item in notes:
            item.setForeground(self.palette().color(QPalette.ColorRole.PlaceholderText))
        if choice.picture:
            first.setIcon(self._icons.get(choice, QIcon()))
            first.setSizeHint(QSize(_PICTURE_PX + 40, _PICTURE_PX + 30))
            first.setToolTip(plain_tip(" ".join(choice.notes) or choice.name))
        return items

    def _take(self, index: QModelIndex) -> None:
        if index.isValid() and self.shown[index.row()].enabled:
            self._taken = self.shown[index.row()]
            self.accept()

    def _leave_for(self, action: QAction) -> None:
        self._other = action
        self.reject()


def _tiles() -> QAbstractItemView:
    view = QListView()
    view.setObjectName("tiles")
    view.setViewMode(QListView.ViewMode.IconMode)
    view.setMovement(QListView.Movement.Static)
    view.setResizeMode(QListView.ResizeMode.Adjust)
    view.setIconSize(QSize(_PICTURE_PX, _PICTURE_PX))
    view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    view.setSpacing(3)
    return view


def _rows() -> QAbstractItemView:
    view = QTreeView(rootIsDecorated=False, uniformRowHeights=True, headerHidden=True)
    view.setObjectName("rows")
    view.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return view
