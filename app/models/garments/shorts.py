"""Shorts."""

import cv2
import numpy as np

from app.models.arrays import Floats, Points2
from app.models.garments.face import Face, random_color, whole
from app.models.garments.kind import GarmentKind


def _cut(rng: np.random.Generator) -> tuple[Points2, Floats]:
    """The waist is 1 wide."""
    length = np.exp(rng.uniform(np.log(0.52), np.log(1.8)))
    flare, slope, rise = rng.uniform(0.06, 0.42) / max(1, length), rng.uniform(0.03, 0.5), rng.uniform(0.55, 0.95)
    crotch_y = -min(rise, length + 0.5 * slope - rng.uniform(0.12, 0.3))
    spread = rng.uniform(0.08, 0.75)

    def leg() -> Points2:
        angle = flare + rng.normal(0, 0.035)
        outer = np.array([0.5 + length * np.sin(angle), -length * np.cos(angle)])
        inner_y = min(outer[1] - 0.65 * slope, crotch_y - 0.06)
        gap = (crotch_y - inner_y) * spread * rng.uniform(0.7, 1.3)
        return np.array([(0.5, rng.normal(0, 0.015)), outer, (np.clip(gap, 0.025, outer[0] - 0.38), inner_y)])

    right, left = leg(), leg() * (-1, 1)
    bulges = rng.normal(0, 0.015, 7) + rng.uniform(-0.01, 0.06) * np.isin(np.arange(7), (1, 6))
    bulges[0] = rng.uniform(-0.06, 0.05)
    return np.vstack([left[0], right, (0, crotch_y), left[:0:-1]]), bulges


def _sew(face: Face, rng: np.random.Generator) -> None:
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
        cv2.polylines(face.color, list(whole(cords)), False, random_color(rng), 2, cv2.LINE_AA)
    face.opening(0, rng.uniform(0, 18), rng.uniform(7, 18), rng.uniform(0.5, 1.1))


SHORTS = GarmentKind(
    name="shorts",
    title="shorts",
    with_article="shorts",
    keypoints=(
        *("waist_left", "waist_right", "pipe_right_outer", "pipe_right_inner"),
        *("crotch", "pipe_left_inner", "pipe_left_outer"),
    ),
    top=(0, 1),
    bottom=(2, 3, 5, 6),
    usual_fold="shorts",
    cut=_cut,
    sew=_sew,
    heatmaps=tuple(range(13, 20)),
    photo_misfit=70.0,
)
