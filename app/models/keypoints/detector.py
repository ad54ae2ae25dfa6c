"""A cloth's type, keypoints and mask from one colour picture."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.special import expit

from app.models.arrays import ColorImage, Floats, Indices, Mask, Pixels
from app.models.garments import KEYPOINTS, signed_area
from app.models.geometry import similarity
from app.models.keypoints.choosing import POLICY
from app.models.keypoints.network import CHANNELS, Answer, peaks
from app.models.keypoints.silhouettes import Guess, guesses
from app.models.keypoints.views import View, close_up, nearer_view, overview, uprighting_rad
from app.models.learning.weights import Weights, load_weights, shipped_weights

_LEAST_AREA_PX = 30
_CONTRAST, _FAINTEST, _CLEAREST = 4.0, -3.0, -0.3
"""In the mask's logits."""
_SHAPE_SHOWS_PX = 85
"""A cloth that spans less of the overview is looked at again before its outline is trusted."""
_MOST_CLOSE_UPS = 4
_SURE, _UNMISTAKABLE, _TOWEL_IN_DOUBT = 0.6, 0.7, 0.55
_PLAIN = 0.8
"""Levels by which a mat's shading strays from its surroundings. The faintest wrinkles do more."""
_NO_CLOTH, _BENEFIT_OF_DOUBT = -2.0, 0.5
"""As log odds."""
_ASKEW_RAD = 0.3
_ILL_FRAMED = 0.2
"""A close-up is taken again if the cloth in it asks for a frame that differs by this share of its side."""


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


@dataclass(frozen=True, eq=False)
class _Look:
    view: View
    answer: Answer

    @cached_property
    def cloth_px(self) -> Pixels | None:
        """The outline of the largest piece of the mask, in the picture."""
        logits = cv2.resize(self.answer.mask[0].numpy(), None, fx=2, fy=2)
        # A faint cloth is still worth a closer look, and a clear one should not take in the mat under it.
        mask = logits > (0 if self.view.is_close_up else np.clip(logits.max() - _CONTRAST, _FAINTEST, _CLEAREST))
        contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        largest = max(contours, key=cv2.contourArea, default=None)
        if largest is None or cv2.contourArea(largest) < _LEAST_AREA_PX:
            return None
        return self.view.to_picture(largest[:, 0])

    @cached_property
    def beliefs(self) -> dict[str, float]:
        """In each kind, if there is a cloth at all."""
        return dict(zip(KEYPOINTS, self.answer.kinds[0, 1:].softmax(0).tolist(), strict=True))

    @property
    def odds_of_cloth(self) -> float:
        """As a logarithm."""
        return float(self.answer.kinds[0, 1:].logsumexp(0) - self.answer.kinds[0, 0])

    @property
    def kind(self) -> str:
        return max(self.beliefs, key=self.beliefs.__getitem__)

    @cached_property
    def guesses(self) -> list[Guess]:
        return [] if self.cloth_px is None else guesses(self.cloth_px, _MOST_CLOSE_UPS)

    @cached_property
    def merit(self) -> float:
        """The network is sure of a garment only when it is upright, and takes one that is not for a towel."""
        if not self.guesses:
            return 0.0
        doubt = _TOWEL_IN_DOUBT if self.kind == "towel" != self.guesses[0].kind else 1
        return doubt * self.beliefs[self.kind] * float(self.points(self.kind)[:, 2].mean())

    def points(self, kind: str) -> Floats:
        heat = self.answer.heat[0]
        found = (peaks(heat[0], 4) if kind == "towel" else peaks(heat[CHANNELS[kind]], 1)[:, 0]).double().numpy()
        pixels, scores = self.view.to_picture(found[:, :2]), found[:, 2]
        if kind != "towel":
            return np.column_stack([pixels, scores])
        return np.column_stack([pixels, np.minimum(4 * scores, 1)])[_round_the_hem(pixels)]

    def next_views(self) -> list[View]:
        """Close-ups of its cloth, the likeliest to be upright first."""
        return [] if self.cloth_px is None else _close_ups(self.cloth_px, self.guesses)

    def turned_up(self) -> list[View]:
        """By the network's own sense of the way up, which holds where a fold has spoilt the outline."""
        up = np.linalg.solve(self.view.from_picture[:2, :2], self.answer.up[0].numpy())
        return [] if self.cloth_px is None else [close_up(self.cloth_px, uprighting_rad(up))]


