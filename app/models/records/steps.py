"""A recorded session's turns and steps. Pictures stay on disk until a property asks for them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from app.models.action import Action, Primitive, primitive_of
from app.models.frame import Frame
from app.models.goal import Goal
from app.models.layers import GhostLayer
from app.models.layout import ArmLayout, Layout
from app.models.motion.plan import MotionPlan
from app.models.observation import Observation
from app.models.perception.observe import observe
from app.models.proposal import Proposal, Verdict
from app.models.records.events import (
    CellChosen,
    Expected,
    GoalLaid,
    Intent,
    Observed,
    Outcome,
    Proposed,
    Registered,
    SessionEvent,
)

type EventIds = dict[type[SessionEvent], int]


class Remark(NamedTuple):
    """What became of the pending moves, or what went wrong."""

    kind: str
    """edit, rejection, refusal, lapse, error or stop."""
    time_s: float
    moves: Action
    text: str


@dataclass(eq=False, slots=True)
class Turn:
    """A picture of the cloth, and what was proposed on it. Times are since 1970."""

    time_s: float
    frame_folder: Path
    look: int
    """The event that took the picture."""
    load: Callable[[int], SessionEvent | None] = field(repr=False)
    events: EventIds = field(default_factory=dict, repr=False)
    """Of each kind that bears on this turn, the event to `load`."""
    flat_events: EventIds = field(default_factory=dict, repr=False)
    """Likewise, of the picture that registered the cloth."""
    subgoal_index: int = 0
    mode: str | None = None
    policy_name: str | None = None
    proposed_by: str | None = None
    """Where another network acted for the policy."""
    goal_name: str | None = None
    proposed: Action = ()
    verdict: Verdict | None = None
    """On the cloth as this picture shows it."""
    looking_s: float | None = None
    proposing_s: float | None = None
    remarks: list[Remark] = field(default_factory=list)
    step: Step | None = field(default=None, repr=False)
    """None where nothing was confirmed."""

    @property
    def usable(self) -> bool:
        """The picture showed a whole cloth."""
        return Observed in self.events

    @property
    def arms(self) -> tuple[str, ...]:
        """The cell's. A demonstration by hand has none."""
        return tuple(cell.settings["arms"]) if (cell := self.event(CellChosen)) else ()

    @property
    def layout(self) -> Layout | None:
        if (cell := self.event(CellChosen)) is None:
            return None
        arms = {name: _keys_of(ArmLayout, arm) for name, arm in cell.settings["arms"].items()}
        return Layout.model_validate(_keys_of(Layout, cell.settings) | {"arms": arms})

    @property
    def registration(self) -> int | None:
        """The same for all turns on one cloth."""
        return self.events.get(Registered)

    @property
    def frame(self) -> Frame:
        return seen.frame if (seen := self.observation) else Frame.recorded(self.frame_folder)

    @property
    def observation(self) -> Observation | None:
        return event.observation if (event := self.event(Observed)) else None

    @property
    def flat(self) -> Observation | None:
        """The registered cloth."""
        if pictured := self.event(Observed, of_flat=True):
            return pictured.observation
        return observe(registered.frame) if (registered := self.event(Registered)) else None

    @property
    def goal(self) -> Goal | None:
        """As it was aligned to the cloth."""
        return event.goal if (event := self.event(GoalLaid)) else None

    @property
    def subgoal(self) -> Observation | None:
        return goal.subgoals[self.subgoal_index] if (goal := self.goal) else None

    @property
    def flattening(self) -> bool:
        return self.subgoal_index == 0 and (goal := self.goal) is not None and goal.flattens

    @property
    def asked(self) -> Observation | None:
        """The goal that the policy was given: None to flatten."""
        return None if self.flattening else self.subgoal

    @property
    def title(self) -> str:
        step = self.step
        action = f"Step {step.number}{', edited' * step.edited}: {step.outcome}" if step else "No action"
        subgoal = self.goal_name and f"{self.goal_name}, sub-goal {self.subgoal_index + 1}"
        stand_in = self.proposed_by and f"by {self.proposed_by}"
        return " · ".join(filter(None, [action, self.policy_name, stand_in, subgoal]))

    @property
    def proposal(self) -> Proposal | None:
        return event.proposal if (event := self.event(Proposed)) else None

    def event[SomeEvent: SessionEvent](self, kind: type[SomeEvent], of_flat: bool = False) -> SomeEvent | None:
        """This turn's event of that kind, with its pictures."""
        event_id = (self.flat_events if of_flat else self.events).get(kind)
        return event if event_id and isinstance(event := self.load(event_id), kind) else None


@dataclass(eq=False, slots=True)
class Step:
    """One confirmed action."""

    number: int
    turn: Turn
    """The one in which it was chosen."""
    time_s: float
    moves: Action
    """As confirmed, after any edit. They were made only if `outcome` is done."""
    arms: tuple[str, ...]
    edited: bool
    """The moves are not the policy's."""
    in_turn: bool
    """They were made one after the other."""
    outcome: Outcome = Outcome.UNKNOWN
    motion_s: float | None = None
    result: Turn | None = field(default=None, repr=False)
    """The first good look at the same cloth after the arms moved."""
    verdict: Verdict | None = None
    """The product's call on the result."""
    operator_call: bool | None = None
    """Whether the sub-goal was reached, where the operator overruled."""

    @property
    def primitive(self) -> Primitive:
        return primitive_of(self.moves)

    @property
    def before(self) -> Observation | None:
        return self.turn.observation

    @property
    def after(self) -> Observation | None:
        return self.result.observation if self.result else None

    @property
    def thinking_s(self) -> float:
        """From the proposal to the confirmation."""
        return self.time_s - self.turn.time_s

    @property
    def plan(self) -> MotionPlan | None:
        return event.plan if (event := self.turn.event(Intent)) else None

    @property
    def expected(self) -> GhostLayer | None:
        """What the twin made of the moves, where there was one."""
        return event.ghost if (event := self.turn.event(Expected)) else None


def _keys_of(schema: type[Layout | ArmLayout], settings: dict[str, Any]) -> dict[str, Any]:
    """A cell's settings name its devices too."""
    return {key: value for key, value in settings.items() if key in schema.model_fields}
