"""The command table as Qt actions, menus and buttons."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton

from app.views.console.commands import MENUS, Command
from app.views.console.labels import key_name, plain_label

if TYPE_CHECKING:
    from app.views.console.window import Console


class Actions:
    def __init__(self, console: "Console") -> None:
        self._console = console
        self._actions: dict[str, tuple[Command, QAction]] = {}
        self.menus: dict[str, QMenu] = {}
        for title, groups in MENUS.items():
            menu = self.menus[title] = console.menuBar().addMenu(title)
            for group in groups:
                menu.addSeparator()
                menu.addActions([self._declare(command) for command in group])

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name][1]

    def refresh(self) -> None:
        for command, action in self._actions.values():
            action.setEnabled(bool(command.enabled(self._console.state)))
            if command.checked:
                action.setChecked(command.checked(self._console))

    def _declare(self, command: Command) -> QAction:
        action = QAction(command.text, self._console)
        action.setShortcuts(QKeySequence.listFromString(command.keys))
        action.setAutoRepeat(False)
        action.setCheckable(command.checked is not None)
        action.triggered.connect(partial(self._run, command))
        self._actions[command.name] = command, action
        return action

    def _run(self, command: Command, checked: bool = False) -> None:
        self._console.run_command(command)


class CommandButton(QPushButton):
    """It never has the keyboard's focus, so Space cannot press it, and a double click counts once."""

    def __init__(self, action: QAction, tone: str = "", text: str = "", flat: bool = False) -> None:
        """A flat one is no taller than a line of text."""
        super().__init__()
        self.setAccessibleName(action.text())
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(10, 0 if flat else 6, 7, 0 if flat else 6)
        self._row.addWidget(plain_label(text or action.text()))
        self._row.addWidget(plain_label(key_name(action), "key"))
        self.setObjectName("command")
        self.setProperty("tone", tone)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setEnabled(action.isEnabled())
        action.enabledChanged.connect(self.setEnabled)
        self.clicked.connect(action.trigger)

    def sizeHint(self) -> QSize:
        return self._row.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()
