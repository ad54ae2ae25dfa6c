"""Pictures of cloth folded like paper, drawn from geometry alone so that tests know the truth."""

import cv2
import numpy as np

from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.frame import Frame
from app.models.geometry import lifted, similarity, transform
from app.models.perception.observe import observe

LENS = Intrinsics.centred(640, 480, 600.0)
ABOVE = Viewpoint(LENS, looking_down(0.8))
BLUE, PINK, WHITE = (40, 90, 200), (230, 120, 170), (215, 212, 205)


def towel(width_m=0.3, length_m=0.3, turn_rad=0.0, centre_m=(0.0, 0.0)):
    """The corners, anticlockwise from the lower left."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width_m / 2, length_m / 2)
    return transform(similarity(turn_rad, centre_m), corners)


def folded(corners_m, pick_m, place_m):
    """The part that stays and the flap, after the mirror fold that takes `pick_m` to `place_m`."""
    across = np.subtract(place_m, pick_m) / np.linalg.norm(np.subtract(place_m, pick_m))
    beyond_m = (corners_m - np.add(pick_m, place_m) / 2) @ across
    parts = [], []
    for a, b, at_a, at_b in zip(corners_m, np.roll(corners_m, -1, 0), beyond_m, np.roll(beyond_m, -1), strict=True):
        if at_a >= 0:
            parts[0].append(a)
        if at_a <= 0:
            parts[1].append(a - 2 * at_a * across)
        if at_a * at_b < 0:
            for part in parts:
                part.append(a + (b - a) * at_a / (at_a - at_b))
    return [np.array(part) for part in parts]


def covered(polygon_m, viewpoint=ABOVE, height_m=0.0):
    """The share of each pixel that a convex polygon covers."""
    corners = viewpoint.to_pixels(lifted(polygon_m, height_m))
    edges = np.roll(corners, -1, 0) - corners
    edges *= np.sign(cv2.contourArea(corners.astype(np.float32), oriented=True))
    x, y = np.arange(viewpoint.intrinsics.width), np.arange(viewpoint.intrinsics.height)[:, None]
    inside_px = [
        (dx * (y - y0) - dy * (x - x0)) / np.hypot(dx, dy)
        for (x0, y0), (dx, dy) in zip(corners, edges, strict=True)
        if np.hypot(dx, dy) > 1e-6
    ]
    return np.clip(np.min(inside_px, axis=0) + 0.5, 0, 1)


def picture(layers, viewpoint=ABOVE, colors=(BLUE, PINK), table=WHITE, layer_m=0.004, noise_m=0.0, seed=0):
    """A frame without mask or pose, and its true mask. `table` and each of `colors` may be a picture."""
    lens, pose = viewpoint.intrinsics, viewpoint.table_from_camera
    shape = lens.height, lens.width
    color, height_m, mask = np.zeros((*shape, 3)) + table, np.zeros(shape), np.zeros(shape, bool)
    for number, polygon_m in enumerate(layers):
        share = covered(polygon_m, viewpoint, (number + 1) * layer_m)
        color += share[..., None] * (colors[number % len(colors)] - color)
        height_m += layer_m * (share >= 0.5)
        mask |= share >= 0.5
    slant = lens.rays(np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height)))) @ pose[2, :3]
    depth_m = (height_m - pose[2, 3]) / slant
    if noise_m:
        rng = np.random.default_rng(seed)
        blotches = rng.standard_normal((2, lens.height // 6, lens.width // 6))
        errors, gaps = (cv2.resize(sheet, shape[::-1], interpolation=cv2.INTER_CUBIC) for sheet in blotches)
        depth_m = (depth_m + noise_m * errors) * (gaps < 2)
        color += rng.normal(0, 3, color.shape)
    return Frame(intrinsics=lens, color=color.clip(0, 255).astype(np.uint8), depth_m=depth_m), mask


def seen(layers, **scene):
    return observe(picture(layers, **scene)[0])


def iou(mask, other):
    return (mask & other).sum() / (mask | other).sum()
