"""A form that writes a study file."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from app.models.errors import FoldstationError
from app.models.files.config import validated
from app.models.studies.study import HUMAN, Rules, Study
from app.views.console import dialogs
from app.views.console.labels import counted, plain_label
from app.views.console.screen import size_for_screen
from app.views.console.theme import set_tone


class Checklist(QListWidget):
    def __init__(self, names: Sequence[str], ticked: Sequence[str]) -> None:
        super().__init__()
        for name in names:
            self.add(name, name in ticked)

    def add(self, name: str, ticked: bool = True) -> None:
        QListWidgetItem(name, self).setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)

    def ticked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.text() for item in items if item.checkState() is Qt.CheckState.Checked]


class StudyForm(QDialog):
    def __init__(
        self, parent: QWidget, cell: str, cells: Sequence[str], policies: Sequence[str], goals: Sequence[str]
    ) -> None:
        super().__init__(parent)
        self.saved: Path | None = None
        self._asking: asyncio.Future[None] | None = None
        rules = Rules()
        self.name, self.cloths, self.cell = QLineEdit("My study"), QLineEdit("towel"), QComboBox()
        self.cell.addItems(list(dict.fromkeys([cell, *cells])))
        self.policies, self.goals = Checklist(policies, ["flow", HUMAN]), Checklist(goals, ["half"])
        self.repeats, self.participants = _count(1, 1000, 5), _count(1, 200, 1)
        self.practice, self.seed = _count(0, 20, 1), _count(0, 2**31 - 1, 0)
        self.spare, self.flatten = _count(0, 100, rules.spare_actions), _count(1, 200, rules.flatten_actions)
        self.coverage = QDoubleSpinBox(minimum=1, maximum=99.9, decimals=1, suffix=" %", value=100 * rules.coverage)
        self.total = plain_label(name="muted")
        self.total.setWordWrap(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.save = buttons.addButton("&Save and review…", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(lambda: self._ask(self._save))
        buttons.rejected.connect(self.reject)

        fields, body, column = QFormLayout(), QHBoxLayout(), QVBoxLayout(self)
        for label, field in (
            ("&Name", self.name),
            ("C&ell", self.cell),
            ("C&loths, with commas between", self.cloths),
            ("&Repeats", self.repeats),
            ("Par&ticipants", self.participants),
            ("Pr&actice trials of each goal", self.practice),
            ("Spare actions for a &fold", self.spare),
            ("Actions for flattenin&g", self.flatten),
            ("Flat above a co&verage of", self.coverage),
            ("See&d", self.seed),
        ):
            fields.addRow(label, field)
        body.addLayout(fields, 3)
        body.addLayout(self._column("Policies", self.policies, "Add a &Python file…", "Policies (*.py)"), 2)
        body.addLayout(self._column("Goals", self.goals, "Add a rec&ipe…", "Recipes (*.yaml *.yml)"), 2)
        column.addLayout(body)
        column.addWidget(self.total)
        column.addWidget(buttons)
        self.setWindowTitle("New study")
        size_for_screen(self, 860, 420)
        changes = [self.name.textChanged, self.cloths.textChanged, self.policies.itemChanged, self.goals.itemChanged]
        for changed in (*changes, self.repeats.valueChanged, self.participants.valueChanged):
            changed.connect(self._check)
        self.finished.connect(self._give_up_asking)
        self._check()

    def study(self) -> Study:
        rules = {"spare_actions": self.spare.value(), "flatten_actions": self.flatten.value()}
        content = {
            "name": self.name.text(),
            "cell": self.cell.currentText(),
            "seed": self.seed.value(),
            "policies": self.policies.ticked(),
            "goals": self.goals.ticked(),
            "cloths": [name.strip() for name in self.cloths.text().split(",") if name.strip()],
            "repeats": self.repeats.value(),
            "participants": self.participants.value() if HUMAN in self.policies.ticked() else 1,
            "practice": self.practice.value(),
            "rules": rules | {"coverage": round(self.coverage.value() / 100, 3)},
        }
        return validated(content, Study, Path())

    def _column(self, title: str, checklist: Checklist, adding: str, kinds: str) -> QVBoxLayout:
        async def add() -> None:
            if path := await dialogs.ask_file(self, title, kinds):
                checklist.add(str(path))
                checklist.scrollToBottom()

        column, button = QVBoxLayout(), QPushButton(adding, autoDefault=False)
        checklist.setAccessibleName(title)
        button.clicked.connect(lambda: self._ask(add))
        for widget in (plain_label(title, "next"), checklist, button):
            column.addWidget(widget)
        return column

    def _check(self) -> None:
        for field in (self.participants, self.practice):
            field.setEnabled(HUMAN in self.policies.ticked())
        try:
            self._say(
                f"{counted(self.study().counted_trials, 'trial')}. The saved file takes further keys, such as weights."
            )
            self.save.setEnabled(True)
        except FoldstationError as error:
            self._say(str(error), "danger")
            self.save.setEnabled(False)

    def _say(self, text: str, tone: str = "") -> None:
        self.total.setText(text)
        set_tone(self.total, tone)

    def _ask(self, question: Callable[[], Awaitable[None]]) -> None:
        if not self._asking or self._asking.done():
            self._asking = asyncio.ensure_future(question())

    def _give_up_asking(self) -> None:
        if self._asking and not self.saved:
            self._asking.cancel()

    async def _save(self) -> None:
        if path := await dialogs.ask_new_path(self, "Save the study as a new file", f"{self.name.text()}.yaml"):
            try:
                await asyncio.to_thread(self.study().save, path)
            except FoldstationError as error:
                self._say(str(error), "danger")
            else:
                self.saved = path
                self.accept()


def _count(least: int, most: int, value: int) -> QSpinBox:
    return QSpinBox(minimum=least, maximum=most, value=value)
