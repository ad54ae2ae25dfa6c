"""Training data as the trainer takes it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Batches: TypeAlias = Callable[[np.random.Generator], Iterator[Sequence[NDArray[Any]]]]
"""The same generator state gives the same batches. Those for training never end."""
Item = TypeVar("Item")

_HELD_OUT_EVERY = 40


class Lessons(NamedTuple):
    training: Batches
    held_out: Batches
    description: str
    """For the card: what the data is, and how much."""
    rehearsed: Batches | None = None
    """Held out of the simulated data that is mixed into a fine-tuning, to show what the network forgets."""


def split(items: Sequence[Item], every: int = _HELD_OUT_EVERY) -> tuple[list[Item], list[Item]]:
    """Those to train on, and those held out."""
    return [item for k, item in enumerate(items) if k % every], list(items[::every])
