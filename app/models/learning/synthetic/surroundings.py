"""What else is in a made-up picture: the table, mats, tools and boxes, the light and the camera's flaws."""

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Indices, Mask, Pixels
from app.models.cloth.sensor import blotches
from app.models.garments.face import random_color
from app.models.geometry import similarity, transform
from app.models.learning.synthetic.materials import Materials, scribble, shaded

_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)
_CIRCLE = np.column_stack([f(np.linspace(0, 2 * np.pi, 20, endpoint=False)) for f in (np.cos, np.sin)])


def table(materials: Materials, rng: np.random.Generator, rows: int, columns: int) -> ColorImage:
    """Often with its edge in view, or a mat that fills most of the picture: straight edges that are no towel's."""
    color = materials.ground(rng, rows, columns)
    if rng.random() < 0.4:
        turn = float(rng.choice([rng.normal(0, 0.03), rng.normal(0, 0.3)]))
        centre = np.array([columns, rows]) / 2 + rng.normal(0, (0.08 * columns, 0.03 * rows))
        half = rows * np.array([rng.uniform(0.47, 1.0), rng.uniform(0.45, 0.6)])
        corners = transform(similarity(turn, centre), _SQUARE * half * rng.normal(1, 0.015, (4, 2)))
        plain = np.full_like(color, random_color(rng))
        mat = plain if rng.random() < 0.5 else materials.ground(rng, rows, columns)
        cv2.copyTo(mat, cv2.fillPoly(np.zeros((rows, columns), np.uint8), [corners.astype(np.int32)], 1), color)
        for corner in corners if rng.random() < 0.4 else ():
            scribble(color, centre + 0.85 * (corner - centre), 7, rng)
    return color


def put_thing(color: ColorImage, rng: np.random.Generator, largest_px: float = 45) -> Mask:
    """Draw a box, a tin, a tool or a cable anywhere, and give the pixels that it covers."""
    covered = np.zeros(color.shape[:2], np.uint8)
    size_px, paint = rng.uniform(6, largest_px), np.array(random_color(rng))
    place = similarity(rng.uniform(0, 2 * np.pi), rng.uniform(0, 1, 2) * color.shape[1::-1], size_px)
    style = rng.choice(["box", "tin", "tool", "cable"], p=[0.35, 0.2, 0.3, 0.15])
    if style == "cable":
        turns = np.cumsum(np.cumsum(rng.normal(0, 0.06, 30)))
        line = [transform(place, 0.2 * np.cumsum([np.cos(turns), np.sin(turns)], axis=1).T).astype(np.int32)]
        width = int(rng.integers(1, 5))
        cv2.polylines(color, line, False, paint.tolist(), width, cv2.LINE_AA)
        return cv2.polylines(covered, line, False, 1, width) > 0
    if style == "tool":
        parts = [_SQUARE * (1.6, rng.uniform(0.04, 0.2)), _CIRCLE * rng.uniform(0.15, 0.7, 2) + (1.2, 0)]
    else:
        parts = [(_SQUARE if style == "box" else _CIRCLE) * (1, rng.uniform(0.3, 1))]
    lean = rng.normal(0, (0.08 if style == "tool" else 0.3) * size_px, 2)
    for part in parts:
        foot = transform(place, part)
        for start, end in zip(foot, np.roll(foot, 1, axis=0), strict=True):
            facing = 0.6 + 0.3 * np.sin(np.arctan2(*(end - start)))
            _fill(color, covered, np.array([start, end, end + lean, start + lean]), paint * facing)
        _fill(color, covered, foot + lean, paint)
        paint = np.array(random_color(rng))
    if style == "box" and rng.random() < 0.5:
        scribble(color, place[:2, 2] + lean, 0.4 * size_px, rng)
    return covered > 0


def photographed(color: ColorImage, rng: np.random.Generator) -> ColorImage:
    """Under uneven light and the shadows of things out of view, through a lens that is never quite sharp."""
    rows, columns = color.shape[0] // 4, color.shape[1] // 4
    light = np.ones((rows, columns), np.float32)
    if rng.random() < 0.35:
        shadow = rng.uniform(0, 1, 2) * (columns, rows) + rng.normal(0, 0.4 * rows, (5, 2))
        cv2.fillPoly(light, [shadow.astype(np.int32)], rng.uniform(0.55, 0.9))
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.6, 5))
    light *= rng.uniform(0.85, 1.15) + rng.uniform(0, 0.13) * blotches(rng, rows, columns, rows)
    return cv2.GaussianBlur(shaded(color, cv2.resize(light, color.shape[1::-1])), (0, 0), rng.uniform(0.4, 0.8))


def _fill(color: ColorImage, covered: Indices, polygon: Pixels, paint: Floats) -> None:
    cv2.fillPoly(color, [polygon.astype(np.int32)], paint.tolist(), cv2.LINE_AA)
    cv2.fillPoly(covered, [polygon.astype(np.int32)], 1)
