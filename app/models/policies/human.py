"""The operator as a policy."""

from app.models.observation import Observation
from app.models.policies.policy import Policy
from app.models.proposal import Proposal


class HumanPolicy(Policy):
    """Proposes nothing and shows no hints, which leaves the action to the operator's clicks."""

    def propose(self, observation: Observation, goal: Observation | None) -> Proposal:
        return Proposal()
