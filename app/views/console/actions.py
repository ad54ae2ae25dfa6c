"""Commands, in the one form that every window declares them in, and their Qt actions, menus and buttons."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QMenuBar, QPushButton, QWidget

from app.controllers.loop.state import State
from app.models.errors import FoldstationError
from app.views.console.labels import key_name, plain_label, plain_tip
from app.views.console.screen import is_narrow


@dataclass(frozen=True)
class Command[Window: QWidget]:
    name: str
    text: str
    keys: str
    """In Qt's notation; alternatives are separated by "; "."""
    run: Callable[[Window], object]
    """It may return a coroutine, to ask a question first."""
    enabled: Callable[[State], object] = lambda state: True
    checked: Callable[[Window], bool] | None = None


class Actions:
    def __init__(self, window: QWidget, report: Callable[[str], None]) -> None:
        """`report` shows a command's error."""
        self._window, self._report = window, report
        self._actions: dict[str, tuple[Command[Any], QAction]] = {}
        self._tasks: dict[str, asyncio.Future[None]] = {}
        self.menus: dict[str, QMenu] = {}
        self._unlisted: list[tuple[str, QAction]] = []

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name][1]

    def add_menus(self, bar: QMenuBar, menus: Mapping[str, Sequence[Sequence[Command[Any]]]]) -> None:
        """Each menu is a list of groups."""
        for title, groups in menus.items():
            menu = self.menus[title] = bar.addMenu(title)
            for group in groups:
                menu.addSeparator()
                for command in group:
                    self.add(menu, command)

    def add_unlisted(self, topics: Mapping[str, Sequence[Command[Any]]]) -> None:
        """These stand in no menu. They have their keys, and can be searched for."""
        self._unlisted += [(topic, self.add(self._window, each)) for topic, group in topics.items() for each in group]

    def by_topic(self) -> list[tuple[str, QAction]]:
        topics = [title.replace("&", "") for title in self.menus]
        listed = [
            (topic, each) for topic, menu in zip(topics, self.menus.values(), strict=True) for each in menu.actions()
        ]
        every = [(topic, action) for topic, action in listed + self._unlisted if not action.isSeparator()]
        return sorted(every, key=lambda each: topics.index(each[0]))

    def add(self, menu: QWidget, command: Command[Any]) -> QAction:
        action = QAction(command.text, self._window, autoRepeat=False, checkable=command.checked is not None)
        action.setShortcuts(QKeySequence.listFromString(command.keys))
        action.triggered.connect(lambda: self.start(command.name, lambda: command.run(self._window)))
        self._actions[command.name] = command, action
        menu.addAction(action)
        return action

    def refresh(self, state: State) -> None:
        for command, action in self._actions.values():
            action.setEnabled(bool(command.enabled(state)))
            if command.checked:
                action.setChecked(command.checked(self._window))

    def start(self, name: str, run: Callable[[], object]) -> None:
        """At once, unless it still runs: a command whose dialog is open does not open another."""
        if (name not in self._tasks or self._tasks[name].done()) and inspect.isawaitable(waiting := run()):
            self._tasks[name] = asyncio.ensure_future(self._reported(waiting))

    def cancel(self) -> Awaitable[Any]:
        """Gives up whatever the commands are still doing. The result tells when they have ended."""
        for task in self._tasks.values():
            task.cancel()
        return asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _reported(self, waiting: Awaitable[object]) -> None:
        try:
            await waiting
        except FoldstationError as error:
            self._report(str(error))


class CommandButton(QPushButton):
    """It never has the keyboard's focus, so Space cannot press it, and a double click counts once."""

    def __init__(self, action: QAction, tone: str = "", text: str = "", flat: bool = False) -> None:
        """A flat one fits in a banner."""
        super().__init__()
        self.setAccessibleName(action.text())
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(10, 3 if flat else 6, 7, 3 if flat else 6)
        self._row.addWidget(plain_label(text or action.text()))
        if key_name(action) and not is_narrow(self):
            self._row.addWidget(plain_label(key_name(action), "key"))
        self.setToolTip(plain_tip(f"{action.text().rstrip('…')}  {key_name(action)}"))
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
