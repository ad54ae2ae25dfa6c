"""What is known of a cloth that is to be flattened."""

from dataclasses import dataclass, replace
from functools import cached_property

from app.models.geometry import similarity
from app.models.goals.flat import flat_over, guessed_flat
from app.models.motion.primitives import PickPlace
from app.models.observation import Observation
from app.models.perception.change import cloth_changed
from app.models.tracking.reachable_region import ReachableRegion

_THOROUGH_ACTIONS = 16
_NEARLY_FLAT = 0.85
LEAST_GAIN = 0.012
PATIENCE = 3
_PLATEAU = 0.85
_CORNER_LEFT = 0.94


@dataclass(frozen=True, eq=False)
class Heap:
    observation: Observation
    registered: Observation | None
    """None for a cloth that was never seen flat, or that has turned out to be another."""
    earlier: Observation | None = None
    """Before the last action."""
    fruitless: tuple[PickPlace, ...] = ()
    """The last actions, as far back as they changed nothing."""
    areas_m2: tuple[float, ...] = ()
    """Before each action so far."""
    will_fold: bool = False

    def followed_by(self, made: PickPlace | None, observation: Observation) -> Heap:
        """`made` is None where the same cloth is only looked at again."""
        if made is None:
            same = not cloth_changed(self.observation, observation)
            return replace(self, observation=observation) if same else Heap(observation, self.registered)
        # To drag the whole cloth along changes nothing either.
        shift_m = observation.middle_m - self.observation.middle_m
        tried = [PickPlace(*action.ends_m + shift_m) for action in (*self.fruitless, made)]
        fruitless = (
            () if cloth_changed(self.observation.moved(similarity(shift=shift_m)), observation) else tuple(tried)
        )
        return Heap(
            observation, self.registered, self.observation, fruitless, (*self.areas_m2, self.observation.area_m2)
        )

    @cached_property
    def flat(self) -> Observation:
        """The flat cloth, laid over the heap. One that is not registered is taken for a square."""
        flat = self.registered or guessed_flat(self.observation, max(self.areas_m2, default=0.0))
        return flat_over(flat, self.observation)

    @property
    def stalled_for(self) -> int:
        """The actions since the cloth last showed clearly more than ever before."""
        best_m2, since = 0.0, 0
        for area_m2 in (*self.areas_m2, self.observation.area_m2):
            best_m2, since = (area_m2, 0) if area_m2 > (1 + LEAST_GAIN) * best_m2 else (best_m2, since + 1)
        return since

    @property
    def on_a_plateau(self) -> bool:
        """The last actions have neither gained nor dared much, and more is hidden than a turned corner."""
        areas_m2 = *self.areas_m2, self.observation.area_m2
        level = min(areas_m2[-PATIENCE - 1 :]) > _PLATEAU * max(areas_m2)
        return self.stalled_for >= PATIENCE and level and max(areas_m2) < _CORNER_LEFT * self.flat.size_m**2

    @cached_property
    def too_far_out(self) -> bool:
        """A fold shifts the cloth a little, and cannot go on once that has left the picture."""
        seen, size_m = self.observation, self.flat.size_m
        nearly_flat = seen.area_m2 > _NEARLY_FLAT * size_m**2
        return bool(seen.cut_off) or (self.thorough and nearly_flat and ReachableRegion(seen, size_m, None).cramped)

    @property
    def thorough(self) -> bool:
        """A fold is to follow, and there are actions to spare for it."""
        return self.will_fold and 0 < len(self.areas_m2) < _THOROUGH_ACTIONS
