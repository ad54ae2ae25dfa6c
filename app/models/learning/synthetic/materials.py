"""Random surfaces for cloths, tables and things: woven from noise and stripes, or cut from photos."""

import string
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Mask
from app.models.cloth.sensor import blotches
from app.models.garments.face import random_color
from app.models.keypoints.coco import Example

_LEAST_SWATCH_PX = 44


@dataclass(frozen=True)
class Materials:
    """Without swatches from photos, every surface is made up."""

    fabrics: tuple[ColorImage, ...] = ()
    grounds: tuple[ColorImage, ...] = ()

    @classmethod
    def cut_from(cls, photos: Iterable[Example]) -> Materials:
        pairs = [(photo.picture(), photo.mask()) for photo in photos]
        fabrics, grounds = ([_swatch(color, mask == side) for color, mask in pairs] for side in (True, False))
        return cls(*(tuple(each for each in kept if len(each) >= _LEAST_SWATCH_PX) for kept in (fabrics, grounds)))

    def fabric(self, rng: np.random.Generator, rows: int, columns: int) -> ColorImage:
        return _surface(self.fabrics, rng, rows, columns)

    def ground(self, rng: np.random.Generator, rows: int, columns: int) -> ColorImage:
        return _surface(self.grounds if rng.random() < 0.75 else self.fabrics, rng, rows, columns)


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


def _swatch(color: ColorImage, region: Mask) -> ColorImage:
    """The largest square well inside the region."""
    room = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    _, half, _, (x, y) = cv2.minMaxLoc(room)
    half = max(0, int(half) - 4)
    return color[y - half : y + half, x - half : x + half].copy()


def _surface(swatches: tuple[ColorImage, ...], rng: np.random.Generator, rows: int, columns: int) -> ColorImage:
    if swatches and rng.random() < 0.55:
        tile, border = swatches[rng.integers(len(swatches))], cv2.BORDER_REFLECT
        if rng.random() < 0.4:
            tile = cv2.addWeighted(tile, 0.6, np.full_like(tile, random_color(rng)), 0.5, -10)
    else:
        tile, border = _made_up(rng), cv2.BORDER_REFLECT
    turn_deg = rng.choice([0, 90, rng.uniform(0, 360)])
    placing = cv2.getRotationMatrix2D(rng.uniform(0, len(tile), 2), turn_deg, rng.uniform(0.7, 2.0))
    return cv2.warpAffine(tile, placing, (columns, rows), borderMode=border)


def _made_up(rng: np.random.Generator, side: int = 128) -> ColorImage:
    tile = np.full((side, side, 3), random_color(rng), np.uint8)
    style = rng.choice(["plain", "stripes", "checks", "spots", "marble", "grain"], p=[0.45, 0.12, 0.1, 0.1, 0.1, 0.13])
    other = np.full_like(tile, random_color(rng))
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
