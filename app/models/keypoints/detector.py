"""A cloth's type, keypoints and mask from one colour picture."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch

from app.models.arrays import ColorImage, Floats, Mask, Pixels
from app.models.garments.garment import keypoint_names
from app.models.geometry import fills_view, similarity
from app.models.keypoints.crops import Crop, nearer_view, overview
from app.models.keypoints.prediction import MOST_CLOSE_UPS, CropPrediction, close_ups
from app.models.keypoints.silhouettes import guesses
from app.models.networks.inference import inference_for
from app.models.networks.keypoints import KeypointNetwork
from app.models.networks.weights import Weights, load_weights, shipped_weights

_SHAPE_SHOWS_PX = 60
"""A cloth that spans less of the overview is looked at again before its outline is trusted."""
_SURE, _UNMISTAKABLE = 0.6, 0.7
"""Merits."""
_PLAIN = 0.8
"""Levels by which a mat's shading strays from its surroundings. The faintest wrinkles do more."""
_NO_CLOTH, _ON_SECOND_SIGHT, _LIKELY, _LIKE_A_TOWEL = -2.0, 1.5, 3.0, 5.0
"""As log odds."""
_MAT_SHARE = 0.3
"""A "towel" that covers this much of the picture may be a mat with the cloth on it."""
_ZOOMS = 1.8, 0.75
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
    _view: Crop
    _mask_logits: Floats

    @property
    def names(self) -> tuple[str, ...]:
        return keypoint_names(self.kind)

    def mask(self, shape: tuple[int, ...]) -> Mask:
        """For a picture with these rows and columns."""
        from_picture = similarity(0, (-0.25, -0.25), 0.5) @ self._view.from_picture
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        logits = cv2.warpAffine(self._mask_logits, from_picture[:2], shape[1::-1], flags=flags, borderValue=-9)
        return logits > (0 if self.kind else np.inf)