class Detector:
    """Finds the cloth in the whole picture, and then its keypoints in a close-up that sets it upright."""

    def __init__(self, weights: Weights) -> None:
        self.sha256, self._network = weights.sha256, weights.network.fused()

    @torch.inference_mode()
    def detect(self, color: ColorImage, kind: str | None = None, cloth_px: Pixels | None = None) -> Detection:
        """With `kind`, the points are of that kind whatever the cloth looks like. `cloth_px` is its outline, if known."""
        if cloth_px is not None:
            last = self._best_close_up(color, _close_ups(cloth_px, guesses(cloth_px, _MOST_CLOSE_UPS)))
            odds = np.inf
        else:
            last, odds = self._search(color)
        is_cloth = float(expit(odds))
        kind = kind or (last.kind if is_cloth > 0.5 else None)
        if kind is None:
            return Detection(None, 1 - is_cloth, np.empty((0, 3)), last.view, last.answer.mask[0].numpy())
        return Detection(kind, is_cloth * last.beliefs[kind], last.points(kind), last.view, last.answer.mask[0].numpy())

    def _search(self, color: ColorImage) -> tuple[_Look, float]:
        """The best look, and the log odds of a cloth."""
        first = last = self._look(color, overview(color.shape[1], color.shape[0]))
        if first.cloth_px is not None and first.view.span_px(first.cloth_px) < _SHAPE_SHOWS_PX:
            last = self._look(color, nearer_view(first.cloth_px))
        if (cloth_px := last.cloth_px) is None:
            return last, -np.inf
        last = self._best_close_up(color, last.next_views())
        if last.kind == "towel" and _is_mat(color, cloth_px if last.cloth_px is None else last.cloth_px, last.view):
            return last, -np.inf
        if last.kind != "towel" and last.merit > _UNMISTAKABLE:
            return last, last.odds_of_cloth
        # From near, a towel is much like a box or a mat, so the close-up may only speak against it.
        return last, first.odds_of_cloth + min(_BENEFIT_OF_DOUBT, last.odds_of_cloth)

    def _best_close_up(self, color: ColorImage, views: list[View]) -> _Look:
        looks: list[_Look] = []
        while views and len(looks) < _MOST_CLOSE_UPS:
            looks.append(self._look(color, views[0]))
            best = max(looks, key=lambda look: look.merit)
            if best.odds_of_cloth < _NO_CLOTH:
                break
            finer = best.next_views()
            if best.merit > _SURE and _alike(finer[0], best.view, best.kind):
                break
            views = finer[:1] if best.merit > _SURE else [*finer[:1], *best.turned_up(), *finer[1:], *views]
            views = [view for view in views if not any(_alike(view, look.view, None) for look in looks)]
        return max(looks, key=lambda look: look.merit)

    def _look(self, color: ColorImage, view: View) -> _Look:
        return _Look(view, self._network(torch.from_numpy(view.of(color))[None]))


def load_detector(weights: Path | None = None) -> Detector:
    """The shipped one, unless a file from `foldstation train keypoints` is given."""
    return Detector(load_weights(weights, POLICY)) if weights else _shipped()


@cache
def _shipped() -> Detector:
    return Detector(shipped_weights(POLICY))


def _close_ups(cloth_px: Pixels, turns: list[Guess]) -> list[View]:
    return [close_up(cloth_px, guess.turn_rad) for guess in turns]


def _alike(one: View, other: View, kind: str | None) -> bool:
    change = one.from_picture @ np.linalg.inv(other.from_picture)
    turn, middle = complex(*change[:2, 0]), np.array([*one.size_px, 2]) / 2
    shift, tops = np.linalg.norm(change @ middle - middle) / one.size_px[0], 4 if kind == "towel" else 1
    return bool(abs(np.angle(turn**tops)) < tops * _ASKEW_RAD and abs(np.log(abs(turn))) + 2 * shift < _ILL_FRAMED)


def _is_mat(color: ColorImage, outline_px: Pixels, view: View) -> bool:
    """As in perception: a plain rectangle, square to the picture, that covers half of it."""
    box_px2 = np.ptp(outline_px, axis=0).prod()
    if box_px2 < 0.5 * color.shape[0] * color.shape[1] or cv2.contourArea(np.float32(outline_px)) < 0.9 * box_px2:
        return False
    middle = cv2.blur(view.of(color), (3, 3))[48:-48, 48:-48].astype(np.float32)
    return bool(np.abs(middle - cv2.blur(middle, (21, 21))).mean() < _PLAIN)


def _round_the_hem(corners_px: Pixels) -> Indices:
    """Clockwise from the top left. Of the ways round, the one that encloses most suits a folded corner too."""
    order = np.array(max(((0, *rest) for rest in permutations((1, 2, 3))), key=lambda k: signed_area(corners_px[[*k]])))
    return np.roll(order, -corners_px[order].sum(axis=1).argmin())
