"""One picture of a proposal: the frame with its moves, the goal, and every layer of evidence."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import ColorImage, Floats, Mask, Pixels
from app.models.grid import Grid
from app.models.layers import (
    DenoisingLayer,
    FlowLayer,
    GhostLayer,
    GraphLayer,
    HeatLayer,
    KeypointLayer,
    with_one_place_map,
)
from app.models.observation import Observation
from app.models.proposal import Proposal
from app.views.reports import drawing
from app.views.reports.colors import flow_colors, flow_wheel, heat_colors, height_colors
from app.views.reports.wording import call_title

_PANEL_PX = 300
_CAMERA_PX = 760
_WHEEL_PX = 64
_MIN_HEIGHT_SCALE_M = 0.005
_VIEW_MARGIN = 1.12


def draw_proposal(observation: Observation, goal: Observation | None, proposal: Proposal) -> ColorImage:
    """All top-down panels show the same square of the table, with the cloth's outline."""
    view = _View(observation, goal, proposal)
    panels = [view.heights("Cloth", observation.grid, observation.height_m, observation.mask)]
    if goal is not None:
        panels.append(view.heights("Goal", goal.grid, goal.height_m, goal.mask))
    panels += [
        _panel(layer, view) for layer in with_one_place_map(proposal.layers) if not isinstance(layer, KeypointLayer)
    ]
    columns = [drawing.stacked(panels[first : first + 2]) for first in range(0, len(panels), 2)]
    sheet = drawing.side_by_side([_camera_panel(observation, proposal), *columns])
    return drawing.stacked(
        [
            sheet,
            drawing.caption(
                f"{call_title(proposal.verdict.call, flattening=goal is None)}: {proposal.verdict.reason}",
                sheet.shape[1],
            ),
        ]
    )


def _camera_panel(observation: Observation, proposal: Proposal) -> ColorImage:
    frame = observation.frame
    assert frame.mask is not None
    picture = frame.color
    if picture is None:
        assert frame.depth_m is not None
        near_m, far_m = np.percentile(frame.depth_m[frame.depth_m > 0], [1, 99]) if frame.depth_m.any() else (0, 1)
        picture = height_colors(frame.depth_m, far_m, near_m) * (frame.depth_m > 0)[..., None]
    zoom = min(_CAMERA_PX / picture.shape[1], (2 * _PANEL_PX + drawing.SCALE_PX) / picture.shape[0])
    picture = cv2.resize(
        picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    )

    def shown(pixels: ArrayLike) -> Pixels:
        return (np.asarray(pixels) + 0.5) * zoom - 0.5

    for contour in cv2.findContours(frame.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        drawing.outline(picture, shown(contour[:, 0]))
    for layer in proposal.layers:
        if isinstance(layer, KeypointLayer):
            for label, pixel in zip(layer.labels, observation.viewpoint.to_pixels(layer.points_m), strict=True):
                drawing.keypoint(picture, shown(pixel), label)
    for number, move in enumerate(proposal.moves):
        drawing.arrow(picture, shown(move.pick_px), shown(move.place_px), number)
    return drawing.titled(picture, "Camera")


class _View:
    """The square of the table and the height scale that the top-down panels share."""

    def __init__(self, observation: Observation, goal: Observation | None, proposal: Proposal) -> None:
        self._observation, self._moves = observation, proposal.moves
        cloths = [observation] if goal is None else [observation, goal]
        outlines_m = np.vstack([cloth.outline_m for cloth in cloths])
        low_m, high_m = outlines_m.min(axis=0), outlines_m.max(axis=0)
        self.grid = Grid.around((low_m + high_m) / 2, _VIEW_MARGIN * (high_m - low_m).max(), _PANEL_PX)
        self._top_m = max(_MIN_HEIGHT_SCALE_M, *(float(cloth.height_m.max()) for cloth in cloths))

    def heights(self, title: str, grid: Grid, height_m: Floats, mask: Mask) -> ColorImage:
        picture = height_colors(grid.resample(height_m, self.grid), 0, self._top_m)
        picture[grid.resample(mask, self.grid) < 0.5] = drawing.TABLE
        ramp = height_colors(np.linspace(0, 1, _PANEL_PX), 0, 1)
        return self.finished(picture, title, drawing.scale(ramp, "0", f"{1000 * self._top_m:.0f} mm high"))

    def finished(self, picture: ColorImage, title: str, key: ColorImage, with_moves: bool = True) -> ColorImage:
        drawing.outline(picture, self.grid.to_cells(self._observation.outline_m))
        for number, move in enumerate(self._moves if with_moves else ()):
            drawing.arrow(picture, self.grid.to_cells(move.pick_m[:2]), self.grid.to_cells(move.place_m[:2]), number)
        return drawing.titled(np.vstack([picture, key]), f"{title} ({100 * self.grid.side_m:.0f} cm across)")


def _panel(layer: FlowLayer | HeatLayer | GhostLayer | DenoisingLayer | GraphLayer, view: _View) -> ColorImage:
    if isinstance(layer, FlowLayer):
        return _flow_panel(layer, view)
    if isinstance(layer, HeatLayer):
        return _heat_panel(layer, view)
    if isinstance(layer, DenoisingLayer):
        trails_m = np.moveaxis(layer.ends_m, 0, 2).reshape(-1, len(layer.ends_m), 2)
        return _lines_panel(layer.name, view, trails_m, layer.ends_m[-1], "Grey: from noise. Blue: sampled moves")
    if isinstance(layer, GraphLayer):
        edges_m = layer.points_m[layer.edges, :2]
        return _lines_panel(
            layer.name, view, edges_m[~layer.in_fabric], edges_m[layer.in_fabric], "Blue: along the fabric"
        )
    title = layer.name if layer.iou is None else f"{layer.name}, IoU {layer.iou:.2f}"
    return view.heights(title, layer.grid, layer.height_m, layer.mask)


def _lines_panel(title: str, view: _View, faint_m: Floats, strong_m: Floats, key: str) -> ColorImage:
    picture = np.full((_PANEL_PX, _PANEL_PX, 3), drawing.TABLE, np.uint8)
    drawing.lines(picture, view.grid.to_cells(faint_m), drawing.FAINT)
    drawing.lines(picture, view.grid.to_cells(strong_m), drawing.MOVE_COLORS[1])
    return view.finished(picture, title, drawing.caption(key, _PANEL_PX, drawing.SCALE_PX), with_moves=False)


def _heat_panel(layer: HeatLayer, view: _View) -> ColorImage:
    key = drawing.scale(heat_colors(np.linspace(0, 1, _PANEL_PX)), "0", "best")
    return view.finished(heat_colors(layer.grid.resample(layer.heat, view.grid)), layer.name, key, with_moves=False)


def _flow_panel(layer: FlowLayer, view: _View) -> ColorImage:
    longest_m = float(np.linalg.norm(layer.flow_m[layer.mask], axis=-1).max(initial=0.01))
    picture = flow_colors(layer.grid.resample(layer.flow_m, view.grid), longest_m)
    picture[layer.grid.resample(layer.mask, view.grid) < 0.5] = drawing.TABLE
    picture[-_WHEEL_PX:, -_WHEEL_PX:] = flow_wheel(_WHEEL_PX)
    key = drawing.caption(f"The wheel's rim is {1000 * longest_m:.0f} mm", _PANEL_PX, drawing.SCALE_PX)
    return view.finished(picture, layer.name, key)
