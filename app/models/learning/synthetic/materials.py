"""Random surfaces for cloths, tables and things: woven from noise and stripes, or cut from photos."""

import string
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Mask
from app.models.cloth.sensor import blotches
from app.models.garments.face import random_color

_LEAST_SWATCH_PX = 36
_WOODS = np.array([(225, 195, 150), (190, 140, 85), (150, 95, 50), (85, 55, 35)], float)


@dataclass(frozen=True)
class Materials:
    """Without swatches from photos, every surface is made up."""

    fabrics: Sequence[ColorImage] = ()
    grounds: Sequence[ColorImage] = ()

    def fabric(self, rng: np.random.Generator, rows: int, columns: int) -> ColorImage:
        tile = _recolored(self.fabrics, rng) if self.fabrics and rng.random() < 0.5 else _made_up(rng)
        return _tiled(tile, rng, rows, columns)

    def ground(self, rng: np.random.Generator, rows: int, columns: int) -> ColorImage:
        if self.grounds and rng.random() < 0.3:
            return _tiled(_recolored(self.grounds, rng), rng, rows, columns)
        return _tiled((_made_up if rng.random() < 0.25 else _worktop)(rng), rng, rows, columns)


def swatches(color: ColorImage, region: Mask) -> list[ColorImage]:
    """The largest square well inside the region, if it is of some size."""
    room = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    _, half, _, (x, y) = cv2.minMaxLoc(room)
    half = int(half) - 4
    return [color[y - half : y + half, x - half : x + half].copy()] if 2 * half >= _LEAST_SWATCH_PX else []


def painted(color: Sequence[float] | Floats, rows: int, columns: int) -> ColorImage:
    return cv2.merge([np.full((rows, columns), level, np.uint8) for level in np.clip(color, 0, 255)])


def shaded(color: ColorImage, light: Floats) -> ColorImage:
    """Light also adds a little sheen, without which black cloth would show no wrinkles."""
    light = cv2.merge([light.astype(np.float32)] * 3)
    return cv2.subtract(cv2.multiply(color.astype(np.float32) + 14, light), (14, 14, 14, 0), dtype=cv2.CV_8U)


def scribble(picture: ColorImage, centre_px: Floats, reach_px: float, rng: np.random.Generator) -> None:
    """A print of letters and shapes."""
    for _ in range(rng.integers(1, 7)):
        at, color = centre_px + rng.uniform(-0.6, 0.6, 2) * reach_px, random_color(rng)
        if rng.random() < 0.5:
            word = "".join(rng.choice(list(string.ascii_letters), rng.integers(2, 7)))
            start = int(at[0] - 0.6 * reach_px), int(at[1])
            cv2.putText(picture, word, start, cv2.FONT_HERSHEY_SIMPLEX, reach_px * rng.uniform(0.006, 0.016), color, 2)
        else:
            cv2.fillPoly(picture, [(at + rng.normal(0, 0.25 * reach_px, (6, 2))).astype(np.int32)], color, cv2.LINE_AA)


def _recolored(tiles: Sequence[ColorImage], rng: np.random.Generator) -> ColorImage:
    tile = tiles[int(rng.integers(len(tiles)))]
    if rng.random() < 0.6:
        return tile
    return cv2.addWeighted(tile, 0.6, painted(random_color(rng), *tile.shape[:2]), rng.uniform(0.2, 0.7), -15)


def _tiled(tile: ColorImage, rng: np.random.Generator, rows: int, columns: int) -> ColorImage:
    turn_deg = rng.choice([0, 90, rng.uniform(0, 360)]) + rng.normal(0, 1.5)
    placing = cv2.getRotationMatrix2D(rng.uniform(0, len(tile), 2), turn_deg, rng.uniform(0.7, 2.0))
    return cv2.warpAffine(tile, placing, (columns, rows), borderMode=cv2.BORDER_REFLECT)


def _worktop(rng: np.random.Generator, side: int = 192) -> ColorImage:
    """What labs work on: laminate, foam, wood, a breadboard, a cutting mat, slotted aluminium, tiles."""
    style = rng.choice(["plain", "wood", "holes", "grid", "slots", "tiles"], p=[0.45, 0.19, 0.12, 0.12, 0.06, 0.06])
    grey = rng.choice([rng.uniform(5, 50), rng.uniform(50, 190), rng.uniform(190, 250)])
    tile = painted(random_color(rng) if rng.random() < 0.4 else rng.normal(grey, 4, 3), side, side)
    period, ink = int(rng.integers(5, 40)), rng.choice([rng.uniform(0, 0.8), rng.uniform(1.2, 2.5)], p=[0.75, 0.25])
    light, steps = np.ones((side, side), np.float32), np.arange(side)
    if style == "wood":
        tile = painted(_WOODS[rng.integers(len(_WOODS))] * rng.normal(1, 0.05, 3), side, side)
        rings = np.sin(cv2.resize(blotches(rng, side, 24, 12), (side, side)) * rng.uniform(2, 12))
        light += rng.uniform(0, 0.1) * rings + rng.uniform(0, 0.1) * cv2.resize(blotches(rng, side, 6, 2), (side, side))
        if rng.random() < 0.4:
            light *= rng.normal(1, 0.07, side)[steps // (3 * period), None].astype(np.float32)
    elif style == "holes":
        across = np.square(steps % period - period // 2)
        light[across + across[:, None] < max(1, (period * rng.uniform(0.06, 0.3)) ** 2)] = ink
    elif style == "grid":
        lines = steps % (period * rng.integers(1, 4)) < rng.integers(1, 3)
        light[lines], light[:, lines] = ink, ink
    elif style == "tiles":
        light[(steps // (2 * period) + steps[:, None] // (2 * period)) % 2 == 0] = ink
    elif style == "slots":
        light[steps % period < max(1, period * rng.uniform(0.1, 0.35))] = ink
    for size_px, most in ((rng.uniform(1, 3), 0.25), (rng.uniform(8, 60), 0.3)):  # grain and stains
        light *= 1 + rng.uniform(0, most) ** 2 * blotches(rng, side, side, size_px)
    return shaded(tile, light)


def _made_up(rng: np.random.Generator, side: int = 128) -> ColorImage:
    tile, other = (painted(random_color(rng), side, side) for _ in range(2))
    style = rng.choice(["plain", "stripes", "checks", "spots", "marble", "grain"], p=[0.45, 0.13, 0.13, 0.1, 0.09, 0.1])
    if style in ("stripes", "checks"):
        lines = np.arange(side) % (period := rng.integers(5, 64)) < max(1, period * rng.uniform(0, 0.5))
        tile[lines] = other[lines]
        if style == "checks":
            tile[:, lines] = tile[:, lines] // 2 + other[:, lines] // 2
    elif style == "spots":
        for color in (random_color(rng) for _ in range(rng.integers(1, 4))):
            tile[blotches(rng, side, side, rng.uniform(3, 14)) > rng.uniform(0.5, 1.5)] = color
    elif style == "marble":
        share = np.clip(0.3 + 0.25 * blotches(rng, side, side, rng.uniform(4, 40)), 0, 1)
        tile = cv2.blendLinear(other, tile, share, 1 - share)
    elif style == "grain":
        tile = shaded(tile, 1 + rng.uniform(0.03, 0.15) * cv2.resize(blotches(rng, side, 6, 2), (side, side)))
    return shaded(tile, 1 + rng.uniform(0, 0.25) ** 2 * blotches(rng, side, side, rng.uniform(1, 3)))
