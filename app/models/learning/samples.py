"""Training samples, drawn afresh from particles with the faults of real cloths, cameras and alignments."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from app.models.arrays import Floats, Indices, Mask
from app.models.cloth.overhead import true_flow
from app.models.cloth.sensor import blotches
from app.models.geometry import lifted, similarity, transform
from app.models.learning.dataset import read_episodes
from app.models.learning.episodes import Episode
from app.models.learning.lessons import Lessons, split
from app.models.learning.window import encode, to_unit, window_around
from app.models.relief import Relief

BATCH = 24
_SHARE_ALREADY_THERE = 0.05
_BATCHES_PER_DRAWING = 12
_USES_PER_DRAWING = 3


class Sample(NamedTuple):
    """Positions and flow are in the window's units. A batch is the same with one more axis in front."""

    pictures: Floats
    """(6, cells, cells)"""
    flow: Floats
    """(2, cells / 2, cells / 2)"""
    mask: Floats | Mask
    """(cells / 2, cells / 2): where the flow counts."""
    picks: Floats
    """(2, 2): arm, then x and y. One arm's pick stands twice."""
    places: Floats
    acts: Floats
    """1 where the picks and places are known, else 0."""


def fold_lessons(folders: Sequence[Path], cells: int) -> Lessons:
    episodes = [episode for folder in folders for episode in read_episodes(folder)]
    training, held_out = (partial(batches, part, BATCH, cells) for part in split(episodes))
    return Lessons(training, held_out, f"{len(episodes)} simulated episodes from `foldstation generate`")


def batches(episodes: Sequence[Episode], size: int, cells: int, rng: np.random.Generator) -> Iterator[Sample]:
    """Without end. Drawing is slow beside turning, so each drawing serves a few times, turned or mirrored anew."""
    weights = np.array([len(episode.pairs) for episode in episodes]) ** 0.6  # first folds matter most
    while True:
        chosen = rng.choice(len(episodes), _BATCHES_PER_DRAWING * size, p=weights / weights.sum())
        drawn = [draw_sample(episodes[k], cells, rng) for k in chosen]
        for symmetry in rng.permutation(8)[:_USES_PER_DRAWING]:
            for group in rng.permutation(len(drawn)).reshape(-1, size):
                samples = [_reflected(drawn[k], symmetry ^ k % 8, rng.permutation(2)) for k in group]
                yield Sample(*(np.array(part, np.float32) for part in zip(*samples, strict=True)))


def _reflected(sample: Sample, symmetry: int, arms: Indices) -> Sample:
    """One of a square's eight symmetries, whose bits mirror x, mirror y and swap the two."""
    signs = np.array([-1 if symmetry & 1 else 1, -1 if symmetry & 2 else 1])
    axes = [1, 0] if symmetry & 4 else [0, 1]

    def maps(values: NDArray[Any]) -> NDArray[Any]:
        mirrored = values[..., :: signs[1], :: signs[0]]
        return mirrored.swapaxes(-1, -2) if symmetry & 4 else mirrored

    flow = maps(sample.flow * signs[:, None, None])[axes]
    picks, places = ((points[arms] * signs)[:, axes] for points in (sample.picks, sample.places))
    return Sample(maps(sample.pictures), flow, maps(sample.mask), picks, places, sample.acts)


