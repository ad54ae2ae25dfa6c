"""Trained networks on disk: safetensors in half precision, with a card that says how they were made."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, save

from app.models.errors import BadInput
from app.models.files.writing import write_whole
from app.models.networks.base import Network
from app.models.networks.model_registry import FORMAT_VERSION, read_card, shipped_path

_SHIPPED: dict[tuple[type[Network], str], Weights[Any]] = {}


@dataclass(frozen=True, eq=False)
class Weights[SomeNetwork: Network]:
    network: SomeNetwork
    card: Mapping[str, Any]
    sha256: str


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], card: Mapping[str, Any]) -> None:
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_whole(path, save(packed, {"card": json.dumps({"version": FORMAT_VERSION, **card})}))


def read_tensors(path: Path, policy: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    card = read_card(path)
    if card["policy"] != policy:
        raise BadInput(f"{path} was trained for the policy '{card['policy']}', not '{policy}'.")
    return load(path.read_bytes()), card


def save_weights(path: Path, network: Network, card: Mapping[str, Any]) -> None:
    state = network.state_dict()
    # A normalisation's variance can exceed the largest number of half precision.
    halved = {
        name: value.half() for name, value in state.items() if value.is_floating_point() and ".running_" not in name
    }
    write_tensors(path, state | halved, card)


def load_weights[SomeNetwork: Network](path: Path, kind: type[SomeNetwork]) -> Weights[SomeNetwork]:
    network, (tensors, card) = kind(), read_tensors(path, kind.name)
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise BadInput(f"{path} does not fit the network of the policy '{kind.name}'.") from error
    network.eval().requires_grad_(False).to(memory_format=torch.channels_last)
    return Weights(network, card, _sha256(path))


def shipped_weights[SomeNetwork: Network](kind: type[SomeNetwork], name: str | None = None) -> Weights[SomeNetwork]:
    """From the file named for the network, unless another is given. Files of the same content are loaded once."""
    path = shipped_path(name or kind.name)
    if (key := (kind, _sha256(path))) not in _SHIPPED:
        _SHIPPED[key] = load_weights(path, kind)
    return _SHIPPED[key]


def _sha256(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error
