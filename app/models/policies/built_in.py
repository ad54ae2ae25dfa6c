"""What a built-in policy is, and what it is built from."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

from app.models.action import Action
from app.models.motion.grasp import drawn_inside
from app.models.motion.primitives import PickPlace
from app.models.networks.base import Network
from app.models.networks.model_registry import read_card
from app.models.networks.weights import Weights, load_weights, shipped_weights
from app.models.observation import Observation
from app.models.proposal import Proposal
from app.models.tracking.context import Context


class BuiltInPolicy(ABC):
    """It is given all that is known in one frozen context, and so keeps no history of its own."""

    reads_truth = False
    """An oracle finds the simulated cloth in its context's setting. No other policy does."""
    starts_over = False
    """It would flatten a spoiled fold and make it anew."""

    @abstractmethod
    def act(self, context: Context) -> Proposal: ...


class Parts:
    """Loads a policy's networks, with the user's file in place of the one that it was trained for."""

    def __init__(self, arms: int, weights: Path | None = None) -> None:
        self.arms, self._weights = arms, weights
        self.sha256: dict[str, str] = {}

    def weights[SomeNetwork: Network](self, kind: type[SomeNetwork]) -> Weights[SomeNetwork]:
        own = self._weights and read_card(self._weights)["policy"] == kind.name
        loaded = load_weights(self._weights, kind) if own and self._weights else shipped_weights(kind)
        self.sha256[kind.name] = loaded.sha256
        return loaded


class HumanPolicy(BuiltInPolicy):
    """Proposes nothing and shows no hints, which leaves the action to the operator's clicks."""

    def act(self, context: Context) -> Proposal:
        return Proposal()


def human(parts: Parts) -> BuiltInPolicy:
    return HumanPolicy()


_INSET = 0.008
"""How far inside the outline a pick must lie, in cloth sizes."""


def moves_for(action: PickPlace, observation: Observation) -> Action:
    inset_m = _INSET * observation.size_m
    ends_m = (
        drawn_inside(pick_m, place_m, observation, inset_m) for pick_m, place_m in zip(*action.ends_m, strict=True)
    )
    return tuple(replace(observation.move(pick_m, place_m), lift_m=action.lift_m) for pick_m, place_m in ends_m)
