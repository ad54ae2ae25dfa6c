"""The `keypoints` suite: the detector on a COCO file, or on synthetic pictures that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy import stats

from app.controllers.workers import Workers, in_parallel
from app.models.evaluation.keypoints import Answered, Labelled, mean_average_precision, turned
from app.models.evaluation.metrics import Estimate, estimate
from app.models.evaluation.summary import Row
from app.models.keypoints.coco import Example, read_coco
from app.models.keypoints.detector import load_detector
from app.models.learning.synthetic.shards import unseen_picture

_SYNTHETIC_CASES = 1000
_RESAMPLES = 200
_detector = cache(load_detector)


class KeypointBenchmark:
    """A file's pictures are tried as they are, and again turned by a random angle: photos are mostly upright."""

    def __init__(self, coco: Path | None, cases: int | None, seed: int, weights: Path | None) -> None:
        self.outcomes: list[Answered] = []
        self._turned: list[Answered] = []
        self._answer = partial(_answered, weights)
        self._pictures: list[Callable[[], Labelled]]
        load_detector(weights)  # so that a wrong file is reported before any work
        if coco is None:
            self._pictures = [partial(unseen_picture, seed, k) for k in range(cases or _SYNTHETIC_CASES)]
            self._turned_pictures = []
            return
        examples = read_coco(coco)
        chosen = np.unique(np.linspace(0, len(examples) - 1, cases or len(examples)).round().astype(int))
        turns_rad = np.random.default_rng(seed).uniform(0, 2 * np.pi, len(examples)).tolist()
        self._pictures = [partial(_stored, examples[k]) for k in chosen]
        self._turned_pictures = [partial(_stored, examples[k], turns_rad[k]) for k in chosen]

    @property
    def total(self) -> int:
        return len(self._pictures) + len(self._turned_pictures)

    def run(self, workers: Workers = None) -> Iterator[None]:
        for answer in in_parallel(self._answer, [*self._pictures, *self._turned_pictures], workers):
            (self.outcomes if len(self.outcomes) < len(self._pictures) else self._turned).append(answer)
            yield

    def summary(self) -> dict[str, Row]:
        gaps_px = np.concatenate([answer.as_in_paper()[1] for answer in self.outcomes])
        rows = {"map": _map_row(self.outcomes), "distance_px": _row(gaps_px[np.isfinite(gaps_px)].tolist(), None)}
        for suffix, answers in (("", self.outcomes), ("_turned", self._turned)):
            if answers:
                rows[f"pck{suffix}"] = _row([near for answer in answers for near in answer.near()], 0.0)
                idle = float(np.mean([answer.example.kind is None for answer in answers]))
                rows[f"cloth_accuracy{suffix}"] = _row([answer.right_type for answer in answers], idle)
        return rows


def _stored(example: Example, turn_rad: float = 0.0) -> Labelled:
    return turned(example.picture(), example, turn_rad) if turn_rad else (example.picture(), example)


def _answered(weights: Path | None, draw: Callable[[], Labelled]) -> Answered:
    color, example = draw()
    found = _detector(weights).detect(color)
    return Answered(example, found.kind, found.points, draw)


def _row(values: Sequence[float], idle: float | None) -> Row:
    return Row(len(values), estimate(values) if values else None, idle)


def _map_row(answers: Sequence[Answered]) -> Row:
    counted, count = mean_average_precision(answers), len(answers)
    resampled = stats.multinomial(count, np.full(count, 1 / count)).rvs(_RESAMPLES, random_state=0)
    low, high = np.percentile([counted(counts) for counts in resampled], [2.5, 97.5]).tolist()
    return Row(count, Estimate(counted(np.ones(count, int)), low, high), 0.0)
