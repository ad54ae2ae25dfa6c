import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest

from app.models.errors import BadInput
from app.models.goal import Goal
from app.models.layers import FlowLayer, GhostLayer, HeatLayer, KeypointLayer
from app.models.proposal import Call
from app.models.records.events import Expected, Registered
from app.models.records.listing import last_picture, list_sessions
from app.models.records.outcomes import flow_error, harm, surprise
from app.models.records.reading import read_events
from app.models.records.recording import read_recording
from app.models.records.session import DATABASE, Session
from app.models.records.tags import Tag, read_tags, set_tag
from tests.recorded import MOVE, act, first_version, look, patch, propose, record


def test_a_session_of_the_first_version_opens_whole(tmp_path):
    folder = first_version(tmp_path / "old")
    recording = read_recording(folder)
    assert (recording.policy, recording.goal, recording.reached) == ("flow", "double-triangle", True)
    assert [(turn.subgoal_index, bool(turn.step)) for turn in recording.turns] == [(0, 1), (0, 0), (1, 1), (1, 0)]
    for step, share in zip(recording.steps, (1 / 2, 1 / 4), strict=True):
        assert step.after.area_m2 / step.turn.flat.area_m2 == pytest.approx(share, abs=0.06)
        assert step.after.iou(step.turn.subgoal) == pytest.approx(step.verdict.iou)
        assert surprise(step) == pytest.approx(1 - step.verdict.iou)
        assert step.moves == step.turn.proposal.moves and step.plan.closed.any()
        assert {type(layer) for layer in step.turn.proposal.layers} == {FlowLayer, HeatLayer, KeypointLayer}
    assert len(list(read_events(folder))) == 24


def test_what_became_of_a_proposal_stays_with_its_turn(tmp_path):
    refusal, edit = ("refusal", {"moves": (MOVE,), "reason": "Too far."}), ("edit", {"moves": (MOVE,)})
    events = look(), propose(), refusal, look(), propose(), edit, *act(1, edited=True), look(patch(4))
    refused, edited, last = read_recording(record(tmp_path, *events)).turns
    assert (refused.step, refused.remarks) == (None, [("refusal", 3.0, (MOVE,), "Too far.")])
    assert [remark.kind for remark in edited.remarks] == ["edit"]
    assert (edited.step.edited, edited.step.thinking_s, edited.step.motion_s, edited.step.result) == (True, 2, 3, last)


@pytest.mark.parametrize(("outcome", "laid_anew"), [("not executed", False), ("done", True)])
def test_a_picture_that_the_action_did_not_lead_to_is_not_its_result(tmp_path, outcome, laid_anew):
    later = patch(16)
    events = look(), propose(), *act(1, outcome), look(later), *[("registration", {"frame": later.frame})] * laid_anew
    (step,) = read_recording(record(tmp_path, *events)).steps
    assert step.after is None and surprise(step) is None


def test_surprise_is_measured_against_the_forecast_and_else_the_subgoal(tmp_path):
    goal, hoped = ("goal", {"name": "g", "goal": Goal("g", (patch(2),))}), patch(4)
    forecast = "expectation", {"step": 1, "ghost": GhostLayer("", hoped.grid, hoped.mask, hoped.height_m, None)}
    events = look(), goal, propose(), *act(1), forecast, look(), propose(), *act(2), look()
    assert [surprise(step) for step in read_recording(record(tmp_path, *events)).steps] == pytest.approx([0.5, 0.75])


def test_the_error_of_a_flow_is_taken_only_where_both_are_known():
    wide, narrow = patch(8), patch(4)
    flow = FlowLayer("", wide.grid.divided(32), np.full((32, 32, 2), (0.03, 0.05)), np.ones((32, 32), bool))
    error_m, known = flow_error(flow, FlowLayer("", narrow.grid, np.full((16, 16, 2), (0.0, 0.01)), narrow.mask))
    assert (known == narrow.mask).all() and error_m[known] == pytest.approx(0.05)


