import time

import pytest

from app.models.errors import FoldstationError
from app.models.records.recording import read_recording
from app.views.speed import library
from app.views.speed.inputs import Inputs
from app.views.speed.suite import summary
from app.views.speed.timing import Timing


def python(job, input, ms, peak_mb=1.0):
    return Timing("python", job, input, ms, ms, peak_mb)


def console(job, ms=1.0, fps=None, stall_ms=None):
    return Timing("console", job, "", ms, ms, None, fps, stall_ms)


TIMINGS = [
    python("fold", "600 particles", 40),
    python("fold", "6000 particles", 1200, 8),
    python("fold in MuJoCo", "600 particles", 3600),
    python("flow's networks", "batch of 1 in OpenCV", 5),
    python("flow's networks", "batch of 1 in torch", 9),
    python("flow's networks", "batch of 4 in OpenCV", 4),
    python("flow-paper's networks", "batch of 1 in OpenCV", 17),
    python("flow-paper's networks", "batch of 1 in torch", 15),
    python("frame to proposal", "640×480", 20),
    python("frame to proposal", "848×480", 28),
    python("frame to proposal", "4000×3000", 250),
    python("new cloth to proposal, with the twin", "848×480", 400),
    python("keypoints", "640×480", 15),
    python("keypoints", "synthetic pictures", 22),
    python("read", "10 steps", 1),
    python("read", "1000 steps", 100),
    python("read", "10000 steps", 2000, 10),
    python("an action of a long run", "1 to 50", 500, 510),
    python("an action of a long run", "51 to 100", 500, 514),
    Timing("command line", "--help", "", 150, 150),
    console("first live frame", 1400),
    console("loading", fps=20, stall_ms=90),
    console("watching", fps=30, stall_ms=45),
    console("training", fps=28, stall_ms=20),
]


@pytest.mark.parametrize("has_mujoco", [True, False])
def test_the_summary_takes_the_peers_best_time_and_the_consoles_worst(tmp_path, monkeypatch, has_mujoco):
    monkeypatch.setattr(library, "HAS_MUJOCO", has_mujoco)
    timings = [each for each in TIMINGS if has_mujoco or "MuJoCo" not in each.job]
    figures = {key: figure.value for key, figure in summary(timings, Inputs(tmp_path, 0, 100)).items()}
    assert figures == pytest.approx(
        {
            "simulator_vs_mujoco": 90 if has_mujoco else None,
            "network_vs_paper": 3,
            "frame_to_proposal_ms": 28,
            "default_proposal_ms": 400,
            "keypoints_ms": 22,
            "console_fps": 28,
            "stall_ms": 45,
            "loading_stall_ms": 90,
            "startup_s": 1.4,
            "help_s": 0.15,
            "memory_mb": 514,
            "memory_rise_mb": 4,
            "time_growth_pixels": 0.32,
            "memory_growth_pixels": 0.0256,
            "time_growth_particles": 3,
            "memory_growth_particles": 0.8,
            "time_growth_steps": 2,
            "memory_growth_steps": 1,
        }
    )


def test_its_sessions_read_back_with_all_their_steps(tmp_path):
    inputs = Inputs(tmp_path, 0, 1)
    inputs.write_session(3)
    assert [step.outcome for step in read_recording(inputs.session(3)).steps] == ["done"] * 3


def test_the_console_is_timed_without_touching_the_users_folders(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    timings = Inputs(scratch, 0, 1).timings_of("app.views.speed.console", "start", time.time())
    assert [each.job for each in timings] == ["first live frame", "loading", "first proposal"]
    assert list(tmp_path.iterdir()) == [scratch]
    assert {"console.ini", "session.sqlite"} <= {path.name for path in scratch.rglob("*")}


def test_a_command_that_fails_is_reported_instead_of_timed(tmp_path):
    with pytest.raises(FoldstationError, match="No such command 'fold'"):
        Inputs(tmp_path, 0, 1).run("app.views.cli.main", "fold")
