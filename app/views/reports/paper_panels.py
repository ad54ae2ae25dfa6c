"""The panels of a figure for print. Each shows a square of the table from above, in metres."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import AbstractPathEffect, withStroke

from app.models.arrays import ColorImage, Floats, Points2
from app.models.geometry import lifted
from app.models.grid import Grid
from app.models.layers import DenoisingLayer, FlowLayer, GhostLayer, GraphLayer, HeatLayer, with_one_place_map
from app.models.observation import Observation
from app.views.reports import colors
from app.views.reports.scenes import Scene

_CELLS, _MARGIN = 480, 1.14
_MOVE_COLORS, _GHOST = ("#ffe14d", "#35c8ff"), "#c08cff"
_FLOW_ARROWS_ACROSS = 9
_LEAST_FLOW_M = 0.02


class Key(NamedTuple):
    """What stands under a column of panels: a colour bar with its ends, a wheel, or words alone."""

    text: str
    ramp: ColorImage | None = None
    ends: tuple[str, str] = ("", "")
    wheel: ColorImage | None = None


class Scales:
    """The same in every row, so that steps can be compared."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self._scenes = scenes
        self.side_m = _MARGIN * max(float(np.ptp(_extent_m(scene), axis=0).max()) for scene in scenes)

    def window(self, scene: Scene) -> Grid:
        points_m = _extent_m(scene)
        return Grid.around((points_m.min(axis=0) + points_m.max(axis=0)) / 2, self.side_m, _CELLS)

    @cached_property
    def top_m(self) -> float:
        return max(colors.height_scale_m(colors.smooth_height_m(scene.observation)) for scene in self._scenes)

    @cached_property
    def flow_m(self) -> float:
        flows = [layer for scene in self._scenes for layer in _layers(scene, FlowLayer)]
        return max(float(np.linalg.norm(each.flow_m[each.mask], axis=1).max(initial=_LEAST_FLOW_M)) for each in flows)


class Panel(NamedTuple):
    title: str
    applies: Callable[[Scene], object]
    draw: Callable[[Axes, Scene, Grid, Scales], Key]


