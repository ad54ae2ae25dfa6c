"""What stands on a made-up table and is no cloth: boxes, tins, tools, cables, robots, hands and shoes."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Pixels
from app.models.cloth.sensor import blotches
from app.models.garments.face import random_color
from app.models.geometry import similarity, transform
from app.models.learning.synthetic.canvas import Canvas, fine, log_uniform
from app.models.learning.synthetic.materials import Materials, painted, scribble, shaded
from app.models.learning.synthetic.surroundings import SQUARE

_CIRCLE = np.column_stack([f(np.linspace(0, 2 * np.pi, 24, endpoint=False)) for f in (np.cos, np.sin)])
_SKIN = np.array([(245, 205, 180), (220, 165, 130), (175, 120, 85), (95, 60, 45)], float)
_METALS = np.array([(235, 235, 235), (185, 188, 192), (120, 122, 125), (30, 30, 32), (125, 165, 205), (235, 130, 30)])


def put_thing(canvas: Canvas, materials: Materials, rng: np.random.Generator, at_px: Pixels) -> None:
    size_px = min(log_uniform(rng, 0.015, 0.17) / canvas.pixel_m, 0.25 * canvas.size_px[1])
    place, style = similarity(rng.uniform(0, 2 * np.pi), at_px, size_px), rng.random()
    if style < 0.55:
        foot = (SQUARE * (1, rng.uniform(0.3, 1))) if style < 0.38 else _CIRCLE * rng.uniform(0.4, 0.9)
        face = materials.ground(rng, 64, 64) if rng.random() < 0.3 else painted(random_color(rng), 64, 64)
        for _ in range(rng.integers(3)):
            scribble(face, rng.uniform(15, 49, 2), 25, rng)
        _prism(canvas, transform(place, foot), log_uniform(rng, 0.014, 0.2), face, rng)
    elif style < 0.85:
        shaft, head = np.array([(-1.4, 0), (1.2, 0)]), np.array([1.2, 0]) + rng.normal(0, 0.3, (2, 2))
        for line, width in ((shaft, rng.uniform(0.06, 0.3)), (head, rng.uniform(0.2, 0.7))):
            _tube(canvas, [transform(place, line)], width * size_px, 0.0, random_color(rng), rng)
    else:
        turns = np.cumsum(np.cumsum(rng.normal(0, 0.06, 30)))
        line = transform(place, 0.3 * np.cumsum([np.cos(turns), np.sin(turns)], axis=1).T)
        _tube(canvas, [line], rng.uniform(0.003, 0.012) / canvas.pixel_m, 0.0, random_color(rng), rng)


def put_robot(canvas: Canvas, rng: np.random.Generator) -> None:
    """A base on its plate near the picture's edge, and mostly the arm that reaches in from there."""
    at_px = canvas.edge_px(rng)
    inward = canvas.middle_px - at_px
    at_px, radius_px = at_px + inward * rng.uniform(-0.15, 0.3), rng.uniform(0.04, 0.1) / canvas.pixel_m
    paints = _METALS[rng.choice(len(_METALS), 3, p=[0.25, 0.25, 0.15, 0.22, 0.1, 0.03])] * rng.uniform(0.6, 1.05)
    if rng.random() < 0.6:
        plate = transform(similarity(rng.normal(0, 0.1), at_px, radius_px), SQUARE * rng.uniform(1.1, 2.2, 2))
        face = painted(paints[2], 64, 64)
        for bolt in 32 + 25 * SQUARE:
            cv2.circle(face, bolt.astype(int).tolist(), 2, (25, 25, 25), -1, cv2.LINE_AA)
        _prism(canvas, plate, log_uniform(rng, 0.008, 0.05), face, rng)
    heading, level_m = np.arctan2(*inward[::-1]) + rng.normal(0, 0.9), rng.uniform(0.0, 0.15)
    for link in range(rng.integers(1, 5)):
        end_px = at_px + (link > 0) * rng.uniform(0.5, 4) * radius_px * np.array([np.cos(heading), np.sin(heading)])
        _tube(canvas, [np.array([at_px, end_px + 1])], 2 * radius_px, level_m, paints[0], rng)
        _prism(canvas, end_px + radius_px * rng.uniform(0.5, 1.1) * _CIRCLE, 0.03, painted(paints[1], 8, 8), rng)
        at_px, heading, radius_px = end_px, heading + rng.normal(0, 0.8), radius_px * rng.uniform(0.7, 1)
    if rng.random() < 0.4:
        put_gripper(canvas, rng, at_px)


