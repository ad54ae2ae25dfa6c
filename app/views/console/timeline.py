"""The session's steps, one row each."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from app.controllers.state import State, Step
from app.views.console.labels import plain_tip

_COLUMNS = ("Step", "Sub-goal", "Arms", "IoU", "Result")


class Timeline(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self._steps: tuple[Step, ...] = ()
        self.setObjectName("timeline")
        self.setHeaderLabels(_COLUMNS)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAlternatingRowColors(True)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setResizeContentsPrecision(0)  # by the rows in view

    def show_state(self, state: State) -> None:
        if (steps := state.steps) is self._steps:
            return
        kept = min(len(steps), len(self._steps))
        while kept and steps[kept - 1] is not self._steps[kept - 1]:  # from the end, where all changes are
            kept -= 1
        self.model().removeRows(len(steps), len(self._steps) - len(steps))
        for row in range(kept, len(steps)):
            self._fill(self.topLevelItem(row) or QTreeWidgetItem(self), steps[row])
        self._steps = steps
        self.scrollToBottom()

    def _fill(self, item: QTreeWidgetItem, step: Step) -> None:
        result = (step.after.call if step.after else step.outcome) + (", overruled" if step.overruled else "")
        iou = f"{step.after.iou:.2f}" if step.after and step.after.iou is not None else "–"
        for column, text in enumerate((step.number, step.subgoal + 1, " + ".join(step.arms), iou, result)):
            item.setText(column, str(text))
            item.setToolTip(column, plain_tip(step.after.reason if step.after else ""))
