import csv
import json
import sys

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory
from pycocotools.coco import COCO
from scipy.spatial.transform import Rotation

from app.controllers import export as exporting
from app.models.errors import BadInput, StorageFault
from app.models.frame import Frame
from app.models.records.recording import read_recording
from app.models.records.tags import set_tag
from app.views.cli.export import export
from app.views.cli.replay import replay
from tests.recorded import act, first_version, look, patch, propose, record


@pytest.fixture
def folded(tmp_path):
    return first_version(tmp_path / "pliage é")


@pytest.fixture
def troubled(tmp_path):
    """With another camera: a lost cloth, a motion that was stopped, and one that was made."""
    lost, goal = ("unusable picture", {"frame": patch(1).frame}), ("goal", {"name": "=1+1"})
    looks = [look(patch(columns, with_color=False)) for columns in (8, 6, 4)]
    events = lost, looks[0], goal, propose(), *act(1, "stopped"), looks[1], propose(), *act(2), looks[2]
    return record(tmp_path / "troubled", *events)


def frames_of(folder):
    return [Frame.recorded(turns[0].frame_folder) for turns in read_recording(folder).by_picture()]


def messages_of(path):
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert all(schema.name.startswith("foxglove.") for schema in reader.get_summary().schemas.values())
        topics = {}
        for _, channel, _, message in reader.iter_decoded_messages():
            topics.setdefault(channel.topic, []).append(message)
    return topics


def test_mcap_reads_back_with_exact_depth_and_moves_that_project_onto_their_pixels(folded, tmp_path):
    export([folded], "mcap", tmp_path / "out.mcap")
    topics, frames = messages_of(tmp_path / "out.mcap"), frames_of(folded)
    for frame, depth, color in zip(frames, topics["/camera/depth"], topics["/camera/color"], strict=True):
        assert (depth.encoding, depth.step) == ("32FC1", 640)
        assert np.array_equal(np.frombuffer(depth.data, "<f4").reshape(depth.height, depth.width), frame.depth_m)
        assert np.array_equal(cv2.imdecode(np.frombuffer(color.data, np.uint8), cv2.IMREAD_COLOR_RGB), frame.color)
    at, turn = topics["/tf"][0].translation, topics["/tf"][0].rotation
    step = read_recording(folded).steps[0]
    seen_m = (
        Rotation.from_quat([turn.x, turn.y, turn.z, turn.w])
        .inv()
        .apply(np.subtract(step.moves[0].pick_m, (at.x, at.y, at.z)))
    )
    x, y, z = np.reshape(topics["/camera/calibration"][0].K, (3, 3)) @ seen_m
    drawn = topics["/camera/moves"][1].points[0].points[0]
    assert (drawn.x, drawn.y) == pytest.approx((x / z + 0.5, y / z + 0.5))
    assert [pose.position.z for pose in topics["/plan/left"][0].poses] == step.plan.tips_m[:, 0, 2].tolist()
    turn, yaw_rad = topics["/plan/left"][0].poses[-3].orientation, step.plan.yaws_rad[-3, 0]
    _, closing, pointing = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix().T
    assert (*closing, *pointing) == pytest.approx((np.cos(yaw_rad), np.sin(yaw_rad), 0, 0, 0, -1))
    assert json.loads(topics["/events"][-1].message) == {"reached": True}


def test_several_sessions_keep_their_own_topics(folded, troubled, tmp_path):
    export([folded, troubled], "mcap", tmp_path / "out.mcap")
    topics = messages_of(tmp_path / "out.mcap")
    assert [[each.width for each in topics[f"/session{n}/camera/depth"]] for n in (1, 2)] == [[160] * 3, [16] * 4]


@pytest.mark.parametrize(("out", "file"), [("set", "set/annotations.json"), ("set/cloth.JSON", "set/cloth.JSON")])
def test_coco_reads_back_with_exact_masks_and_depth(folded, troubled, tmp_path, out, file):
    export([folded, troubled], "coco", tmp_path / out)
    coco, frames = COCO(tmp_path / file), frames_of(folded) + frames_of(troubled)
    for frame, image in zip(frames, coco.loadImgs(coco.getImgIds()), strict=True):
        assert cv2.imread(tmp_path / "set" / image["file_name"]).shape[:2] == (image["height"], image["width"])
        assert np.array_equal(Frame.recorded(tmp_path / "set" / image["frame"]).depth_m, frame.depth_m)
        for annotation in coco.imgToAnns[image["id"]]:
            assert np.array_equal(coco.annToMask(annotation), frame.mask)
            assert annotation["bbox"] == list(cv2.boundingRect(frame.mask.view(np.uint8)))
    assert [len(coco.imgToAnns[number]) for number in coco.getImgIds()] == [1, 1, 1, 0, 1, 1, 1]
    assert coco.anns[5]["keypoints"] == [1, 2, 2, 3, 4, 2, 0, 0, 0, 0, 0, 0]


