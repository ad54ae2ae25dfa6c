"""The steps on this cloth towards this goal, as a list and as a plot."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from app.controllers.loop.state import ConfirmedAction, State
from app.models.proposal import Verdict
from app.views.console.labels import plain_tip
from app.views.console.theme import Theme
from app.views.reports.wording import call_title

_COLUMNS = ("Step", "Sub-goal", "Arms", "IoU", "Result")


class Timeline(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self._steps: tuple[ConfirmedAction, ...] = ()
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
        if (steps := state.current_steps)[-1:] == self._steps[-1:] and len(steps) == len(self._steps):
            return
        kept = min(len(steps), len(self._steps))
        while kept and steps[kept - 1] is not self._steps[kept - 1]:  # from the end, where all changes are
            kept -= 1
        self.model().removeRows(len(steps), len(self._steps) - len(steps))
        for row in range(kept, len(steps)):
            self._fill(self.topLevelItem(row) or QTreeWidgetItem(self), steps[row], state.progress.flattens)
        self._steps = steps
        self.scrollToBottom()

    def _fill(self, item: QTreeWidgetItem, step: ConfirmedAction, flattens: bool) -> None:
        result = call_title(step.after.call, flattens and step.subgoal == 0).lower() if step.after else step.outcome
        result += ", overruled" * step.overruled
        iou = f"{step.after.iou:.2f}" if step.after and step.after.iou is not None else "–"
        for column, text in enumerate((step.number, step.subgoal + 1, " + ".join(step.arms), iou, result)):
            item.setText(column, str(text))
            item.setToolTip(column, plain_tip(step.after.reason if step.after else ""))


_MOST_POINTS = 100
"""More could not be told apart, and would be slow to draw."""


class ProgressPlot(pg.GraphicsLayoutWidget):
    """Fractions on the left, and millimetres in a plot of their own on the right."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(240, 96)
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(2, 0, 8, 0)
        self.ci.setSpacing(2)
        self._titles = [self.addLabel(col=column) for column in range(2)]
        self._fractions, self._lengths = self._plots = [self._add_plot(column) for column in range(2)]
        self._fractions.setYRange(0.0, 1.0, padding=0.1)
        self._fractions.getAxis("left").setTicks([[(0.0, "0"), (0.5, "0.5"), (1.0, "1")]])
        self.iou = self._fractions.plot(symbol="o", symbolSize=7, symbolPen=None, antialias=True)
        self.coverage = self._fractions.plot(symbol="s", symbolSize=6, symbolPen=None, antialias=True)
        self.improvement = self._fractions.plot(symbol="d", symbolSize=8, symbolPen=None, antialias=True)
        self.mean_flow_mm = self._lengths.plot(symbol="t1", symbolSize=8, symbolPen=None, antialias=True)
        self._curves = self.iou, self.coverage, self.improvement, self.mean_flow_mm
        self._shown: tuple[list[Verdict | None], int] = [], 0

    def set_theme(self, theme: Theme) -> None:
        self.setBackground(theme.surface)
        for curve, color in zip(self._curves, (theme.accent, theme.good, theme.muted, theme.warning), strict=True):
            curve.setPen(color, width=2)
            curve.setSymbolBrush(color)
        for axis in (plot.getAxis(side) for plot in self._plots for side in ("left", "bottom")):
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
        coverage = f"<span style='color:{theme.good}'>■ Coverage</span>"
        improvement = f"<span style='color:{theme.muted}'>◆ Improvement</span>"
        self._titles[0].setText(f"● IoU &nbsp; {coverage} &nbsp; {improvement}", color=theme.accent)
        self._titles[1].setText("▲ Mean flow, mm", color=theme.warning)

    def show_state(self, state: State) -> None:
        """Step 0 is the cloth before the first action."""
        steps = state.current_steps
        first = steps[0].before if steps else state.proposal.verdict if state.proposal else None
        verdicts = [first, *(step.after for step in steps[-_MOST_POINTS:])][-_MOST_POINTS:]
        if (shown := (verdicts, len(steps) + 1 - len(verdicts))) != self._shown:
            self._shown = shown
            self._draw(*shown)

    def _draw(self, verdicts: Sequence[Verdict | None], start: int) -> None:
        figures = np.array(
            [(v.iou, v.coverage, v.improvement, v.mean_flow_m) if v else (None,) * 4 for v in verdicts], float
        )
        figures[:, -1] *= 1000
        for curve, values in zip(self._curves, figures.T, strict=True):
            known = np.flatnonzero(np.isfinite(values))
            curve.setData(start + known, values[known])
        top_mm = 10 * np.ceil(np.nanmax(figures[:, -1], initial=10.0) / 10)
        self._lengths.setYRange(0.0, top_mm, padding=0.1)
        self._lengths.getAxis("left").setTicks([[(mm, f"{mm:g}") for mm in (0.0, top_mm / 2, top_mm)]])
        last = max(start + len(verdicts) - 1, 4)
        ticks = range(start, last + 1, 1 + (last - start) // 6)
        for plot in self._plots:
            plot.setXRange(start, last, padding=0.06)
            plot.getAxis("bottom").setTicks([[(each, str(each)) for each in ticks]])

    def _add_plot(self, column: int) -> pg.PlotItem:
        plot = self.addPlot(row=1, col=column, enableMenu=False)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.getAxis("left").setWidth(32)
        return plot
