"""The face of a flat garment: its fabric, prints, seams, hems and fine wrinkles."""

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Pixels, Points2
from app.models.cloth.patterns import Pattern
from app.models.cloth.sensor import blotches
from app.models.keypoints.materials import Materials, random_color, scribble, shaded

_SIDE_PX = 224
_ALONG = np.linspace(0, 1, 13)


def to_face(pattern: Pattern, points_m: Points2) -> Pixels:
    return _SIDE_PX * (0.5 + 0.45 * points_m * (1, -1) / np.abs(pattern.corners_m).max())


def sewn_face(pattern: Pattern, materials: Materials, rng: np.random.Generator) -> ColorImage:
    face = _Face(pattern, materials.fabric(rng, _SIDE_PX, _SIDE_PX), rng)
    if rng.random() < (0.5 if pattern.kind == "tshirt" else 0.15):
        scribble(face.color, np.array([0.5, 0.45]) * _SIDE_PX, rng.uniform(15, 45), rng)
    {"towel": _towel, "tshirt": _tshirt, "shorts": _shorts}[pattern.kind](face, rng)
    face.seam(to_face(pattern, pattern.rounded()[0]), width=2)
    return shaded(face.color, cv2.blur(face.light, (2, 2)) * _wrinkles(rng))


class _Face:
    def __init__(self, pattern: Pattern, color: ColorImage, rng: np.random.Generator) -> None:
        self.color, self.light = color, np.ones(color.shape[:2], np.float32)
        self.corners = to_face(pattern, pattern.corners_m)
        self._pattern, self._thread = pattern, rng.choice([rng.uniform(0.6, 0.92), rng.uniform(1.1, 1.3)], p=[0.8, 0.2])
        self._trim = random_color(rng) if rng.random() < 0.25 else None

    def edge(self, index: int, inset_px: float = 0.0) -> Pixels:
        line = to_face(self._pattern, self._pattern.edge_m(index, _ALONG))
        way = line[-1] - line[0]
        return line + inset_px * way[::-1] * (-1, 1) / np.linalg.norm(way)

    def seam(self, line: Pixels, width: int = 1) -> None:
        cv2.polylines(self.light, [_whole(line)], False, self._thread, width)

    def band(self, outer: Pixels, inner: Pixels) -> None:
        """A hem, which on some garments has a colour of its own."""
        if self._trim:
            cv2.fillPoly(self.color, [_whole(np.vstack([outer, inner[::-1]]))], self._trim, cv2.LINE_AA)
        self.seam(inner)

    def hem(self, index: int, width_px: float) -> None:
        self.band(self.edge(index, -2), self.edge(index, width_px))

    def opening(self, index: int, depth_px: float, band_px: float, shade: float, power: float = 2) -> None:
        """A neckline or waistband, behind which the inside of the back shows."""
        back = self.edge(index)
        front = back + np.outer(1 - np.abs(2 * _ALONG - 1) ** power, (0, depth_px))
        cv2.fillPoly(self.light, [_whole(np.vstack([back, front[::-1]]))], shade)
        self.seam(front)
        self.band(front, front + np.array([0, band_px]))


def _towel(face: _Face, rng: np.random.Generator) -> None:
    hem_px, stripe_px = rng.uniform(2, 7), rng.uniform(12, 35)
    if rng.random() < 0.35:
        for end in (0, 2):
            face.band(face.edge(end, stripe_px), face.edge(end, stripe_px * 1.4))
    for index in range(4 if rng.random() < 0.75 else 0):
        face.hem(index, hem_px)


def _tshirt(face: _Face, rng: np.random.Generator) -> None:
    sleeves, hem_px = random_color(rng) if rng.random() < 0.1 else None, rng.uniform(3, 8)
    for shoulder, top, bottom, armpit in face.corners[[[0, 11, 10, 9], [3, 4, 5, 6]]]:
        if sleeves:
            cv2.fillPoly(face.color, [_whole(np.array([shoulder, top, bottom, armpit]))], sleeves, cv2.LINE_AA)
        bow = np.outer(4 * _ALONG * (1 - _ALONG), (np.sign(_SIDE_PX / 2 - armpit[0]) * rng.uniform(1, 6), 0))
        face.seam(np.linspace(shoulder, armpit, len(_ALONG)) + bow)
    for index in (4, 7, 10):
        face.hem(index, hem_px)
    face.opening(1, rng.uniform(8, 30), rng.uniform(3, 7), rng.uniform(0.6, 1.05), rng.choice([1, 2, 2, 2.6]))


def _shorts(face: _Face, rng: np.random.Generator) -> None:
    left, right, crotch = face.corners[[0, 1, 4]]
    middle, hem_px = (left + right) / 2, rng.uniform(3, 14)
    face.seam(np.array([middle, crotch]), width=int(rng.integers(1, 3)))
    for index in (2, 5):
        face.hem(index, hem_px)
    if rng.random() < 0.6:
        for corner, outer in face.corners[[[0, 6], [1, 2]]]:
            start, end = corner + 0.45 * (middle - corner), corner + 0.3 * (outer - corner)
            face.seam(np.array([start, (start + 2 * end + middle) / 4 + (0, 6), end]))
    if rng.random() < 0.35:
        cords = middle + np.array([0, 10]) + np.cumsum(rng.normal((0, 7), 6, (2, 5, 2)), axis=1)
        cv2.polylines(face.color, list(_whole(cords)), False, random_color(rng), 2, cv2.LINE_AA)
    face.opening(0, rng.uniform(0, 18), rng.uniform(7, 18), rng.uniform(0.5, 1.1))


def _wrinkles(rng: np.random.Generator) -> Floats:
    """The light on ridges too fine for the simulator's particles."""
    heights = sum(
        size
        * np.abs(
            cv2.resize(blotches(rng, int(rng.integers(30, 110)), int(rng.integers(30, 110)), size), (_SIDE_PX,) * 2)
        )
        for size in (9, 22)
    )
    turned = cv2.warpAffine(
        heights,
        cv2.getRotationMatrix2D((_SIDE_PX / 2,) * 2, rng.uniform(0, 360), 1.45),
        (_SIDE_PX,) * 2,
    )
    slopes = cv2.Sobel(turned, -1, *rng.permutation(2).tolist(), ksize=5) / 128
    return 1 + np.clip(slopes * rng.uniform(0, 0.55) ** 2, -0.4, 0.3)


def _whole(pixels: Pixels) -> Pixels:
    return np.rint(pixels).astype(np.int32)
