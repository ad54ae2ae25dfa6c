"""What a 3-D view is made of: coloured triangles, lines and points in the table frame. No Qt, and no OpenGL."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Floats, Indices, Points3

_SUN = np.array([-0.35, -0.55, 0.76])
_AROUND, _RINGS = 16, 5
_BOX_CORNERS = np.array(list(product((0, 1), repeat=3)))
_BOX_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


class Surface(NamedTuple):
    points_m: Points3
    colors: Floats
    """(points, 4): red, green, blue and opacity from 0 to 1, with the light already on them."""
    triangles: Indices
    """(triangles, 3), anticlockwise from outside."""


class Lines(NamedTuple):
    points_m: Points3
    """(2 × lines, 3): each line's start, then its end."""
    colors: Floats
    width_px: float = 1.0


class Cloud(NamedTuple):
    points_m: Points3
    colors: Floats
    spacing_m: float


type Shape = Surface | Lines | Cloud


def rgba(color: str, opacity: float = 1.0) -> Floats:
    return np.append(np.frombuffer(bytes.fromhex(color[1:]), np.uint8) / 255, opacity)


def lit(colors: Floats, normals: Points3) -> Floats:
    """Under a sky and a sun that stay where they are, so that turning the view costs no new colours."""
    light = 0.42 + 0.14 * normals[..., 2] + 0.5 * np.maximum(normals @ _SUN, 0) + 0.12 * np.maximum(-normals @ _SUN, 0)
    return (colors * np.minimum(np.stack([light, light, light, np.ones_like(light)], axis=-1), 1)).reshape(-1, 4)


def capsule_surface(ends_m: Points3, radii_m: Floats, colors: Floats) -> Surface:
    """Of (capsules, 2, 3) ends, each capsule in one of (capsules, 4) colours."""
    normals, end, triangles = _unit_capsule()
    along = ends_m[:, 1] - ends_m[:, 0] + (0, 0, 1e-9)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    across = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    turned = normals @ np.stack([across, np.cross(along, across), along], axis=1)
    points_m = ends_m[:, end] + radii_m[:, None, None] * turned
    triangles = triangles + len(normals) * np.arange(len(ends_m))[:, None, None]
    return Surface(points_m.reshape(-1, 3), lit(colors[:, None], turned), triangles.reshape(-1, 3))


def quads(corners_m: Points3, colors: Floats) -> Surface:
    """Of (quads, 4, 3) corners, with one colour for all or one for each."""
    numbers = np.arange(4 * len(corners_m)).reshape(-1, 4)
    colors = np.broadcast_to(colors, (len(corners_m), 4)).repeat(4, axis=0)
    return Surface(corners_m.reshape(-1, 3), colors, _halved(numbers))


def box_surface(boxes_m: ArrayLike, color: Floats) -> Surface:
    """Of (boxes, low or high, 3)."""
    faces_m = _corners_m(boxes_m)[:, _BOX_FACES].reshape(-1, 4, 3)
    normals = np.tile(np.kron(np.eye(3), [[-1], [1]]), (len(faces_m) // 6, 1))
    return quads(faces_m, lit(color, normals))


def box_edges(boxes_m: ArrayLike, color: Floats) -> Lines:
    edges = [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]
    return lines(_corners_m(boxes_m)[:, edges], color)


def lines(ends_m: ArrayLike, color: Floats, width_px: float = 1.0) -> Lines:
    """Of (..., 2, 3) ends."""
    points_m = np.reshape(ends_m, (-1, 3))
    return Lines(points_m, np.tile(color, (len(points_m), 1)), width_px)


def polyline(points_m: Points3, color: Floats, width_px: float = 1.0) -> Lines:
    return lines(np.stack([points_m[:-1], points_m[1:]], axis=1), color, width_px)


def joined(parts: Sequence[Lines]) -> Lines:
    """At the first one's width. Each shape on show costs a call to the graphics driver."""
    points_m, colors, widths_px = zip(*parts, strict=True)
    return Lines(np.vstack(points_m), np.vstack(colors), widths_px[0])


def grid_triangles(rows: int, columns: int) -> Indices:
    """Over points that are numbered row by row."""
    at = np.arange(rows * columns).reshape(rows, columns)
    return _halved(np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=-1).reshape(-1, 4))


def _halved(corners: Indices) -> Indices:
    return corners[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3)


def _corners_m(boxes_m: ArrayLike) -> Points3:
    return np.reshape(boxes_m, (-1, 2, 3))[:, _BOX_CORNERS, np.arange(3)]


@cache
def _unit_capsule() -> tuple[Points3, Indices, Indices]:
    """Along z: each vertex's normal and the end that it belongs to, and the triangles."""
    rise = np.linspace(0, np.pi / 2, _RINGS)
    up, around = np.meshgrid(np.r_[-rise[::-1], rise], np.linspace(0, 2 * np.pi, _AROUND + 1), indexing="ij")
    normals = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], axis=-1)
    return normals.reshape(-1, 3), np.repeat([0, 1], up.size // 2), grid_triangles(*up.shape)
