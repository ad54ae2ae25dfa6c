import pytest
import torch

from app.models.errors import BadInput
from app.models.learning.specs import spec_named
from app.models.networks.flow import FlowNetwork
from app.models.networks.inference import graph_path, inference_for
from app.models.networks.weights import shipped_weights


def cloths(count, cells):
    """Blocks of cloth beside blocks of goal, since a network's peaks on noise are ties."""
    pictures = torch.zeros(count, 6, cells, cells)
    for k, picture in enumerate(pictures):
        edge = cells // 8 + 3 * k
        picture[:3, edge:-edge, edge:-edge] = torch.tensor([1, 0.4, 0.1])[:, None, None]
        picture[3:, edge + 5 : cells // 2, edge:-edge] = torch.tensor([1, 0.7, 0.1])[:, None, None]
    return pictures


def photo(rows, columns):
    return torch.randint(256, (1, rows, columns, 5), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(
    ("policy", "batches"),
    [
        ("flow", [cloths(4, 128), cloths(1, 128)]),
        ("flow-paper", [cloths(1, 200)]),
        ("keypoints", [photo(192, 192)]),
    ],
)
def test_a_graph_answers_as_its_network_does(policy, batches):
    """If a network was changed on purpose, run `python -m app.models.learning.tracing`."""
    network = shipped_weights(spec_named(policy).network).network
    assert graph_path(type(network)).exists()
    answers = [inference_for(network)(pictures) for pictures in batches]
    torch.testing.assert_close(answers, [network.infer(pictures) for pictures in batches], atol=2e-4, rtol=1e-4)


def test_a_graph_takes_the_weights_of_the_network_in_hand():
    torch.manual_seed(0)
    untrained, pictures = spec_named("flow").network().eval().requires_grad_(False), cloths(1, 128)
    torch.testing.assert_close(inference_for(untrained)(pictures).flow, untrained.infer(pictures).flow)


def test_a_subclass_is_not_answered_by_its_parents_graph():
    class Still(FlowNetwork):
        def predict(self, pictures):
            return super().predict(pictures)._replace(flow=None)

    assert inference_for(Still().eval())(cloths(1, 128)).flow is None


def test_a_missing_graph_is_an_error(monkeypatch):
    monkeypatch.setattr(FlowNetwork, "graph_file", "absent.onnx")
    with pytest.raises(BadInput, match=r"absent\.onnx is missing"):
        inference_for(FlowNetwork().eval())
