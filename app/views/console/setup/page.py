"""One question of the set-up: its words, its entries and its buttons."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QMouseEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QStyle,
    QVBoxLayout,
    QWidget,
)

from app.controllers.calibration.prompts import Choice, Entry, Question
from app.views.console import dialogs
from app.views.console.labels import plain_label

_BUTTONS_PER_ROW = 2


class ChoiceButton(QPushButton):
    """A double click counts once. Consent takes a click, and not the second of one that was meant for the last page."""

    def __init__(self, choice: Choice) -> None:
        super().__init__(choice.label.replace("&", "&&"))
        self.setMinimumHeight(34)
        self.setAutoDefault(not choice.consent)
        if choice.consent:
            self.setObjectName("consent")
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.setEnabled(False)
            QTimer.singleShot(QApplication.doubleClickInterval(), self, partial(self.setEnabled, True))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()


class Page(QWidget):
    def __init__(self, question: Question, choose: Callable[[Choice], None]) -> None:
        super().__init__()
        self.problem = plain_label(name="problem")
        self.problem.setWordWrap(True)
        self.fields = {entry.label: self._field(entry) for entry in question.entries}
        self.buttons = {choice.label: ChoiceButton(choice) for choice in question.choices}
        self._browsing: asyncio.Future[None] | None = None

        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll.setWidget(self._words(question))
        grid = QGridLayout()
        for index, choice in enumerate(question.choices):
            self.buttons[choice.label].clicked.connect(lambda checked=False, choice=choice: choose(choice))
            grid.addWidget(self.buttons[choice.label], *divmod(index, _BUTTONS_PER_ROW))
        column = QVBoxLayout(self)
        column.addWidget(self.problem)
        column.addWidget(scroll, 1)
        column.addLayout(grid)
        self.problem.setText(question.problem or "")
        self.problem.setVisible(bool(question.problem))

    def values(self) -> dict[str, str]:
        return {
            label: field.currentText() if isinstance(field, QComboBox) else field.text().strip()
            for label, field in self.fields.items()
        }

    def retire(self) -> None:
        """It stays in view while its answer is worked on."""
        self.setEnabled(False)
        if self._browsing:
            self._browsing.cancel()

    def _words(self, question: Question) -> QWidget:
        words = QWidget()
        column = QVBoxLayout(words)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(12)
        column.addWidget(_wrapped(question.text, "instruction"))
        if question.notes:
            column.addWidget(_wrapped("\n".join(question.notes)))
        if (document := question.document) and not question.picture:
            button = QPushButton(f"Open {document.name}")
            button.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(document)))
            column.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
            column.addWidget(_wrapped(str(document), "muted"))
        form = QFormLayout(rowWrapPolicy=QFormLayout.RowWrapPolicy.WrapLongRows)
        for label, field in self.fields.items():
            field.setAccessibleName(label)
            form.addRow(plain_label(label), field)
        column.addLayout(form)
        column.addStretch()
        return words

    def _field(self, entry: Entry) -> QComboBox | QLineEdit:
        if entry.options:
            box = QComboBox()
            box.addItems(entry.options)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setCurrentIndex(box.findText(entry.default))
            return box
        line = QLineEdit(entry.default)
        if entry.is_file:
            folder = self.style().standardIcon(QStyle.StandardPixmap.SP_DirOpenIcon)
            line.addAction(folder, QLineEdit.ActionPosition.TrailingPosition).triggered.connect(
                lambda: self._browse(line)
            )
        return line

    def _browse(self, line: QLineEdit) -> None:
        async def browse() -> None:
            if path := await dialogs.ask_file(self.window(), "Open a calibration", "All files (*)"):
                line.setText(str(path))

        if self._browsing is None or self._browsing.done():
            self._browsing = asyncio.ensure_future(browse())


def _wrapped(text: str, name: str = "") -> QLabel:
    label = plain_label(text, name)
    label.setWordWrap(True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label
