"""From a confirmation to motion, with the intent on disk first."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from app.controllers import deciding, looking, offering
from app.controllers.state import Step
from app.controllers.station import Station
from app.hardware.gate import Lapsed, Permit
from app.hardware.replay import ReplayCamera
from app.models.change import cloth_changed
from app.models.errors import BadInput, StorageFault, UnsafeMotion
from app.models.layout import Mode
from app.models.records.summary import Outcome
from app.models.recovery import Recovery

_NEXT_STAGE = {Recovery.RELEASE: Recovery.LIFT, Recovery.LIFT: Recovery.HOME, Recovery.HOME: None}


async def confirm(station: Station, offer: int, on_step: Callable[[Step], None] = lambda step: None) -> None:
    """Carry out the motion on offer, then look and propose again. `on_step` hears of an action once it is stored."""
    permit = station.gate.pending
    try:
        if permit is None or permit.number != offer:
            raise Lapsed("That confirmation was used already, or is for an older plan.")
        if stage := station.state.recovery:
            await _recover(station, permit, stage)
        else:
            await _act(station, permit)
            with suppress(StorageFault):  # the cloth has moved all the same, and the next flush will complain
                await station.recorder.flush()
                on_step(station.state.steps[-1])
            if not await _carry_on(station):
                return
    except Lapsed as lapse:
        station.recorder.note("lapse", reason=str(lapse))
        await deciding.refresh(station)
        raise
    await deciding.refresh(station)


async def release(station: Station) -> None:
    if station.state.stopped:
        await station.release()
        await deciding.refresh(station)


async def arm(station: Station) -> None:
    if station.state.captured is not None and station.state.mode is Mode.LIVE:
        raise UnsafeMotion("The cell stays disarmed while a goal is captured by hand. Save or cancel that first.")
    station.gate.arm()
    station.recorder.note("arming", armed=True)
    offering.offer_again(station)


def disarm(station: Station) -> None:
    if station.state.armed:
        station.gate.disarm()
        station.recorder.note("arming", armed=False)
        station.update(unattended=False)


def make_way_for_hands(station: Station) -> None:
    if station.state.mode is Mode.LIVE:
        disarm(station)


async def _act(station: Station, permit: Permit) -> None:
    state = station.state
    assert state.observation
    if state.mode is not Mode.REPLAY:
        station.gate.verify(permit)
        # Between a proposal and its dispatch, nothing can touch the cloth of an unattended simulation.
        if not (state.unattended and state.mode is Mode.SIMULATION) and await _cloth_has_changed(station):
            raise Lapsed("The cloth has changed since the action was shown. Nothing has moved.")
    number, frame = len(state.steps) + 1, state.observation.frame
    station.recorder.note(
        "intent",
        step=number,
        subgoal=state.subgoal_index,
        moves=state.moves,
        arms=state.arms,
        plan=permit.plan,
        frame=frame,
        edited=state.proposal is None or state.moves != state.proposal.moves,
        unattended=state.unattended,
    )

    def ended(outcome: Outcome, duration_s: float) -> None:
        station.recorder.note("outcome", step=number, outcome=outcome, duration_s=duration_s)
        folder, before = station.recorder.folder_of(frame), state.proposal.verdict if state.proposal else None
        step = Step(number, state.subgoal_index, state.moves, state.arms, outcome, folder, before)
        station.update(steps=(*state.steps, step))

    await _dispatch(station, permit, ended)


async def _carry_on(station: Station) -> bool:
    """Bring the policy and the count up to date with the last step. False where a replay has no frame left."""
    state, camera = station.state, station.cell.camera
    if isinstance(camera, ReplayCamera):
        if camera.index + 1 == camera.count:
            station.update(notice="That was the last frame.")
            return False
        await camera.show(camera.index + 1)
    station.untouched = False
    station.update(progress=state.progress.acted())
    looking.forget_marks(station)
    if station.policy:
        await asyncio.to_thread(station.policy.executed, state.steps[-1].moves)
    return True


async def _recover(station: Station, permit: Permit, stage: Recovery) -> None:
    station.gate.verify(permit)
    station.recorder.note("recovery intent", stage=stage.name, plan=permit.plan)

    def ended(outcome: Outcome, duration_s: float) -> None:
        station.recorder.note("recovery outcome", stage=stage.name, outcome=outcome, duration_s=duration_s)

    await _dispatch(station, permit, ended)
    station.update(recovery=_NEXT_STAGE[stage])


async def _dispatch(station: Station, permit: Permit, ended: Callable[[Outcome, float], None]) -> None:
    """However it ends, `ended` hears how."""
    outcome, began_s = Outcome.NOT_EXECUTED, time.perf_counter()
    try:
        await station.recorder.flush()
        if station.state.mode is not Mode.REPLAY:
            station.update(moving=True)
            station.gate.verify(permit)
            outcome, station.untouched = Outcome.STOPPED, False
            await station.gate.run(permit)
            outcome = Outcome.DONE
    except StorageFault:
        offering.offer_again(station)
        raise
    finally:
        if station.state.moving or station.gate.pending is permit:
            offering.withdraw(station)
        ended(outcome, time.perf_counter() - began_s)
        station.update(moving=False)


async def _cloth_has_changed(station: Station) -> bool:
    shown = station.state.observation
    assert shown
    try:
        return await asyncio.to_thread(cloth_changed, shown, await looking.picture(station))
    except BadInput:
        return True