def test_csv_has_a_row_for_each_step_and_keeps_text_as_text(folded, troubled, tmp_path):
    set_tag(troubled, "slip", 2)
    export([folded, troubled, folded], "CSV", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["step"], row["outcome"], row["tags"]) for row in rows[2:]] == [
        ("1", "stopped", ""),
        ("2", "done", "slip"),
    ]
    assert (rows[3]["goal"], rows[3]["pick1_y_m"], rows[3]["pick2_y_m"]) == ("'=1+1", "-0.2", "")
    assert float(rows[1]["iou"]) == read_recording(folded).steps[1].verdict.iou
    assert rows[0]["frame_after"] == rows[1]["frame_before"] == str(folded / "frames/00004")


def test_lerobot_has_an_episode_for_each_cloth_with_exact_depth(folded, tmp_path):
    export([folded, first_version(tmp_path / "again")], "lerobot", out := tmp_path / "set")
    info, stats = (json.loads((out / f"meta/{name}.json").read_text()) for name in ("info", "stats"))
    episodes = pq.read_table(out / "meta/episodes").to_pylist()
    assert [(each["dataset_from_index"], each["dataset_to_index"]) for each in episodes] == [(0, 2), (2, 4)]
    rows = pq.read_table(out / info["data_path"].format(chunk_index=0, file_index=1)).to_pydict()
    assert rows.keys() == info["features"].keys() == stats.keys()
    assert (rows["index"], rows["frame_index"], rows["next.done"]) == ([2, 3], [0, 1], [False, True])
    frames, move = frames_of(folded)[:2], read_recording(folded).steps[0].moves[0]
    assert np.array_equal(rows["observation.depth_m"], [frame.depth_m for frame in frames])
    assert rows["action"][0][:7] == pytest.approx([*move.pick_m, *move.place_m, 1])
    colors = np.array([frame.color for frame in frames]) / 255
    assert np.ravel(stats["observation.images.color"]["std"]) == pytest.approx(colors.std(axis=(0, 1, 2)))
    actions = pq.read_table(out / "data")["action"].to_pylist()
    assert np.array([stats["action"]["q01"], stats["action"]["q99"]]) == pytest.approx(
        np.quantile(actions, (0.01, 0.99), axis=0)
    )


def test_lerobot_takes_only_actions_that_were_made_with_one_kind_of_camera(folded, troubled, tmp_path):
    export([troubled], "lerobot", tmp_path / "made")
    assert pq.read_table(tmp_path / "made/data").num_rows == 1
    for sessions, words in (
        ([folded, troubled], "another kind of camera"),
        ([record(tmp_path / "i", look())], "No action"),
    ):
        with pytest.raises(BadInput, match=words):
            export(sessions, "lerobot", tmp_path / "out/set")
        assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("format_name", "out", "there"), [("csv", "a", "a"), ("coco", "a", "a/b"), ("coco", "a.json", "a-frames/b")]
)
def test_nothing_is_overwritten(folded, tmp_path, format_name, out, there):
    (mine := tmp_path / "out" / there).parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(BadInput, match="exists already"):
        export([folded], format_name, tmp_path / "out" / out)
    assert [path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file()] == ["mine"]


def test_an_empty_folder_is_filled(folded, tmp_path):
    (out := tmp_path / "out").mkdir()
    export([folded], "coco", out)
    assert sorted(path.name for path in out.iterdir()) == ["annotations.json", "frames"]


def test_a_full_disk_leaves_no_half_export(folded, tmp_path):
    def fail(turns):
        raise OSError(28, "No space left on device")

    with pytest.raises(StorageFault, match="No space"):
        exporting.export([read_recording(folded)], exporting.writer_of("mcap"), tmp_path / "out/a.mcap", fail)
    assert not list((tmp_path / "out").iterdir())


def test_an_unknown_format_and_a_missing_extra_are_named(monkeypatch):
    with pytest.raises(BadInput, match="lerobot"):
        exporting.writer_of("lerobo")
    monkeypatch.delitem(sys.modules, "app.models.records.exports.lerobot", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(BadInput, match=r"foldstation\[export\]"):
        exporting.writer_of("lerobot")


def test_a_video_shows_each_turn_for_two_seconds(folded, tmp_path):
    replay(folded, tmp_path / "fold.mp4")
    video, orange = cv2.VideoCapture(tmp_path / "fold.mp4"), []
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) / video.get(cv2.CAP_PROP_FPS) == 8
    while (page := video.read()[1]) is not None:
        orange.append(np.count_nonzero(cv2.inRange(page[:, :760], (20, 100, 180), (100, 170, 255))))
    assert orange[-1] / orange[0] == pytest.approx(1 / 4, abs=0.08)
