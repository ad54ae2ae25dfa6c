"""Trained networks as graphs for OpenCV, which fuses their layers and runs them without the interpreter.

A graph holds a network's arithmetic and none of its weights, so one serves every file of weights.
"""

import threading
from collections.abc import Callable
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor

from app.models.learning.network import Network


def graph_path(kind: type[Network]) -> Path:
    return Path(str(files("app.resources") / "graphs" / f"{kind.__name__}.onnx"))


@lru_cache(maxsize=8)
def answering(network: Network) -> Callable[[Tensor], Any]:
    """`network.infer` for a network that will be trained no further; the same to rounding, and sooner."""
    return _Graph(network) if graph_path(type(network)).exists() else network.infer


class _Graph:
    def __init__(self, network: Network) -> None:
        model, state = onnx.load(graph_path(type(network))), network.state_dict()
        for weight in model.graph.input[1:]:
            model.graph.initializer.append(onnx.numpy_helper.from_array(state[weight.name].numpy(), weight.name))
        del model.graph.input[1:]
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
        self._outputs, self._answer_type = [output.name for output in model.graph.output], network.answer_type
        self._running = threading.Lock()

    def __call__(self, pictures: Tensor) -> Any:
        with self._running:
            self._net.setInput(pictures.contiguous().numpy())
            parts = self._net.forward(self._outputs)
        return self._answer_type(**dict(zip(self._outputs, map(torch.from_numpy, parts), strict=True)))
