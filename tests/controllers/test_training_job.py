import asyncio
import multiprocessing
import os

import numpy as np
import pytest

from app.controllers.training import plan_course, sole_training
from app.controllers.training_job import Stage, TrainingJob
from app.models.errors import BadInput
from app.models.learning.course import unfinished_courses
from app.models.learning.learners import LEARNERS
from app.models.learning.session_lessons import lessons_from
from app.models.learning.weights import shipped_path
from app.models.policies.catalogue import load_policy, policy_names
from benchmarks import teaching
from tests.command_line import command
from tests.short_training import begun_course, shorten, two_shown_folds


@pytest.fixture(autouse=True)
def short(monkeypatch):
    shorten(monkeypatch)


def test_ten_click_demonstrations_become_a_goal_and_a_policy_that_folds_it(tmp_path):
    fold, shipped = [((0.0, 0.0), (0.75, 0.45))], shipped_path("flow").read_bytes()
    asyncio.run(teaching.demonstrate(tmp_path / "clicks", tmp_path / "goal", fold))
    result = command("train", "flow", "--data", tmp_path / "clicks", "--from", "shipped", "--steps", 4)
    card = result["card"]
    assert result["policy"] == "flow@clicks" and "flow@clicks" in policy_names()
    assert card["data"].startswith("10 recorded steps (2 held out)") and card["from"] == "shipped"
    assert card["scores"].keys() == card["scores_before"].keys() >= {"pick_mean_percent", "simulated_pick_mean_percent"}
    assert load_policy("flow@clicks").weights_sha256["flow"] != card["from_sha256"]
    assert teaching.attempt("flow@clicks", tmp_path / "goal", teaching.FIRST_TEST_SEED, fold)["success"]
    assert shipped_path("flow").read_bytes() == shipped and not unfinished_courses()


def test_recorded_samples_pick_where_the_cloth_leaves_and_carry_no_flow(tmp_path):
    lessons, rng = lessons_from(LEARNERS["flow"], [two_shown_folds(tmp_path)]), np.random.default_rng(0)
    batches = lessons.training(rng)
    for _ in range(16):
        pictures, _, mask, picks, places, acts = next(batches)
        assert acts[0] and not mask[0].any() and mask[1:].any(axis=(1, 2)).all()
        inwards = picks[0, 0] + np.outer([0.05, 0.95], places[0, 0] - picks[0, 0])
        columns, rows = np.rint((inwards.T + 1) * 64 - 0.5).astype(int)
        assert (pictures[0, [0, 3]][:, rows, columns] > 0.5).tolist() == [[True, True], [False, True]]


def test_a_network_that_learns_more_than_moves_from_the_simulator_takes_sessions_too(tmp_path):
    card = command("train", "transporter", "--data", two_shown_folds(tmp_path), "--steps", 2)["card"]
    assert card["scores"]["pick_mean_percent"] != card["scores_before"]["pick_mean_percent"]


def test_a_job_runs_at_a_lower_priority_and_a_crash_or_a_cancel_leaves_it_to_resume(tmp_path):
    course, niceness = begun_course(tmp_path, steps=10_000), []

    def crash(progress):
        for child in multiprocessing.active_children():
            if child.name == "training" and progress.curve:
                niceness.append(os.getpriority(os.PRIO_PROCESS, child.pid))
                child.kill()

    crashed = asyncio.run(TrainingJob(course, crash).run())
    assert crashed.stage is Stage.FAILED and "resumed" in crashed.error and crashed.scores_before
    assert niceness[0] > os.nice(0)
    job = TrainingJob(course)
    job.cancel()
    assert asyncio.run(job.run()).stage is Stage.CANCELLED
    assert unfinished_courses() == [course] and course.checkpoint.exists()


def test_a_checkpoint_is_neither_shared_by_two_runs_nor_taken_over_by_other_data(tmp_path):
    course = begun_course(tmp_path, steps=2)
    with sole_training(course), pytest.raises(BadInput, match="Another Foldstation"), sole_training(course):
        pass
    with pytest.raises(BadInput, match="other data"):
        command("train", "flow", "--data", course.data[0], two_shown_folds(tmp_path / "more"), "--name", "hem é")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "../flow"}, "cannot name a policy"),
        ({"out": shipped_path("flow")}, "exists already"),
        ({"start": "absent.safetensors"}, "is not a file that"),
    ],
)
def test_a_course_that_cannot_be_is_refused(tmp_path, options, message):
    with pytest.raises(BadInput, match=message), sole_training(plan_course("flow", [tmp_path], **options)):
        pass
