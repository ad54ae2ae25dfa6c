"""Trained networks as graphs for OpenCV, which fuses their layers and runs them without the interpreter or torch.

A graph holds a network's arithmetic and none of its weights, so one serves every file of weights.
"""

import threading
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from google.protobuf import descriptor_pb2, message_factory
from numpy.typing import NDArray

from app.models.errors import BadInput

GRAPHS = Path(str(files("app.resources") / "graphs"))
SCHEMA = GRAPHS / "onnx.desc"
"""ONNX's own (Apache 2.0), as a Protobuf descriptor: the onnx package would add half a second to every start."""


class Graph:
    def __init__(self, file: str, weights: Mapping[str, NDArray[Any]]) -> None:
        messages = _onnx_messages()
        model = messages["onnx.ModelProto"].FromString(_read(GRAPHS / file))
        for name, weight in weights.items():
            if weight.dtype.kind == "f":
                values = weight.astype("<f4").tobytes()
                model.graph.initializer.add(
                    name=name, dims=weight.shape, data_type=messages["onnx.TensorProto"].FLOAT, raw_data=values
                )
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
        self._outputs, self._running = self._net.getUnconnectedOutLayersNames(), threading.Lock()

    def __call__(self, pictures: NDArray[Any]) -> dict[str, NDArray[np.float32]]:
        with self._running:
            self._net.setInput(pictures)
            return dict(zip(self._outputs, self._net.forward(self._outputs), strict=True))


@cache
def _onnx_messages() -> dict[str, Any]:
    return message_factory.GetMessages([descriptor_pb2.FileDescriptorProto.FromString(_read(SCHEMA))])


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise BadInput(f"{path} is missing. Install Foldstation again.")
    return path.read_bytes()
