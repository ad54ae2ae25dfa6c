"""What the trainer and the flow policies need of a network."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from torch import Tensor, nn


class Prediction(NamedTuple):
    """For a batch, in the window's units. Where one arm is enough, the two picks coincide."""

    flow: Tensor
    """(batch, 2, rows, columns)"""
    picks: Tensor
    """(batch, 2, 2): arm, then x and y."""
    places: Tensor
    pick_heat: Tensor
    """(batch, 2, rows, columns)"""
    place_heat: Tensor | None


class FoldNetwork(nn.Module, ABC):
    cells: ClassVar[int]
    """The side of the window that it sees."""

    @abstractmethod
    def losses(
        self, pictures: Tensor, flow: Tensor, mask: Tensor, picks: Tensor, places: Tensor, acts: Tensor
    ) -> dict[str, Tensor]:
        """Named terms, to be summed, for a batch of `Sample`."""

    @abstractmethod
    def predict(self, pictures: Tensor) -> Prediction: ...
