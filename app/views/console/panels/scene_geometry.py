"""A cell, its cloth and its plans as shapes. No Qt, and no OpenGL."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.controllers.preview import Capsule, Preview
from app.hardware.kinematics.reach import ReachMap
from app.models.action import Action
from app.models.arrays import Floats, Points3
from app.models.camera import Viewpoint
from app.models.frame import Frame
from app.models.geometry import lifted, transform
from app.models.layers import GhostLayer
from app.models.layout import Layout
from app.models.observation import Observation
from app.models.obstacles import Obstacles
from app.views.console.panels.scene_shapes import (
    Cloud,
    Shape,
    Surface,
    box_edges,
    box_surface,
    capsule_surface,
    grid_triangles,
    joined,
    lines,
    lit,
    polyline,
    quads,
    rgba,
)
from app.views.reports.colors import height_colors

DECLARED, SEEN = "#8d99ab", "#f77fd8"
_TABLE, _RULING, _LINK, _DARK_LINK = "#2c333d", "#7f8da1", "#e9edf2", "#78828f"
_DARK_PARTS = ("base", "tool", "camera", "flange")
_INSET = 0.95
"""Of the dark parts, whose round ends would otherwise flicker through those of their neighbours."""
_ARM_COLORED_PARTS = ("hand", "fingers")
_TABLE_TOP_M = -0.008
"""Below the noise of a depth camera, whose points would otherwise dip in and out of it."""
_OVER_POINTS_M = 0.006
_RULING_M, _ELBOW_HEIGHT_M = 0.1, 0.8
_FURTHEST_SHOWN_M = 0.6
_MOST_POINTS, _MOST_STILL_POINTS = 14_000, 110_000
_TWIN_CELLS = 64
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def table_extent_m(layout: Layout | None) -> Floats:
    """(low or high, 2): under the workspace and every base, in whole rulings."""
    if layout is None:
        return np.array([(-0.5, -0.5), (0.5, 0.5)])
    around_m = [arm.base_m + side for arm in layout.arms.values() for side in (-0.12, 0.12)]
    around_m += [
        np.array(end[:2]) for box in (layout.workspace, *layout.obstacles.values()) for end in (box.low_m, box.high_m)
    ]
    rulings = np.array(around_m) / _RULING_M
    return _RULING_M * np.array([np.floor(rulings.min(axis=0) - 0.1), np.ceil(rulings.max(axis=0) + 0.1)])


def bounds_m(layout: Layout | None, jointed: bool) -> Floats:
    """(low or high, 3): what a view takes in at first. The bases of floating grippers show nothing."""
    if layout is None or jointed:
        return lifted(table_extent_m(layout), (0.0, _ELBOW_HEIGHT_M))
    box_m = np.add([layout.workspace.low_m, layout.workspace.high_m], [(-0.05, -0.05, 0), (0.05, 0.05, 0.1)])
    middle_m = lifted(box_m.mean(axis=0)[:2])
    return box_m.clip(middle_m - _FURTHEST_SHOWN_M, middle_m + _FURTHEST_SHOWN_M)


def cloth_bounds_m(seen: Observation) -> Floats:
    """(low or high, 3), with room above for a gripper's path."""
    ends_m = np.array([seen.outline_m.min(axis=0), seen.outline_m.max(axis=0)])
    return lifted(ends_m + 0.1 * seen.size_m * np.array([[-1], [1]]), (0.0, 0.4 * seen.size_m))


def table_under(bounds_m: Floats) -> list[Shape]:
    rulings = bounds_m[:, :2] / _RULING_M
    return _ruled_table(_RULING_M * np.array([np.floor(rulings[0]), np.ceil(rulings[1])]), None)


def table(layout: Layout | None) -> list[Shape]:
    return _ruled_table(table_extent_m(layout), layout)


def _ruled_table(extent_m: Floats, layout: Layout | None) -> list[Shape]:
    """With a line every 10 cm, and the workspace's edges."""
    (left, near), (right, far) = extent_m
    rulings = [((x, near), (x, far)) for x in np.arange(left, right + 1e-6, _RULING_M)]
    rulings += [((left, y), (right, y)) for y in np.arange(near, far + 1e-6, _RULING_M)]
    marks = [lines(lifted(rulings, _TABLE_TOP_M / 2), rgba(_RULING, 0.22))]
    if layout:
        box = layout.workspace
        marks.append(box_edges([(*box.low_m[:2], max(0.0, box.low_m[2])), box.high_m], rgba(_RULING, 0.3)))
    return [box_surface(lifted(extent_m, (-0.04, _TABLE_TOP_M)), rgba(_TABLE)), joined(marks)]


