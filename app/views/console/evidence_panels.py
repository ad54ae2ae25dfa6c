"""The sub-goal and a proposal's layers, laid on the table as the camera sees it."""

from typing import Generic, TypeVar

import numpy as np

from app.controllers.state import Phase, State
from app.models.arrays import ColorImage
from app.models.geometry import lifted
from app.models.grid import Grid
from app.models.layers import FlowLayer, HeatLayer
from app.models.observation import Observation
from app.views.console.annotations import cloth_outline
from app.views.console.canvas import Canvas, SharedView
from app.views.console.legends import RAMP, ColorScale, ColorWheel
from app.views.console.overlays import CENTRE, Arrows, Caption, FaintOutline, Overlay
from app.views.console.pictures import GROUND, on_ground, top_down
from app.views.console.projection import pixel_from_cell
from app.views.reports.colors import flow_colors, flow_wheel, heat_colors

Source = TypeVar("Source")
_WORKING = (Phase.STARTING, Phase.THINKING)
_FLOW_ARROWS = 25
_FAINTEST_HEAT = 1e-4
_LEAST_FLOW_RANGE_M = 0.02


class EvidencePanel(Canvas, Generic[Source]):
    """Picks its sources from the state, and draws them anew only when they have changed."""

    absent = ""

    def __init__(self, shared: SharedView) -> None:
        super().__init__(shared)
        self._shown: tuple[object, ...] = ()

    def sources(self, state: State) -> list[Source]:
        raise NotImplementedError

    def draw(self, sources: list[Source], observation: Observation) -> tuple[ColorImage, Grid, list[Overlay]]:
        raise NotImplementedError

    def show_state(self, state: State) -> None:
        sources, observation = self.sources(state), state.observation
        if not (sources and observation):
            self._shown = ()
            self.set_picture(None)
            self.set_overlays([Caption("Working…" if state.phase in _WORKING else self.absent, CENTRE)])
        elif (observation, *sources) != self._shown:
            self._shown = (observation, *sources)
            picture, grid, overlays = self.draw(sources, observation)
            self.set_picture(picture, pixel_from_cell(grid, observation.viewpoint))
            self.set_overlays(overlays)


class SubgoalPanel(EvidencePanel[Observation]):
    absent = "No sub-goal"

    def sources(self, state: State) -> list[Observation]:
        subgoal = state.goal_in_making[-1] if state.goal_in_making else state.subgoal
        return [subgoal] if subgoal else []

    def draw(self, sources: list[Observation], observation: Observation) -> tuple[ColorImage, Grid, list[Overlay]]:
        return top_down(sources[0]), sources[0].grid, [cloth_outline(observation)]


class FlowPanel(EvidencePanel[FlowLayer]):
    absent = "No flow"

    def sources(self, state: State) -> list[FlowLayer]:
        return [each for each in state.proposal.layers if isinstance(each, FlowLayer)] if state.proposal else []

    def draw(self, sources: list[FlowLayer], observation: Observation) -> tuple[ColorImage, Grid, list[Overlay]]:
        layer = sources[0]
        longest_m = float(np.linalg.norm(layer.flow_m[layer.mask], axis=1).max(initial=_LEAST_FLOW_RANGE_M))
        stride = max(1, round(np.sqrt(np.count_nonzero(layer.mask) / _FLOW_ARROWS)))
        cells = np.argwhere(layer.mask)
        rows, columns = cells[(cells % stride == stride // 2).all(axis=1)].T
        starts_m = layer.grid.to_table(np.column_stack([columns, rows]))
        # At full length the arrows would lie on one another; the colour gives the true distance.
        ends_m = starts_m + layer.flow_m[rows, columns] * (1.2 * stride * layer.grid.cell_m / longest_m)
        arrows = Arrows(*observation.viewpoint.to_pixels(lifted([starts_m, ends_m])))
        wheel = ColorWheel(flow_wheel(64), f"{1000 * longest_m:.0f} mm")
        return on_ground(flow_colors(layer.flow_m, longest_m), layer.mask), layer.grid, [arrows, wheel]


class HeatPanel(EvidencePanel[HeatLayer]):
    """All the heatmaps of one role in one picture, so that each arm's peak shows."""

    def __init__(self, shared: SharedView, role: str) -> None:
        super().__init__(shared)
        self.absent = f"No {role} heatmap"
        self._role = role

    def sources(self, state: State) -> list[HeatLayer]:
        layers = state.proposal.layers if state.proposal else ()
        return [each for each in layers if isinstance(each, HeatLayer) and each.role == self._role]

    def draw(self, sources: list[HeatLayer], observation: Observation) -> tuple[ColorImage, Grid, list[Overlay]]:
        grid = sources[0].grid
        heat = np.max([each.grid.resample(each.heat, grid) for each in sources], axis=0)
        # On a linear scale a confident network's peak is a few pixels, and its second choices are invisible.
        levels = 1 - np.log(np.maximum(heat, _FAINTEST_HEAT)) / np.log(_FAINTEST_HEAT)
        scale = ColorScale(heat_colors(RAMP), f"{_FAINTEST_HEAT:g}", "1 (log)")
        picture = np.maximum(heat_colors(levels), GROUND)
        return picture, grid, [FaintOutline(cloth_outline(observation).edges_px), scale]