def draw_sample(episode: Episode, cells: int, rng: np.random.Generator) -> Sample:
    pair = rng.integers(len(episode.pairs))
    observed, wanted, arms = episode.pairs[pair]
    if rng.random() < _SHARE_ALREADY_THERE:
        observed, arms = wanted, 0
    now, goal = episode.states[[observed, wanted]].astype(float)
    picks, places = episode.actions[pair]

    warp = _random_warp(rng)
    slip = rng.choice([0.0, 0.004, 0.01, 0.02], p=[0.3, 0.35, 0.27, 0.08])
    misaligned = similarity(rng.normal(0, 1.5 * slip), rng.normal(0, slip, 2), 1 + rng.normal(0, slip))
    now, picks = lifted(warp(now[:, :2]), now[:, 2]), warp(picks)
    goal, places = lifted(transform(misaligned, warp(goal[:, :2])), goal[:, 2]), transform(misaligned, warp(places))

    turn = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.02 if rng.random() < 0.9 else 0.5)
    window = window_around(now[:, :2], goal[:, :2], rng.uniform(0.65, 1.1), cells, turn)
    layer = 2 * float(episode.states[0, 0, 2])
    look = _Look.draw(layer, rng)
    looks = look, (look if rng.random() < 0.5 else _Look.draw(layer, rng))
    pictures = [
        encode(look.applied(Relief.drawn(state, episode.triangles, window), rng), window.side_m)
        for state, look in zip((now, goal), looks, strict=True)
    ]
    flow, mask = true_flow(now, goal, episode.triangles, window.divided(cells // 2))
    unit_flow = flow @ (to_unit(window, np.eye(2)) - to_unit(window, np.zeros(2)))
    targets = to_unit(window, picks), to_unit(window, places)
    return Sample(np.concatenate(pictures), unit_flow.transpose(2, 0, 1), mask, *targets, np.array(arms > 0))


def _random_warp(rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A mirror image half of the time, and the crooked sides of a cloth that has been washed."""
    crooked = rng.choice([0.0, 0.003, 0.007])
    linear = np.diag([rng.choice([-1.0, 1.0]), 1.0]) + rng.normal(0, 2 * crooked, (2, 2))
    waves, phases, sizes = rng.normal(0, 5, (2, 3)), rng.uniform(0, 2 * np.pi, 3), rng.normal(0, crooked, (3, 2))
    return lambda points: points @ linear + np.sin(points @ waves + phases) @ sizes


class _Look(NamedTuple):
    """How one cloth comes out in one camera. Heights are in cloth sizes, and blurs in 128ths of the window."""

    gain: float
    offset: float
    puff: float
    blur: float
    noise: float
    waviness: float
    step: float
    rounding: float
    swelling: float

    @classmethod
    def draw(cls, layer: float, rng: np.random.Generator) -> "_Look":
        def sometimes(share: float, high: float) -> float:
            return rng.uniform(0, high) if rng.random() < share else 0.0

        gain = 2 ** rng.uniform(-0.8, 0.6)
        if rng.random() < 0.04:  # a photo without depth
            return cls(0.0, rng.uniform(0.003, 0.02), 0, 0, 0, 0, 0, sometimes(0.5, 2.5), 0)
        return cls(
            gain=gain,
            offset=gain * layer * rng.uniform(-0.1, 0.7),
            puff=sometimes(0.35, 0.05),
            blur=sometimes(0.7, 2.2),
            noise=sometimes(0.75, 0.1) ** 2,
            waviness=sometimes(0.6, 0.005),
            step=sometimes(0.2, min(0.02, gain * layer)),
            rounding=sometimes(0.5, 2.5),
            swelling=rng.normal(0, 0.08),
        )

    def applied(self, relief: Relief, rng: np.random.Generator) -> Relief:
        cover = relief.cover
        weighted: Floats = relief.height_m * cover
        cells = len(cover)
        unit = cells / 128

        def blurred(picture: Floats, sigma: float) -> Floats:
            return cv2.GaussianBlur(picture, (0, 0), (sigma + 0.3) * unit)

        if self.puff:  # real upper layers arch, most of all away from their edges
            lowest = weighted[cover == 1].min(initial=1.0)
            upper = (weighted > 2 * lowest).astype(np.float32)
            arch = cv2.blur(upper, (round(17 * unit) | 1,) * 2) ** 2 * (
                1 + 0.4 * blotches(rng, cells, cells, 40 * unit)
            )
            weighted = weighted + self.puff * upper * arch
        # A camera mixes the cloth's rim with the table, or else perception has mended that.
        weights = blurred(cover, self.blur) + 1e-4 if rng.random() < 0.6 else 1.0
        height: Floats = blurred(weighted, self.blur) / weights * self.gain + self.offset
        height += self.noise * blotches(rng, cells, cells, rng.uniform(1.5, 6) * unit)
        height += self.waviness * blotches(rng, cells, cells, rng.uniform(12, 60) * unit)
        if self.step:
            height = blurred(np.floor(height / self.step + rng.random()) * self.step, 0.3)
        ragged = rng.uniform(0, 0.1) * blotches(rng, cells, cells, 2.5 * unit) + self.swelling
        edge = blurred(cover, self.rounding + 0.3) - 0.5 + np.clip(ragged, -0.25, 0.25) / (1 + self.rounding)
        return Relief(np.maximum(height, 0), np.clip(0.5 + edge * (2 + 2 * self.rounding), 0, 1))