def obstacle_boxes(layout: Layout | None, seen: Obstacles) -> list[Shape]:
    """The boxes that the gate keeps the arms clear of."""
    declared_m = [(box.low_m, box.high_m) for box in layout.obstacles.values()] if layout else []
    shapes: list[Shape] = []
    for boxes_m, color in ((declared_m, DECLARED), ([ends_m for _, *ends_m in seen.boxes_m], SEEN)):
        if boxes_m:
            shapes += [
                box_edges(np.array(boxes_m), rgba(color, 0.8)),
                box_surface(np.array(boxes_m), rgba(color, 0.45)),
            ]
    return shapes


def arm_surface(
    arms: Sequence[Sequence[Capsule]], colors: Sequence[str], blamed: tuple[int, str, str] | None = None
) -> Surface:
    """Each hand in its arm's colour. `blamed` gives an arm, a part, and a colour for that."""

    def color_of(arm: int, part: str) -> str:
        if blamed and blamed[:2] == (arm, part):
            return blamed[2]
        return colors[arm] if part in _ARM_COLORED_PARTS else _DARK_LINK if part in _DARK_PARTS else _LINK

    every = [(each, rgba(color_of(arm, each.name))) for arm, capsules in enumerate(arms) for each in capsules]
    ends_m, radii_m = (
        [each.ends_m for each, _ in every],
        [each.radius_m * _INSET ** (each.name in _DARK_PARTS) for each, _ in every],
    )
    return capsule_surface(np.array(ends_m), np.array(radii_m), np.array([color for _, color in every]))


def faded(surface: Surface, opacity: float) -> Surface:
    return surface._replace(colors=surface.colors * (1, 1, 1, opacity))


def point_cloud(frame: Frame, viewpoint: Viewpoint, still: bool = False) -> list[Shape]:
    """Thinned evenly, and less where it is drawn only once. A camera without colour shows heights."""
    if frame.depth_m is None:
        return []
    stride = int(np.ceil(np.sqrt(frame.depth_m.size / (_MOST_STILL_POINTS if still else _MOST_POINTS))))
    rows, columns = (stride * each for each in np.nonzero(frame.depth_m[::stride, ::stride]))
    if not len(rows):
        return []
    depth_m, lens = frame.depth_m[rows, columns], viewpoint.intrinsics
    points_m = transform(viewpoint.table_from_camera, lens.rays(np.c_[columns, rows]) * depth_m[:, None])
    colors = height_colors(points_m[None, :, 2], 0.0, 0.05)[0] if frame.color is None else frame.color[rows, columns]
    return [Cloud(points_m, lifted(colors / 255, 1.0), stride * (1 + still) * float(np.median(depth_m)) / lens.fx)]


def view_corners_m(viewpoint: Viewpoint) -> Points3 | None:
    """(4, 3): where the picture's corners meet the table; None where one of them looks past it."""
    right, bottom = viewpoint.intrinsics.width - 1, viewpoint.intrinsics.height - 1
    corners_px = [(0, 0), (right, 0), (right, bottom), (0, bottom)]
    downwards = viewpoint.intrinsics.rays(corners_px) @ viewpoint.table_from_camera[2, :3] < -0.05
    return viewpoint.to_table(corners_px) if downwards.all() else None


def camera_frustum(viewpoint: Viewpoint) -> list[Shape]:
    if (corners_m := view_corners_m(viewpoint)) is None:
        return []
    eye_m = viewpoint.table_from_camera[:3, 3]
    near_m = eye_m + 0.08 * (corners_m - eye_m)
    body = [*((eye_m, each) for each in near_m), *zip(near_m, np.roll(near_m, 1, axis=0), strict=True)]
    rays = np.stack([near_m, corners_m], axis=1)
    return [joined([lines(np.array(body), rgba(_LINK, 0.8)), lines(rays, rgba(_LINK, 0.1))])]


