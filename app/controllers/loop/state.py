"""All that a view needs to know of the folding loop, as one snapshot that never changes."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from app.controllers.loop.draft import Draft
from app.models.action import Action
from app.models.errors import UnsafeMotion
from app.models.goal import Goal
from app.models.layers import GhostLayer
from app.models.layout import Layout, Mode
from app.models.motion.plan import MotionPlan
from app.models.motion.planner import PlannedAction
from app.models.motion.recovery import Recovery
from app.models.observation import Observation
from app.models.obstacles import NO_OBSTACLES, Obstacles
from app.models.perception.foreign import NotCloth
from app.models.perception.mask import MaskHints
from app.models.proposal import Call, Proposal, Verdict
from app.models.records.events import Outcome

if TYPE_CHECKING:
    from app.models.goals.design import Design


MAX_ACTIONS = 3
"""For one sub-goal, before the loop gives it up or asks the operator."""
MAX_FLATTENING_ACTIONS = 20
_FREE_DRAGS = 3


class Mark(StrEnum):
    OPEN = "open"
    REACHED = "reached"
    SKIPPED = "skipped"
    """Left without being reached."""


@dataclass(frozen=True)
class Progress:
    marks: tuple[Mark, ...] = ()
    """One for each sub-goal."""
    index: int = 0
    """The sub-goal in hand; it stays on the last when that is left."""
    actions: int = 0
    """Spent on the sub-goal in hand."""
    held: bool = False
    """The operator chose this sub-goal, so a call of "reached" does not leave it before the next action."""
    flattens: bool = False
    """The first sub-goal is to flatten."""
    most_actions: int | None = None
    """For any sub-goal, in place of the usual limits."""
    drags: int = 0
    """Of those `actions`. They use up none of the usual limit, as long as they are few."""

    @classmethod
    def through(cls, subgoals: int, flattens: bool = False) -> Progress:
        return cls((Mark.OPEN,) * subgoals, flattens=flattens)

    @property
    def flattening(self) -> bool:
        return self.flattens and self.index == 0

    @property
    def limit(self) -> int:
        """Of actions for the sub-goal in hand."""
        usual = MAX_FLATTENING_ACTIONS if self.flattening else MAX_ACTIONS + min(self.drags, _FREE_DRAGS)
        return self.most_actions or usual

    @property
    def finished(self) -> bool:
        return bool(self.marks) and self.marks[self.index] is not Mark.OPEN

    @property
    def may_leave(self) -> bool:
        """A call of "reached" moves on by itself."""
        return bool(self.marks) and not (self.finished or self.held)

    @property
    def given_up(self) -> tuple[int, ...]:
        return tuple(index for index, mark in enumerate(self.marks) if mark is Mark.SKIPPED)

    @property
    def reached(self) -> bool:
        return self.finished and self.marks[-1] is Mark.REACHED

    @property
    def exhausted(self) -> bool:
        return self.actions >= self.limit

    def acted(self, dragged: bool = False) -> Progress:
        marks = self._marked(Mark.OPEN)
        return replace(self, marks=marks, actions=self.actions + 1, held=False, drags=self.drags + dragged)

    def left(self, mark: Mark) -> Progress:
        index = min(self.index + 1, len(self.marks) - 1)
        return replace(self, marks=self._marked(mark), index=index, actions=0, held=False, drags=0)

    def at(self, index: int) -> Progress:
        """Sub-goal `index` in hand, with it and all after it open again."""
        before = tuple(Mark.SKIPPED if mark is Mark.OPEN else mark for mark in self.marks[:index])
        marks = before + (Mark.OPEN,) * (len(self.marks) - index)
        return replace(self, marks=marks, index=index, actions=0, held=True, drags=0)

    def _marked(self, mark: Mark) -> tuple[Mark, ...]:
        return tuple(mark if index == self.index else old for index, old in enumerate(self.marks))


class Phase(StrEnum):
    STARTING = "starting"
    THINKING = "thinking"
    """Looking, loading or proposing."""
    WAITING = "waiting"
    """There is no usable picture of the cloth; `error` says why."""
    READY = "ready"
    """The operator's turn: to confirm, edit or click."""
    MOVING = "moving"
    STOPPED = "stopped"
    RECOVERING = "recovering"
    """Confirming starts the motion in `recovery`."""
    CAPTURING = "capturing"
    DESIGNING = "designing"
    FINISHED = "finished"


