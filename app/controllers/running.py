"""One goal from start to end without a window: what `foldstation run` and the benchmarks call."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from app.controllers.loop.autorun import MOST_LIVE_ACTIONS, run_to_end
from app.controllers.loop.loop import Loop
from app.controllers.loop.state import ConfirmedAction, LiveEnd, State
from app.controllers.options import Options
from app.hardware.cell import Cell
from app.hardware.cell_file import read_cell_file
from app.hardware.gate import MotionStopped, arming_question
from app.models.action import Primitive, primitive_of
from app.models.errors import BadInput, ClothOutOfView, DeviceFault, NoCloth, UnsafeMotion
from app.models.garments.garment import NoGarment
from app.models.layout import Mode
from app.models.perception.foreign import NotCloth
from app.models.policies.plugin.client import PolicyFault
from app.models.proposal import Verdict
from app.models.records import events
from app.models.records.session import require_new_folder

type Ask = Callable[[str], bool]
"""Puts a question to a person, and waits for yes or no."""


@dataclass(frozen=True, eq=False)
class Result:
    reached: bool
    """The product's own call on the last sub-goal."""
    actions: int
    iou: float | None
    """Of the last picture against the last sub-goal; None where the cloth was lost from view."""
    verdicts: tuple[Verdict, ...]
    """The call after each action."""
    session: Path | None
    problem: str | None
    """Why the goal was not reached, or why a sub-goal was given up on the way."""
    given_up: tuple[int, ...]
    """The sub-goals, from 0, that were left without being reached."""
    motion_s: float
    """The arms' time, on the cell's clock."""
    mode: Mode | None
    live_end: LiveEnd | None
    """In a rehearsal, where a live run would have ended early."""
    state: State = field(repr=False)
    """The last snapshot, with the aligned goal, the last observation and every step."""


def run_goal(
    options: Options,
    *,
    ask: Ask | None = None,
    ask_each: bool = False,
    on_step: Callable[[ConfirmedAction], None] = lambda step: None,
) -> Result:
    """Fold `options.goal`; a simulated cell runs flat out. `Options(record=False)` leaves no session.

    A real cell needs `ask`. With `ask_each`, every action in any cell is put to it. Ctrl-C stops the arms.
    """
    if options.record and options.out:
        require_new_folder(options.out)
    cell = options.cell
    mode = cell.mode if isinstance(cell, Cell) else read_cell_file(cell).mode_when(options.rehearse)
    if mode is Mode.LIVE and ask is None:
        raise BadInput("A real cell moves only with a person's consent for this run. Start it from a terminal.")
    return _in_an_event_loop(partial(_run, replace(options, paced=False), ask, ask_each, on_step))


def _in_an_event_loop(work: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
    """On a thread of its own where this one has a loop running already, as in a notebook."""
    running = None
    with suppress(RuntimeError):
        running = asyncio.get_running_loop()
    if running is None:
        return asyncio.run(work())
    begun: Future[asyncio.Task[Any] | None] = Future()

    async def announced() -> Result:
        begun.set_result(asyncio.current_task())
        return await work()

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, announced()).result()
        except KeyboardInterrupt:  # cancelling stops the arms, and leaving the block waits for that
            if (task := begun.result()) and not task.done():
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise


async def _run(options: Options, ask: Ask | None, ask_each: bool, on_step: Callable[[ConfirmedAction], None]) -> Result:
    loop, complete = Loop(options), False

    async def approve(state: State) -> bool:
        return ask is None or await _answer(ask, " ".join(filter(None, [_describe(state), state.doubt, "Go?"])))

    try:
        with _ending_the_run(loop, PolicyFault, NoGarment, NotCloth):
            await loop.refresh()
            if loop.state.mode is not Mode.LIVE or (ask and await _make_ready(loop, ask, ask_each)):
                with _ending_the_run(loop, NoCloth, ClothOutOfView, UnsafeMotion, DeviceFault, MotionStopped):
                    await run_to_end(loop, approve=approve if ask and ask_each else None, on_step=on_step)
        complete = True
    finally:
        mode = loop.state.mode  # which closing forgets
        await loop.close(complete)
    state = loop.state
    flawless = state.progress.reached and not state.progress.given_up
    return Result(
        reached=state.progress.reached,
        actions=len(state.steps),
        iou=float(state.observation.iou(state.goal.subgoals[-1])) if state.observation and state.goal else None,
        verdicts=tuple(step.after for step in state.steps if step.after),
        session=state.session,
        problem=None if flawless else " ".join(filter(None, [state.notice, state.error])),
        given_up=state.progress.given_up,
        motion_s=sum(step.motion_s for step in state.steps),
        mode=mode,
        live_end=state.live_end,
        state=state,
    )


@contextmanager
def _ending_the_run(loop: Loop, *troubles: type[Exception]) -> Iterator[None]:
    """These make a run that did not reach its goal, where any other error is the caller's."""
    try:
        yield
    except troubles as trouble:
        loop.recorder.note(events.Failed(message=str(trouble)))
        loop.update(error=str(trouble))


async def _make_ready(loop: Loop, ask: Ask, ask_each: bool) -> bool:
    """Arm a real cell and bring its arms to their picture pose, each with consent."""
    loop.gate.require_armable()
    terms = "" if ask_each else f" It will make up to {MOST_LIVE_ACTIONS} actions without asking again."
    if await _answer(ask, f"This is a real cell.{terms} {arming_question(loop.cell.arming_notes)}"):
        await loop.arm()
        while (state := loop.state).recovery and state.offer and await _answer(ask, f"May I {state.recovery}?"):
            await loop.confirm(state.offer)
        if not loop.state.recovery:
            return True
    loop.update(notice="Consent was not given.")
    return False


async def _answer(ask: Ask, question: str) -> bool:
    """Waits on a thread that, unlike those of `asyncio.to_thread`, does not hold up the exit after Ctrl-C."""
    answer: Future[bool] = Future()
    answer.set_running_or_notify_cancel()

    def wait() -> None:
        try:
            answer.set_result(ask(question))
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=wait, daemon=True).start()
    return await asyncio.wrap_future(answer)


def _describe(state: State) -> str:
    def mm(point_m: tuple[float, ...]) -> str:
        return f"({1000 * point_m[0]:.0f}, {1000 * point_m[1]:.0f})"

    moves = (
        f"{arm} from {mm(move.pick_m)} to {mm(move.place_m)} mm"
        for arm, move in zip(state.arms, state.moves, strict=True)
    )
    how = "drag the cloth, " if primitive_of(state.moves) is Primitive.DRAG else ""
    return f"Sub-goal {state.subgoal_index + 1}: {how}{' and '.join(moves)}."
