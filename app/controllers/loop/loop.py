"""The one loop: observe, judge and propose, plan, confirm, execute.

The console, `run`, studies and benchmarks all turn it. They differ in who confirms, and in their budget.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from enum import Enum, auto
from functools import partial

from app.controllers.loop.draft import Draft
from app.controllers.loop.goals import change_cloth_for, laid_goal
from app.controllers.loop.sampling import sampled
from app.controllers.loop.state import ConfirmedAction, Mark, Progress, State
from app.controllers.loop.station import Station
from app.controllers.options import Options
from app.controllers.warmup import preload_simulator
from app.hardware.cameras.playback import ReplayCamera
from app.hardware.gate import Lapsed, Permit
from app.models.action import Action, Primitive, primitive_of
from app.models.errors import BadInput, StorageFault, UnsafeMotion
from app.models.goal import Goal
from app.models.goals.dragged import goal_after_drag
from app.models.goals.flat import flat_towel, laid_on_flattened
from app.models.layout import Mode
from app.models.motion.limits import check_plan, slowed_to_pass
from app.models.motion.planner import PlannedAction, plan_action
from app.models.motion.recovery import Recovery, plan_recovery
from app.models.observation import Observation
from app.models.perception.change import cloth_changed
from app.models.perception.flatness import is_heap
from app.models.perception.foreign import NotCloth
from app.models.proposal import Call, Proposal, Verdict
from app.models.records import events
from app.models.records.events import Outcome, SessionEvent
from app.models.tracking.context import Setting

_COMPILING = "Preparing the simulator. The first start compiles it, which takes about 10 s."
_LEAST_FLAT_COVERAGE = 0.95
_NEXT_STAGE = {Recovery.RELEASE: Recovery.LIFT, Recovery.LIFT: Recovery.HOME, Recovery.HOME: None}


class Next(Enum):
    """What whoever confirms makes of the state."""

    CONFIRM = auto()
    GIVE_UP = auto()
    """The sub-goal in hand."""
    START_OVER = auto()
    """By flattening the cloth again."""
    WAIT = auto()


class Loop(Station):
    _dragged: tuple[Goal, Observation] | None = None
    """The goal and the cloth as they lay when a drag began, until the next picture."""

    async def refresh(self) -> None:
        """One turn up to the offer. It does whatever is still missing, so that it also picks up after any error."""
        if self.state.mode is None:
            await self.use_cell(self.options.cell)
            change_cloth_for(self.options.goal, self.cell)
        self.withdraw()
        if self.state.stopped or self.state.design:
            return
        if self.state.recovery or not self.cell.at_home():
            await self.offer_recovery(self.state.recovery or Recovery.RELEASE)
            return
        await self._follow_drag(await self.look())
        if self.state.captured is not None:
            return
        if self.policy is None and self.options.paced:
            await self.background.run(_COMPILING, preload_simulator)
        if self.state.goal is None:
            await self.lay_goal(self.options)
        if self.policy is None:
            await self.use_policy(self.options.policy)
        await self._decide()

    async def confirm(self, offer: int, on_step: Callable[[ConfirmedAction], None] = lambda step: None) -> None:
        """Carry out the motion on offer, and begin the next turn. `on_step` hears of an action once it is stored."""
        try:
            if self.state.recovery:
                await self.recover(offer)
            else:
                await self._act(self._confirmed(offer))
                with suppress(StorageFault):  # the cloth has moved all the same, and the next flush will complain
                    await self.recorder.flush()
                    on_step(self.state.steps[-1])
                if not await self._follow_step():
                    return
        except Lapsed as lapse:
            await self._start_anew(lapse)
            raise
        await self.refresh()

    async def run(
        self,
        supervisor: Callable[[State], Awaitable[Next]],
        on_step: Callable[[ConfirmedAction], None] = lambda step: None,
    ) -> None:
        """Turn after turn, until the supervisor waits."""
        while (choice := await supervisor(self.state)) is not Next.WAIT:
            if choice is Next.GIVE_UP:
                await self.go_on(self.state.progress.left(Mark.SKIPPED))
            elif choice is Next.START_OVER:
                await self.flatten_again()
            elif self.state.offer is not None:
                await self.confirm(self.state.offer, on_step)

    # Observe

    async def look(self, as_flat: bool = False) -> Observation:
        """The first picture that is no heap registers the cloth, or with `as_flat` any."""
        if self.options.towel_m:
            await self.use_towel_size(self.options.towel_m)
        if self.state.flat is None and self.options.flat:
            await self.register(self.options.flat)
            self.options, self.untouched = replace(self.options, flat=None, start="flat"), False
        last, began_s = self.state.observation, time.perf_counter()
        try:
            observation = await self.picture()
        except Exception as error:
            self.update(observation=None, proposal=None, not_cloth=error if isinstance(error, NotCloth) else None)
            if self.state.not_cloth:
                self.make_way_for_hands()
            raise
        self.recorder.note(events.Observed(observation, time.perf_counter() - began_s))
        self.note_truth()
        self.update(observation=observation, proposal=None, not_cloth=None)
        flat, crumples = self.state.flat, self.options.start == "crumpled"
        if as_flat:
            await self.register(observation.whole())
        elif flat is None and crumples and self.state.simulated:
            await self.register(observation)
            await self.crumple()
            return await self.look()
        elif flat is None:
            if self.state.goal is None and not crumples and not await asyncio.to_thread(is_heap, observation):
                await self.register(observation.whole())
        elif self.untouched and self.state.subgoal_index == 0 and cloth_changed(last or flat, observation):
            # Until the first fold, the goal follows a cloth that is moved by hand.
            if observation.area_m2 > _LEAST_FLAT_COVERAGE * flat.area_m2 and not is_heap(observation):
                await self.register(observation)
            else:
                self.update(goal=None)
        return observation

    async def use_towel_size(self, sides_m: tuple[float, float]) -> None:
        """A simulation lays out a towel of that size, to be registered like any other. A real one is taken on trust."""
        flat = await asyncio.to_thread(flat_towel, *sides_m)
        if isinstance(self.cell.camera, ReplayCamera):
            await self.cell.camera.measure_by(sides_m)
        laid_anew = await asyncio.to_thread(self.cell.lay_towel, sides_m)
        self.options = replace(self.options, towel_m=None, flat=None if laid_anew else flat)

    async def lay_goal(self, options: Options, flatten_first: bool = False) -> None:
        """Load the goal of `options`, align it, and start on its first sub-goal. A failure changes nothing."""
        if change_cloth_for(options.goal, self.cell):
            self.forget_marks()
            self.update(flat=None, goal=None)
            await self.look()
        state, goal = self.state, None
        if options.goal is not None and state.observation:
            arguments = options, state.flat, state.observation, flatten_first, state.layout
            goal = await self.background.run("Preparing the goal.", laid_goal, *arguments)
            self.recorder.note(events.GoalLaid(goal.name, options.fixed_goal, goal))
        if goal or state.goal:
            self.begin_attempt()
        self.update(goal=goal, progress=Progress.through(len(goal.subgoals), goal.flattens) if goal else Progress())

    async def flatten_again(self) -> None:
        await self.lay_goal(self.options, flatten_first=True)
        await self.refresh()

    # Judge and propose

    async def go_on(self, progress: Progress) -> None:
        """With another sub-goal, on the same picture."""
        await self._set_progress(progress)
        if self.state.observation and self.policy and not self.state.recovery:
            self.withdraw()
            await self._decide()

    async def _decide(self) -> None:
        try:
            if self.state.goal or self.state.policy_name == "human":  # to any other, no goal would mean "flatten"
                proposal = await self._propose()
                while proposal.reached and self.state.progress.may_leave:
                    await self._set_progress(self.state.progress.left(Mark.REACHED))
                    if not self.state.progress.finished:
                        proposal = await self._propose()
                if not (proposal.reached or self.state.progress.finished or self.state.progress.exhausted):
                    await asyncio.sleep(0)  # A window draws the proposal first, so that it does not stall for both.
                    await self.offer_moves(Draft(proposal.moves))
        finally:
            await self.recorder.flush()

    async def _propose(self) -> Proposal:
        state, policy, began_s = self.state, self.policy, time.perf_counter()
        assert policy and state.observation
        truth = self.cell.true_cloth() if policy.reads_truth else None
        asked = state.observation, state.goal, state.subgoal_index, state.layout, truth
        setting = Setting(
            fixed_goal=self.options.fixed_goal,
            planner=self._plan,
            obstacles=self.gate.obstacles,
            poses=self.cell.gripper_poses(),
        )
        proposal = await asyncio.to_thread(policy.decide, *asked, setting)
        if state.goal is None:
            proposal = replace(proposal, verdict=Verdict(Call.FOLD, "Not judged.", coverage=proposal.verdict.coverage))
        self.recorder.note(events.Proposed(state.subgoal_index, proposal, time.perf_counter() - began_s))
        if state.progress.actions and state.steps[-1].after is None:
            self.recorder.note(events.Judged(state.steps[-1].number, proposal.verdict))
            self.update(steps=(*state.steps[:-1], replace(state.steps[-1], after=proposal.verdict)))
        self.update(proposal=proposal)
        return proposal

    async def _set_progress(self, progress: Progress) -> None:
        state = self.state
        if state.progress.flattening and progress.marks[0] is not Mark.OPEN:
            unknown = state.flat is None or (state.proposal and state.proposal.verdict.coverage is None)
            if unknown and progress.marks[0] is Mark.REACHED and state.observation:
                # Only now does the cloth show its shape. The frame is a copy, or this would read as a new cloth.
                seen = state.observation.whole()
                await self.register(replace(seen, frame=replace(seen.frame)))
                self.untouched = False
                await self.lay_goal(self.options, flatten_first=True)
                self.update(earlier_steps=state.earlier_steps)
                progress = self.state.progress.left(Mark.REACHED)
            await self._follow_flattened()
        self.recorder.note(events.Progressed(progress.index, progress.marks))
        self.update(progress=progress)

    async def _follow_flattened(self) -> None:
        """Flattening moves the cloth, so the goal is aligned only once that is done."""
        goal, flat, observation = self.state.goal, self.state.flat, self.state.observation
        if goal and flat and observation and (len(goal.subgoals) == 1 or not self.options.fixed_goal):
            goal = await asyncio.to_thread(laid_on_flattened, goal, flat, observation, self.state.layout)
            self.recorder.note(events.GoalLaid(goal.name, False, goal, realigned=True))
            self.update(goal=goal)

    async def _follow_drag(self, seen: Observation) -> None:
        dragged, self._dragged = self._dragged, None
        if dragged and dragged[0] is self.state.goal:
            goal = await asyncio.to_thread(goal_after_drag, *dragged, seen)
            self.recorder.note(events.GoalLaid(goal.name, False, goal, realigned=True))
            self.recorder.note(events.Progressed(self.state.progress.index, self.state.progress.marks))
            self.update(goal=goal)

    # Plan, and offer for confirmation

    def _plan(self, moves: Action, observation: Observation) -> PlannedAction:
        """For joints and links too. Any thread may call it."""
        cell, gate = self.cell, self.gate
        return plan_action(
            moves, observation, cell.layout, cell.gripper_poses(), gate.check, gate.obstacles, cell.rests()
        )

    async def offer_moves(self, draft: Draft) -> None:
        self.sketch_moves(draft)
        await self.check_moves()

    def sketch_moves(self, draft: Draft) -> None:
        """At once, by the limits of the tips alone. Arms with joints leave the state `checking`, for `check_moves`."""
        cell, observation = self.cell, self.state.observation
        self.gate.withdraw()
        if not draft.moves or observation is None or self.gate.stopped:
            self._show_unplanned(draft)
            return
        with self._refusal_shown(draft):
            if cell.mode is Mode.LIVE and cell.camera_pose() is None:
                raise UnsafeMotion(
                    "The cell file has no table_from_camera or wrist_camera. Run `foldstation calibrate`."
                )
            check = partial(check_plan, layout=cell.layout, obstacles=self.gate.obstacles)
            planned = plan_action(
                draft.moves, observation, cell.layout, cell.gripper_poses(), check, self.gate.obstacles, cell.rests()
            )
            self._show(draft, planned, checking=cell.has_kinematics)

    async def check_moves(self) -> None:
        """Plan the sketched moves for joints and links too, on a thread. The answer for an older sketch is dropped."""
        state = self.state
        if not (state.checking and state.observation):
            return
        planning = asyncio.to_thread(self._plan, state.moves, state.observation)
        await asyncio.wait([planned := asyncio.ensure_future(planning)])
        planned.exception()  # marks it as seen, in case it is dropped
        if self.state.planned is state.planned:
            with self._refusal_shown(state.draft):
                self._show(state.draft, planned.result(), checking=False)

    async def offer_recovery(self, stage: Recovery) -> None:
        cell, gate = self.cell, self.gate
        self.update(recovery=stage)
        if stage is not Recovery.RELEASE:
            await self.look_for_obstacles()
        check = partial(gate.check, recovering=True)
        plan = await asyncio.to_thread(plan_recovery, stage, cell.layout, cell.gripper_poses(), check)
        gate.permit(plan, recovering=True)
        self.update(plan=plan)

    async def offer_again(self) -> None:
        """The same motion under a new number, planned from where the arms are now."""
        if self.state.recovery:
            await self.offer_recovery(self.state.recovery)
        else:
            await self.offer_moves(self.state.draft)

    def withdraw(self) -> None:
        self.gate.withdraw()
        self._show_unplanned(Draft())

    def _show(self, draft: Draft, planned: PlannedAction, checking: bool) -> None:
        if not (checking or draft.pick_px or draft.dragging or self.gate.stopped):
            self.gate.permit(planned.plan)
        notice = (
            None if checking else planned.in_turn and f"{planned.in_turn} So the moves are made one after the other."
        )
        self.update(
            draft=draft,
            planned=planned,
            plan=planned.plan,
            refusal=None,
            checking=checking,
            notice=notice or self.state.notice,
        )

    def _show_unplanned(self, draft: Draft, cause: Exception | None = None) -> None:
        error, refusal = str(cause) if cause else self.state.error, cause if isinstance(cause, UnsafeMotion) else None
        self.update(draft=draft, planned=None, plan=None, checking=False, ghost=None, error=error, refusal=refusal)

    @contextmanager
    def _refusal_shown(self, draft: Draft) -> Iterator[None]:
        """Moves that are refused stay on show, with the reason, so that the operator can mend them."""
        try:
            yield
        except (BadInput, UnsafeMotion) as refusal:
            if not draft.dragging:
                self.recorder.note(events.Refused(moves=draft.moves, reason=str(refusal)))
            self._show_unplanned(draft, refusal)

    # Execute

    async def arm(self) -> None:
        if self.state.design:
            raise UnsafeMotion("The cell stays disarmed while a goal is designed. Save or cancel that first.")
        if self.state.captured is not None and self.state.mode is Mode.LIVE:
            raise UnsafeMotion("The cell stays disarmed while a goal is captured by hand. Save or cancel that first.")
        self.gate.arm()
        self.recorder.note(events.Arming(armed=True))
        await self.offer_again()

    async def release(self, stops_asked: int) -> None:
        """A release may wait for its turn, and does not undo a stop that came meanwhile."""
        if self.state.stopped and stops_asked == self.stops_asked:
            await self.release_stop()
            await self.refresh()

    async def recover(self, offer: int) -> None:
        """Carry out the recovery motion on offer, and no more."""
        if stage := self.state.recovery:
            self.gate.verify(permit := self._confirmed(offer))
            if stage is not Recovery.RELEASE:
                await self.look_for_obstacles()
            self.gate.verify(permit)
            await self._dispatch(
                permit, events.RecoveryIntent(stage.name, permit.plan), partial(events.RecoveryEnded, stage.name)
            )
            self.update(recovery=_NEXT_STAGE[stage])

    async def dry_run(self, offer: int) -> None:
        """Hover through the action on offer without touching the cloth, and offer it again."""
        gate, draft, planned = self.gate, self.state.draft, self.state.planned
        if planned is None:
            raise BadInput("There is no action to make a dry run of.")
        try:
            gate.verify(permit := self._confirmed(offer))
            await self._require_same_cloth()
            gate.verify(permit)
        except Lapsed as lapse:
            await self._start_anew(lapse)
            raise
        plan = await asyncio.to_thread(slowed_to_pass, planned.dry_run, gate.check)
        try:
            await self._dispatch(gate.permit(plan), events.DryRunIntent(plan), events.DryRunEnded)
        finally:
            await self.offer_moves(draft)
        self.update(notice="The dry run is done.")

    def _confirmed(self, offer: int) -> Permit:
        permit = self.gate.pending
        if permit is None or permit.number != offer:
            raise Lapsed("That confirmation was used already, or is for an older plan.")
        return permit

    async def _start_anew(self, lapse: Lapsed) -> None:
        self.recorder.note(events.ConfirmationLapsed(reason=str(lapse)))
        await self.refresh()

    async def _act(self, permit: Permit) -> None:
        state = self.state
        assert state.observation
        if state.mode is not Mode.REPLAY:
            self.gate.verify(permit)
            # Between a proposal and its dispatch, nothing can touch the cloth of an unattended simulation.
            if not (state.unattended and state.simulated):
                await self._require_same_cloth()
                self.gate.verify(permit)
        in_turn = bool(state.planned and state.planned.in_turn)
        number, frame = len(state.steps) + 1, state.observation.frame
        edited = state.proposal is None or state.moves != state.proposal.moves
        verdict = state.proposal.verdict if state.proposal else None
        what = number, state.subgoal_index, state.moves, state.arms
        intent = events.Intent(*what, frame, edited, permit.plan, in_turn, state.unattended)

        def ended(outcome: Outcome, duration_s: float) -> SessionEvent:
            motion_s = self.cell.clock.now_s() - began_s if outcome is not Outcome.NOT_EXECUTED else 0.0
            step = ConfirmedAction(*what, outcome, self.recorder.folder_of(frame), verdict, in_turn, motion_s)
            self.update(steps=(*state.steps, step))
            return events.StepEnded(number, outcome, duration_s)

        if state.goal and primitive_of(state.moves) is Primitive.DRAG and not self.options.fixed_goal:
            self._dragged = state.goal, state.observation
        began_s = self.cell.clock.now_s()
        await self._dispatch(permit, intent, ended)

    async def _dispatch(
        self, permit: Permit, intent: SessionEvent, ended: Callable[[Outcome, float], SessionEvent]
    ) -> None:
        """The intent is on disk before anything moves. However the motion ends, `ended` says so for the record."""
        self.recorder.note(intent)
        now_s = self.cell.clock.now_s if self.state.mode is Mode.REHEARSAL else time.perf_counter
        outcome, began_s = Outcome.NOT_EXECUTED, now_s()
        try:
            await self.recorder.flush()
            if self.state.mode is not Mode.REPLAY:
                self.update(moving=True)
                self.gate.verify(permit)
                outcome = Outcome.STOPPED
                self.untouched &= not permit.plan.closed.any()
                with sampled(self.cell, self.options.sampling, intent, self.recorder):
                    await self.gate.run(permit)
                outcome = Outcome.DONE
                await self.cell.settle()
        except StorageFault:
            await self.offer_again()
            raise
        finally:
            if self.state.moving or self.gate.pending is permit:
                self.withdraw()
            self.recorder.note(ended(outcome, now_s() - began_s))
            self.update(moving=False)

    async def _require_same_cloth(self) -> None:
        shown = self.state.observation
        assert shown
        with suppress(BadInput):
            if not await asyncio.to_thread(cloth_changed, shown, await self.picture()):
                return
        raise Lapsed("The cloth has changed since the action was shown. Nothing has moved.")

    async def _follow_step(self) -> bool:
        """Bring the judge and the count up to date with the last step. False where a replay has no frame left."""
        step, camera = self.state.steps[-1], self.cell.camera
        if isinstance(camera, ReplayCamera):
            if camera.index + 1 == camera.count:
                self.update(notice="That was the last frame.")
                return False
            await camera.show(camera.index + 1)
        self.untouched = False
        self.update(progress=self.state.progress.acted(primitive_of(step.moves) is Primitive.DRAG))
        self.forget_marks()
        if self.policy:
            if self.recorder.folder and (ghost := await asyncio.to_thread(self.policy.preview, step.moves)):
                self.recorder.note(events.Expected(step.number, ghost))
            await asyncio.to_thread(self.policy.executed, step.moves, step.in_turn)
        return True
