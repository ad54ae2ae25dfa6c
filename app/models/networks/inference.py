"""A trained network's quickest way to an answer."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from app.models.networks.base import Network
from app.models.networks.graph import GRAPHS, Graph


def graph_path(kind: type[Network]) -> Path:
    assert kind.graph_file
    return GRAPHS / kind.graph_file


def graph_of(network: Network) -> Graph:
    assert network.graph_file
    return Graph(network.graph_file, {name: weight.numpy() for name, weight in network.state_dict().items()})


@lru_cache(maxsize=8)
def inference_for(network: Network) -> Callable[[Tensor], Any]:
    """`network.infer` for a network that will be trained no further; the same to rounding, and sooner.

    A subclass may compute something else, so it does not inherit a graph.
    """
    if "graph_file" not in vars(type(network)):
        return network.infer
    graph = graph_of(network)

    def infer(pictures: Tensor) -> Any:
        parts = graph(pictures.contiguous().numpy())
        return network.answer_type(**{name: torch.from_numpy(part) for name, part in parts.items()})

    return infer
