"""A window beside the console, with its own commands and a line that says what is going on."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QMenuBar, QVBoxLayout, QWidget

from app.views.console.actions import Actions, Command, CommandButton
from app.views.console.labels import ElidedLabel
from app.views.console.screen import show_on_screen, size_for_screen
from app.views.console.theme import set_tone


class SideWindow(QWidget):
    """Not modal and no dialog, so Esc stops motion and closes nothing."""

    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.menus, self.body, self.news = QMenuBar(), QHBoxLayout(), ElidedLabel("muted")
        self.commands = Actions(self, partial(self.say, is_error=True))
        self.menu = self.menus.addMenu(title)
        column = QVBoxLayout(self)
        column.setMenuBar(self.menus)
        column.addLayout(self.body, 1)
        column.addWidget(self.news)
        self.setWindowTitle(f"Foldstation – {title}")
        size_for_screen(self, 1200, 680)

    def button(
        self, name: str, text: str, keys: str, run: Callable[[], Awaitable[None]], tone: str = ""
    ) -> CommandButton:
        button = CommandButton(self.command(self.menu, name, text, keys, run), tone)
        cast(QHBoxLayout, button.layout()).setStretch(0, 1)  # so that the key's chip stays small in a wide button
        return button

    def command(self, menu: QMenu, name: str, text: str, keys: str, run: Callable[[], object]) -> QAction:
        """For a command that is a method of one of its pages."""
        return self.commands.add(menu, Command(name, text, keys, lambda _: run()))

    def enable(self, **commands: object) -> None:
        for name, enabled in commands.items():
            self.commands[name].setEnabled(bool(enabled))

    def say(self, text: str, is_error: bool = False) -> None:
        self.news.setText(text)
        set_tone(self.news, "danger" if is_error else "")

    def bring_forward(self) -> None:
        show_on_screen(self)
        self.raise_()
        self.activateWindow()

    async def end(self) -> None:
        """Gives up whatever its commands are still doing."""
        self.hide()
        await self.commands.cancel()
