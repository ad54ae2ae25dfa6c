"""The keyboard's safety rules, which hold in every window, dialog and menu."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QMenu, QPlainTextEdit, QTextEdit

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_TEXT_FIELDS = (QLineEdit, QAbstractSpinBox, QTextEdit, QPlainTextEdit)


class KeyGuard(QObject):
    """An application-wide filter: a shortcut alone would be deaf while a dialog or a menu is open."""

    def __init__(self, stop: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        application = QCoreApplication.instance()
        assert application is not None
        self._stop, self._application = stop, application

    def __enter__(self) -> None:
        self._application.installEventFilter(self)

    def __exit__(self, *error: object) -> None:
        self._application.removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() is QEvent.Type.KeyRelease:
            return False
        key = event.key()
        if key == Qt.Key.Key_Escape:
            self._stop()
            return False  # The dialog or menu closes as well.
        if event.type() is QEvent.Type.ShortcutOverride:
            if key in _ENTER and isinstance(watched, _TEXT_FIELDS):
                event.accept()  # The field keeps the key from Confirm's shortcut.
                return True
            return False
        return (key in _ENTER and event.isAutoRepeat()) or (key == Qt.Key.Key_Space and isinstance(watched, QMenu))
