"""What all ways of flattening share: the choice among a policy's drags."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from app.models.arrays import Floats, Indices, Mask, Points2
from app.models.layers import HeatLayer, Layer
from app.models.motion.primitives import PickPlace
from app.models.networks.critic_features import drag, shortest_drag
from app.models.observation import Observation
from app.models.policies.built_in import BuiltInPolicy, moves_for
from app.models.proposal import Call, Proposal, Verdict
from app.models.tracking.context import Context, Setting
from app.models.tracking.heap import PATIENCE, Heap
from app.models.tracking.reachable_region import ReachableRegion

# In cloth sizes.
_BLUR = 0.02
_BESIDE_FLAP = 0.03, 0.08
_INSIDE = 0.05
_LENGTH = 0.55
_PICKS = 40


def rolling_drags(seen: Observation, size_m: float) -> Floats:
    """(drags, pick or place, 2). The flap is the highest part, of the size that is missing from the cloth's area."""
    cell = seen.grid.cell_m / size_m
    height_m = seen.blurred_height_m(_BLUR / cell)
    hidden = np.clip(size_m**2 / seen.area_m2 - 1, 0.04, 0.6)
    high = seen.mask & (height_m >= np.quantile(height_m[seen.mask], 1 - hidden))
    _, parts, stats, middles = cv2.connectedComponentsWithStats(high.view(np.uint8))
    flap = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    beside, inside = _depths(parts != flap) * cell, _depths(seen.mask) * cell
    cells = np.argwhere((beside > _BESIDE_FLAP[0]) & (beside < _BESIDE_FLAP[1]) & (inside > _INSIDE))
    picks_m = seen.grid.to_table(cells[:: 1 + len(cells) // _PICKS, ::-1])
    outwards_m = seen.grid.to_table(middles[flap]) - seen.middle_m
    return np.stack([picks_m, picks_m + outwards_m * _LENGTH * size_m / (np.linalg.norm(outwards_m) + 1e-9)], axis=1)


def _depths(mask: Mask) -> Floats:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)


# Lengths are in cloth sizes, and costs in the unit of scores.
_SAME_ACTION = 0.06
_CRITERION = "the score of the whole drag, among those in reach that it had not tried"
_COST_PER_SHORTENING = 25.0
_COST_PER_STRAYING = 12.0
_OFF_CLOTH = 0.04
_BOLD = 0.25


@dataclass(frozen=True, eq=False)
class Choices:
    """One-arm actions to choose from."""

    ends_m: Floats
    """(choices, pick or place, 2)"""
    scores: Floats
    """Log odds: a score higher by 1 is e times as good a bet."""
    layers: tuple[Layer, ...] = ()
    arcs: Indices | None = None
    """Which of `ARCS` each takes, if not the first."""

    def arc(self, index: int) -> int:
        return 0 if self.arcs is None else int(self.arcs[index])

    def layers_for(self, pick_m: Points2) -> tuple[Layer, ...]:
        """With the place map of the chosen pick before the others."""

        def distance_m(layer: Layer) -> float:
            for_pick_m = layer.for_pick_m if isinstance(layer, HeatLayer) else None
            return -1.0 if for_pick_m is None else float(np.linalg.norm(pick_m - for_pick_m))

        return tuple(sorted(self.layers, key=distance_m))


class Flattener(BuiltInPolicy):
    def __init__(self, arms: int) -> None:
        self._arms = arms

    @abstractmethod
    def drags(self, heap: Heap, setting: Setting) -> Choices: ...

    def act(self, context: Context) -> Proposal:
        heap = context.heap
        assert heap
        seen, size_m = heap.observation, heap.flat.size_m
        region = ReachableRegion(seen, size_m, context.setting.layout)
        if heap.too_far_out:
            fresh = [
                action
                for action in region.pulls_inwards(self._arms)
                if not _among(action.ends_m[:, 0], heap.fruitless, size_m)
            ]
            return Proposal(moves_for(fresh[0], seen)) if fresh else _stuck()
        found = self.drags(heap, context.setting)
        picks_m, wanted_m = found.ends_m.swapaxes(0, 1)
        places_m = region.shortened(picks_m, wanted_m)
        scores = found.scores - _COST_PER_SHORTENING * np.linalg.norm(wanted_m - places_m, axis=1) / size_m
        scores -= _COST_PER_STRAYING * region.straying_m(places_m - picks_m) / size_m
        shortest_m = 0.8 * shortest_drag(seen.area_m2 / size_m**2) * size_m
        # Small drags keep a turned corner as it is. Every third action that gains nothing calls for a bold one.
        if heap.stalled_for and heap.stalled_for % PATIENCE == 0:
            scores += _COST_PER_SHORTENING * np.minimum(np.linalg.norm(places_m - picks_m, axis=1) / size_m, _BOLD)
        for index in np.argsort(-scores):
            ends_m = np.array([picks_m[index], places_m[index]])
            sound = np.linalg.norm(ends_m[1] - ends_m[0]) > shortest_m
            on_cloth = seen.distance_to_cloth_m(ends_m[0]) < _OFF_CLOTH * size_m and region.around_m(ends_m).min() > 0
            if sound and on_cloth and not _among(ends_m, heap.fruitless, size_m):
                action = region.lowered(drag(ends_m[0], ends_m[1], found.arc(index), size_m))
                return Proposal(moves_for(action, seen), found.layers_for(ends_m[0]), criterion=_CRITERION)
        return _stuck(found.layers)


def _stuck(layers: tuple[Layer, ...] = ()) -> Proposal:
    return Proposal((), layers, Verdict(Call.STUCK, "Every drag that seemed worthwhile has been tried."))


def _among(ends_m: Points2, actions: Sequence[PickPlace], size_m: float) -> bool:
    return any(np.linalg.norm(action.ends_m[:, 0] - ends_m, axis=1).max() < _SAME_ACTION * size_m for action in actions)
