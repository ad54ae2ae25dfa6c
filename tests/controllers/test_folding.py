from dataclasses import replace

import numpy as np
import pytest

from app.controllers.loop.state import Mark, Phase
from app.hardware.building import build_cell
from app.models.goals.load import save_goal
from app.models.layout import Mode
from app.models.proposal import Call, Proposal, Verdict
from app.models.records.summary import summarise
from tests.mirror_policy import MirrorPolicy


class NeverContent(MirrorPolicy):
    def propose(self, observation, goal):
        middle_m = observation.outline_m.mean(axis=0)
        return Proposal((observation.move(middle_m, middle_m + 0.002),), verdict=Verdict(Call.REFINE, "Not yet."))


class Stuck(MirrorPolicy):
    def propose(self, observation, goal):
        return Proposal(verdict=Verdict(Call.STUCK, "Nothing helps."))


def shift_cloth(cell, shift_m):
    cloth = cell.world.cloth
    cloth.lay(cloth.positions_m + np.array([*shift_m, 0]))


def test_confirming_the_proposal_folds_the_towel_and_records_it(opened):
    operator = opened()
    ready = operator.state
    assert (ready.phase, ready.mode, ready.can_confirm) == (Phase.READY, Mode.SIMULATION, True)
    assert sorted(ready.arms) == ["left", "right"]
    assert operator.commands == []
    state = operator.confirm()
    assert (state.phase, state.progress.reached, state.error) == (Phase.FINISHED, True, None)
    assert state.observation.iou(state.subgoal) > 0.9
    assert Phase.MOVING in [seen.phase for seen in operator.states]
    assert (operator.policy.flats, operator.policy.done) == ([ready.flat], [ready.moves])
    operator.close()
    summary = summarise(state.session)
    (step,) = summary.steps
    assert (summary.complete, step.executed, step.edited, step.verdict["call"]) == (True, True, False, "reached")
    assert step.frame == state.steps[0].frame
    assert operator.recorded("proposal")[0]["proposal"].moves == ready.moves
    assert (operator.recorded("observation")[1]["observation"].height_m == state.observation.height_m).all()


def test_frames_flow_before_the_policy_is_ready(opened):
    operator = opened()
    first_look = next(state for state in operator.states if state.observation)
    assert (first_look.mode, first_look.proposal) == (Mode.SIMULATION, None)
    assert operator.folding.frame().color is not None
    assert not any(operator.folding.devices().values())


def test_a_repeated_or_stale_confirmation_moves_nothing(opened, two_folds):
    operator = opened(goal=two_folds)
    offer, folding = operator.state.offer, operator.folding
    operator.at_once(lambda: folding.confirm(offer), lambda: folding.confirm(offer))
    state = operator.at_once(lambda: folding.confirm(offer), lambda: folding.confirm(None))
    assert (len(state.steps), state.subgoal_index, state.can_confirm) == (1, 1, True)


def test_a_confirmation_lapses_when_the_cloth_was_moved_and_the_goal_follows(opened):
    operator = opened()
    before_m = operator.state.subgoal.outline_m.mean(axis=0)
    shift_cloth(operator.cell, (0.025, 0))
    state = operator.confirm()
    assert "cloth has changed" in state.error
    assert operator.commands == []
    np.testing.assert_allclose(state.subgoal.outline_m.mean(axis=0) - before_m, (0.025, 0), atol=0.003)
    assert operator.confirm().progress.reached


def test_a_fixed_goal_keeps_its_place(opened, half):
    operator = opened(fixed_goal=True)
    assert operator.state.goal is half
    assert (
        operator.set_fixed_goal(False).goal.start.iou(operator.state.flat) > 0.95 > half.start.iou(operator.state.flat)
    )


def test_after_three_actions_the_operator_is_asked_and_may_repeat(opened):
    operator = opened(policy=NeverContent())
    for _ in range(3):
        state = operator.confirm()
    assert (len(state.steps), state.offer) == (3, None)
    assert "3 actions" in state.advice
    assert operator.repeat_subgoal().can_confirm


def test_stuck_asks_the_operator_but_an_unattended_simulation_goes_on(opened, two_folds):
    operator = opened(policy=Stuck(), goal=two_folds)
    assert operator.state.subgoal_index == 0
    assert "Nothing helps." in operator.state.proposal.verdict.reason and "skip it" in operator.state.advice
    assert operator.run_to_end().progress.marks == (Mark.SKIPPED, Mark.SKIPPED)


def test_sub_goals_can_be_skipped_and_selected(opened, two_folds):
    operator = opened(goal=two_folds)
    assert operator.skip_subgoal().progress.marks == (Mark.SKIPPED, Mark.OPEN)
    assert "no sub-goal 3" in operator.select_subgoal(2).error
    operator.select_subgoal(0)
    assert operator.confirm().progress.marks == (Mark.REACHED, Mark.OPEN)
    state = operator.repeat_subgoal()
    assert (state.subgoal_index, state.proposal.reached, state.offer) == (0, True, None)


