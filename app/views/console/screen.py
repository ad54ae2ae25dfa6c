"""Keeping a window, with the frame that the desktop gives it, on the screen."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

_FRAME = QSize(16, 60)
"""The most that a window manager adds. How much it does is known only once the window is on show."""


def size_for_screen(window: QWidget, width: int, height: int) -> None:
    window.resize(QSize(width, height).boundedTo(window.screen().availableSize() - _FRAME))


def show_on_screen(window: QWidget) -> None:
    """A window that was given all the room that there is, is maximised, which leaves its frame to the desktop."""
    room = window.screen().availableSize() - _FRAME
    if not window.isVisible() and (window.width() == room.width() or window.height() == room.height()):
        window.showMaximized()
    else:
        window.show()


def is_narrow(window: QWidget) -> bool:
    return window.screen().availableSize().width() < 1200
