"""Asking a flow network about a cloth and its goal, in metres on the table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np
import torch

from app.models.arrays import Floats, Mask
from app.models.cloth.body import Cloth
from app.models.cloth.folds import Carry
from app.models.grid import Grid
from app.models.layers import FlowLayer, HeatLayer, Layer
from app.models.learning.network import FoldNetwork
from app.models.learning.window import encode, from_unit, window_around
from app.models.observation import Observation
from app.models.relief import Relief

VIEWS = 4
_ONE_ARM_WITHIN = 0.2
"""Picks or places nearer than this, in cloth sizes, call for one arm. The paper's 30 pixels are 0.28."""
_AGREEMENT = 0.08


@dataclass(frozen=True, eq=False)
class Reading:
    window: Grid
    mask: Mask
    flow_m: Floats
    """(cells, cells, 2), along the table's x and y."""
    carries: tuple[Carry, ...]
    """The action on which most views agree, then those of the views that do not. The longer move comes first."""
    heat: tuple[HeatLayer, ...]

    @cached_property
    def lengths_m(self) -> Floats:
        """Of the flow on the cloth."""
        return np.linalg.norm(self.flow_m[self.mask], axis=1)

    @property
    def layers(self) -> tuple[Layer, ...]:
        return FlowLayer("Flow", self.window, self.flow_m, self.mask), *self.heat


class Reader:
    """Shows the network up to four quarter turns of each pair, which evens out its errors and outvotes its blunders."""

    def __init__(self, network: FoldNetwork, views: int) -> None:
        self._network, self._views = network, views

    def read(self, observation: Observation, goal: Observation | Cloth, size_m: float) -> Reading:
        goal_m = goal.positions_m[:, :2] if isinstance(goal, Cloth) else goal.outline_m
        window = window_around(observation.outline_m, goal_m, size_m, self._network.cells)
        now = Relief.of(observation, window)
        pair = np.concatenate([encode(relief, window.side_m) for relief in (now, Relief.of(goal, window))])
        turned = np.array([np.rot90(pair, turns, (1, 2)) for turns in range(self._views)], np.float32)
        with torch.inference_mode():
            found = self._network.predict(torch.from_numpy(turned))
        # Vectors as complex numbers: a quarter turn of the picture is undone by multiplying with i.
        back = 1j ** np.arange(self._views)
        flows = found.flow[:, 0].numpy() + 1j * found.flow[:, 1].numpy()
        flow = np.mean([np.rot90(flow, -turns) * back[turns] for turns, flow in enumerate(flows)], axis=0)
        flow_m = from_unit(window, _real(flow)) - from_unit(window, (0, 0))
        ends = torch.stack([found.picks, found.places], dim=1).numpy() @ (1, 1j) * back[:, None, None]
        carries = [
            _with_fewest_arms(action, size_m) for action in _by_agreement(from_unit(window, _real(ends)), size_m)
        ]
        heat = _heat_layers("pick", found.pick_heat[0], window)
        if found.place_heat is not None:
            heat += _heat_layers("place", found.place_heat[0, : carries[0].arms], window)
        flow_m = cv2.resize(flow_m.astype(np.float32), (window.cells, window.cells))
        return Reading(window, now.cover > 0.5, flow_m, tuple(carries), tuple(heat))


def _heat_layers(role: Literal["pick", "place"], maps: torch.Tensor, window: Grid) -> list[HeatLayer]:
    return [
        HeatLayer(f"{role.title()} {number}", role, window.divided(len(heat)), heat / max(heat.max(), 1e-9))
        for number, heat in enumerate(maps.numpy(), start=1)
    ]


def _real(values: Floats) -> Floats:
    return np.stack([values.real, values.imag], axis=-1)


def _by_agreement(actions_m: Floats, size_m: float) -> list[Floats]:
    """(views, pick or place, arm, 2) averaged in groups that agree, the largest group first."""
    groups = []
    while len(actions_m):
        either_order = np.stack([actions_m, actions_m[:, :, ::-1]])
        gaps = np.linalg.norm(actions_m[:, None, None] - either_order, axis=-1).max(axis=(-2, -1)) / size_m
        centre = np.minimum(gaps.min(axis=1), 3 * _AGREEMENT).sum(axis=1).argmin()
        agree = gaps[centre].min(axis=0) < _AGREEMENT
        groups.append(either_order[gaps[centre].argmin(axis=0), np.arange(len(actions_m))][agree].mean(axis=0))
        actions_m = actions_m[~agree]
    return groups


def _with_fewest_arms(action_m: Floats, size_m: float) -> Carry:
    picks_m, places_m = action_m[:, np.argsort(-np.linalg.norm(action_m[1] - action_m[0], axis=1))]
    if min(np.linalg.norm(np.diff(ends_m, axis=0)) for ends_m in (picks_m, places_m)) < _ONE_ARM_WITHIN * size_m:
        return Carry(picks_m[:1], places_m[:1])
    return Carry(picks_m, places_m)
