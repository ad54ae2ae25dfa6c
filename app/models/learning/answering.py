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
import torch
from torch import Tensor

from app.models.learning.network import Network

_FLOAT = b"\x10\x01"
"""A tensor's field 2, its type."""


def graph_path(kind: type[Network]) -> Path:
    return Path(str(files("app.resources") / "graphs" / f"{kind.__name__}.onnx"))


@lru_cache(maxsize=8)
def answering(network: Network) -> Callable[[Tensor], Any]:
    """`network.infer` for a network that will be trained no further; the same to rounding, and sooner."""
    return _Graph(network) if graph_path(type(network)).exists() else network.infer


class _Graph:
    def __init__(self, network: Network) -> None:
        model = graph_path(type(network)).read_bytes() + _initializers(network)
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))
        self._outputs, self._answer_type = self._net.getUnconnectedOutLayersNames(), network.answer_type
        self._running = threading.Lock()

    def __call__(self, pictures: Tensor) -> Any:
        with self._running:
            self._net.setInput(pictures.contiguous().numpy())
            parts = self._net.forward(self._outputs)
        return self._answer_type(**dict(zip(self._outputs, map(torch.from_numpy, parts), strict=True)))


def _initializers(network: Network) -> bytes:
    """An ONNX model of weights alone. Protocol buffers merge when joined, so it completes a graph.

    The `onnx` package could write it, but its import holds the interpreter's lock for 0.7 s.
    """
    # In onnx.proto a model's graph is field 7, and its initializers are 5. Theirs are dims 1, name 8 and raw_data 9.
    tensors = (
        _field(1, *map(_varint, weight.shape)) + _FLOAT + _field(8, name.encode()) + _field(9, weight.numpy().tobytes())
        for name, weight in network.state_dict().items()
        if weight.is_floating_point()
    )
    return _field(7, *(_field(5, tensor) for tensor in tensors))


def _field(number: int, *parts: bytes) -> bytes:
    return b"".join([_varint(8 * number + 2), _varint(sum(map(len, parts))), *parts])


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([128 + value % 128]) + _varint(value // 128)
