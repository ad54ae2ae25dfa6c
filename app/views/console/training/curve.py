"""The loss of a training run, step by step."""

from collections.abc import Sequence

import cv2
import numpy as np
import pyqtgraph as pg

from app.views.console.theme import desktop_theme

_SMOOTHING_STEPS = 25


class LossCurve(pg.PlotWidget):
    def __init__(self) -> None:
        theme = desktop_theme()
        super().__init__(background=theme.surface, enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for side, title in (("left", "Loss"), ("bottom", "Step")):
            axis = self.getAxis(side)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setLabel(title, color=theme.muted)
            axis.enableAutoSIPrefix(False)
        self.losses = self.plot(pen=theme.border)
        self.trend = self.plot(pen=pg.mkPen(theme.accent, width=2))
        self.setXRange(0, 100)
        self.getPlotItem().setContentsMargins(0, 8, 8, 0)

    def show_losses(self, losses: Sequence[float], steps: int) -> None:
        values, numbers = np.array(losses, float), np.arange(1, len(losses) + 1)
        self.losses.setData(numbers, values)
        self.trend.setData(numbers, cv2.blur(values[:, None], (1, _SMOOTHING_STEPS))[:, 0] if len(values) else values)
        self.setXRange(0, steps)
