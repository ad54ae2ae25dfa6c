"""Running to the end of the goal, with nobody to confirm."""

from collections.abc import Awaitable, Callable

from app.controllers.loop.loop import Loop, Next
from app.controllers.loop.state import ConfirmedAction, LiveEnd, State
from app.models.errors import BadInput
from app.models.layout import Mode
from app.models.obstacles import Obstacles
from app.models.proposal import Call
from app.models.records.events import RunToEnd

MOST_LIVE_ACTIONS = 12
_HEAP_COVERAGE = 0.9


async def run_to_end(
    loop: Loop,
    most_actions: int = MOST_LIVE_ACTIONS,
    approve: Callable[[State], Awaitable[bool]] | None = None,
    on_step: Callable[[ConfirmedAction], None] = lambda step: None,
) -> None:
    """The state's notice says which sub-goals were given up, and why the run ended if that was early.

    A simulation gives up a sub-goal that it cannot reach, and goes on, unless that leaves a heap. But where the
    policy would rather start over, it first flattens the cloth again, once. A real cell ends there, at any doubt, or
    at `most_actions`. Whoever can `approve` may also accept a move that is expected to fail.
    A rehearsal runs as a simulation does, and keeps the first such end as the state's `live_end`.
    """
    if loop.state.goal is None or loop.state.goal_in_making:
        raise BadInput("There is no goal to run to. Choose one first.")
    first_step, obstacles, news = len(loop.state.steps), loop.state.obstacles, []
    may_start_over = not loop.options.fixed_goal  # flattening moves the cloth

    async def supervisor(state: State) -> Next:
        nonlocal may_start_over
        if not state.unattended or state.progress.finished:
            return Next.WAIT
        live, dead_end = state.mode is Mode.LIVE, _dead_end(state)
        doubt = dead_end or _doubt(state, first_step + most_actions, obstacles) or (None if approve else state.doubt)
        if doubt and state.mode is Mode.REHEARSAL and not state.live_end:
            loop.update(live_end=LiveEnd(len(state.steps) - first_step, doubt))
        if dead_end and not live and may_start_over and state.proposal and state.proposal.start_over:
            news.append(f"The cloth was flattened again at sub-goal {state.subgoal_index + 1}. {dead_end}")
            may_start_over = False
            loop.update(error=None)
            return Next.START_OVER
        if dead_end and not live and not _is_still_a_heap(state):
            news.append(f"Sub-goal {state.subgoal_index + 1} was given up. {dead_end}")
            loop.update(error=None)
            return Next.GIVE_UP
        if dead_end or (live and doubt):
            news.append(f"The run has ended. {doubt}")
        elif state.offer is None or state.recovery or (approve and not await approve(state)):
            news.append(state.notice or "The run has ended before the goal.")
        else:
            loop.update(notice=None)
            return Next.CONFIRM
        return Next.WAIT

    loop.recorder.note(RunToEnd(most_actions))
    loop.update(unattended=True, live_end=None)
    try:
        await loop.run(supervisor, on_step)
    finally:
        if loop.state.live_end:
            news.append(str(loop.state.live_end))
        loop.update(unattended=False, notice=" ".join(news) or loop.state.notice)


def _dead_end(state: State) -> str | None:
    """Why nothing more can be done for the sub-goal in hand."""
    if state.offer is not None or state.recovery or state.proposal is None:
        return None
    if state.proposal.verdict.call in (Call.STUCK, Call.UNSURE):
        return state.proposal.verdict.reason
    if state.progress.exhausted:
        return f"{state.progress.limit} actions did not reach the sub-goal."
    return (state.error or "The proposed action was refused.") if state.moves and not state.arms else None


def _is_still_a_heap(state: State) -> bool:
    """Folded as it lies, a heap can take a goal's outline and pass for it."""
    coverage = state.proposal.verdict.coverage if state.proposal else None
    return state.progress.flattening and (coverage is None or coverage < _HEAP_COVERAGE)


def _doubt(state: State, last_step: int, obstacles: Obstacles) -> str | None:
    if len(state.steps) >= last_step:
        return "It has made all the actions that it was allowed."
    if state.obstacles.exceeds(obstacles):
        return "Something has come onto the table."
    if state.proposal and state.proposal.verdict.call is Call.MISSED_GRASP:
        return state.proposal.verdict.reason
    return None