def test_reading_takes_memory_in_proportion_to_the_steps_and_reads_no_picture(tmp_path):
    def peak_per_step(steps):
        folder = record(tmp_path / str(steps), look(), propose(), *act(1))
        (folder / "frames").rename(folder / "gone")
        with closing(sqlite3.connect(folder / DATABASE)) as database, database:
            again = "INSERT INTO events SELECT NULL, time_s, kind, json_set(data, '$.step', ?), arrays FROM events"
            database.executemany(f"{again} WHERE id <= 4", [(number,) for number in range(2, steps + 1)])
        tracemalloc.start()
        try:
            assert len(read_recording(folder).steps) == steps
            return tracemalloc.get_traced_memory()[1] / steps
        finally:
            tracemalloc.stop()

    assert peak_per_step(1000) < min(4000, 1.2 * peak_per_step(100))


def test_tags_are_added_and_taken_back_while_a_session_runs_and_after(tmp_path):
    with closing(Session(tmp_path)) as session:
        for kind, data in (look(), propose(), *act(1)):
            session.append(kind, data, 0.0)
        set_tag(tmp_path, Tag.SLIP, 1)
        session.append("end", {"reached": False}, 0.0)
    set_tag(tmp_path, "mask", 1)
    set_tag(tmp_path, "fault")
    assert read_tags(tmp_path) == {1: ["mask", "slip"], None: ["fault"]}
    set_tag(tmp_path, "fault", present=False)
    assert read_tags(tmp_path) == {1: ["mask", "slip"]}
    assert read_recording(tmp_path).complete


@pytest.mark.parametrize(("tag", "step", "words"), [("slipp", 1, "slip"), ("slip", 2, "no step 2")])
def test_an_unknown_tag_or_step_is_named(tmp_path, tag, step, words):
    with pytest.raises(BadInput, match=words):
        set_tag(record(tmp_path, look(), propose(), *act(1)), tag, step)


def test_a_newer_session_is_neither_tagged_nor_hidden_from_the_list(tmp_path):
    folder = first_version(tmp_path / "new")
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        database.execute("PRAGMA user_version = 2")
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    with pytest.raises(BadInput, match=r"session\.sqlite has format version 2"):
        set_tag(folder, Tag.SLIP)
    assert [each.facets["outcome"] for each in list_sessions(tmp_path)] == [["unreadable"]]
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_the_list_finds_sessions_at_any_depth_with_all_that_they_used(tmp_path):
    set_tag(first_version(tmp_path / "old"), Tag.PICK, 2)
    seen, policies = patch(), [("policy", {"name": name}) for name in ("flow", "human", "flow")]
    events = look(seen), ("registration", {"frame": seen.frame, "size_m": 0.31}), *policies, propose(Call.STUCK)
    record(tmp_path / "study/trial é", *events, look(patch(3)))
    old, trial = list_sessions(tmp_path)
    assert (old.steps, *old.facets.values()) == (2, ["flow"], ["double-triangle"], [], ["reached"], ["pick"])
    assert (trial.steps, *trial.facets.values()) == (0, ["flow", "human"], [], ["about 30 cm"], ["not complete"], [])
    assert last_picture(trial.folder).mask.sum() == 3 * 16


def test_a_step_that_failed_as_it_was_forecast_to_is_no_surprise_but_did_most_harm(tmp_path):
    def step(number, columns):
        seen = patch(columns)
        ghost = GhostLayer("Expected", seen.grid, seen.mask, seen.height_m, None)
        return propose(), *act(number), (Expected.kind, {"step": number, "ghost": ghost})

    goal = "goal", {"name": "g", "goal": Goal("g", (patch(4),))}
    events = look(patch(8)), goal, *step(1, 16), look(patch(16)), *step(2, 8), look(patch(4))
    failed, lucky = read_recording(record(tmp_path, *events)).steps
    assert [surprise(failed), surprise(lucky)] == pytest.approx([0, 0.5])
    assert [harm(failed), harm(lucky)] == pytest.approx([0.75 + 0.25, 0])


def test_the_picture_that_registers_another_cloth_has_none_of_the_last_ones_goal(tmp_path):
    towel, shirt, goal = patch(8), patch(12), ("goal", {"name": "g", "goal": Goal("g", (patch(4),))})
    first, second = ((Registered.kind, {"frame": each.frame, "size_m": 0.3}) for each in (towel, shirt))
    old, new = read_recording(record(tmp_path, look(towel), first, goal, propose(), look(shirt), second)).turns
    assert (old.goal_name, new.goal_name, new.goal) == ("g", None, None)
    assert new.flat.area_m2 == shirt.area_m2