def _camera(axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    _show(axes, window, _photograph(scene.observation, window))
    for move, color in zip(scene.moves, _MOVE_COLORS, strict=False):
        pick_m, place_m = move.pick_m[:2], move.place_m[:2]
        arrow = {"arrowstyle": "-|>", "color": color, "lw": 1.1, "mutation_scale": 7, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", place_m, pick_m, arrowprops=arrow | {"path_effects": _halo(2.0)})
        axes.plot(*pick_m, "o", color=color, markersize=3.5, markeredgecolor="black", markeredgewidth=0.4, zorder=4)
    return Key("Pick (dot) to place" if scene.moves else "")


def _depth(axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    seen = scene.observation
    heights = colors.height_colors(colors.smooth_height_m(seen), 0, scales.top_m)
    _over_backdrop(axes, scene, window, seen.grid, colors.see_through(heights, seen.mask))
    return Key("mm", colors.height_colors(np.linspace(0, 1, 128), 0, 1), ("0", f"{1000 * scales.top_m:.0f}"))


def _goal(axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    assert scene.goal
    _over_backdrop(
        axes, scene, window, scene.goal.grid, colors.see_through(colors.cloth_colors(scene.goal), scene.goal.mask)
    )
    _outline(axes, scene.goal.outline_m, "white")
    return Key("Grey: the cloth")


def _flow(axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    layer = _layers(scene, FlowLayer)[0]
    _over_backdrop(axes, scene, window, layer.grid, colors.flow_overlay(layer.flow_m, layer.mask, scales.flow_m))
    coarse = window.divided(_FLOW_ARROWS_ACROSS)
    starts_m = coarse.to_table(np.indices((coarse.cells,) * 2).reshape(2, -1).T)
    shares = layer.grid.sample(layer.flow_m, starts_m) / scales.flow_m
    kept = (layer.grid.sample(layer.mask, starts_m) > 0.99) & (np.linalg.norm(shares, axis=1) > 0.1)
    axes.quiver(
        *starts_m[kept].T, *(coarse.cell_m * shares[kept]).T, angles="xy", scale_units="xy", scale=1, width=0.008
    )
    return Key(f"Rim: {1000 * scales.flow_m:.0f} mm", wheel=colors.flow_wheel(96))


def _heat(role: str, axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    heat = np.stack([each.grid.resample(each.heat, window) for each in _heats(role, scene)]).max(axis=0)
    _over_backdrop(axes, scene, window, window, colors.heat_overlay(heat))
    return Key("log", colors.heat_ramp(np.linspace(0, 1, 128)), (f"{colors.FAINTEST_HEAT:g}", "1"))


def _samples(axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    ends_m = _layers(scene, DenoisingLayer)[0].ends_m
    trails_m = np.moveaxis(ends_m, 0, 2).reshape(-1, len(ends_m), 2)
    _lines(axes, scene, window, trails_m, ends_m[-1])
    return Key("Blue: final samples")


def _graph(axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    layer = _layers(scene, GraphLayer)[0]
    edges_m = layer.points_m[layer.edges, :2]
    _lines(axes, scene, window, edges_m[~layer.in_fabric], edges_m[layer.in_fabric])
    return Key("Blue: in the fabric")


def _expected(axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    ghost = _layers(scene, GhostLayer)[0]
    violet = np.full((*ghost.mask.shape, 3), tuple(bytes.fromhex(_GHOST[1:])), np.uint8)
    _over_backdrop(axes, scene, window, ghost.grid, colors.see_through(violet, 0.85 * ghost.mask))
    return _against_goal(axes, scene)


def _result(axes: Axes, scene: Scene, window: Grid, scales: Scales) -> Key:
    assert scene.result
    _show(axes, window, _photograph(scene.result, window))
    return _against_goal(axes, scene)


def _layers[Kind](scene: Scene, kind: type[Kind]) -> list[Kind]:
    return [layer for layer in with_one_place_map(scene.layers) if isinstance(layer, kind)]


def _heats(role: str, scene: Scene) -> list[HeatLayer]:
    return [layer for layer in _layers(scene, HeatLayer) if layer.role == role]


PANELS = {
    "camera": Panel("Camera", lambda scene: True, _camera),
    "depth": Panel("Height", lambda scene: scene.observation.frame.depth_m is not None, _depth),
    "goal": Panel("Sub-goal", lambda scene: scene.goal, _goal),
    "flow": Panel("Flow", partial(_layers, kind=FlowLayer), _flow),
    "pick": Panel("Pick", partial(_heats, "pick"), partial(_heat, "pick")),
    "place": Panel("Place", partial(_heats, "place"), partial(_heat, "place")),
    "samples": Panel("Denoising", partial(_layers, kind=DenoisingLayer), _samples),
    "graph": Panel("Graph", partial(_layers, kind=GraphLayer), _graph),
    "expected": Panel("Expected", partial(_layers, kind=GhostLayer), _expected),
    "result": Panel("Result", lambda scene: scene.result, _result),
}


def _extent_m(scene: Scene) -> Points2:
    ends_m = [end[:2] for move in scene.moves for end in (move.pick_m, move.place_m)]
    return np.vstack([*(each.outline_m for each in (scene.observation, scene.goal, scene.result) if each), *ends_m])


def _photograph(seen: Observation, window: Grid) -> ColorImage:
    picture = colors.camera_picture(seen.frame)
    assert picture is not None
    return _from_above(picture, seen, window)


def _from_above(picture: ColorImage, seen: Observation, window: Grid) -> ColorImage:
    """Each cell takes the pixel that shows it at its height. What the camera did not see is white."""
    points_m = window.to_table(np.indices((window.cells,) * 2)[::-1].reshape(2, -1).T)
    height_m = seen.grid.resample(colors.smooth_height_m(seen), window).ravel()
    zoom = picture.shape[1] / seen.frame.intrinsics.width
    pixels = (seen.viewpoint.to_pixels(lifted(points_m, height_m)) + 0.5) * zoom - 0.5
    where = pixels.reshape(window.cells, window.cells, 2).astype(np.float32)
    return cv2.remap(picture, where, None, cv2.INTER_LINEAR, borderValue=(255, 255, 255))


def _over_backdrop(axes: Axes, scene: Scene, window: Grid, grid: Grid, overlay: ColorImage) -> None:
    grey, laid = _backdrop(scene, window), grid.resample(overlay, window)
    _show(axes, window, (grey + (laid[..., :3] - grey) * laid[..., 3:] / 255).astype(np.uint8))


def _backdrop(scene: Scene, window: Grid) -> ColorImage:
    grey = colors.backdrop(scene.observation.frame)
    assert grey is not None
    return _from_above(grey, scene.observation, window)


def _lines(axes: Axes, scene: Scene, window: Grid, faint_m: Floats, strong_m: Floats) -> None:
    _show(axes, window, _backdrop(scene, window))
    axes.add_collection(LineCollection(list(faint_m), colors="white", linewidths=0.25, alpha=0.5), autolim=False)
    axes.add_collection(LineCollection(list(strong_m), colors=_MOVE_COLORS[1], linewidths=0.4), autolim=False)


def _show(axes: Axes, window: Grid, picture: ColorImage) -> None:
    (left, top), (right, bottom) = window.to_table([(-0.5, -0.5), (window.cells - 0.5,) * 2])
    axes.imshow(picture, extent=(left, right, bottom, top), interpolation="none")
    axes.set_autoscale_on(False)


def _against_goal(axes: Axes, scene: Scene) -> Key:
    if scene.goal:
        _outline(axes, scene.goal.outline_m, "white", "--")
    return Key("Dashed: sub-goal" if scene.goal else "")


def _outline(axes: Axes, outline_m: Points2, color: str, style: str = "-") -> None:
    corners_m = cv2.approxPolyDP(outline_m.astype(np.float32), 0.002, closed=True)[:, 0]
    axes.plot(*np.vstack([corners_m, corners_m[:1]]).T, style, color=color, linewidth=0.6, path_effects=_halo(1.2))


def _halo(width_pt: float) -> list[AbstractPathEffect]:
    return [withStroke(linewidth=width_pt, foreground="black")]
