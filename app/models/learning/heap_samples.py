"""Lessons for the networks that flatten and fold with one arm. The critic labels each heap as it is drawn."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from app.models.arrays import Floats
from app.models.flattening.critic import Critic, survey_in
from app.models.flattening.drags import draw_drags
from app.models.flattening.survey import as_points
from app.models.geometry import lifted, transform
from app.models.goals.flat import box_pose
from app.models.learning import samples
from app.models.learning.dataset import read_kind
from app.models.learning.episodes import Episode
from app.models.learning.lessons import Lessons, split
from app.models.learning.samples import Drawing, Extras, Sample, draw, draw_fold, episode_picker, reused
from app.models.learning.window import to_unit

TRIALS = 64
TEMPERATURE = 0.012
"""A drag that is worth this much less than another is taught 1/e times as often."""
_FOLDS = 0.22
"""Their share of the samples."""


class Lesson(NamedTuple):
    """One drawing, with all from which a network may make its extras."""

    drawing: Drawing
    episode: Episode
    state: int | None = None
    """Of a heap; None for a fold."""
    drags: Floats = np.zeros((TRIALS, 2, 2))
    """Pick and place, in the window's units."""
    worths: Floats = np.zeros(TRIALS)


ExtrasOf: TypeAlias = Callable[[Lesson, np.random.Generator], Extras]


def heap_lessons(folders: Sequence[Path], cells: int, extras_of: ExtrasOf) -> Lessons:
    from app.models.learning.weights import shipped_weights  # which lists this function among the learners

    heaps, folds, critic = read_kind(folders, "heaps"), read_kind(folders, "folds"), shipped_weights("oracle").network
    training, held_out = (
        partial(_batches, *parts, critic, cells, extras_of) for parts in zip(split(heaps), split(folds), strict=True)
    )
    return Lessons(training, held_out, f"{len(heaps)} heaps and {len(folds)} folds from `foldstation generate`")


def _batches(
    heaps: Sequence[Episode],
    folds: Sequence[Episode],
    critic: Critic,
    cells: int,
    extras_of: ExtrasOf,
    rng: np.random.Generator,
) -> Iterator[list[Floats]]:
    pick_heap, pick_fold = episode_picker(heaps), episode_picker(folds)

    def drawn() -> tuple[Sample, Extras]:
        if rng.random() < _FOLDS:
            episode = pick_fold(rng)
            lesson = Lesson(draw_fold(episode, cells, rng), episode)
        else:
            lesson = draw_heap(pick_heap(rng), critic, cells, rng)
        return lesson.drawing.sample, extras_of(lesson, rng)

    return reused(drawn, samples.BATCH, rng)


def draw_heap(episode: Episode, critic: Critic, cells: int, rng: np.random.Generator) -> Lesson:
    """Its two moves are two ways to go on, each drawn by the critic's liking."""
    state = int(rng.choice(episode.pairs[:, 0]))
    survey = survey_in(episode, state)
    drags = draw_drags(survey, TRIALS, rng)
    worths, ends = critic.worths(survey, drags), as_points(np.array(drags))
    chosen = (worths / TEMPERATURE + rng.gumbel(size=(2, TRIALS))).argmax(axis=1)

    flat, now = episode.states[[0, state]].astype(float)
    over = transform(box_pose(now[:, :2]) @ np.linalg.inv(box_pose(flat[:, :2])), flat[:, :2])
    drawing = draw(episode, now, lifted(over, flat[:, 2]), as_points(survey.flat), ends[:, chosen], cells, rng)
    return Lesson(drawing, episode, state, to_unit(drawing.window, drawing.warp(ends.swapaxes(0, 1))), worths)
