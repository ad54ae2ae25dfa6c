"""What the network made of one crop, in the picture's own pixels."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import cv2
import numpy as np

from app.models.arrays import Floats, Indices, Mask, Pixels
from app.models.garments.garment import GARMENTS
from app.models.geometry import iou, reaches_edge, signed_area, transform
from app.models.keypoints.crops import Crop, upright_close_up
from app.models.networks.keypoint_encoding import KINDS, STRIDE_PX

CLOTH, THING = 0, 1
"""The two masks."""
_LEAST_CELLS = 6
_PEAK_CELLS = 2
_WITHOUT_POINTS = 0.15


@dataclass(frozen=True, eq=False)
class Region:
    """A connected piece of one of a prediction's masks."""

    of: CropPrediction
    cells: Mask

    @cached_property
    def outline_px(self) -> Pixels:
        contours, _ = cv2.findContours(self.cells.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return self.of.crop.cells_to_picture(np.vstack(contours)[:, 0], STRIDE_PX // 2)

    @property
    def at_edge(self) -> bool:
        return reaches_edge(self.cells)

    def mask(self, shape: tuple[int, ...]) -> Mask:
        return self.of.crop.from_cells(self.cells.astype(np.float32), shape, 0) > 0.5

    def close_up(self) -> Crop:
        """Upright, by the network's sense of the way up."""
        up = self.of.maps["up"][:, self.cells[::2, ::2] | self.cells[1::2, 1::2]].sum(axis=1) * 4 / self.cells.sum()
        way = np.linalg.solve(self.of.crop.from_picture[:2, :2], up)
        return upright_close_up(self.outline_px, way * np.linalg.norm(up) / (np.linalg.norm(way) + 1e-9))


@dataclass(frozen=True, eq=False)
class CropPrediction:
    crop: Crop
    maps: Mapping[str, Floats]
    """The parts of `KeypointMaps`, for one crop."""

    def regions(self, which: int = CLOTH, least_logit: float = 0.0) -> list[Region]:
        """The largest first."""
        _, labels, stats, _ = cv2.connectedComponentsWithStats((self.maps["masks"][which] > least_logit).view(np.uint8))
        areas = stats[1:, cv2.CC_STAT_AREA]
        return [Region(self, labels == k + 1) for k in np.argsort(-areas)[:8] if areas[k] >= _LEAST_CELLS]

    @cached_property
    def _shares(self) -> Floats:
        odds = np.exp(self.maps["kinds"].astype(float) - self.maps["kinds"].max())
        return odds / odds.sum()

    @property
    def is_cloth(self) -> float:
        """The probability that the crop is of a cloth."""
        return float(self._shares[1:].sum())

    def belief(self, kind: str | None) -> float:
        return float(self._shares[KINDS.index(kind)])

    def fit(self, kind: str) -> float:
        """The belief in a kind, by how clearly its points are found and how well they outline the cloth."""
        points, cloth = self.points(kind), self.maps["masks"][CLOTH] > 0
        if not len(points) or not cloth.any():
            return self.belief(kind) * _WITHOUT_POINTS
        cells = np.rint(transform(self.crop.from_picture, points[:, :2]) * len(cloth) / self.crop.side_px)
        outlined = cv2.fillPoly(np.zeros(cloth.shape, np.uint8), [cells.astype(np.int32)], 1) > 0
        return self.belief(kind) * float(points[:, 2].mean()) * iou(outlined, cloth) ** 2

    @cached_property
    def kind(self) -> str:
        """The one that fits best, if there is a cloth at all."""
        return max((str(kind) for kind in KINDS[1:] if self.belief(kind) >= self._shares[1:].max() / 10), key=self.fit)

    @property
    def is_flat(self) -> float:
        """The probability that the cloth lies open and flat."""
        return float(1 + np.tanh(self.maps["flat"][0] / 2)) / 2

    def points(self, kind: str) -> Floats:
        """(keypoints, 3): x, y, and the probability that the point is visible there."""
        if kind not in GARMENTS:
            return np.empty((0, 3))
        channels = GARMENTS[kind].heatmaps
        shares = {channel: _with_hidden(self.maps["heat"][channel]) for channel in set(channels)}
        found = np.array([_take_peak(shares[channel]) for channel in channels])
        scores = np.minimum(found[:, 2] * [channels.count(channel) for channel in channels], 1)
        points = np.column_stack([self.crop.cells_to_picture(found[:, :2], STRIDE_PX), scores])
        return points[_round_the_hem(points[:, :2])] if kind == "towel" else points


def _with_hidden(logits: Floats) -> Floats:
    """Each cell's probability, against a logit of 0 for none."""
    odds = np.exp(np.minimum(logits, 60), dtype=float)
    return odds / (1 + odds.sum())


def _take_peak(shares: Floats) -> tuple[float, float, float]:
    """The centre and the mass of the highest peak, which is then cleared."""
    y, x = np.unravel_index(shares.argmax(), shares.shape)
    near = np.s_[max(0, y - _PEAK_CELLS) : y + _PEAK_CELLS + 1, max(0, x - _PEAK_CELLS) : x + _PEAK_CELLS + 1]
    mass = shares[near].sum()
    down, across = np.indices(shares.shape)[:, *near].reshape(2, -1) @ shares[near].ravel() / (mass + 1e-30)
    shares[near] = 0
    return across, down, float(mass)


def _round_the_hem(corners_px: Pixels) -> Indices:
    """Clockwise from the top left. Of the ways round, the one that encloses most suits a folded corner too."""
    order = np.array(max(((0, *rest) for rest in permutations((1, 2, 3))), key=lambda k: signed_area(corners_px[[*k]])))
    return np.roll(order, -corners_px[order].sum(axis=1).argmin())
