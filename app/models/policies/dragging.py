"""What all ways of flattening share: the choice among a policy's drags, and keeping the cloth in view."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from app.models.arrays import Floats, Points2
from app.models.cloth.folds import Carry, hull_corners
from app.models.flattening.drags import drag, shortest_drag
from app.models.layers import HeatLayer, Layer
from app.models.observation import Observation
from app.models.policies.flow import moves_for
from app.models.policies.heap import Heap
from app.models.policies.policy import Policy
from app.models.proposal import Call, Proposal, Verdict

# Lengths are in cloth sizes, and costs in the unit of merits.
_SAME_ACTION = 0.06
_VIEW_MARGIN = 0.05
_COST_PER_SHORTENING = 25.0
_COST_PER_STRAYING = 12.0
_OFF_CLOTH = 0.04
_LEAST_PULL = 0.15


@dataclass(frozen=True, eq=False)
class Choices:
    """One-arm actions to choose from."""

    ends_m: Floats
    """(choices, pick or place, 2)"""
    merits: Floats
    """Log odds: a merit higher by 1 is e times as good a bet."""
    layers: tuple[Layer, ...] = ()

    def layers_for(self, pick_m: Points2) -> tuple[Layer, ...]:
        """With the place map of the chosen pick before the others."""

        def distance_m(layer: Layer) -> float:
            for_pick_m = layer.for_pick_m if isinstance(layer, HeatLayer) else None
            return -1.0 if for_pick_m is None else float(np.linalg.norm(pick_m - for_pick_m))

        return tuple(sorted(self.layers, key=distance_m))


class Flattener(Policy):
    def __init__(self, arms: int) -> None:
        self._arms = arms

    @abstractmethod
    def drags(self, heap: Heap) -> Choices: ...

    def propose(self, observation: Observation, goal: Observation | None) -> Proposal:
        return self.flatten(Heap(observation, None))

    def flatten(self, heap: Heap) -> Proposal:
        seen, size_m = heap.observation, heap.flat.size_m
        if seen.cut_off:
            choices = _pulls_into_view(seen, size_m, self._arms)
            fresh = [carry for carry in choices if not _among(carry.ends_m[:, 0], heap.fruitless, size_m)]
            return Proposal(moves_for(fresh[0], seen)) if fresh else _stuck()
        found = self.drags(heap)
        picks_m, wanted_m = found.ends_m.swapaxes(0, 1)
        places_m = _within_view(picks_m, wanted_m, seen, size_m)
        merits = found.merits - _COST_PER_SHORTENING * np.linalg.norm(wanted_m - places_m, axis=1) / size_m
        merits -= _COST_PER_STRAYING * _straying(places_m - picks_m, heap) / size_m
        for index in np.argsort(-merits):
            ends_m = np.array([picks_m[index], places_m[index]])
            sound = np.linalg.norm(ends_m[1] - ends_m[0]) > 0.8 * shortest_drag(seen.area_m2 / size_m**2) * size_m
            on_cloth = seen.distance_to_cloth_m(ends_m[0]) < _OFF_CLOTH * size_m
            if sound and on_cloth and not _among(ends_m, heap.fruitless, size_m):
                return Proposal(moves_for(drag(*ends_m), seen), found.layers_for(ends_m[0]))
        return _stuck(found.layers)


def _stuck(layers: tuple[Layer, ...] = ()) -> Proposal:
    return Proposal((), layers, Verdict(Call.STUCK, "Every drag that seemed worthwhile has been tried."))


def _among(ends_m: Points2, carries: Sequence[Carry], size_m: float) -> bool:
    return any(np.linalg.norm(carry.ends_m[:, 0] - ends_m, axis=1).max() < _SAME_ACTION * size_m for carry in carries)


def _view_m(seen: Observation) -> Points2:
    """The corners of the part of the table that the camera sees."""
    right, bottom = seen.frame.intrinsics.width - 1, seen.frame.intrinsics.height - 1
    return seen.viewpoint.to_table([(0, 0), (right, 0), (right, bottom), (0, bottom)])[:, :2]


def _room_m(points_m: Points2, seen: Observation) -> Floats:
    """How far inside the view each point lies."""
    view_m = _view_m(seen).astype(np.float32)
    return np.array([cv2.pointPolygonTest(view_m, point, True) for point in points_m.tolist()])


def _within_view(picks_m: Points2, places_m: Points2, seen: Observation, size_m: float) -> Points2:
    """Drags that would leave the view end at its edge."""
    for _ in range(3):
        beyond_m = np.maximum(_VIEW_MARGIN * size_m - _room_m(places_m, seen), 0)[:, None]
        lengths_m = np.linalg.norm(places_m - picks_m, axis=1, keepdims=True) + 1e-9
        places_m = picks_m + (places_m - picks_m) * np.maximum(1 - beyond_m / lengths_m, 0)
    return places_m


def _straying(moves_m: Points2, heap: Heap) -> Floats:
    """How far each drag leads from the middle of the view, weighed by how little room the flat cloth would have."""
    seen, size_m = heap.observation, heap.flat.size_m
    middle_m = seen.middle_m
    outwards = middle_m - _view_m(seen).mean(axis=0)
    cramped = np.clip(1 - _room_m(middle_m[None], seen)[0] / size_m, 0, 1)
    return cramped * moves_m @ (outwards / (np.linalg.norm(outwards) + 0.1 * size_m))


def _pulls_into_view(seen: Observation, size_m: float, arms: int) -> list[Carry]:
    """Drag the leading corners inwards, the best way first. Two arms keep the cloth's shape."""
    inwards_m = _view_m(seen).mean(axis=0) - seen.middle_m
    inwards_m *= max(1.0, _LEAST_PULL * size_m / (float(np.linalg.norm(inwards_m)) + 1e-9))
    outline_m = seen.outline_m
    corners_m = np.vstack([outline_m[hull_corners(outline_m, size_m)], outline_m[(outline_m @ inwards_m).argmax()]])
    picks_m = corners_m[np.argsort(-corners_m @ inwards_m)]
    pulls = [
        drag(pick_m, place_m)
        for pick_m, place_m in zip(picks_m, _within_view(picks_m, picks_m + inwards_m, seen, size_m), strict=True)
    ]
    apart = np.flatnonzero(np.linalg.norm(picks_m - picks_m[0], axis=1) > 0.5 * size_m)
    if arms == 2 and len(apart) and (picks_m[apart[0]] - seen.middle_m) @ inwards_m > 0:
        both_m = picks_m[[0, apart[0]]]
        pulls.insert(0, Carry(both_m, both_m + pulls[0].places_m - pulls[0].picks_m, pulls[0].lift_m))
    return pulls
