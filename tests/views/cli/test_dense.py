"""Dense demonstrations, from the motion to LeRobot's files."""

import asyncio
import json
import threading

import av
import numpy as np
import pyarrow.parquet as pq
import pytest

from app.controllers.loop import sampling
from app.controllers.loop.recorder import Recorder
from app.hardware.building import build_cell
from app.models.errors import BadInput
from app.models.records.events import Intent, MotionSampled, Started
from app.models.records.motion import Sampling
from app.models.records.reading import read_events
from app.models.records.recording import read_recording
from tests.command_line import command


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    out = tmp_path_factory.mktemp("demos")
    assert command("generate", "demos", "--goal", "diagonal", "--episodes", 1, "--out", out)["episodes"] == 1
    return out


def test_generating_again_keeps_what_is_there(demos):
    before = {path: path.stat().st_mtime_ns for path in demos.rglob("*")}
    assert command("generate", "demos", "--goal", "diagonal", "--episodes", 1, "--out", demos)["episodes"] == 1
    assert {path: path.stat().st_mtime_ns for path in demos.rglob("*")} == before


def test_the_export_shows_the_tips_carry_the_cloth_as_the_session_says(demos, tmp_path):
    (session,) = demos.iterdir()
    command("export", demos, "--format", "lerobot", "--fps", 10, "--out", tmp_path)
    steps, info = read_recording(session).steps, json.loads((tmp_path / "meta/info.json").read_text())
    table = pq.read_table(tmp_path / "data/chunk-000/file-000.parquet").to_pydict()
    states = np.reshape(table["observation.state"], (-1, 2, 5))
    assert table["action"][:-1] == table["observation.state"][1:]
    assert table["timestamp"] == pytest.approx(np.arange(info["total_frames"]) / 10)
    assert pq.read_table(tmp_path / "meta/tasks.parquet")["task"].to_pylist() == ["diagonal"]
    assert np.linalg.norm(np.diff(states[..., :3], axis=0), axis=2).max() * 10 == pytest.approx(0.25, abs=0.01)
    frames, arms = np.nonzero(np.diff(states[..., 4], axis=0))
    closing, opening = frames[arms == arms[0]][:2] + 1
    move = steps[0].moves[0]
    ends_m = states[[closing, opening], arms[0], :2]
    assert np.linalg.norm(ends_m - [move.pick_m[:2], move.place_m[:2]], axis=1).max() < 0.03

    with av.open(str(tmp_path / "videos/observation.images.color/chunk-000/file-000.mp4")) as video:
        pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    assert len(pictures) == len(states) and pictures[0].shape == (240, 320, 3)
    first, seen = pictures[0], steps[0].before
    cloth = seen.frame.mask[::2, ::2]
    assert np.abs(first - seen.frame.color[::2, ::2]).mean() < 6

    def changed(frame):
        return (np.abs(pictures[frame] - first).max(axis=2) > 60)[cloth].mean()

    assert changed(closing) < 0.15 < changed(opening)


def test_frames_that_were_never_taken_are_not_made_up(demos, tmp_path):
    with pytest.raises(BadInput, match="recorded at 10 frames a second"):
        command("export", *demos.iterdir(), "--format", "lerobot", "--fps", 30, "--out", tmp_path / "a")
    with pytest.raises(BadInput, match="no pictures of its motion"):
        command("export", "tests/models/records/session-v1", "--format", "lerobot", "--fps", 5, "--out", tmp_path / "b")
    assert not list(tmp_path.iterdir())


def test_a_stalled_encoder_costs_pictures_and_holds_up_no_state(tmp_path, monkeypatch):
    moved, encode = threading.Event(), sampling.as_jpeg
    monkeypatch.setattr(sampling, "as_jpeg", lambda color: moved.wait(20) and encode(color))

    async def move():
        cell, recorder = build_cell("sim", paced=True), Recorder(tmp_path)
        recorder.note(Started(0))
        await recorder.flush()
        await cell.connect()
        with sampling.sampled(cell, Sampling(30), Intent(1, 0, (), (), cell.latest(), False), recorder):
            await cell.clock.sleep(0.6)
            moved.set()
        await cell.disconnect()
        await recorder.close()

    asyncio.run(move())
    (event,) = read_events(tmp_path, [MotionSampled.kind])
    assert len(event.data["times_s"]) > 5 and len(event.data["picture_times_s"]) <= 2
