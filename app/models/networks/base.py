"""What the trainer needs of a network, and what the folding policies need of theirs."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn


def training_device() -> torch.device:
    """A GPU where there is one, set to trade the last digits for speed."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    return torch.device("cuda")


class Network(nn.Module, ABC):
    """Both methods take the parts of one batch of its `Dataset`, as tensors."""

    name: ClassVar[str]
    """As the card of its weights gives it, and as `foldstation train` takes it."""
    graph_file: ClassVar[str | None] = None
    """The file in resources/graphs that runs it in OpenCV, where there is one."""
    learning_rate: ClassVar[float] = 0.004
    answer_type: ClassVar[type[Any]]
    """The named tuple that `infer` returns."""

    def infer(self, pictures: Tensor) -> Any:
        """What a policy asks of it."""
        return self(pictures)

    def prepare(self) -> None:
        """Before training from the start: the place to take over another network's weights."""

    @abstractmethod
    def losses(self, *batch: Any, **named: Any) -> dict[str, Tensor]:
        """Named terms, to be summed."""

    @abstractmethod
    def errors(self, *batch: Any, **named: Any) -> dict[str, Tensor]:
        """One value for each sample that can be scored, by a name that ends in its unit. Less is better."""


class FoldMaps(NamedTuple):
    """For a batch, in the window's units. Where one arm is enough, the two picks coincide."""

    flow: Tensor
    """(batch, 2, rows, columns)"""
    picks: Tensor
    """(batch, 2, 2): arm, then x and y."""
    places: Tensor
    pick_heat: Tensor
    """(batch, 2, rows, columns)"""
    place_heat: Tensor | None = None


class FoldNetwork(Network):
    """Learns from batches of `Sample`."""

    cells: ClassVar[int]
    """The side of the window that it sees."""
    answer_type = FoldMaps

    @abstractmethod
    def predict(self, pictures: Tensor) -> FoldMaps: ...

    def infer(self, pictures: Tensor) -> FoldMaps:
        return self.predict(pictures)

    def errors(
        self, pictures: Tensor, flow: Tensor, mask: Tensor, picks: Tensor, places: Tensor, acts: Tensor
    ) -> dict[str, Tensor]:
        """In percent of the window's side, with the arms in whichever order fits."""
        found = self.predict(pictures)
        truth, answer = torch.stack([picks, places], dim=1), torch.stack([found.picks, found.places], dim=1)
        misses = torch.stack([(answer - order).norm(dim=3).mean(dim=2) for order in (truth, truth.flip(2))])
        best = 50 * misses[misses.sum(dim=2).argmin(dim=0), torch.arange(len(acts))][acts > 0]
        return {"pick_percent": best[:, 0], "place_percent": best[:, 1]}
