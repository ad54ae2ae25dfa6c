"""How well the detector's answers agree with labels."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Indices
from app.models.garments.garment import (
    GARMENTS,
    UNLABELLED,
    VISIBLE,
    clockwise_order,
    keypoint_names,
    mirrored,
    papers_order,
)
from app.models.geometry import similarity, transform
from app.models.keypoints.coco import ANY_CLOTH, Example

type Labelled = tuple[ColorImage, Example]

THRESHOLDS_PX = 2, 4, 8
SIZE_PX = 512, 256
"""Of the paper's pictures."""
_NEAR = 0.05
"""Of the garment's diagonal."""
_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class Answered:
    """One picture's labels, and what the detector said. Lengths are as in a picture of the paper's size."""

    example: Example
    kind: str | None
    points: Floats
    """(keypoints, 3): x, y and score."""
    redraw: Callable[[], Labelled]

    @property
    def name(self) -> str:
        return self.example.path.name

    @property
    def group(self) -> str:
        return self.example.kind or "none"

    @property
    def right_type(self) -> bool:
        return self.kind is not None if self.example.kind == ANY_CLOTH else self.kind == self.example.kind

    @property
    def scores(self) -> dict[str, float]:
        return {"right_type": self.right_type, "points": len(self.near()), "points_near": sum(self.near())}

    def near(self) -> list[bool]:
        """For each visible point. A towel's corners may be numbered from any one, but left is never right."""
        truth, seen = self.example.points[:, :2], self.example.points[:, 2]
        visible = seen == VISIBLE
        if not visible.any() or self.kind != self.example.kind:
            return [False] * int(visible.sum())
        orders = [clockwise_order(self.group, truth, seen)] if self.kind != "towel" else _symmetries(self.group)
        order = self._nearest(orders)
        gaps_px = np.linalg.norm(truth[order] - self.points[:, :2], axis=1)[visible[order]]
        return (gaps_px <= _NEAR * np.linalg.norm(np.ptp(truth[visible], axis=0))).tolist()

    def as_in_paper(self) -> tuple[Floats, Floats]:
        """Each answer's score, and its distance from a visible point of the same name by the paper's rule, or inf."""
        if self.kind is None or self.kind not in GARMENTS:
            return np.empty(0), np.empty(0)
        order, truth = papers_order(self.kind, self.points[:, :2]), self.example.points
        if self.kind != self.example.kind:
            return self.points[order, 2], np.full(len(order), np.inf)
        if (truth[:, 2] > UNLABELLED).all():
            truth = truth[papers_order(self.kind, truth[:, :2])]
        else:  # the rule needs every point
            truth = truth[self._nearest(_symmetries(self.kind))][order]
        scale = np.sqrt(np.prod(SIZE_PX) / np.prod(self.example.size_px))
        gaps_px = scale * np.linalg.norm(truth[:, :2] - self.points[order, :2], axis=1)
        return self.points[order, 2], np.where(truth[:, 2] == VISIBLE, gaps_px, np.inf)

    def visible_in_paper(self) -> Floats:
        truth = self.example.points
        if not len(truth):
            return truth[:, 2]
        if (truth[:, 2] > UNLABELLED).all():
            return truth[papers_order(self.group, truth[:, :2]), 2] == VISIBLE
        if self.kind == self.example.kind:
            return np.isfinite(self.as_in_paper()[1]).astype(float)
        return truth[:, 2] == VISIBLE

    def _nearest(self, orders: list[Indices]) -> Indices:
        def gap_px(order: Indices) -> float:
            truth = self.example.points[order]
            return float(np.linalg.norm(truth[:, :2] - self.points[:, :2], axis=1) @ (truth[:, 2] > UNLABELLED))

        return min(orders, key=gap_px)


def mean_average_precision(answers: Sequence[Answered]) -> Callable[[Floats], float]:
    """As a function of how often each picture counts, for resampling. Precision is interpolated as in COCO."""
    said: dict[str, list[Floats]] = defaultdict(list)
    visible = {kind: np.zeros((len(answers), len(keypoint_names(kind)))) for kind in GARMENTS}
    for index, answer in enumerate(answers):
        if answer.group in GARMENTS:
            visible[answer.group][index] = answer.visible_in_paper()
        if answer.kind and answer.kind in GARMENTS and answer.group != ANY_CLOTH:
            said[answer.kind].append(np.stack(np.broadcast_arrays(index, *answer.as_in_paper()), axis=1))

    def counted(counts: Floats) -> float:
        by_kind = defaultdict(list)
        for kind, names in ((kind, keypoint_names(kind)) for kind in GARMENTS):
            rows, wanted = np.reshape(said[kind], (-1, len(names), 3)), counts @ visible[kind]
            for point, threshold_px in product(np.flatnonzero(wanted), THRESHOLDS_PX):
                pictures, _, gaps_px = rows[np.argsort(-rows[:, point, 1], kind="stable"), point].T
                hits = np.repeat(gaps_px <= threshold_px, counts[pictures.astype(int)])
                by_kind[kind].append(_average_precision(hits, wanted[point]))
        return float(np.mean([np.mean(values) for values in by_kind.values()])) if by_kind else 0.0

    return counted


def turned(color: ColorImage, example: Example, turn_rad: float) -> Labelled:
    """On a canvas that holds all of it, filled out with the mean colour of its edge."""
    corners = transform(similarity(turn_rad), np.multiply([(0, 0), (1, 0), (0, 1), (1, 1)], example.size_px))
    placing, (width, height) = similarity(turn_rad, -corners.min(axis=0)), np.ptp(corners, axis=0).astype(int).tolist()
    edge = np.vstack([color[0], color[-1], color[:, 0], color[:, -1]]).mean(axis=0).tolist()
    points = np.column_stack([transform(placing, example.points[:, :2]), example.points[:, 2]])
    labels = replace(example, size_px=(width, height), points=points, outlines=())
    return cv2.warpAffine(color, placing[:2], (width, height), borderValue=edge), labels


def _average_precision(hits: Floats, wanted: float) -> float:
    found = np.cumsum(hits)
    best_beyond = np.maximum.accumulate((found / np.arange(1, len(found) + 1))[::-1])[::-1]
    return float(np.append(best_beyond, 0)[np.searchsorted(found / wanted, _RECALLS)].mean())


def _symmetries(kind: str) -> list[Indices]:
    ways = [np.arange(len(GARMENTS[kind].keypoints)), mirrored(kind)]
    return [np.roll(way, shift) for way in ways for shift in range(4 if kind == "towel" else 1)]
