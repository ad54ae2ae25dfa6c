"""A cloth's type, keypoints and mask from one colour picture."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from app.models.arrays import ColorImage, Floats, Mask, Pixels
from app.models.garments import KEYPOINTS
from app.models.geometry import similarity
from app.models.keypoints.choosing import POLICY
from app.models.keypoints.network import CHANNELS, KINDS, Answer, peaks
from app.models.keypoints.views import View, close_up, overview, uprighting_rad
from app.models.learning.weights import Weights, load_weights, shipped_weights

_MOST_CLOSE_UPS = 3
_ASKEW_RAD = 0.45
_ILL_FRAMED = 0.2
"""A close-up is taken again if the cloth in it asks for a frame that differs by this share of its side."""
_OVERVIEWS_SAY = 0.5


@dataclass(frozen=True, eq=False)
class Detection:
    kind: str | None
    """None where there is no cloth."""
    belief: float
    """In that answer, from 0 to 1."""
    points: Floats
    """(keypoints, 3): x, y, and the probability that the point is visible there. In the order of `names`."""
    _view: View
    _mask_logits: Floats

    @property
    def names(self) -> tuple[str, ...]:
        return KEYPOINTS[self.kind] if self.kind else ()

    def mask(self, shape: tuple[int, ...]) -> Mask:
        """For a picture with these rows and columns."""
        from_picture = similarity(0, (-0.25, -0.25), 0.5) @ self._view.from_picture
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        logits = cv2.warpAffine(self._mask_logits, from_picture[:2], shape[1::-1], flags=flags, borderValue=-9)
        return logits > (0 if self.kind else np.inf)


class _Look(NamedTuple):
    view: View
    answer: Answer

    @property
    def cloth_px(self) -> Pixels | None:
        """The outline of the largest piece of the mask."""
        mask = (self.answer.mask[0] > 0).numpy().astype(np.uint8)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not contours:
            return None
        cells = max(contours, key=cv2.contourArea)
        return self.view.to_picture((2 * cells + np.array([(-0.5, -0.5), (1.5, 1.5)])).reshape(-1, 2))

    @property
    def turn_rad(self) -> float:
        """That sets the cloth upright. A towel has no top."""
        if KINDS[1 + int(self.answer.kinds[0, 1:].argmax())] == "towel":
            return 0.0
        return uprighting_rad(np.linalg.solve(self.view.from_picture[:2, :2], self.answer.up[0].numpy()))


class Detector:
    """Looks at the whole picture for the cloth and its top, then closely at the cloth, set upright."""

    def __init__(self, weights: Weights) -> None:
        self.sha256, self._network = weights.sha256, weights.network.fused()

    @torch.inference_mode()
    def detect(self, color: ColorImage, kind: str | None = None) -> Detection:
        """With `kind`, the points are of that kind, whatever the cloth looks like."""
        first = last = self._look(color, overview(color.shape[1], color.shape[0]))
        for _ in range(_MOST_CLOSE_UPS):
            if (cloth_px := last.cloth_px) is None:
                break
            view = close_up(cloth_px, last.turn_rad)
            if last is not first and _alike(view, last.view):
                break
            last = self._look(color, view)
        beliefs = (last.answer.kinds[0] + _OVERVIEWS_SAY * first.answer.kinds[0]).div(1 + _OVERVIEWS_SAY).softmax(0)
        kind = kind or (KINDS[int(beliefs.argmax())] if last.cloth_px is not None else None)
        points = _points(kind, last) if kind else np.empty((0, 3))
        return Detection(kind, float(beliefs[KINDS.index(kind)]), points, last.view, last.answer.mask[0].numpy())

    def _look(self, color: ColorImage, view: View) -> _Look:
        return _Look(view, self._network(torch.from_numpy(view.of(color))[None]))


def load_detector(weights: Path | None = None) -> Detector:
    """The shipped one, unless a file from `foldstation train keypoints` is given."""
    return Detector(load_weights(weights, POLICY)) if weights else _shipped()


@cache
def _shipped() -> Detector:
    return Detector(shipped_weights(POLICY))


def _alike(one: View, other: View) -> bool:
    change = one.from_picture @ np.linalg.inv(other.from_picture)
    turn, middle = complex(*change[:2, 0]), np.array([*one.size_px, 2]) / 2
    shift = np.linalg.norm(change @ middle - middle) / one.size_px[0]
    return bool(abs(np.angle(turn)) < _ASKEW_RAD and abs(np.log(abs(turn))) + 2 * shift < _ILL_FRAMED)


def _points(kind: str, look: _Look) -> Floats:
    heat = look.answer.heat[0]
    found = (peaks(heat[0], 4) if kind == "towel" else peaks(heat[CHANNELS[kind]], 1)[:, 0]).double().numpy()
    pixels, scores = look.view.to_picture(found[:, :2]), found[:, 2]
    if kind != "towel":
        return np.column_stack([pixels, scores])
    around = pixels - pixels.mean(axis=0)
    clockwise = np.argsort(np.arctan2(around[:, 1], around[:, 0]))
    order = np.roll(clockwise, -pixels[clockwise].sum(axis=1).argmin())
    return np.column_stack([pixels, np.minimum(4 * scores, 1)])[order]