class Detector:
    """Finds the cloth in the whole picture, and then its keypoints in a close-up that sets it upright."""

    def __init__(self, weights: Weights) -> None:
        self.sha256, self._network = weights.sha256, inference_for(weights.network)

    @torch.inference_mode()
    def detect(self, color: ColorImage, kind: str | None = None, cloth_px: Pixels | None = None) -> Detection:
        """`kind` overrules the type that is seen. `cloth_px` is the cloth's outline, where that is known."""
        if cloth_px is not None:
            last = self._best_close_up(color, close_ups(cloth_px, guesses(cloth_px, MOST_CLOSE_UPS)), cloth_px)
            odds = np.inf
        else:
            last, odds = self._search_until_sure(color)
        is_cloth = float(1 + np.tanh(odds / 2)) / 2
        kind = kind or (last.kind if is_cloth > 0.5 else None)
        if kind is None:
            return Detection(None, 1 - is_cloth, np.empty((0, 3)), last.view, last.answer.mask[0].numpy())
        belief = is_cloth * last.beliefs[kind]
        points = last.points(kind) * (1, 1, belief if kind == last.kind else 1)
        return Detection(kind, belief, points, last.view, last.answer.mask[0].numpy())

    def _search_until_sure(self, color: ColorImage) -> tuple[CropPrediction, float]:
        """From afar a small towel passes for a box, and from near a faint cloth falls into pieces."""
        whole = overview(color.shape[1], color.shape[0])
        best, best_odds = self._search(color, whole)
        for zoom in _ZOOMS:
            if best_odds > 0 and best.score > _SURE:
                break
            look, odds = self._search(color, whole.changed(zoom * np.eye(2)))
            if odds > _ON_SECOND_SIGHT and look.score > (_SURE if best_odds < 0 else best.score):
                best, best_odds = look, odds
        return best, best_odds

    def _search(self, color: ColorImage, view: Crop, on_mat: bool = False) -> tuple[CropPrediction, float]:
        """The best look, and the log odds of a cloth."""
        first = last = self._look(color, view)
        if first.cloth_px is not None and first.view.span_px(first.cloth_px) < _SHAPE_SHOWS_PX:
            last = self._look(color, nearer_view(first.cloth_px))
        if (rough_px := last.cloth_px) is None:
            return last, -np.inf
        last = self._best_close_up(color, last.next_views(), rough_px if first.odds_of_cloth > _LIKELY else None)
        cloth_px = rough_px if last.cloth_px is None else last.cloth_px
        if last.kind == "towel" and cv2.contourArea(np.float32(cloth_px)) > _MAT_SHARE * color[..., 0].size:
            if on_mat or (_lies_like_a_mat(cloth_px, color) and _is_plain(last.view.of(color))):
                return last, -np.inf
            inner, odds = self._search(color, nearer_view(cloth_px, margin=0.85), on_mat=True)
            if odds > _ON_SECOND_SIGHT and inner.score > _SURE:
                return inner, odds
        if last.kind != "towel" and last.score > _UNMISTAKABLE:
            return last, last.odds_of_cloth
        # From near, a towel is much like a box, so the close-up may only speak against it: also by its lack of points.
        return last, first.odds_of_cloth + min(0, last.odds_of_cloth - _LIKE_A_TOWEL) - 6 * max(0, _SURE - last.score)

    def _best_close_up(self, color: ColorImage, views: list[Crop], likely_px: Pixels | None) -> CropPrediction:
        """`likely_px` is the outline of what is very likely a cloth."""
        looks: list[CropPrediction] = []
        while views and len(looks) < MOST_CLOSE_UPS:
            looks.append(self._look(color, views[0]))
            best = max(looks, key=lambda look: look.score)
            if likely_px is not None and best.odds_of_cloth < _ON_SECOND_SIGHT and best.score < _SURE:
                # From near, a towel with no weave or wrinkle is taken for a mat.
                views, likely_px = [nearer_view(likely_px), *views[1:]], None
                continue
            if best.odds_of_cloth < _NO_CLOTH:
                break
            finer = best.next_views()
            if best.score > _SURE and _alike(finer[0], best.view, best.kind):
                break
            views = finer[:1] if best.score > _SURE else [*finer[:1], *best.turned_up(), *finer[1:], *views]
            views = [view for view in views if not any(_alike(view, look.view, None) for look in looks)]
        return max(looks, key=lambda look: look.score)

    def _look(self, color: ColorImage, view: Crop) -> CropPrediction:
        return CropPrediction(view, self._network(torch.from_numpy(view.of(color))[None]))


def load_detector(weights: Path | None = None) -> Detector:
    """The shipped one, unless a file from `foldstation train keypoints` is given."""
    return detector_for(load_weights(weights, KeypointNetwork) if weights else shipped_weights(KeypointNetwork))


detector_for = lru_cache(maxsize=4)(Detector)


def _alike(one: Crop, other: Crop, kind: str | None) -> bool:
    change = one.from_picture @ np.linalg.inv(other.from_picture)
    turn, middle = complex(*change[:2, 0]), np.array([*one.size_px, 2]) / 2
    shift, tops = np.linalg.norm(change @ middle - middle) / one.size_px[0], 4 if kind == "towel" else 1
    return bool(abs(np.angle(turn**tops)) < tops * _ASKEW_RAD and abs(np.log(abs(turn))) + 2 * shift < _ILL_FRAMED)


def _lies_like_a_mat(outline_px: Pixels, color: ColorImage) -> bool:
    box_area = float(np.ptp(outline_px, axis=0).prod())
    return fills_view(cv2.contourArea(np.float32(outline_px)), box_area, color[..., 0].size)


def _is_plain(close: ColorImage) -> bool:
    middle = cv2.blur(close, (3, 3))[48:-48, 48:-48].astype(np.float32)
    return bool(np.abs(middle - cv2.blur(middle, (21, 21))).mean() < _PLAIN)
