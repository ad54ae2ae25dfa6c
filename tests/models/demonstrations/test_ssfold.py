import json

import cv2
import numpy as np
import pytest

from app.models.demonstrations.ssfold import episodes_in, shown_in_episode
from app.models.errors import BadInput, UnknownDepthUnit
from tests.hands import PICK_M, PLACE_M, write_episode


@pytest.fixture
def episode(tmp_path):
    return write_episode(tmp_path / "données 1" / "0")


def only_step(episode, depth_scale_m=None):
    (step,) = shown_in_episode(episode, depth_scale_m, None)
    return step


def test_an_episode_saved_on_windows_gives_its_move_in_metres(episode):
    action = episode / "1_action.json"
    action.write_bytes(
        json.dumps(json.loads(action.read_text()), indent="\t").replace("\n", "\r\n").encode("utf-8-sig")
    )
    (episode / "0_rgb.png").rename(episode / "0_rgb.PNG")
    assert episodes_in(episode.parent) == [episode]
    step = only_step(episode)
    assert step.doubt is None and step.after.area_m2 < step.before.area_m2 == pytest.approx(0.09, rel=0.05)
    np.testing.assert_allclose([step.moves[0].pick_m[:2], step.moves[0].place_m[:2]], [PICK_M, PLACE_M], atol=0.006)


def test_whole_numbers_of_depth_need_their_unit(episode):
    for path in episode.glob("*.npy"):
        np.save(path, np.rint(np.load(path) * 4000).astype(np.uint16))
    with pytest.raises(UnknownDepthUnit, match=r"0_depth\.npy"):
        only_step(episode)
    assert only_step(episode, 0.00025).before.size_m == pytest.approx(0.3, rel=0.03)


def test_a_black_cloth_on_a_black_mat_is_found_in_infrared_from_another_viewpoint(episode):
    for time in "01":
        cv2.imwrite(str(episode / f"{time}_rgb.png"), np.full((240, 320, 3), 15, np.uint8))
        np.save(episode / f"{time}_depth.npy", np.full((240, 320), 0.8))
        cv2.imwrite(path := str(episode / f"{time}_ir.png"), np.roll(cv2.imread(path), 25, axis=1))
    corners = np.array([(40, 20), (280, 20), (280, 220), (40, 220)])
    layout = {"rgb": corners.tolist(), "ir": np.add(corners, (25, 0)).tolist(), "crop": []}
    (episode.parent / "homograph_data.json").write_text(json.dumps(layout))
    assert only_step(episode).doubt is None


def test_a_pick_off_the_cloth_is_in_doubt(tmp_path):
    assert "off the cloth" in only_step(write_episode(tmp_path / "0", pick_px=(5, 5))).doubt


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("1_action.json", '{"pick": [1, 2], "pick": [3, 4], "place": [5, 6]}', "'pick' is repeated"),
        ("1_action.json", '{"pick": [1, 2]}', "place is missing"),
        ("1_action.json", '{"pick": [1, 2], "place": [900, 2]}', "inside the 320×240"),
        ("1_action.json", None, "lacks 1_action.json"),
        ("1_depth.npy", np.array([{}]), "not a NumPy file of numbers"),
        ("1_depth.npy", np.full((240, 320), 800.0), "too large for metres"),
    ],
)
def test_a_faulty_file_is_named(episode, name, content, message):
    (episode / name).unlink()
    if content is not None:
        (episode / name).write_text(content) if isinstance(content, str) else np.save(episode / name, content)
    with pytest.raises(BadInput, match=message):
        only_step(episode)