@pytest.mark.parametrize(
    ("policy", "reached", "call"), [(MirrorPolicy, False, "reached"), (NeverContent, True, "refine")]
)
def test_an_overruled_verdict_keeps_both_calls(opened, policy, reached, call):
    operator = opened(policy=policy())
    operator.confirm()
    state = operator.overrule(reached)
    (step,) = summarise(state.session).steps
    assert (state.progress.reached, state.steps[0].overruled) == (reached, True)
    assert (step.verdict["call"], step.operator_call) == (call, "reached" if reached else "not reached")


def test_running_to_the_end_can_be_paused(opened, two_folds):
    operator = opened(goal=two_folds)
    operator.when_carrying(operator.folding.pause)
    assert [step.outcome for step in operator.run_to_end().steps] == ["done"]
    assert operator.run_to_end().progress.reached


@pytest.mark.parametrize(
    ("command", "choice", "words"),
    [("choose_goal", "flaten", "flatten"), ("choose_goal", "gone/", "gone"), ("choose_cell", "simm", "sim")],
)
def test_a_bad_choice_is_a_line_and_changes_nothing(opened, command, choice, words):
    operator = opened()
    goal = operator.state.goal
    state = getattr(operator, command)(choice)
    assert words in state.error
    assert state.goal is goal
    assert operator.confirm().progress.reached


def test_goal_policy_cell_and_towel_can_be_changed(opened, two_folds):
    operator, policy = opened(), MirrorPolicy()
    operator.confirm()
    first = operator.state.flat
    state = operator.new_towel()
    assert (state.flat is not first, state.progress.finished, state.can_confirm) == (True, False, True)
    assert len(operator.choose_goal(two_folds).progress.marks) == 2
    assert policy.flats == [] and operator.choose_policy(policy).flat is policy.flats[0]
    state = operator.choose_cell("sim-one-arm")
    assert (state.arms, "one after the other" in state.advice) == (("left", "left"), True)
    assert [step.number for step in operator.confirm().steps] == [1, 2]


@pytest.mark.parametrize(("shift_m", "words"), [((2, 0), "No cloth"), ((0, 0.2), "edge")])
def test_a_cloth_out_of_view_is_a_line_and_the_loop_goes_on(opened, shift_m, words):
    cell = build_cell("sim")
    shift_cloth(cell, shift_m)
    operator = opened(cell=cell)
    assert (operator.state.phase, operator.state.offer) == (Phase.WAITING, None)
    assert words in operator.state.error
    shift_cloth(cell, np.negative(shift_m))
    assert operator.propose_again().can_confirm


def test_a_policy_that_crashes_leaves_the_loop_usable(opened):
    policy = MirrorPolicy()
    policy.propose = lambda observation, goal: 1 / 0
    operator = opened(policy=policy)
    assert "ZeroDivisionError" in operator.state.error
    assert operator.choose_policy(MirrorPolicy()).can_confirm


def test_mask_hints_correct_the_registration_and_a_bad_one_is_forgotten(opened):
    operator = opened()
    whole_m2 = operator.state.flat.area_m2
    assert operator.set_region([(0, 0), (320, 0), (320, 479), (0, 479)]).flat.area_m2 < 0.7 * whole_m2
    assert operator.clear_mask_hints().flat.area_m2 == pytest.approx(whole_m2, rel=0.02)
    state = operator.mark_cloth((9000, 0), True)
    assert state.error and state.hints.on_cloth_px == ()
    assert operator.picture_empty_table().hints.empty.depth_m[240, 320] == pytest.approx(0.7, abs=0.002)
    assert operator.mark_cloth((320, 240), True).hints.on_cloth_px == ((320, 240),)
    assert operator.confirm().hints.on_cloth_px == ()


def test_a_replay_moves_nothing_and_goes_from_frame_to_frame(opened, two_folds, tmp_path):
    save_goal(replace(two_folds, subgoals=two_folds.subgoals[:1]), tmp_path / "frames")
    operator = opened(cell=tmp_path / "frames", goal=two_folds)
    assert (operator.state.mode, operator.state.replay, operator.state.armed) == (Mode.REPLAY, (0, 2), False)
    state = operator.confirm()
    assert (state.replay, state.subgoal_index) == ((1, 2), 1)
    state = operator.run_to_end()
    assert "last frame" in state.advice
    assert [(step.executed, step.outcome) for step in summarise(state.session).steps] == [(False, "not executed")] * 2
    assert Phase.MOVING not in [seen.phase for seen in operator.states]
    assert operator.show_frame(0).replay == (0, 2)


def test_a_goal_is_captured_fold_by_fold_and_then_folded(opened, tmp_path):
    operator = opened()
    moves = operator.state.moves
    assert operator.begin_capture().phase is Phase.CAPTURING
    assert "at least one fold" in operator.save_captured_goal(tmp_path / "mine").error
    assert "much like" in operator.capture_subgoal().advice
    operator.discard_subgoal()
    for move in moves:
        operator.click(move.pick_px)
        operator.click(move.place_px)
    operator.confirm()
    assert len(operator.capture_subgoal().captured) == 2
    state = operator.save_captured_goal(tmp_path / "mine")
    assert (state.goal.name, state.captured) == ("mine", None)
    assert state.subgoal.area_m2 == pytest.approx(0.045, rel=0.1)
    assert operator.run_to_end().progress.reached
