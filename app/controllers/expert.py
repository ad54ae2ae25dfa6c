"""A policy that advises in an episode, whoever's actions are then carried out."""

from app.controllers.episode import Episode
from app.controllers.loop.state import Mark, Progress
from app.models.action import Action
from app.models.errors import BadInput, UnsafeMotion
from app.models.policies.policy import Policy
from app.models.policies.registry import judged, load_policy


class Expert:
    """Goes through the sub-goals by the judge's calls, and gives one up where a simulated run would."""

    def __init__(self, policy: str | Policy, arms: int) -> None:
        self._policy = load_policy(policy, arms) if isinstance(policy, str) else judged(policy)
        self._episode: Episode | None = None
        self._progress, self._told = Progress(), 0
        self._advice: Action | None = None

    def advise(self, episode: Episode) -> Action:
        """Moves that the cell accepts, or none where the policy has finished or can do no more."""
        if episode is not self._episode:
            self._policy.reset(episode.flat)
            self._progress = Progress.through(len(episode.goal.subgoals), episode.goal.flattens)
            self._episode, self._told, self._advice = episode, 0, None
        for moves, in_turn in episode.made[self._told :]:
            self._policy.executed(moves, in_turn)
            self._progress, self._told, self._advice = self._progress.acted(), self._told + 1, None
        if self._advice is None:
            self._advice = self._decide(episode)
        return self._advice

    def close(self) -> None:
        self._policy.close()

    def _decide(self, episode: Episode) -> Action:
        seen, goal = episode.observation, episode.goal
        if episode.lost or (seen.cut_off and not goal.flattens):
            return ()
        truth = episode.cell.true_cloth() if self._policy.reads_truth else None
        while not self._progress.finished:
            proposal = self._policy.decide(seen, goal, self._progress.index, episode.cell.layout, truth)
            if not (proposal.reached or self._progress.exhausted) and _is_accepted(proposal.moves, episode):
                return proposal.moves
            self._progress = self._progress.left(Mark.REACHED if proposal.reached else Mark.SKIPPED)
        return ()


def _is_accepted(moves: Action, episode: Episode) -> bool:
    try:
        episode.plan(moves)
    except BadInput, UnsafeMotion:
        return False
    return True
