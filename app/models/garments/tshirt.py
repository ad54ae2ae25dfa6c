"""T-shirts."""

import cv2
import numpy as np

from app.models.arrays import Floats, Points2
from app.models.garments.face import ALONG, SIDE_PX, Face, random_color, whole
from app.models.garments.kind import GarmentKind


def _cut(rng: np.random.Generator) -> tuple[Points2, Floats]:
    """The body is 1 long. Both sleeves are cut alike, but each lies in its own way."""
    chest = rng.uniform(0.27, 0.47)
    neck, shoulder_x = chest * rng.uniform(0.33, 0.62), chest * rng.uniform(0.84, 1.06)
    shoulder = np.array([shoulder_x, -(shoulder_x - neck) * rng.uniform(0.12, 0.5)])
    armhole, sleeve, droop = rng.uniform(0.21, 0.35), rng.uniform(0.13, 0.36), rng.uniform(0.3, 1.1)
    cuff, waist = armhole * rng.uniform(0.62, 0.92), chest * rng.uniform(0.92, 1.18)

    def side() -> Points2:
        down = np.clip(droop + rng.normal(0, 0.12), 0.15, 1.2)
        top = shoulder + sleeve * np.array([np.cos(down), -np.sin(down)])
        top[0] = max(top[0], chest + 0.07)
        slant = down * rng.uniform(0.7, 1.05)
        bottom = top - cuff * np.array([np.sin(slant), np.cos(slant)])
        armpit = np.array([chest, shoulder[1] - armhole])
        if bottom[0] < chest + 0.03:  # the sleeve lies against the body, and the notch is at its cuff
            bottom[0] = chest + rng.uniform(0.015, 0.04)
            armpit[1] = bottom[1] + rng.uniform(0.01, 0.04)
        return np.array([(neck, 0), shoulder, top, bottom, armpit, rng.normal((waist, -1), 0.015)])

    right, left = side(), side() * (-1, 1)
    bulges = rng.normal(0, 0.015, 12) + rng.uniform(-0.05, 0.015) * np.isin(np.arange(12), (6, 8))
    bulges[1], bulges[7] = -rng.uniform(0, 0.22), rng.uniform(-0.02, 0.06)
    return np.vstack([left[1::-1], right, left[:1:-1]]), bulges


def _sew(face: Face, rng: np.random.Generator) -> None:
    sleeves, hem_px = random_color(rng) if rng.random() < 0.1 else None, rng.uniform(3, 8)
    for shoulder, top, bottom, armpit in face.corners[[[0, 11, 10, 9], [3, 4, 5, 6]]]:
        if sleeves:
            cv2.fillPoly(face.color, [whole(np.array([shoulder, top, bottom, armpit]))], sleeves, cv2.LINE_AA)
        bow = np.outer(4 * ALONG * (1 - ALONG), (np.sign(SIDE_PX / 2 - armpit[0]) * rng.uniform(1, 6), 0))
        face.seam(np.linspace(shoulder, armpit, len(ALONG)) + bow)
    for index in (4, 7, 10):
        face.hem(index, hem_px)
    face.opening(1, rng.uniform(8, 30), rng.uniform(3, 7), rng.uniform(0.6, 1.05), float(rng.choice([1, 2, 2, 2.6])))


TSHIRT = GarmentKind(
    name="tshirt",
    title="T-shirt",
    with_article="a T-shirt",
    keypoints=(
        *("shoulder_left", "neck_left", "neck_right", "shoulder_right"),
        *("sleeve_right_top", "sleeve_right_bottom", "armpit_right", "waist_right"),
        *("waist_left", "armpit_left", "sleeve_left_bottom", "sleeve_left_top"),
    ),
    top=(0, 1, 2, 3),
    bottom=(7, 8),
    usual_fold="tshirt",
    cut=_cut,
    sew=_sew,
    print_share=0.5,
    heatmaps=tuple(range(1, 13)),
    photo_misfit=60.0,
)
