"""Labels that show users' text as it is, and never widen the window."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel


def plain_label(text: str = "", name: str = "") -> QLabel:
    """`name` picks the label's rule in the style sheet."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setObjectName(name)
    return label


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def plain_tip(text: str) -> str:
    """Tool tips have no plain mode, so their text is escaped."""
    return f"<p>{html.escape(text)}</p>" if text else ""


class ElidedLabel(QLabel):
    """One line that ends in an ellipsis where it does not fit; the tool tip has all of it."""

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setObjectName(name)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(plain_tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect()
        with QPainter(self) as painter:
            painter.drawText(
                room,
                self.alignment(),
                self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width()),
            )


def key_name(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")
