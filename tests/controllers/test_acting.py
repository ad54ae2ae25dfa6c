import asyncio
import resource
import threading
from contextlib import contextmanager

import pytest

from app.controllers.state import Phase
from app.models.proposal import Call, Proposal, Verdict
from app.models.records.summary import summarise
from app.models.recovery import Recovery
from tests.mirror_policy import MirrorPolicy


@contextmanager
def full_disk():
    """No file of this process can grow."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def stop_from_a_thread(operator):
    thread = threading.Thread(target=operator.folding.stop)
    thread.start()
    thread.join()


def trip_an_arm(operator):
    operator.cell.manipulators[0].arm.fault = "A protective stop."


@pytest.mark.parametrize(("trouble", "words"), [(stop_from_a_thread, "stopped"), (trip_an_arm, "protective stop")])
def test_recovery_with_cloth_in_both_grippers_takes_three_confirmations(opened, trouble, words):
    operator = opened()
    operator.when_carrying(lambda: trouble(operator))
    state = operator.run_to_end()
    assert (state.phase, state.unattended, operator.cell.stance().closed.all()) == (Phase.STOPPED, False, True)
    assert words in state.error
    assert [(step.executed, step.outcome) for step in summarise(state.session).steps] == [(False, "stopped")]
    commands = len(operator.commands)
    operator.propose_again()
    operator.confirm()
    operator.release()
    assert len(operator.commands) == commands
    for stage in Recovery:
        assert (operator.state.phase, operator.state.recovery) == (Phase.RECOVERING, stage)
        assert stage in operator.state.advice
        operator.confirm()
    assert (operator.state.phase, operator.state.error, operator.cell.at_home()) == (Phase.READY, None, True)


def test_a_stop_just_after_a_confirmation_moves_nothing(opened):
    operator = opened()
    state = operator.at_once(lambda: operator.folding.confirm(operator.state.offer), operator.folding.stop)
    assert (state.stopped, state.offer, operator.commands) == (True, None, [])
    assert operator.release().can_confirm


def test_a_stop_stays_latched_through_a_change_of_cell(opened):
    operator = opened()
    operator.stop()
    assert operator.choose_cell("sim-one-arm").stopped
    assert operator.release().can_confirm


def test_closing_in_mid_move_stops_the_arms_and_ends_the_session(opened):
    operator, closing = opened(), []
    operator.when_carrying(lambda: closing.append(asyncio.ensure_future(operator.folding.close())))
    session = operator.confirm().session
    operator.runner.run(asyncio.wait(closing))
    summary = summarise(session)
    assert not any(each.arm.state().moving for each in operator.cell.manipulators)
    assert (summary.complete, [step.outcome for step in summary.steps]) == (True, ["stopped"])


def test_the_intent_is_on_disk_while_the_arms_move(opened):
    operator, seen = opened(), []
    operator.when_carrying(lambda: seen.extend(summarise(operator.state.session).steps))
    operator.confirm()
    assert [step.outcome for step in seen] == ["outcome unknown"]


def test_a_full_disk_forbids_motion_and_loses_nothing(opened):
    operator = opened()
    with full_disk():
        state = operator.confirm()
    assert "Cannot write" in state.error
    assert operator.commands == []
    assert operator.confirm().progress.reached
    assert [step.outcome for step in summarise(state.session).steps] == ["not executed", "done"]


def test_a_disk_that_fills_during_a_move_keeps_the_step_until_there_is_room(opened):
    operator, disk = opened(), full_disk()
    operator.when_carrying(disk.__enter__)
    try:
        state = operator.confirm()
    finally:
        disk.__exit__(None, None, None)
    assert "Cannot write" in state.error
    assert operator.propose_again().progress.reached
    assert [(step.outcome, step.verdict["call"]) for step in summarise(state.session).steps] == [("done", "reached")]


def test_a_real_cell_moves_only_once_armed_and_disarms_for_hands(opened, live_cell):
    operator = opened(cell=live_cell)
    assert "disarmed" in operator.state.advice
    assert "disarmed" in operator.confirm().error
    assert "disarmed" in operator.run_to_end().error
    assert operator.commands == []
    assert operator.arm().can_confirm
    assert not operator.begin_capture().armed
    assert not operator.arm().armed
    operator.cancel_capture()
    operator.arm()
    assert operator.confirm().progress.reached
    assert (operator.new_towel().armed, operator.state.phase) == (False, Phase.WAITING)


def test_a_real_cell_without_a_calibration_offers_no_action(opened, live_cell):
    live_cell.table_from_camera = None
    state = opened(cell=live_cell).arm()
    assert state.offer is None
    assert "table_from_camera" in state.error


def test_a_real_cell_that_connects_away_from_home_assumes_cloth_in_the_grippers(opened, live_cell):
    live_cell.manipulators[0].gripper.set_closed(True)
    operator = opened(cell=live_cell)
    assert (operator.state.recovery, operator.state.can_confirm) == (Recovery.RELEASE, False)
    assert (operator.state.observation, operator.commands) == (None, [])


def test_an_unattended_real_cell_is_bounded(opened, live_cell, two_folds):
    operator = opened(cell=live_cell, goal=two_folds)
    operator.arm()
    state = operator.run_to_end(most_actions=1)
    assert (len(state.steps), state.unattended) == (1, False)
    assert "allowed" in state.advice


@pytest.mark.parametrize("call", [Call.MISSED_GRASP, Call.STUCK])
def test_an_unattended_real_cell_ends_at_the_first_doubt(opened, live_cell, two_folds, call):
    class Doubting(MirrorPolicy):
        def propose(self, observation, goal):
            if not self.done:
                return super().propose(observation, goal)
            middle_m = observation.outline_m.mean(axis=0)
            moves = (observation.move(middle_m, (0, 0)),) if call is Call.MISSED_GRASP else ()
            return Proposal(moves, verdict=Verdict(call, "Odd."))

    operator = opened(cell=live_cell, goal=two_folds, policy=Doubting())
    operator.arm()
    state = operator.run_to_end()
    assert (len(state.steps), state.subgoal_index) == (1, 0)
    assert "ended. Odd." in state.advice
