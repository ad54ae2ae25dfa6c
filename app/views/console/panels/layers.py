"""The sub-goal and a proposal's layers, laid on the table as the camera sees it."""

from typing import NamedTuple

import numpy as np

from app.controllers.loop.state import Phase, State
from app.models.arrays import ColorImage
from app.models.geometry import lifted
from app.models.grid import Grid
from app.models.layers import DenoisingLayer, FlowLayer, GraphLayer, HeatLayer
from app.models.observation import Observation
from app.views.console.canvas.annotations import cloth_outline
from app.views.console.canvas.canvas import Canvas, SharedView
from app.views.console.canvas.legends import RAMP, ColorScale, ColorWheel, Note
from app.views.console.canvas.overlays import CENTRE, Arrows, Caption, Dots, FaintOutline, Outline, Overlay
from app.views.console.canvas.projection import outlines_on_table, pixel_from_cell
from app.views.console.canvas.strokes import denoising_overlays, graph_overlays
from app.views.console.theme import INK
from app.views.reports.colors import (
    FAINTEST_HEAT,
    cloth_colors,
    flow_overlay,
    flow_wheel,
    heat_overlay,
    heat_ramp,
    see_through,
)

_WORKING = (Phase.STARTING, Phase.THINKING)
_FLOW_ARROWS = 25
_HOVER_REACH = 0.15
_LEAST_FLOW_RANGE_M = 0.02


class Drawn(NamedTuple):
    picture: ColorImage | None
    """From above, with an alpha channel."""
    grid: Grid
    overlays: list[Overlay]
    legend: Overlay


class EvidencePanel[Source](Canvas):
    """Picks its sources from the state, and draws them anew only when they have changed."""

    absent = ""

    def __init__(self, shared: SharedView) -> None:
        super().__init__(shared, has_legend=True)
        self._shown: tuple[object, ...] = ()

    def sources(self, state: State) -> list[Source]:
        raise NotImplementedError

    def draw(self, sources: list[Source], observation: Observation) -> Drawn:
        raise NotImplementedError

    def show_state(self, state: State) -> None:
        sources, observation = self.sources(state), state.observation
        if not (sources and observation):
            self._shown = ()
            self.set_backdrop(None)
            self.set_picture(None)
            self.set_overlays([Caption("Working…" if state.phase in _WORKING else self.absent, CENTRE)])
        elif (observation, *sources) != self._shown:
            self._shown = (observation, *sources)
            picture, grid, overlays, legend = self.draw(sources, observation)
            self.set_backdrop(observation.frame)
            self.set_picture(picture, pixel_from_cell(grid, observation.viewpoint))
            self.set_overlays(overlays, legend)


class SubgoalPanel(EvidencePanel[Observation]):
    absent = "No sub-goal"

    def sources(self, state: State) -> list[Observation]:
        subgoal = state.goal_in_making[-1] if state.goal_in_making else state.subgoal
        return [subgoal] if subgoal else []

    def draw(self, sources: list[Observation], observation: Observation) -> Drawn:
        goal = sources[0]
        rim = Outline(outlines_on_table(goal.mask, goal.grid, observation.viewpoint), INK)
        overlays: list[Overlay] = [FaintOutline(cloth_outline(observation).edges_px), rim]
        return Drawn(
            see_through(cloth_colors(goal), goal.mask), goal.grid, overlays, Note("Grey: the cloth as it lies")
        )


class FlowPanel(EvidencePanel[FlowLayer | GraphLayer]):
    """A policy that has a graph shows that instead."""

    absent = "No flow to show"

    def sources(self, state: State) -> list[FlowLayer | GraphLayer]:
        return [*_layers(state, GraphLayer), *_layers(state, FlowLayer)]

    def draw(self, sources: list[FlowLayer | GraphLayer], observation: Observation) -> Drawn:
        if isinstance(layer := sources[0], GraphLayer):
            return Drawn(None, observation.grid, graph_overlays(layer, observation), Note("Red: edges between layers"))
        longest_m = float(np.linalg.norm(layer.flow_m[layer.mask], axis=1).max(initial=_LEAST_FLOW_RANGE_M))
        stride = max(1, round(np.sqrt(np.count_nonzero(layer.mask) / _FLOW_ARROWS)))
        cells = np.argwhere(layer.mask)
        rows, columns = cells[(cells % stride == stride // 2).all(axis=1)].T
        starts_m = layer.grid.to_table(np.column_stack([columns, rows]))
        # At full length the arrows would lie on one another; the colour gives the true distance.
        ends_m = starts_m + layer.flow_m[rows, columns] * (1.2 * stride * layer.grid.cell_m / longest_m)
        arrows = Arrows(*observation.viewpoint.to_pixels(lifted([starts_m, ends_m])))
        wheel = ColorWheel(flow_wheel(64), f"up to {1000 * longest_m:.0f} mm")
        return Drawn(flow_overlay(layer.flow_m, layer.mask, longest_m), layer.grid, [arrows], wheel)


class HeatPanel(EvidencePanel[HeatLayer | DenoisingLayer]):
    """All the heatmaps of one role in one picture, so that each arm's peak shows; or else the denoising.

    Of place maps that each answer a pick, it shows the chosen one, or that of the pick under the cursor.
    """

    def __init__(self, shared: SharedView, role: str) -> None:
        super().__init__(shared)
        self.absent = f"No {role} heatmap to show"
        self._role, self._state = role, State()
        shared.pointed.connect(lambda: self.show_state(self._state))

    def sources(self, state: State) -> list[HeatLayer | DenoisingLayer]:
        self._state = state
        maps = [each for each in _layers(state, HeatLayer) if each.role == self._role]
        if maps and maps[0].for_pick_m and state.observation:
            return [self._pointed_at(maps, state.observation)]
        return [*maps] if maps else [*_layers(state, DenoisingLayer)]

    def _pointed_at(self, maps: list[HeatLayer], observation: Observation) -> HeatLayer:
        if self._shared.cursor_px is None:
            return maps[0]
        cursor_m = observation.surface_at_pixel(self._shared.cursor_px)[:2]
        gaps_m = np.linalg.norm(np.array([each.for_pick_m for each in maps]) - cursor_m, axis=1)
        return maps[gaps_m.argmin() if gaps_m.min() < _HOVER_REACH * observation.size_m else 0]

    def draw(self, sources: list[HeatLayer | DenoisingLayer], observation: Observation) -> Drawn:
        outline = FaintOutline(cloth_outline(observation).edges_px)
        if isinstance(first := sources[0], DenoisingLayer):
            trails = denoising_overlays(first, int(self._role == "place"), observation)
            return Drawn(None, observation.grid, [outline, *trails], Note(f"{len(first.ends_m) - 1} denoising steps"))
        grid = first.grid
        heat = np.stack([each.grid.resample(each.heat, grid) for each in sources if isinstance(each, HeatLayer)]).max(
            axis=0
        )
        picks_px = observation.viewpoint.to_pixels(lifted(np.reshape(first.for_pick_m or (), (-1, 2))))
        scale = ColorScale(heat_ramp(RAMP), f"{FAINTEST_HEAT:g}", "1 (log)")
        return Drawn(heat_overlay(heat), grid, [outline, Dots(picks_px, INK, hollow=True)], scale)


def _layers[Source](state: State, kind: type[Source]) -> list[Source]:
    return [each for each in state.proposal.layers if isinstance(each, kind)] if state.proposal else []
