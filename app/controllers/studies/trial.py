"""One attempt at a trial: the folding loop, held to a protocol.

loop = TrialLoop(ledger, trial)
loop.open()         # connects; on a real table the cloth is then laid, and the cell armed
loop.begin()        # a simulated policy then runs to the end; otherwise each action is confirmed
await loop.close()
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

import numpy as np

from app.controllers.folding import Folding
from app.controllers.loop.jobs import Job
from app.controllers.loop.loop import Loop, Next
from app.controllers.loop.state import Progress, State
from app.controllers.options import Options
from app.controllers.studies.protocol import cell_for, require_unchanged
from app.controllers.studies.start_match import Laying
from app.hardware.cell import Cell
from app.hardware.gate import Lapsed, MotionStopped
from app.hardware.simulated.cell import SimulatedCell
from app.models.cloth.cloth import Cloth
from app.models.cloth.fitting import cloth_like
from app.models.errors import BadInput, ClothOutOfView, DeviceFault, FoldstationError, NoCloth, StorageFault
from app.models.evaluation.fold_score import score_fold
from app.models.garments.garment import GARMENTS
from app.models.goals.recipe import Marks, read_recipe, rest_points_m
from app.models.layout import Mode
from app.models.motion.recovery import Recovery
from app.models.observation import Observation
from app.models.perception.foreign import NotCloth
from app.models.policies.plugin.client import PolicyFault
from app.models.records import events
from app.models.records.tags import Tag
from app.models.studies.attempt import Attempt, Ending, measure
from app.models.studies.protocol import Protocol, Rule, Trial
from app.models.studies.store import StudyStore


def true_scores(protocol: Protocol, trial: Trial, cell: Cell, flat: Observation) -> dict[str, Any]:
    """Against the paper fold, by the names of an attempt. `flat` is the cloth on which the goal was pictured."""
    task, double = protocol.tasks[trial.goal], cell_for(protocol, trial)
    assert isinstance(cell, SimulatedCell) and isinstance(double, SimulatedCell)
    marks = _corners_as_pictured(double.world.cloth, flat) if read_recipe(task.goal).cloth == "towel" else None
    cloth, limit_mm = cell.world.cloth, task.tolerance_m and 1000 * task.tolerance_m
    scores = score_fold(task.goal, cloth.mesh, cloth.positions_m, marks, limit_mm=limit_mm)
    names = {"passed": "success", "gap_mm": "gap_mm", "worst_mm": "worst_mm", "idle_mm": "idle_gap_mm"}
    return {name: scores[key] for name, key in names.items()}


def _corners_as_pictured(cloth: Cloth, flat: Observation) -> Marks:
    """Which way round an oblong towel is folded depends on how it lay."""
    pictured = cloth_like(flat)
    corners_m = rest_points_m(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), pictured.mesh)
    gaps_m = pictured.mesh.carry(corners_m, pictured.positions_m)[:, None, :2] - cloth.positions_m[:, :2]
    return dict(
        zip(GARMENTS["towel"].keypoints, cloth.mesh.rest_m[np.linalg.norm(gaps_m, axis=2).argmin(axis=1)], strict=True)
    )


_TAGS = {Ending.REFUSED: Tag.REFUSED, Ending.VOID: Tag.FAULT}


class TrialStage(Enum):
    PREPARING = auto()
    READY = auto()
    RUNNING = auto()
    ENDED = auto()


class TrialLoop(Folding):
    def __init__(
        self,
        ledger: StudyStore,
        trial: Trial,
        changed: Callable[[], None] = lambda: None,
        scripted: bool = False,
        attempt: Attempt | None = None,
    ) -> None:
        """`scripted` says that no person is at the screen. `attempt` is given where earlier ones cannot be seen."""
        protocol, entry = ledger.protocol, ledger.protocol.policy_of(trial)
        self.trial, self.task, self.stage = trial, protocol.tasks[trial.goal], TrialStage.PREPARING
        self.by_person, self.live = protocol.is_by_person(trial), protocol.mode is Mode.LIVE
        attempt = attempt or ledger.new_attempt(trial)
        self.attempt = attempt.model_copy(update={"scripted": scripted and self.by_person})
        self.laying: Laying | None = None
        self._ledger, self._changed = ledger, changed
        self._watching: asyncio.Future[None] | None = None
        options = Options(
            goal=self.task.goal,
            policy=entry.policy,
            weights=Path(entry.weights) if entry.weights else None,
            seed=trial.seed,
            start="flat" if self.live else self.task.start,
            out=ledger.session_of(self.attempt),
            paced=self.by_person and not scripted,
        )
        self._thinking_s = 0.0
        self._turn_began_s: float | None = None
        super().__init__(options, self._follow)
        self._editor.locked, self._editor.previews = True, False
        self._loop.recorder.note(events.TrialBegun(study=protocol.study.name, **trial.model_dump()))
        self._loop.recorder.note(events.ClothNamed(name=trial.cloth))

    @property
    def state(self) -> State:
        """With no policy's name, and nothing that a model has said of the cloth: the last sub-goal is in hand."""
        state = self._loop.state
        steps = tuple(replace(step, before=None, after=None) for step in state.steps)
        return replace(state, proposal=None, ghost=None, steps=steps, progress=Progress(index=-1), policy_name="")

    @property
    def lacks_proposal(self) -> bool:
        """The last look, or what followed it, has failed."""
        return self._loop.state.proposal is None

    def open(self) -> None:
        self._jobs.queue(self._prepare)

    def picture_flat(self) -> None:
        if self.laying and self.stage is TrialStage.READY:
            self._jobs.start(self.laying.picture_flat)

    def begin(self) -> None:
        if self.stage is TrialStage.READY:
            self._jobs.start(self._within_trial, self._begin)

    def confirm(self, offer: int | None) -> None:
        if offer is not None and offer == self.state.offer:
            if self.stage is TrialStage.RUNNING:
                self._jobs.start(self._within_trial, Loop.confirm, offer)
            else:
                self._jobs.start(self._bring_home, offer)

    def propose_again(self) -> None:
        """Only after an error: a second draw from a policy would be a second chance."""
        if self.stage is TrialStage.PREPARING:
            self._jobs.start(self._prepare)
        elif self.stage is TrialStage.RUNNING and self.lacks_proposal:
            self._jobs.start(self._within_trial, Loop.refresh)

    def release(self) -> None:
        self._jobs.queue(self._within_trial, self._release)

    def finish(self) -> None:
        """A participant is done."""
        if self.by_person and self.state.observation:
            self._jobs.start(self._end, Ending.STOPPED, "")

    def fail(self) -> None:
        """The operator will not let the action be made, or the cloth has left the picture."""
        ending = Ending.REFUSED if self.state.observation else Ending.LOST
        self._jobs.queue(self._end, ending, "The operator ended it as a failure.")

    def void(self) -> None:
        self._jobs.queue(self._end, Ending.VOID, "The operator reported an equipment fault.")

    async def close(self) -> None:
        await self._stop_watching()
        await super().close()

    def _follow(self, state: State) -> None:
        """A participant's clock runs only while the loop waits for them: not while it looks, moves or is stopped."""
        now_s = time.monotonic()
        if self._turn_began_s is not None:
            self._thinking_s += now_s - self._turn_began_s
        waiting = self.stage is TrialStage.RUNNING and state.armed and not (state.busy or state.stopped)
        self._turn_began_s = now_s if waiting else None
        self._changed()

    async def _prepare(self, loop: Loop) -> None:
        protocol = self._ledger.protocol
        if loop.state.mode is None:
            await loop.use_cell(await asyncio.to_thread(cell_for, protocol, self.trial, loop.options.paced))
        if loop.policy is None:
            await loop.use_policy(loop.options.policy)
        assert loop.policy
        frozen = set(protocol.sha256[self.trial.policy].values())  # whatever each file's role was called then
        require_unchanged("A policy's source or weights", frozen & set(loop.policy.weights_sha256.values()), frozen)
        if loop.state.stopped:
            return
        if loop.state.recovery or not loop.cell.at_home():
            await loop.offer_recovery(loop.state.recovery or Recovery.RELEASE)
            return
        if self.live:
            loop.make_way_for_hands()
            self.laying = await asyncio.to_thread(Laying, self._ledger, self.trial)
            self._watching = asyncio.ensure_future(self.laying.watch(loop, self._changed))
        self.stage = TrialStage.READY

    async def _bring_home(self, loop: Loop, offer: int) -> None:
        await loop.recover(offer)
        await self._prepare(loop)

    async def _begin(self, loop: Loop) -> None:
        if self.laying:
            if self.laying.needs_flat or not loop.state.armed:
                raise BadInput("A trial starts once the cloth is laid and the cell is armed.")
            try:
                self.attempt = self.attempt.model_copy(update={"match": await self.laying.accept(loop)})
            except BadInput:
                loop.make_way_for_hands()
                raise
        await self._stop_watching()
        await loop.recorder.flush()
        await asyncio.to_thread(self._ledger.record, self.attempt)  # as void, which it stays if the program dies
        self.stage, self._editor.locked = TrialStage.RUNNING, not self.by_person
        await loop.refresh()

    async def _release(self, loop: Loop) -> None:
        await loop.release_stop()
        if self.stage is TrialStage.PREPARING:
            await self._prepare(loop)
        elif self.stage is TrialStage.RUNNING and loop.state.moves:
            await loop.offer_again()
        elif self.stage is TrialStage.RUNNING:
            await loop.refresh()

    async def _within_trial(self, loop: Loop, job: Job, *arguments: Any) -> None:
        """Does the job, goes on as far as needs nobody, and turns trouble into the trial's ending."""
        try:
            try:
                await job(loop, *arguments)
            except Lapsed as lapse:
                loop.update(notice=str(lapse))
            await loop.run(self._supervise)
        except (DeviceFault, StorageFault, MotionStopped) as fault:
            await self._end(loop, Ending.VOID, str(fault))
            raise
        except Exception as trouble:
            if not (ending := self._failure_for(trouble, loop.state)):
                raise
            await self._end(loop, ending, str(trouble) if isinstance(trouble, FoldstationError) else repr(trouble))

    def _failure_for(self, trouble: Exception, state: State) -> Ending | None:
        """None where it is for the operator to mend, and the trial stays open."""
        if self.stage is not TrialStage.RUNNING:
            return None
        if isinstance(trouble, NoCloth | NotCloth | ClothOutOfView):
            return None if self.live else Ending.LOST  # on a real table it may be a hand in the picture
        proposing = isinstance(trouble, PolicyFault) or (state.observation and not state.proposal)
        if self.by_person or not proposing:
            return None
        # Once the budget is spent, the answer would not have been used.
        return Ending.BUDGET if len(state.steps) >= self.task.actions else Ending.POLICY_ERROR

    async def _supervise(self, state: State) -> Next:
        """Within the trial's budget, and until it is a person's turn."""
        loop = self._loop
        if self.stage is not TrialStage.RUNNING or state.stopped or state.recovery:
            return Next.WAIT
        # Any one sub-goal may have every spare action.
        most_actions = max(1, self.task.actions - len(state.progress.marks) + 1)
        loop.update(progress=replace(state.progress, most_actions=most_actions))
        if len(state.steps) >= self.task.actions:
            await self._end(loop, Ending.BUDGET, "")
        elif self.by_person or (state.offer and self.live):
            return Next.WAIT
        elif state.progress.finished:
            await self._end(loop, Ending.STOPPED, "")
        elif state.offer:
            loop.update(unattended=True)
            return Next.CONFIRM
        elif state.moves:
            await self._end(loop, Ending.REFUSED, state.error or "")
        else:
            return Next.GIVE_UP
        return Next.WAIT

    async def _end(self, loop: Loop, ending: Ending, reason: str) -> None:
        if self.stage is not TrialStage.RUNNING:
            return
        self.stage, self._editor.locked = TrialStage.ENDED, True
        loop.withdraw()
        loop.make_way_for_hands()
        loop.update(error=None, notice=None, unattended=False, recovery=None)
        thinking_s = self._thinking_s if self.by_person else None
        loop.recorder.note(events.TrialEnded(ending=ending, reason=reason, thinking_s=thinking_s))
        if ending in _TAGS:
            loop.recorder.note(events.Tagged(step=None, tag=_TAGS[ending], present=True))
        found: dict[str, Any] = {"ending": ending, "reason": reason}
        flat = loop.state.flat
        if ending is not Ending.VOID:
            await loop.recorder.flush()
            session = self._ledger.session_of(self.attempt)
            found["measures"] = await asyncio.to_thread(measure, session, flat, thinking_s)
        if ending.is_orderly and self.task.rule is Rule.PAPER and flat:
            scored = self._ledger.protocol, self.trial, loop.cell, flat
            found |= await asyncio.to_thread(true_scores, *scored)
        ended = self.attempt.model_copy(update=found)
        await asyncio.to_thread(self._ledger.record, ended)
        self.attempt = ended

    async def _stop_watching(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching])
