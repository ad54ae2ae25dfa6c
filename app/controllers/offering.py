"""Putting a motion before the operator: planned, checked by the gate, and not yet confirmed."""

from functools import partial

from app.controllers.draft import Draft
from app.controllers.station import Station
from app.models.errors import BadInput, UnsafeMotion
from app.models.layout import Mode
from app.models.planning import PlannedAction, plan_action
from app.models.recovery import Recovery, plan_recovery


def withdraw(station: Station) -> None:
    station.gate.withdraw()
    station.update(draft=Draft(), arms=(), plan=None, ghost=None)


def offer_moves(station: Station, draft: Draft) -> None:
    """Moves that are refused stay on show, with the reason, so that the operator can mend them."""
    station.gate.withdraw()
    try:
        planned = _plan(station, draft)
    except (BadInput, UnsafeMotion) as refusal:
        if not draft.dragging:
            station.recorder.note("refusal", moves=draft.moves, reason=str(refusal))
        station.update(draft=draft, arms=(), plan=None, ghost=None, error=str(refusal))
        return
    if planned is None:
        station.update(draft=draft, arms=(), plan=None, ghost=None)
        return
    if not (draft.pick_px or draft.dragging):
        station.gate.permit(planned.plan)
    notice = planned.in_turn and f"{planned.in_turn} So the moves are made one after the other."
    station.update(draft=draft, arms=planned.arms, plan=planned.plan, notice=notice or station.state.notice)


def offer_recovery(station: Station, stage: Recovery) -> None:
    cell, gate = station.cell, station.gate
    plan = plan_recovery(stage, cell.layout, cell.stance(), partial(gate.check, recovering=True))
    station.update(recovery=stage)
    gate.permit(plan, recovering=True)
    station.update(plan=plan)


def offer_again(station: Station) -> None:
    """The same motion under a new number, planned from where the arms are now."""
    if station.state.recovery:
        offer_recovery(station, station.state.recovery)
    else:
        offer_moves(station, station.state.draft)


def _plan(station: Station, draft: Draft) -> PlannedAction | None:
    cell, observation = station.cell, station.state.observation
    if not draft.moves or observation is None or station.gate.stopped:
        return None
    if cell.mode is Mode.LIVE and cell.camera_pose() is None:
        raise UnsafeMotion("The cell file has no table_from_camera or wrist_camera. Run `foldstation calibrate`.")
    return plan_action(draft.moves, observation, cell.layout, cell.stance(), station.gate.check)
