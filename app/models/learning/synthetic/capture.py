"""What a lab's lamps and its camera make of a canvas."""

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Mask
from app.models.cloth.sensor import blotches
from app.models.geometry import similarity
from app.models.learning.synthetic.canvas import Canvas, fine, log_uniform
from app.models.learning.synthetic.materials import shaded

_COARSE = 4


def photographed(canvas: Canvas, rng: np.random.Generator) -> tuple[ColorImage, Floats]:
    """Under uneven light, with shadows and reflections; and how much each pixel glares."""
    rows, columns = (side // _COARSE for side in canvas.shape)
    x, y = np.meshgrid(np.linspace(-1, 1, columns, dtype=np.float32), np.linspace(-1, 1, rows, dtype=np.float32))
    light = np.ones((rows, columns), np.float32)
    for _ in range(rng.choice([0, 0, 1, 2])):  # of things out of view
        shadow = rng.random(2) * (columns, rows) + rng.normal(0, rng.uniform(0.1, 0.5, 2) * rows, (5, 2))
        drawn = cv2.fillPoly(np.ones_like(light), [fine(shadow)], rng.uniform(0.45, 0.9), shift=3)
        light *= cv2.GaussianBlur(drawn, (0, 0), log_uniform(rng, 0.4, 5))
    light *= rng.triangular(0.7, 1, 1.45) + rng.uniform(0, 0.15) * blotches(rng, rows, columns, rows / 2)
    light *= 1 - rng.uniform(0, 0.55) ** 2 * (x * x + y * y)
    light = cv2.resize(light, canvas.size_px) * _cast_shadows(canvas, rng)
    glare = np.zeros((rows, columns), np.float32)
    for _ in range(rng.choice([0, 0, 0, 1, 2, 4])):
        (u, v), (wide, high) = rng.uniform(-1, 1, 2), (log_uniform(rng, 0.04, 0.6) for _ in "xy")
        spot = (np.square((x - u) / wide) + np.square((y - v) / high)) ** rng.choice([1, 1, 3])
        glare += log_uniform(rng, 0.15, 2.5) * np.exp(-np.minimum(spot, 30))
    glare = cv2.resize(glare, canvas.size_px) * (1 - canvas.cloth)  # cloth is matt
    color = shaded(canvas.color, light)
    if glare.any():
        glare *= 1 + rng.uniform(0, 0.25) * blotches(rng, *canvas.shape, rng.uniform(1.5, 8))
        color = cv2.add(color, cv2.merge([cv2.convertScaleAbs(glare, alpha=200)] * 3))
    color = cv2.GaussianBlur(color, (0, 0), rng.uniform(0.3, 0.8))
    if rng.random() < 0.25:
        color = cv2.imdecode(cv2.imencode(".jpg", color, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))))[1], 1)
    return color, glare


def _cast_shadows(canvas: Canvas, rng: np.random.Generator) -> Floats:
    height_m, light = np.clip(canvas.height_m, -0.02, 0.15), np.ones(canvas.shape, np.float32)
    way, depth = rng.normal(0, 0.7, 2) / canvas.pixel_m, rng.uniform(0, 0.45)
    for level_m in (0.004, 0.02, 0.08):
        shift = similarity(shift=way * level_m)[:2]
        over_m = cv2.warpAffine(height_m, shift, canvas.size_px, borderMode=cv2.BORDER_REPLICATE) - height_m
        blur_px = 2 + int(min(20, level_m / canvas.pixel_m * rng.uniform(0.2, 1)))
        light *= 1 - depth * cv2.blur(np.clip(over_m / level_m - 0.3, 0, 1), (blur_px, blur_px))
    return light


def sensed(canvas: Canvas, glare: Floats, rng: np.random.Generator) -> tuple[Floats, Mask]:
    """Heights as a depth camera gives them, and where it gives any."""
    shape, height_m = canvas.shape, canvas.height_m
    patchy = blotches(rng, *shape, log_uniform(rng, 2, 20))
    holes = patchy > rng.choice([9, 3, 2.3, 1.5], p=[0.3, 0.3, 0.3, 0.1])
    if rng.random() < 0.3:
        holes |= (cv2.cvtColor(canvas.color, cv2.COLOR_RGB2GRAY) < rng.uniform(25, 60)) & (
            patchy < rng.uniform(-0.5, 4)
        )
    if rng.random() < 0.6:
        holes |= glare > rng.uniform(0.5, 1.2)
    if rng.random() < 0.6:  # the projector's shadow beside a step
        holes |= np.roll(height_m, rng.choice([-3, -2, -1, 1, 2, 3]), axis=1) - height_m > log_uniform(rng, 0.008, 0.06)
    if rng.random() < 0.06:  # a dark or shiny table, or a cloth that swallows the light
        holes |= ((canvas.cloth > 0.5) == (rng.random() < 0.5)) & (patchy < rng.uniform(0, 4))
    if rng.random() < 0.3:
        holes[:, : rng.integers(1, shape[1] // 10)] = holes[: rng.integers(1, shape[0] // 12)] = True
    height_m = cv2.GaussianBlur(np.maximum(height_m, -0.2), (0, 0), log_uniform(rng, 0.3, 2.5))
    for size_px, most_m in (
        (log_uniform(rng, 1, 4), 0.003),
        (rng.uniform(4, 16), 0.003),
        (rng.uniform(60, 250), 0.006),
    ):
        height_m += np.float32(log_uniform(rng, 0.0001, most_m)) * blotches(rng, *shape, size_px)
    if rng.random() < 0.4:  # whole levels of depth, on a table that is not square to the camera
        step_m, slope = log_uniform(rng, 0.0005, 0.005), rng.normal(0, 0.1 * canvas.pixel_m, 2)
        table_m = np.add.outer(np.arange(shape[0]) * slope[0], np.arange(shape[1]) * slope[1]).astype(np.float32)
        height_m = np.rint((height_m + table_m) / step_m) * step_m - table_m
    askew = rng.choice([0, 0.3, 1, 2.5], p=[0.35, 0.35, 0.22, 0.08])
    register = cv2.getRotationMatrix2D(canvas.middle_px, 0, rng.normal(1, 0.012 * askew))
    register[:, 2] += rng.normal(0, 2.5 * askew, 2)
    height_m, holes = (
        cv2.warpAffine(each, register, canvas.size_px, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        for each in (height_m, holes.view(np.uint8))
    )
    return height_m, holes == 0
