"""What one row of a figure shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.models.action import Action
from app.models.errors import BadInput
from app.models.layers import Layer
from app.models.observation import Observation
from app.models.records.recording import Recording
from app.models.records.steps import Turn

MOST_SCENES = 24


@dataclass(frozen=True, eq=False)
class Scene:
    label: str
    observation: Observation
    goal: Observation | None
    moves: Action
    layers: tuple[Layer, ...]
    result: Observation | None = None


def scene_of(turn: Turn) -> Scene:
    """With the moves that were confirmed, or else those that were proposed."""
    if (seen := turn.observation) is None:
        raise BadInput("This picture showed no whole cloth, so no figure can be made of it.")
    layers = proposal.layers if (proposal := turn.proposal) else ()
    if (step := turn.step) is None:
        return Scene("", seen, turn.subgoal, turn.proposed, layers)
    layers = (*layers, *filter(None, [step.expected]))
    return Scene(f"Step {step.number}", seen, turn.subgoal, step.moves, layers, step.after)


def scenes_of_steps(recording: Recording, numbers: Sequence[int] = ()) -> list[Scene]:
    """Numbered from 1. No numbers take all."""
    count = len(recording.steps)
    if not count:
        raise BadInput(f"No action was confirmed in {recording.folder}, so it has no step to draw.")
    if missing := [number for number in numbers if not 1 <= number <= count]:
        raise BadInput(f"There is no step {missing[0]}; the session has {count}.")
    if len(numbers := numbers or range(1, count + 1)) > MOST_SCENES:
        raise BadInput(
            f"A figure holds at most {MOST_SCENES} steps, not {len(numbers)}. "
            "Choose some with `foldstation figure --step`."
        )
    return [scene_of(recording.steps[number - 1].turn) for number in numbers]