def put_gripper(canvas: Canvas, rng: np.random.Generator, at_px: Pixels) -> None:
    place = similarity(rng.uniform(0, np.pi), at_px, log_uniform(rng, 0.02, 0.08) / canvas.pixel_m)
    for part in (SQUARE * (0.15, 0.3) + (0.7, 0.3), SQUARE * (0.15, 0.3) + (-0.7, 0.3), SQUARE * (1, 0.45)):
        paint = painted(_METALS[rng.integers(4)], 8, 8)
        _prism(canvas, transform(place, part), rng.uniform(0.02, 0.12), paint, rng)


def put_hand(canvas: Canvas, rng: np.random.Generator, at_px: Pixels) -> None:
    """With its forearm, which comes in over the picture's edge."""
    way = canvas.edge_px(rng) - at_px
    place = similarity(np.arctan2(way[1], way[0]), at_px, rng.uniform(0.85, 1.3) / canvas.pixel_m)
    skin, level_m = _SKIN[rng.integers(len(_SKIN))] * rng.normal(1, 0.04, 3), log_uniform(rng, 0.002, 0.1)
    spread, curl = rng.uniform(0.3, 1.2), rng.uniform(0.5, 1)
    tips = [
        (-0.04 - length * curl, spread * side)
        for length, side in ((0.06, -0.07), (0.08, -0.025), (0.085, 0.02), (0.075, 0.06), (0, 0.1))
    ]
    fingers = [transform(place, [(-0.01, 0.35 * y / spread), (x, y)]) for x, y in tips]
    _tube(canvas, fingers, 0.018 / canvas.pixel_m, level_m, skin, rng)
    _tube(canvas, [transform(place, [(0, 0), (2, rng.normal(0, 0.3))])], 0.075 / canvas.pixel_m, level_m, skin, rng)


def _prism(canvas: Canvas, foot_px: Pixels, height_m: float, face: ColorImage, rng: np.random.Generator) -> None:
    top_px = foot_px + canvas.lean_px(foot_px.mean(axis=0), height_m)
    if (part := canvas.around(np.vstack([foot_px, top_px]))) is None:
        return
    cut, corner_px = part
    shape = canvas.cloth[cut].shape
    top, cover, light = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8), np.ones(shape, np.float32)
    foot_px, top_px, sun = foot_px - corner_px, top_px - corner_px, rng.uniform(0, 2 * np.pi)
    for a, b in pairwise([*range(len(foot_px)), 0]):
        wall = [fine(np.array([foot_px[a], foot_px[b], top_px[b], top_px[a]]))]
        cv2.fillPoly(light, wall, 0.65 + 0.25 * np.sin(np.arctan2(*(foot_px[b] - foot_px[a])) + sun), shift=3)
        cv2.fillPoly(cover, wall, 1, shift=3)
    cv2.fillPoly(top, [fine(top_px)], 1, shift=3)
    light[top > 0] = 1
    color = shaded(cv2.resize(face, shape[::-1]), light)
    heights_m = np.where(top > 0, np.float32(height_m), np.float32(height_m / 2))
    canvas.lay(cv2.blur((cover | top).astype(np.float32), (2, 2)), color, heights_m, cut, cloth=False)


def _tube(
    canvas: Canvas,
    lines_px: list[Pixels],
    width_px: float,
    level_m: float,
    paint: Sequence[float] | Floats,
    rng: np.random.Generator,
) -> None:
    """Round in section, lit from one side, and now and then shiny."""
    if (part := canvas.around(np.vstack(lines_px), width_px / 2 + 3)) is None:
        return
    cut, corner_px = part
    cover = np.zeros(canvas.cloth[cut].shape, np.uint8)
    cv2.polylines(cover, [fine(line - corner_px) for line in lines_px], False, 1, max(1, round(width_px)), shift=3)
    inside = np.minimum(cv2.distanceTransform(cover, cv2.DIST_L2, 3) / max(width_px / 2, 1), 1)
    dome = cv2.blur(np.sqrt(inside * (2 - inside)), (3, 3))
    slope = cv2.Sobel(dome, -1, *rng.permutation(2).tolist()) * np.float32(rng.normal(0, 0.03) * width_px)
    light = 0.5 + 0.5 * dome + slope.clip(-0.3, 0.3) + rng.choice([0, 0, 0.5]) * inside**6
    light *= 1 + rng.uniform(0, 0.08) * blotches(rng, cover.shape[0], cover.shape[1], max(2, width_px / 2))
    height_m = level_m + dome * (0.8 * width_px * canvas.pixel_m)
    cover = cv2.blur(cover.astype(np.float32), (2, 2))
    canvas.lay(cover, shaded(painted(paint, *cover.shape), light), height_m, cut, cloth=False)
