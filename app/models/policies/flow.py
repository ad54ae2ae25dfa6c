"""FabricFlowNet's way of folding, alone and with the twin's help."""

from dataclasses import replace
from functools import partial

from app.models.action import Action
from app.models.cloth.folds import Carry
from app.models.errors import BadInput
from app.models.grasping import drawn_inside
from app.models.observation import Observation
from app.models.policies.mending import next_action
from app.models.policies.policy import Policy
from app.models.policies.reading import Reader, Reading
from app.models.policies.situation import Situation
from app.models.proposal import Call, Proposal, Verdict

_INSET = 0.008
"""How far inside the outline a pick must lie, in cloth sizes."""


class NetworkPolicy(Policy):
    """Does what its network says. With one arm it makes the longer of two moves, and refinement makes the other."""

    def __init__(self, reader: Reader, arms: int) -> None:
        self._reader, self._arms = reader, arms
        self._flat: Observation | None = None

    def reset(self, flat: Observation | None) -> None:
        self._flat = flat

    def propose(self, observation: Observation, goal: Observation | None) -> Proposal:
        if goal is None:
            raise BadInput("This policy folds towards a goal and cannot flatten. Give it a goal.")
        return self._from_reading(observation, self._reader.read(observation, goal, (self._flat or observation).size_m))

    def _from_reading(self, observation: Observation, reading: Reading) -> Proposal:
        carry = reading.carries[0]
        return Proposal(moves_for(carry.to(carry.places_m), observation)[: self._arms], reading.layers)


class FlowPolicy(NetworkPolicy):
    """Tries the action and its neighbours on the twin first, and corrects only where that is expected to help."""

    def respond(self, situation: Situation) -> Proposal:
        # Where the twin finds nothing to do on a sub-goal that is plainly not reached, it is the twin that errs.
        if situation.aim is None or situation.cloth is None or not (situation.aim.carry.arms or situation.tries):
            return self._from_reading(situation.observation, situation.reading)
        carry = next_action(situation.cloth, situation.aim, situation.reading.carries, self._arms)
        answer = partial(Proposal, layers=situation.reading.layers)
        if carry is None:
            return answer(verdict=Verdict(Call.STUCK, "No action that was tried on the twin brings it nearer."))
        return answer(moves_for(carry, situation.observation))


def moves_for(carry: Carry, observation: Observation) -> Action:
    inset_m = _INSET * observation.size_m
    ends_m = (
        drawn_inside(pick_m, place_m, observation, inset_m) for pick_m, place_m in zip(*carry.ends_m, strict=True)
    )
    return tuple(replace(observation.move(pick_m, place_m), lift_m=carry.lift_m) for pick_m, place_m in ends_m)
