"""The table of a made-up picture, with its mat, its marks, its edge and the room beyond."""

import cv2
import numpy as np

from app.models.arrays import ColorImage, Mask
from app.models.garments.face import random_color
from app.models.geometry import similarity, transform
from app.models.learning.synthetic.canvas import Canvas, fine, log_uniform, projected
from app.models.learning.synthetic.materials import Materials, painted, scribble

SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)


def lay_table(canvas: Canvas, materials: Materials, rng: np.random.Generator) -> None:
    """Often with its edge in view, or a mat that fills most of the picture: straight edges that are no towel's."""
    canvas.color = canvas.slanted(materials.ground(rng, *canvas.shape))
    if rng.random() < 0.5:
        mat = _slab(canvas, rng, 0.6, 1.15)
        foam = painted(np.multiply(random_color(rng), rng.choice([0.3, 1])), *canvas.shape)
        face = foam if rng.random() < 0.5 else canvas.slanted(materials.ground(rng, *canvas.shape))
        cv2.copyTo(face, mat.view(np.uint8), canvas.color)
        thickness_m = log_uniform(rng, 0.0005, 0.03)
        canvas.height_m += np.float32(thickness_m) * (mat - np.float32(mat.mean() > rng.uniform(0.35, 0.65)))
    for _ in range(rng.choice([0, 0, 2, 6])):
        _mark(canvas, rng)
    if rng.random() < 0.35:
        beyond = ~_slab(canvas, rng, 0.75, 1.35)
        room = _room(canvas, materials, rng) if rng.random() < 0.7 else materials.ground(rng, *canvas.shape)
        cv2.copyTo(room, beyond.view(np.uint8), canvas.color)
        canvas.height_m[beyond] = rng.choice([-0.7, -log_uniform(rng, 0.005, 0.3), log_uniform(rng, 0.005, 0.3)])


def _slab(canvas: Canvas, rng: np.random.Generator, least: float, most: float) -> Mask:
    """A rectangle about the picture's middle, with sides as shares of the picture's."""
    place = similarity(rng.normal(0, rng.choice([0.02, 0.05, 0.25])), canvas.middle_px * rng.normal(1, 0.1, 2))
    corners_px = transform(place, SQUARE * canvas.middle_px * rng.uniform((least, max(least, 0.8)), most))
    return canvas.polygon(projected(canvas.from_above, corners_px))


def _mark(canvas: Canvas, rng: np.random.Generator) -> None:
    """Tape, a scratch, a label or a fiducial: paint with no height."""
    at_px, size_px, paint = canvas.anywhere_px(rng), canvas.size_px[0] * rng.uniform(0.015, 0.06), random_color(rng)
    place, style = similarity(float(rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])), at_px, size_px), rng.random()
    if style < 0.45:
        strip = SQUARE * (log_uniform(rng, 1, 20), rng.uniform(0.03, 0.4))
        cv2.fillPoly(canvas.color, [fine(transform(place, strip))], paint, cv2.LINE_AA, 3)
    elif style < 0.65:
        scribble(canvas.color, at_px, size_px, rng)
    else:
        cv2.fillPoly(canvas.color, [fine(transform(place, 1.3 * SQUARE))], (235, 235, 235), cv2.LINE_AA, 3)
        for cell in np.argwhere(np.pad(rng.random((3, 3)) < 0.5, 1, constant_values=True)):
            cv2.fillPoly(canvas.color, [fine(transform(place, 0.2 * SQUARE + 0.4 * cell - 0.8))], (20,) * 3, 8, 3)


def _room(canvas: Canvas, materials: Materials, rng: np.random.Generator) -> ColorImage:
    """Floor, furniture and cables, as shapes that hide one another."""
    room = materials.ground(rng, *canvas.shape) if rng.random() < 0.5 else painted(random_color(rng), *canvas.shape)
    for _ in range(rng.integers(5, 50)):
        place = similarity(rng.normal(0, 0.5), canvas.edge_px(rng), canvas.size_px[0] / 320)
        shape = SQUARE * (log_uniform(rng, 1, 70), log_uniform(rng, 1, 70)) + rng.normal(0, 15, 2)
        cv2.fillPoly(room, [fine(transform(place, shape))], random_color(rng), cv2.LINE_AA, 3)
    return room
