"""Training data as the trainer takes it, and episodes on disk, in shards that are each written whole or not at all."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from app.models.errors import BadInput, require_known_version
from app.models.files.writing import write_whole
from app.models.learning.datasets.episodes import Episode

if TYPE_CHECKING:
    from torch import Tensor

    from app.models.networks.base import Network


type Batch = Sequence[NDArray[Any] | Tensor]
type Batches = Callable[[np.random.Generator], Iterator[Batch]]
"""The same generator state gives the same batches. Those for training never end."""

_HELD_OUT_EVERY = 40


class Dataset(NamedTuple):
    training: Batches
    held_out: Batches
    description: str
    """For the card: what the data is, and how much."""
    rehearsed: Batches | None = None
    """Held out of the simulated data that is mixed into a fine-tuning, to show what the network forgets."""


def split[Item](items: Sequence[Item], every: int = _HELD_OUT_EVERY) -> tuple[list[Item], list[Item]]:
    """Those to train on, and those held out."""
    return [item for k, item in enumerate(items) if k % every], list(items[::every])


EPISODES_PER_SHARD = 50
_FORMAT_VERSION = 1
_FOLD_PARTS = "triangles", "states", "pairs", "actions"
_PARTS = {"folds": _FOLD_PARTS, "heaps": (*_FOLD_PARTS, "arcs")}
_PREFIXES = {"folds": "episodes", "heaps": "heaps"}


def shard_path(folder: Path, kind: str, seed: int, shard: int) -> Path:
    return folder / f"{_PREFIXES[kind]}-{seed}-{shard:05}.safetensors"


def write_shard(folder: Path, kind: str, make_episode: Callable[[int, int], Episode], seed: int, shard: int) -> None:
    episodes = [make_episode(seed, shard * EPISODES_PER_SHARD + k) for k in range(EPISODES_PER_SHARD)]
    arrays = {f"{k}.{part}": getattr(each, part).copy() for k, each in enumerate(episodes) for part in _PARTS[kind]}
    write_whole(shard_path(folder, kind, seed, shard), save(arrays))


def read_episodes(folder: Path) -> list[Episode]:
    return read_kind([folder], "folds")


def read_kind(folders: Sequence[Path], kind: str) -> list[Episode]:
    episodes = []
    for path in (path for folder in folders for path in sorted(folder.glob(f"{_PREFIXES[kind]}-*.safetensors"))):
        try:
            with safe_open(path, "np") as file:
                require_known_version((file.metadata() or {}).get("version", 1), _FORMAT_VERSION, path)
            arrays = load_file(path)
            episodes += [Episode(*(arrays[f"{k}.{part}"] for part in _PARTS[kind])) for k in range(EPISODES_PER_SHARD)]
        except (SafetensorError, KeyError) as error:
            raise BadInput(f"{path} is damaged. Delete it and run `foldstation generate` again.") from error
    if not episodes:
        where = " and ".join(map(str, folders))
        raise BadInput(f"{where} holds no episodes of {kind}. Make them with `foldstation generate {kind}`.")
    return episodes


class TrainingSpec(NamedTuple):
    network: type[Network]
    dataset: Callable[[Sequence[Path]], Dataset]
    """From what the user gave as `--data`."""
    kinds: tuple[str, ...]
    """The kinds of `foldstation generate` that it reads by default."""
    steps: int
    """As for the shipped weights."""
