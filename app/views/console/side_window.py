"""A window beside the console, with its own commands and a line that says what is going on."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QMenu, QMenuBar, QVBoxLayout, QWidget

from app.models.errors import FoldstationError
from app.views.console.actions import CommandButton
from app.views.console.labels import ElidedLabel
from app.views.console.theme import set_tone


class SideWindow(QWidget):
    """Not modal and no dialog, so Esc stops motion and closes nothing."""

    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.menus, self.body, self.news = QMenuBar(), QHBoxLayout(), ElidedLabel("muted")
        self.commands: dict[str, QAction] = {}
        self._tasks: dict[str, asyncio.Future[None]] = {}
        self.menu = self.menus.addMenu(title)
        column = QVBoxLayout(self)
        column.setMenuBar(self.menus)
        column.addLayout(self.body, 1)
        column.addWidget(self.news)
        self.setWindowTitle(f"Foldstation – {title}")
        self.resize(1200, 680)

    def button(
        self, name: str, text: str, keys: str, run: Callable[[], Awaitable[None]], tone: str = ""
    ) -> CommandButton:
        button = CommandButton(self.command(self.menu, name, text, keys, run), tone)
        cast(QHBoxLayout, button.layout()).setStretch(0, 1)  # so that the key's chip stays small in a wide button
        return button

    def command(self, menu: QMenu, name: str, text: str, keys: str, run: Callable[[], Awaitable[None]]) -> QAction:
        """Declares a command with its menu entry and key."""
        action = self.commands[name] = QAction(text, self, shortcut=QKeySequence(keys), autoRepeat=False)
        action.triggered.connect(lambda: self.start(name, run))
        menu.addAction(action)
        return action

    def start(self, name: str, run: Callable[[], Awaitable[None]]) -> None:
        """Unless it still runs."""
        if name not in self._tasks or self._tasks[name].done():
            self._tasks[name] = asyncio.ensure_future(self._reported(run))

    def enable(self, **commands: object) -> None:
        for name, enabled in commands.items():
            self.commands[name].setEnabled(bool(enabled))

    def say(self, text: str, is_error: bool = False) -> None:
        self.news.setText(text)
        set_tone(self.news, "danger" if is_error else "")

    def bring_forward(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    async def end(self) -> None:
        """Gives up whatever its commands are still doing."""
        self.hide()
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _reported(self, run: Callable[[], Awaitable[None]]) -> None:
        try:
            await run()
        except FoldstationError as error:
            self.say(str(error), is_error=True)
