"""A session's timeline: a slider through its turns, and a table of them that can be ranked by harm."""

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QSlider, QVBoxLayout, QWidget

from app.models.records.events import Outcome
from app.models.records.steps import Step, Turn
from app.models.records.tags import Tags
from app.views.console.replay.table import Rows, table_of
from app.views.reports.wording import call_title

_REMARKS = {"edit": "edited only", "rejection": "rejected", "refusal": "refused", "lapse": "lapsed", "stop": "stopped"}


class Turns(QWidget):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.harms: dict[Step, float | None] = {}
        self.ranked = False
        self._tags: Tags = {}
        self._turns: list[Turn] = []
        self._numbers: dict[Turn, int] = {}
        self.rows: Rows[Turn] = Rows(
            {
                "Step": lambda turn: str(turn.step.number) if turn.step else "",
                "Sub-goal": lambda turn: f"{turn.goal_name} {turn.subgoal_index + 1}" if turn.goal_name else "",
                "Result": _result,
                "Harm": lambda turn: "" if (harm := self._harm(turn)) < 0 else f"{harm:.2f}",
                "Tags": lambda turn: ", ".join(self._tags.get(turn.step.number, ())) if turn.step else "",
            }
        )
        self.table = table_of(self.rows, (38, 118, 116, 46), 22)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Timeline")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.slider)
        column.addWidget(self.table)
        self.setFocusProxy(self.table)
        self.slider.valueChanged.connect(self._select)
        self.table.selectionModel().currentRowChanged.connect(self._follow)

    @property
    def current(self) -> Turn | None:
        return self._turns[self.slider.value()] if self._turns else None

    def show_turns(self, turns: list[Turn]) -> None:
        self._turns, self._numbers = turns, {turn: number for number, turn in enumerate(turns)}
        self.harms = {}
        self.rank(False)
        self.slider.setRange(0, max(0, len(turns) - 1))

    def show_tags(self, tags: Tags) -> None:
        self._tags = tags
        self.table.viewport().update()

    def rank(self, by_harm: bool) -> None:
        """Goes to the first in the new order."""
        self.ranked = by_harm
        self.rows.show(sorted(self._turns, key=self._harm, reverse=True) if by_harm else self._turns)
        self.table.selectRow(0)

    def go(self, rows: int) -> None:
        self.table.selectRow(self.table.currentIndex().row() + rows)

    def _harm(self, turn: Turn) -> float:
        """Negative where it is not known."""
        harm = self.harms.get(turn.step) if turn.step else None
        return -1.0 if harm is None else harm

    def _select(self) -> None:
        if turn := self.current:
            self.table.selectRow(self.rows.items.index(turn))

    def _follow(self, index: QModelIndex) -> None:
        if index.isValid():
            self.slider.setValue(self._numbers[self.rows.items[index.row()]])
            self.moved.emit()


def _result(turn: Turn) -> str:
    if step := turn.step:
        verdict = step.verdict if step.outcome is Outcome.DONE else None
        result = call_title(verdict.call, verdict.iou is None).lower() if verdict and turn.goal_name else step.outcome
        return result + ("" if step.operator_call is None else ", overruled")
    if not turn.usable:
        return "no whole cloth"
    if turn.remarks:
        return _REMARKS.get(turn.remarks[-1].kind, turn.remarks[-1].kind)
    if turn.proposed:
        return "not confirmed"
    return f"judged {turn.verdict.call}" if turn.verdict and turn.goal_name else "picture only"
