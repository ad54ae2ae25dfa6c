"""Writes the graphs of `inference_for`. Run it after changing what a network computes; new weights need no new graph.

python -m app.models.learning.tracing [POLICY...]
"""

import sys
from typing import Any

import onnx_ir
import torch
from onnxscript.optimizer import optimize
from torch import Tensor, nn
from torch.export import Dim

from app.models.learning.specs import spec_named
from app.models.networks.base import Network
from app.models.networks.graph import SCHEMA
from app.models.networks.inference import graph_path
from app.models.networks.keypoint_encoding import CROP_PX
from app.models.networks.window import CHANNELS

_LARGEST_CONSTANT = 8192
_VIEWS = {0: Dim.DYNAMIC}
EXAMPLES: dict[str, tuple[Tensor, dict[int, Any]]] = {
    "flow": (torch.zeros(4, CHANNELS, 128, 128), _VIEWS),
    "flow-paper": (torch.zeros(4, CHANNELS, 200, 200), _VIEWS),
    "keypoints": (torch.zeros(1, CROP_PX, CROP_PX, 5, dtype=torch.uint8), {}),
}
"""Pictures for each network, and the axes along which others may differ."""


class _Answer(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        return {name: part for name, part in self.network.infer(pictures)._asdict().items() if part is not None}


def write_graph(policy: str) -> None:
    network, (pictures, free_axes) = spec_named(policy).network(), EXAMPLES[policy]
    answer = _Answer(network).eval()
    names = list(answer(pictures))
    program = torch.onnx.export(answer, (pictures,), dynamic_shapes=(free_axes,), output_names=names, optimize=False)
    assert program
    graph = program.model.graph
    # As inputs, weights keep their names, and nothing is computed from them ahead of time.
    for name, weight in list(graph.initializers.items()):
        if (own_name := name.removeprefix("network.")) in network.state_dict():
            del graph.initializers[name]
            weight.name, weight.const_value = own_name, None
            graph.inputs.append(weight)
    model = optimize(program.model, output_size_limit=_LARGEST_CONSTANT)
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(model)  # it holds paths of this computer
    proto = onnx_ir.to_proto(model)
    del proto.graph.value_info[:], proto.graph.input[1:]
    graph_path(type(network)).write_bytes(proto.SerializeToString())
    SCHEMA.write_bytes(proto.DESCRIPTOR.file.serialized_pb)


if __name__ == "__main__":
    for policy in sys.argv[1:] or EXAMPLES:
        write_graph(policy)
