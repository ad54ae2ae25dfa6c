import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from app.controllers import predict as prediction
from app.controllers.options import Options
from app.controllers.predict import CameraHints
from app.controllers.running import run_goal
from app.models.errors import BadInput
from app.models.files.images import read_picture, write_picture
from app.models.frame import Frame
from app.models.geometry import lifted, similarity, transform
from app.models.perception.observe import observe
from app.views.cli.main import cli
from tests.paper_cloth import ABOVE, folded, picture, seen, towel

CORNERS = towel(0.3, 0.24)
PLACE_M = (0.04, 0.03)
FOLD = folded(CORNERS, CORNERS[0], PLACE_M)


def predict(*arguments):
    result = CliRunner().invoke(cli, ["predict", *map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


@pytest.fixture
def frames(tmp_path):
    elsewhere = [transform(similarity(0.4, (0.08, -0.04)), layer) for layer in FOLD]
    for name, layers in {"flat": [CORNERS], "folded": FOLD, "elsewhere": elsewhere}.items():
        picture(layers)[0].save(tmp_path / name)
    return tmp_path


def test_a_goal_pictured_elsewhere_gives_the_fold_on_the_cloth_and_a_figure(frames):
    result = predict(frames / "flat", frames / "elsewhere", "--arms", 1, "--figure", frames / "new/figure.png")
    (move,) = result["moves"]
    assert not result["reached"]
    assert np.linalg.norm(move["pick_m"][:2] - CORNERS[0]) < 0.025
    assert np.linalg.norm(move["place_px"] - ABOVE.to_pixels(lifted(PLACE_M))) < 22
    assert read_picture(frames / "new/figure.png").shape[1] > 1000


def test_only_a_fixed_goal_asks_for_the_place_where_it_was_pictured(frames):
    assert predict(frames / "folded", frames / "elsewhere")["reached"]
    assert not predict(frames / "folded", frames / "elsewhere", "--fixed-goal")["reached"]


def test_a_cloth_that_shows_one_sub_goal_is_asked_for_the_next(frames):
    second = [*folded(FOLD[0], CORNERS[2], (0.05, 0.04)), FOLD[1]]
    for name, layers in {"start": [CORNERS], "1": FOLD, "2": second}.items():
        picture(layers)[0].save(frames / "goal" / name)
    (move,) = predict(frames / "folded", frames / "goal", "--arms", 1)["moves"]
    assert np.linalg.norm(move["pick_m"][:2] - CORNERS[2]) < 0.025


def test_a_figure_never_replaces_a_picture_of_the_frame(frames):
    before = (frames / "folded/color.png").read_bytes()
    with pytest.raises(BadInput, match="belongs to the frame or the goal"):
        predict(frames / "folded", "half", "--figure", frames / "folded/color.png")
    assert (frames / "folded/color.png").read_bytes() == before


def test_a_frame_without_cloth_is_named(frames):
    picture([])[0].save(frames / "empty")
    with pytest.raises(BadInput, match="empty: No cloth"):
        predict(frames / "empty", frames / "folded")


@pytest.mark.parametrize("number", range(3))
def test_real_folds_are_picked_and_placed_within_a_tenth_of_the_side(outside_data, number):
    folder = outside_data / "frames/trtm"
    pair = json.loads((folder / "folds.json").read_text())["pairs"][number]
    flat, fold = (np.array([corner[key] for corner in pair["fixed"]]) @ (1, 1j) for key in ("flat", "folded"))
    turn = np.exp(1j * np.angle(np.vdot(fold - fold.mean(), flat - flat.mean())))
    side_px = np.sqrt(np.count_nonzero(read_picture(folder / pair["flat"] / "mask.png")))
    moves = predict(folder / pair["flat"], folder / pair["folded"])["moves"]
    expected = [
        (complex(*corner["flat"]), (complex(*corner["folded"]) - fold.mean()) * turn + flat.mean())
        for corner in pair["moved"]
    ]
    errors_px = [
        min(
            max(abs(complex(*move["pick_px"]) - pick), abs(complex(*move["place_px"]) - place))
            for pick, place in expected
        )
        for move in moves
    ]
    assert min(errors_px) < 0.1 * side_px


def only_move(*arguments):
    (move,) = predict(*arguments, "--arms", 1)["moves"]
    return move


def test_a_picture_with_no_camera_is_measured_by_the_cloths_size(frames):
    flat, goal = picture([CORNERS])[0], frames / "goal.png"
    write_picture(frames / "photo.jpg", flat.color)
    write_picture(goal, picture(FOLD)[0].color)
    np.save(frames / "range.npy", flat.depth_m)
    with pytest.raises(BadInput, match="--cloth-size"):
        predict(frames / "photo.jpg", goal)
    for depth in ([], ["--depth", frames / "range.npy"]):
        move = only_move(frames / "photo.jpg", goal, "--cloth-size", 0.24, 0.3, *depth)
        assert np.linalg.norm(move["pick_m"][:2] - CORNERS[0]) < 0.025
        assert np.linalg.norm(np.subtract(move["place_m"][:2], PLACE_M)) < 0.03


def test_a_distorted_picture_gives_true_metres_and_its_own_pixels(frames):
    barrel, lens = np.array([-0.45, 0, 0, 0, 0]), ABOVE.intrinsics
    flat = picture([towel(0.3, 0.24, 0, (-0.15, -0.1))])[0]
    pixels = np.float32(np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height))))
    shown = cv2.undistortPoints(pixels.reshape(-1, 1, 2), lens.matrix, barrel, P=lens.matrix).reshape(pixels.shape)
    raw = [cv2.remap(each, shown, None, 0, borderMode=cv2.BORDER_REPLICATE) for each in (flat.color, flat.depth_m)]
    write_picture(frames / "raw/rgb.png", raw[0])
    np.save(frames / "raw/depth.npy", raw[1])
    (frames / "raw/lens.json").write_text(json.dumps({"K": lens.matrix.tolist(), "D": barrel.tolist()}))
    assert observe(Frame.load(frames / "raw")).area_m2 == pytest.approx(0.3 * 0.24, rel=0.03)
    move = only_move(frames / "raw", frames / "folded", "--fixed-goal")
    x, y = np.rint(move["pick_px"]).astype(int)
    assert shown[y, x] == pytest.approx(ABOVE.to_pixels(move["pick_m"]), abs=1.5)
    assert predict(frames / "raw/rgb.png", frames / "raw/depth.npy") == predict(frames / "raw")