def twin_surface(ghost: GhostLayer, color: str) -> list[Shape]:
    """The cloth as the twin expects it to lie, just above the points of the cloth as it lies."""
    grid = ghost.grid.divided(_TWIN_CELLS)
    cover = ghost.grid.resample(ghost.mask, grid)
    height_m = ghost.grid.resample(ghost.height_m * ghost.mask, grid) / np.maximum(cover, 1e-6)
    cells = np.indices(cover.shape)[::-1].reshape(2, -1).T
    points_m = lifted(grid.to_table(cells), height_m.ravel() + _OVER_POINTS_M)
    triangles = grid_triangles(*cover.shape)[:, ::-1]
    triangles = triangles[(cover.ravel()[triangles] > 0.5).all(axis=1)]
    if not len(triangles):
        return []
    down, across = np.gradient(height_m, grid.cell_m)
    normals = lifted(np.stack([-across, down], axis=-1), 1.0)
    colors = lit(rgba(color, 0.55), normals / np.linalg.norm(normals, axis=-1, keepdims=True))
    contours, _ = cv2.findContours(ghost.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    level_m = float(np.median(height_m[cover > 0.5])) + _OVER_POINTS_M
    rims_m = [ghost.grid.to_table(cv2.approxPolyDP(each, 1.0, True)[:, 0]) for each in contours]
    rims = [polyline(lifted(np.vstack([each, each[:1]]), level_m), rgba(color), 2.0) for each in rims_m]
    return [Surface(points_m, colors, triangles), joined(rims)]


def planned_paths(preview: Preview, colors: Sequence[str]) -> list[Shape]:
    """Thick where the gripper holds cloth, with a bead where it closes or opens."""
    shapes: list[Shape] = []
    for tips_m, closed, color in zip(preview.tips_m.swapaxes(0, 1), preview.closed.T, colors, strict=False):
        steps_m, holds = np.stack([tips_m[:-1], tips_m[1:]], axis=1), closed[:-1].astype(bool)
        shapes.append(lines(steps_m[~holds], rgba(color, 0.65), 1.5))
        if holds.any():
            beads_m = tips_m[1:][np.diff(closed.astype(int)) != 0]
            shapes += [lines(steps_m[holds], rgba(color), 4.0), _beads(beads_m, 0.008, rgba(color))]
    return shapes


def refusal_marks(moves: Action, place_m: Sequence[float] | None, color: str) -> list[Shape]:
    """The moves that were refused, and the place at which the limit is broken with a plumb line to the table."""
    shapes: list[Shape] = []
    if moves:
        ends_m = lifted([(move.pick_m[:2], move.place_m[:2]) for move in moves], 2 * _OVER_POINTS_M)
        shapes += [lines(ends_m, rgba(color), 2.0), _beads(ends_m.reshape(-1, 3), 0.006, rgba(color))]
    if place_m is not None:
        foot_m, turns = lifted(place_m[:2], _OVER_POINTS_M), np.linspace(0, 2 * np.pi, 33)
        ring = polyline(foot_m + 0.04 * lifted(np.c_[np.cos(turns), np.sin(turns)]), rgba(color), 2.5)
        shapes += [
            joined([ring, lines(np.array([place_m, foot_m]), rgba(color))]),
            _beads(np.array([place_m]), 0.014, rgba(color)),
        ]
    return shapes


def reach_tiles(reach: ReachMap, colors: Sequence[str], both: str, viewpoint: Viewpoint | None) -> list[Shape]:
    """In the colour of the arm that gets there, or of `both`. Faint where the camera would not see the cloth."""
    shown = reach.reached.any(axis=0)
    by, centres_m = reach.reached[:, shown], reach.centres_m[shown]
    if not shown.any():
        return []
    palette = np.array([rgba(each, 0.55) for each in (*colors, both)])
    tints = palette[np.where(by.sum(axis=0) > 1, -1, by.argmax(axis=0))]
    if viewpoint and (view_m := view_corners_m(viewpoint)) is not None:
        outline_m = view_m[:, :2].astype(np.float32)
        tints[[cv2.pointPolygonTest(outline_m, centre, False) < 0 for centre in centres_m.tolist()], 3] = 0.22
    return [quads(lifted(centres_m[:, None] + 0.86 * reach.cell_m * _SQUARE, 2 * _OVER_POINTS_M), tints)]


def _beads(centres_m: Points3, radius_m: float, color: Floats) -> Surface:
    count = len(centres_m)
    return capsule_surface(np.stack([centres_m] * 2, axis=1), np.full(count, radius_m), np.tile(color, (count, 1)))