@dataclass(frozen=True)
class ConfirmedAction:
    """One confirmed action, for the timeline and the plots."""

    number: int
    """From 1, through the whole session."""
    subgoal: int
    moves: Action
    arms: tuple[str, ...]
    outcome: Outcome
    frame: Path | None
    """The recorded frame from which the action was chosen; it opens with `Frame.load`."""
    before: Verdict | None
    in_turn: bool = False
    """The moves were made one after the other."""
    motion_s: float = 0.0
    """On the cell's clock."""
    after: Verdict | None = None
    """The product's call on the result, once the camera has seen it."""
    overruled: bool = False
    """The operator disagreed about whether it reached the sub-goal."""


@dataclass(frozen=True)
class LiveEnd:
    """Where a real cell, running unattended, would have ended a run that its rehearsal went on with."""

    actions: int
    """Those made in that run before it."""
    reason: str

    def __str__(self) -> str:
        when = f"after action {self.actions}" if self.actions else "before its first action"
        return f"A live run would have ended {when}. {self.reason}"


@dataclass(frozen=True, eq=False)
class State:
    """A field that has not changed is the same object in the next snapshot, so `is` tells what to redraw."""

    mode: Mode | None = None
    """None, like `layout`, until a cell is connected."""
    cell_name: str = ""
    layout: Layout | None = None
    arming_notes: tuple[str, ...] = ()
    replay: tuple[int, int] | None = None
    """The index of the frame that stands in for the camera, and the number of frames."""
    frame_name: str = ""
    """Of that frame's file or folder."""
    policy_name: str = ""
    session: Path | None = None
    armed: bool = False
    stopped: bool = False
    busy: bool = False
    activity: str | None = None
    """What the job is doing, while that is slow and may be cancelled."""
    moving: bool = False
    unattended: bool = False
    """Running to the end."""
    live_end: LiveEnd | None = None
    """Of a rehearsal's last run to the end."""
    error: str | None = None
    """What went wrong, or why the pending moves are refused. The next command clears it."""
    needs_depth_unit: bool = False
    """The error is that stored pictures give no depth unit: ask, and call `Folding.set_depth_scale`."""
    notice: str | None = None
    """News that is no error. `advice` includes it."""

    hints: MaskHints = field(default_factory=MaskHints)
    flat: Observation | None = None
    """The registered cloth."""
    vouched: tuple[Observation, ...] = ()
    """Pictures of which the operator has said that they show nothing but cloth."""
    not_cloth: NotCloth | None = None
    """What keeps the last picture from being used, if it is a thing that the operator may vouch for."""
    obstacles: Obstacles = NO_OBSTACLES
    observation: Observation | None = None
    goal: Goal | None = None
    """Aligned to the cloth. Draw a sub-goal from its grid: its frame stays as it was taken."""
    progress: Progress = field(default_factory=Progress)
    proposal: Proposal | None = None
    captured: tuple[Observation, ...] | None = None
    """While a goal is being captured: its start and the sub-goals so far."""
    design: Design | None = None
    """While a goal is being designed."""

    draft: Draft = field(default_factory=Draft)
    planned: PlannedAction | None = None
    """How `moves` would be made; None where they are refused."""
    refusal: UnsafeMotion | None = None
    """The gate's or the planner's, of `moves`."""
    checking: bool = False
    """The gate has passed the tips' paths, and is still at work on joints and links."""
    plan: MotionPlan | None = None
    """Of the action, the dry run or the recovery motion."""
    ghost: GhostLayer | None = None
    recovery: Recovery | None = None
    offer: int | None = None
    """Names the plan on show, for `Folding.confirm`; None where there is nothing to confirm."""
    steps: tuple[ConfirmedAction, ...] = ()
    earlier_steps: int = 0
    """How many of `steps` were made in another cell, on another cloth or towards another goal."""

    @property
    def current_steps(self) -> tuple[ConfirmedAction, ...]:
        return self.steps[self.earlier_steps :]

    @property
    def moves(self) -> Action:
        """The pending moves: the proposal's, as edited, or the operator's own."""
        return self.draft.moves

    @property
    def arms(self) -> tuple[str, ...]:
        """The arm given to each of `moves`; empty where they are refused."""
        return self.planned.arms if self.planned else ()

    @property
    def missed_grasp(self) -> str | None:
        """What the camera saw, while the pending moves are a new try at a grasp that came up empty."""
        verdict = self.proposal.verdict if self.proposal and self.moves and not self.moving else None
        return verdict.reason if verdict and verdict.call is Call.MISSED_GRASP else None

    @property
    def doubt(self) -> str | None:
        """Why the pending moves are expected to fail, while they are the policy's."""
        return self.proposal.verdict.doubt if self.proposal and self.moves == self.proposal.moves else None

    @property
    def pick_px(self) -> tuple[float, float] | None:
        """A clicked pick that still waits for its place."""
        return self.draft.pick_px

    @property
    def subgoal_index(self) -> int:
        return self.progress.index

    @property
    def subgoal(self) -> Observation | None:
        return self.goal.subgoals[self.progress.index] if self.goal else None

    @property
    def goal_in_making(self) -> tuple[Observation, ...] | None:
        """The start and the sub-goals so far, captured or designed."""
        return self.design.pictures if self.design else self.captured

    @property
    def can_edit(self) -> bool:
        return self.observation is not None and self.phase in (Phase.READY, Phase.CAPTURING, Phase.FINISHED)

    @property
    def simulated(self) -> bool:
        """A simulation or a rehearsal."""
        return self.mode is not None and self.mode.is_simulated

    @property
    def can_confirm(self) -> bool:
        idle = not (self.busy or self.stopped)
        return self.offer is not None and idle and (self.armed or self.mode is Mode.REPLAY)

    @property
    def can_undo(self) -> bool:
        return self._history is not None and self._history.earlier is not None

    @property
    def can_redo(self) -> bool:
        return self._history is not None and self._history.later is not None

    @property
    def _history(self) -> Design | Draft | None:
        return self.design if self.phase is Phase.DESIGNING else self.draft if self.can_edit else None

    @property
    def phase(self) -> Phase:
        ranked = (
            (self.stopped, Phase.STOPPED),
            (self.moving, Phase.MOVING),
            (self.busy and self.mode is None, Phase.STARTING),
            (self.busy, Phase.THINKING),
            (self.design is not None, Phase.DESIGNING),
            (self.recovery is not None, Phase.RECOVERING),
            (self.captured is not None, Phase.CAPTURING),
            (self.observation is None, Phase.WAITING),
            (self.progress.finished, Phase.FINISHED),
        )
        return next((phase for holds, phase in ranked if holds), Phase.READY)

    @property
    def advice(self) -> str:
        """What to do next, in a sentence or two."""
        doing = None if self.stopped else self.activity
        return " ".join(filter(None, [self.notice, doing or _PLAIN_ADVICE.get(self.phase) or self._next_move()]))

    def _next_move(self) -> str:
        if self.mode is None:
            return "Mend the cell and look again, or choose another."
        if self.not_cloth:
            return "Take the marked thing away and look again, or say that it is cloth."
        if self.phase is Phase.WAITING:
            return "Lay the cloth flat and wholly in view, and look again. If it lies there already, click on it."
        if self.offer is not None and not self.can_confirm:
            return "The cell is disarmed. Clear the table of hands, then arm it."
        if self.recovery:
            return f"Confirm to {self.recovery}." if self.offer else "Guide the arms clear by hand, then look again."
        if self.pick_px:
            return "Click where to place it."
        if self.checking:
            return "Checking the arms' joints and links."
        if self.missed_grasp and self.offer:
            return "Confirm to retry, or drag the pick further onto the cloth."
        if self.doubt and self.offer:
            return f"{self.doubt} Drag a pick or a place, or confirm it all the same."
        if self.moves:
            return (
                "Confirm the action, or drag a pick or a place."
                if self.offer
                else "This action cannot be made. Drag a pick or a place, or undo."
            )
        if self.captured is not None:
            how = "by clicking a pick and a place" if self.simulated else "by hand"
            return f"Make fold {len(self.captured)} {how} and capture it, or save the goal."
        if self.progress.finished:
            if self.progress.reached:
                return "That was the last sub-goal. Lay out a new cloth, or choose another goal."
            return "The last sub-goal was not reached. Flatten and start again, or choose another goal."
        if self.proposal and self.proposal.reached:
            return "This sub-goal looks reached. Skip to the next, or click a pick and a place."
        if self.proposal and self.proposal.verdict.call is Call.STUCK:
            return f"Click a pick and a place. {self._ways_on}"
        if self.proposal and self.proposal.verdict.call is Call.UNSURE:
            return f"Check the cloth. {self._ways_on}"
        if self.goal and self.progress.exhausted:
            return f"{self.progress.limit} actions did not reach this sub-goal. {self._ways_on}"
        return "Click a pick on the cloth, then its place."

    @property
    def _ways_on(self) -> str:
        again = "" if self.progress.flattening else " If the fold is ruined, flatten and start again."
        return f"You can repeat the sub-goal, skip it, or mark it as reached.{again}"


_PLAIN_ADVICE = {
    Phase.STARTING: "Connecting to the cell. The first start takes a few seconds more.",
    Phase.THINKING: "Looking at the cloth.",
    Phase.DESIGNING: "Drag a point of the cloth, or draw a fold line. Save the recipe when it is done.",
    Phase.MOVING: "The arms are moving. Keep clear.",
    Phase.STOPPED: "Check the cell, then release the stop.",
}