def test_a_unit_is_refused_where_only_the_frame_could_be_meant_and_has_another(frames):
    with pytest.raises(BadInput, match="disagrees"):
        predict(frames / "flat", "--depth-scale-m", 0.001)
    write_picture(frames / "fold.png", np.uint16(1000 * picture(FOLD)[0].depth_m))
    assert predict(frames / "folded", frames / "fold.png", "--depth-scale-m", 0.001)["reached"]


def test_a_trial_of_drapers_is_scaled_by_its_flat_cloth_in_predict_and_in_a_replay(tmp_path):
    for name, layers in {"goals/step_0": [CORNERS], "step_0": FOLD, "step_1": [CORNERS]}.items():
        frame, mask = picture(layers)
        for part, levels in {"rgb": frame.color, "mask": np.uint8(255) * mask, "depth": np.uint8(255) * ~mask}.items():
            write_picture(tmp_path / "trial" / name / f"{part}.png", levels)
    shown = prediction.predict(tmp_path / "trial", None, "flow", camera=CameraHints(cloth_size_m=(0.3, 0.24)))
    assert shown.observation.area_m2 == pytest.approx(seen(FOLD).area_m2, rel=0.03)
    options = Options(cell=tmp_path / "trial/goals", goal="flatten", towel_m=(0.3, 0.24), record=False)
    assert run_goal(options).state.observation.area_m2 == pytest.approx(0.3 * 0.24, rel=0.03)
