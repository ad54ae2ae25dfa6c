"""Point clouds of simulated cloths, with their true edges, for the edge network."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import scipy  # which loads `spatial` only for the policy that needs it

from app.models.arrays import Floats, Mask
from app.models.cloth.overhead import draw_overhead
from app.models.learning.datasets.dataset import Dataset, TrainingSpec, read_kind, split
from app.models.learning.datasets.episodes import Episode
from app.models.learning.datasets.folds import draw
from app.models.networks.point_cloud import REACH_VOXELS, Cloud, voxel_m
from app.models.networks.two_stream import EdgeNetwork, TwoStreamNetwork

_CLOUDS_PER_BATCH = 6

_KEPT_CLOUDS = 60
"""Drawing is slower than learning, so each batch has two new clouds and takes the rest from those before."""

_SLACK = 1.25
"""An edge lies in the fabric if its ends are at most this many reaches apart there."""


def edge_dataset(folders: Sequence[Path], cells: int) -> Dataset:
    episodes = [*read_kind(folders, "heaps"), *read_kind(folders, "folds")]
    training, held_out = (partial(_batches, part, cells) for part in split(episodes))
    return Dataset(training, held_out, f"{len(episodes)} heaps and folds from `foldstation generate`")


def _batches(episodes: Sequence[Episode], cells: int, rng: np.random.Generator) -> Iterator[list[Floats]]:
    """Several clouds as one graph."""
    kept: deque[tuple[Cloud, Mask]] = deque(maxlen=_KEPT_CLOUDS)
    while True:
        kept.extend(_labelled(episodes[k], cells, rng) for k in rng.integers(len(episodes), size=2))
        clouds = [kept[k] for k in (-1, -2, *rng.integers(len(kept), size=_CLOUDS_PER_BATCH - 2))]
        starts = np.cumsum([0, *(len(truth) for _, truth in clouds)])
        parts = [
            (cloud.features, cloud.neighbours + start, cloud.near, truth)
            for (cloud, truth), start in zip(clouds, starts, strict=False)
        ]
        yield [np.concatenate(part) for part in zip(*parts, strict=True)]


def _labelled(episode: Episode, cells: int, rng: np.random.Generator) -> tuple[Cloud, Mask]:
    flat, now = episode.states[[0, int(rng.integers(1, len(episode.states)))]].astype(float)
    goal = flat - (flat - now).mean(axis=0) * (1, 1, 0)
    drawing = draw(episode, now, goal, goal[:, :2], None, cells, rng)
    cloud = Cloud.of(drawing.seen, drawing.window)
    picture = draw_overhead(drawing.now, episode.triangles, drawing.window, flat[:, :2])
    # A ragged mask can put a point just off the cloth; it belongs to the nearest cell that is on it.
    shown = np.argwhere(picture[..., 0] > 0)
    rows, columns = shown[scipy.spatial.KDTree(shown).query(cloud.cells[:, ::-1])[1]].T
    fabric = picture[rows, columns, 1:]
    apart = np.linalg.norm(fabric[cloud.neighbours] - fabric[:, None], axis=2)
    return cloud, apart < _SLACK * REACH_VOXELS * voxel_m(drawing.window)


EDGES = TrainingSpec(EdgeNetwork, partial(edge_dataset, cells=TwoStreamNetwork.cells), ("heaps", "folds"), 1944)
