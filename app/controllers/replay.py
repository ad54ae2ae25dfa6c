"""Looking back at a recorded session. Nothing here knows a cell, so nothing here can move an arm."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from app.controllers.loop.state import Progress, State
from app.models.action import Primitive
from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.layers import FlowLayer
from app.models.observation import Observation
from app.models.policies.registry import load_policy
from app.models.proposal import Proposal
from app.models.records import outcomes
from app.models.records.events import Outcome
from app.models.records.recording import Recording
from app.models.records.steps import Step, Turn


@dataclass(frozen=True, eq=False)
class Moment:
    """A turn with all its pictures read."""

    turn: Turn
    frame: Frame
    state: State
    """As much of the loop's as the panels draw."""
    true_flow: FlowLayer | None
    arms: tuple[str, ...]
    result: Frame | None = None
    expected: Observation | None = None
    surprise: float | None = None


def moment_of(turn: Turn) -> Moment:
    step, goal = turn.step, turn.goal
    state = State(
        observation=turn.observation,
        goal=goal,
        progress=Progress(index=turn.subgoal_index, flattens=bool(goal and goal.flattens)),
        proposal=turn.proposal,
        ghost=step.expected if step else None,
    )
    seen = turn, turn.frame, state, outcomes.true_flow_of(turn), turn.arms
    if step is None:
        return Moment(*seen)
    result = step.result.frame if step.result else None
    return Moment(*seen, result, outcomes.expected_result(step), outcomes.surprise(step))


def harms(recording: Recording, advance: Callable[[int], None]) -> dict[Step, float | None]:
    found = {}
    for step in recording.steps:
        found[step] = outcomes.harm(step)
        advance(1)
    return found


def history_of(recording: Recording, turn: Turn) -> list[Turn]:
    """The turns on the same cloth that showed it whole, up to this one."""
    if not turn.usable:
        raise BadInput("This picture showed no whole cloth, so no policy can be run on it.")
    so_far = recording.turns[: recording.turns.index(turn) + 1]
    return [each for each in so_far if each.usable and each.registration == turn.registration]


def propose_anew(history: list[Turn], name: str, weights: Path | None, advance: Callable[[int], None]) -> Proposal:
    """What a policy makes of the last turn, once it has been through the others as they really went."""
    with closing(load_policy(name, len(history[-1].arms) or 2, weights, primitives=Primitive)) as policy:
        policy.reset(history[-1].flat)
        for turn in history:
            seen = turn.observation
            assert seen
            if turn.verdict or turn is history[-1]:
                truth = outcomes.true_cloth(turn) if policy.reads_truth else None
                proposal = policy.decide(seen, turn.goal, turn.subgoal_index, turn.layout, truth)
            if turn is not history[-1] and (step := turn.step) and step.outcome is Outcome.DONE:
                policy.executed(step.moves, step.in_turn)
            advance(1)
    return proposal
