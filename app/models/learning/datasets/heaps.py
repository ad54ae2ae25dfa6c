"""Training data for the networks that flatten and fold with one arm. The critic labels each heap as it is drawn."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.models.arrays import Floats
from app.models.geometry import lifted, transform
from app.models.goals.flat import box_pose
from app.models.heightmap import Heightmap
from app.models.learning.datasets.dataset import Dataset, read_kind, split
from app.models.learning.datasets.episodes import Episode
from app.models.learning.datasets.folds import BATCH, Drawing, Extras, Sample, draw, draw_fold, episode_picker, reused
from app.models.learning.datasets.transitions import survey_in
from app.models.networks.critic import Critic
from app.models.networks.critic_features import ARCS, TEMPERATURE, as_points, draw_drags
from app.models.networks.window import encode, to_unit

TRIALS = 64
_FOLDS = 0.22
"""Their share of the samples."""


class LabelledHeap(NamedTuple):
    """One drawing, with all from which a network may make its extras."""

    drawing: Drawing
    episode: Episode
    state: int | None = None
    """Of a heap; None for a fold."""
    drags: Floats = np.zeros((TRIALS, 2, 2))
    """Pick and place, in the window's units."""
    q_values: Floats = np.zeros((TRIALS, len(ARCS)))
    made_well: bool = False
    """The drag that the episode went on with was among the best low ones."""


type ExtrasOf = Callable[[LabelledHeap, np.random.Generator], Extras]


def heap_dataset(folders: Sequence[Path], cells: int, extras_of: ExtrasOf) -> Dataset:
    from app.models.networks.weights import shipped_weights  # which lists this function among the learners

    heaps, folds, critic = read_kind(folders, "heaps"), read_kind(folders, "folds"), shipped_weights(Critic).network
    training, held_out = (
        partial(_batches, *parts, critic, cells, extras_of) for parts in zip(split(heaps), split(folds), strict=True)
    )
    return Dataset(training, held_out, f"{len(heaps)} heaps and {len(folds)} folds from `foldstation generate`")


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
            labelled = LabelledHeap(draw_fold(episode, cells, rng), episode)
        else:
            labelled = draw_heap(pick_heap(rng), critic, cells, rng)
        return labelled.drawing.sample, extras_of(labelled, rng)

    return reused(drawn, BATCH, rng)


def draw_heap(episode: Episode, critic: Critic, cells: int, rng: np.random.Generator) -> LabelledHeap:
    """Its two moves are two low drags to go on with, each drawn by the critic's liking."""
    state = int(rng.choice(episode.pairs[:, 0]))
    survey = survey_in(episode, state)
    drags = draw_drags(survey, TRIALS, rng)
    drags.picks[-1], drags.places[-1] = episode.actions[state - 1, :, 0] @ (1, 1j)
    q_values, ends = critic.q_values(survey, drags), as_points(np.array(drags))
    chosen = (q_values[:, 0] / TEMPERATURE + rng.gumbel(size=(2, TRIALS))).argmax(axis=1)

    flat, now = episode.states[[0, state]].astype(float)
    over = transform(box_pose(now[:, :2]) @ np.linalg.inv(box_pose(flat[:, :2])), flat[:, :2])
    drawing = draw(episode, now, lifted(over, flat[:, 2]), as_points(survey.flat), ends[:, chosen], cells, rng)
    in_window = to_unit(drawing.window, drawing.warp(ends.swapaxes(0, 1)))
    made_well = episode.arcs[state - 1] == 0 and q_values[-1, 0] > q_values[:, 0].max() - TEMPERATURE
    return LabelledHeap(drawing, episode, state, in_window, q_values, bool(made_well))


def earlier_picture(labelled: LabelledHeap, rng: np.random.Generator) -> Floats:
    """The heap before the last drag, in the same window. Zeros for a fold, or a first heap."""
    drawing, episode = labelled.drawing, labelled.episode
    if labelled.state is None or labelled.state == 1:
        return np.zeros_like(drawing.sample.pictures[:3])
    before = episode.states[labelled.state - 1].astype(float)
    heightmap = Heightmap.drawn(lifted(drawing.warp(before[:, :2]), before[:, 2]), episode.triangles, drawing.window)
    return encode(drawing.look.applied(heightmap, rng), drawing.window.side_m)


def later_drags(labelled: LabelledHeap, count: int) -> tuple[Floats, Floats]:
    """The episode's next (count, 2, 2) drags in the window's units, and 1 for each that is worth teaching."""
    drags = np.zeros((count, 2, 2))
    made = (
        labelled.episode.actions[labelled.state - 1 :, :, 0][:count]
        if labelled.state and labelled.made_well
        else drags[:0]
    )
    drags[: len(made)] = to_unit(labelled.drawing.window, labelled.drawing.warp(made))
    return drags, (np.arange(count) < len(made)).astype(float)
