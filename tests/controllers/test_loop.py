import asyncio
import resource
import threading
from contextlib import contextmanager
from itertools import chain, repeat

import numpy as np
import pytest

from app.controllers.loop.state import Phase
from app.hardware import gate
from app.hardware.building import build_cell
from app.hardware.safety.trajectory import trace
from app.models.cloth.grasp_faults import Fate
from app.models.errors import DeviceFault
from app.models.layout import Box
from app.models.motion.recovery import Recovery
from app.models.proposal import Call, Proposal, Verdict
from app.models.records.summary import summarise
from tests.example_cells import stand_in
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
    assert (state.phase, state.unattended, operator.cell.gripper_poses().closed.all()) == (Phase.STOPPED, False, True)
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


def test_a_release_that_waits_for_its_turn_does_not_undo_a_later_stop(opened):
    operator = opened()
    assert operator.at_once(operator.folding.stop, operator.folding.release, operator.folding.stop).stopped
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


def test_an_unattended_real_cell_ends_where_the_policy_is_stuck(opened, live_cell, two_folds):
    class Stuck(MirrorPolicy):
        def propose(self, observation, goal):
            return Proposal(verdict=Verdict(Call.STUCK, "Odd.")) if self.done else super().propose(observation, goal)

    operator = opened(cell=live_cell, goal=two_folds, policy=Stuck())
    operator.arm()
    state = operator.run_to_end()
    assert (len(state.steps), state.subgoal_index) == (1, 1)
    assert "The run has ended." in state.advice and "Odd." in state.advice


def test_a_dry_run_hovers_through_the_action_and_offers_it_again(opened):
    operator, passed_m = opened(), []
    before, cloth_m, tick = operator.state, operator.cell.world.cloth.positions_m.copy(), operator.cell.clock.on_tick
    operator.cell.clock.on_tick = lambda duration_s: (
        tick(duration_s),
        passed_m.append(operator.cell.gripper_poses().tips_m),
    )
    state = operator.dry_run(before.offer)
    path_m = np.array(passed_m)
    for arm, move in zip(state.arms, state.moves, strict=True):
        for end_m in (move.pick_m, move.place_m):
            assert np.linalg.norm(path_m[:, state.plan.arms.index(arm), :2] - end_m[:2], axis=1).min() < 0.005
    assert path_m[..., 2].min() > 0.03
    np.testing.assert_allclose(operator.cell.world.cloth.positions_m, cloth_m, atol=1e-4)
    assert (state.steps, state.moves, operator.policy.done) == ((), before.moves, [])
    assert [event["outcome"] for event in operator.recorded("dry run outcome")] == ["done"]
    commands = len(operator.commands)
    operator.dry_run(before.offer)
    assert len(operator.commands) == commands
    assert operator.confirm().progress.reached


def test_a_disarmed_cell_makes_no_dry_run(opened, live_cell):
    operator = opened(cell=live_cell)
    assert "disarmed" in operator.dry_run(operator.state.offer).error
    assert operator.commands == []


def test_the_policy_hears_of_moves_made_in_turn_one_at_a_time(opened):
    operator = opened(cell=build_cell("sim-one-arm"))
    first, second = operator.state.moves
    operator.confirm()
    assert operator.policy.done == [(first,), (second,)]


def test_a_missed_grasp_is_offered_as_a_retry(opened):
    operator = opened()
    operator.cell.world.cloth.fingers.fates = chain([Fate(missed=True)] * 2, repeat(Fate()))
    state = operator.confirm()
    assert "did not follow move 1 or 2" in state.proposal.verdict.reason and "Confirm to retry" in state.advice
    assert (operator.confirm().progress.reached, operator.state.missed_grasp) == (True, None)


def test_a_camera_that_is_lost_at_rest_latches_and_disarms(opened, live_cell):
    async def lost():
        raise DeviceFault("The camera is unplugged.")

    operator = opened(cell=live_cell)
    operator.arm()
    live_cell.camera.capture = lost
    state = operator.confirm()
    assert (state.stopped, state.armed, state.error, operator.commands) == (True, False, "The camera is unplugged.", [])


def test_joints_are_checked_off_the_event_loop_and_nothing_is_offered_before(opened, monkeypatch):
    operator, threads = opened(cell=stand_in("ur5")), []
    monkeypatch.setattr(gate, "trace", lambda *given: (threads.append(threading.current_thread()), trace(*given))[1])
    operator.states.clear()
    state = operator.drag(0, "place", operator.pixel((0.1, 0.1)))
    assert {each.offer for each in operator.states if each.checking} == {None}
    assert state.can_confirm
    assert threads
    assert threading.main_thread() not in threads


def test_a_move_that_only_the_links_forbid_stays_on_show_with_the_reason(opened):
    cell = stand_in("ur5")
    lamp = Box(low_m=(0.1, 0.2, 0.2), high_m=(0.3, 0.4, 0.3))
    cell.layout = cell.layout.model_copy(update={"obstacles": {"lamp": lamp}})
    operator = opened(cell=cell)
    operator.click(operator.pixel((-0.1, 0)))
    state = operator.click(operator.pixel((0.2, 0.25)))
    assert (len(state.moves), state.offer, state.checking) == (1, None, False)
    assert "within 30 mm of the obstacle 'lamp'" in state.error
