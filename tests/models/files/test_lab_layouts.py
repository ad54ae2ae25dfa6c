"""Frames as labs' own scripts save them."""

import json

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image

from app.models.camera import Intrinsics, looking_down
from app.models.errors import BadInput, UnknownDepthUnit
from app.models.files.cameras import read_camera
from app.models.files.listing import list_frames
from app.models.frame import Frame, load_with_spare_unit
from app.models.goals.load import find_goal

LENS = Intrinsics(64, 48, 60.0, 61.0, 32.5, 23.0)
COLOR = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
DEPTH_M = np.linspace(0.69, 0.71, 48 * 64).reshape(48, 64).round(3)
MILLIMETRES = np.rint(DEPTH_M * 1000).astype(np.uint16)
VIEW = np.uint8(MILLIMETRES - 680)
MASK = np.pad(np.ones((20, 30), bool), ((14, 14), (17, 17)))
OURS = vars(LENS)
K = [60, 0, 32.5, 0, 61, 23, 0, 0, 1]
BARREL = [-0.3, 0.1, 0.002, -0.001, 0.0]


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray) and path.suffix == ".npy":
            np.save(path, content)
        elif isinstance(content, np.ndarray):
            path.write_bytes(cv2.imencode(path.suffix, content[..., ::-1] if content.shape[2:] == (3,) else content)[1])
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def by_opencv(suffix):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("cameraMatrix", LENS.matrix)
    storage.write("dist_coeffs", np.array([BARREL]).T)
    return storage.releaseAndGetString()


@pytest.mark.parametrize(
    ("color", "depth", "levels", "scale_m"),
    [
        ("color.png", "depth.npy", DEPTH_M, None),
        ("color.png", "depth.npy", DEPTH_M[..., None].astype(">f4"), 0.0001),
        ("color.png", "depth.tiff", DEPTH_M, None),
        ("RGB.png", "Depth.tif", np.float32(MILLIMETRES), 0.001),
        ("color_image.png", "depth_image.npy", MILLIMETRES, 0.001),
        ("image.png", "depth_map.pgm", MILLIMETRES, 0.001),
        ("towel 3.png", "towel 3-depth.png", MILLIMETRES, 0.001),
        ("color0007.png", "depth0007.png", MILLIMETRES, 0.001),
        ("color/7.png", "depth/7.npy", DEPTH_M, None),
        ("rgb/7.png", "depth/7.png", MILLIMETRES, 0.001),
    ],
)
def test_colour_and_depth_find_each_other(tmp_path, color, depth, levels, scale_m):
    write(tmp_path, {color: COLOR, depth: levels, "camera.json": OURS | {"depth_scale_m": scale_m}})
    for name in (".", color, depth):
        frame = Frame.load(tmp_path / name)
        assert frame.intrinsics == LENS and (frame.color == COLOR).all()
        assert frame.depth_m == pytest.approx(DEPTH_M, abs=1e-6)


def test_files_of_any_name_can_be_given(tmp_path):
    write(tmp_path, {"a.png": COLOR, "b.npy": DEPTH_M, "c.txt": f"K = np.{LENS.matrix!r}"})
    frame = Frame.load(tmp_path / "a.png", depth=tmp_path / "b.npy", camera=tmp_path / "c.txt")
    assert frame.intrinsics == LENS and frame.depth_m == pytest.approx(DEPTH_M)


def test_folders_whose_names_do_not_pair_up_are_not_read_as_halves_in_silence(tmp_path, caplog):
    write(tmp_path, {"rgb/1.04.png": COLOR, "depth/1.07.npy": DEPTH_M, "camera.json": OURS})
    with pytest.raises(BadInput, match=r"1\.07\.npy would be passed over"):
        Frame.load(tmp_path / "rgb/1.04.png")
    assert Frame.load(tmp_path / "depth/1.07.npy").color is None and "1.04.png is passed over" in caplog.text


def test_the_depth_itself_wins_over_a_view_of_it(tmp_path):
    views = {"depth.png": VIEW, "depth_colormap.png": COLOR}
    write(tmp_path, {"color.png": COLOR, "depth.npy": DEPTH_M, "camera.json": OURS} | views)
    assert Frame.load(tmp_path).depth_m == pytest.approx(DEPTH_M)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"depth.exr": "?"}, r"depth\.exr would be passed over"),
        ({"depth_raw.png": MILLIMETRES}, r"depth_raw\.png would be passed over"),
        ({"depth.jpg": VIEW}, "only 8 bits"),
        ({"depth.png": COLOR}, "coloured view"),
        ({"depth.png": MILLIMETRES[:24, :32]}, r"32×24 pixels, but color\.png is 64×48"),
        ({"depth.npy": np.stack([DEPTH_M] * 2)}, r"\(2, 48, 64\)"),
        ({"depth.npy": DEPTH_M * 100}, "too large for metres"),
        ({"mask.png": np.full((48, 64), 255, np.uint8)}, "covers the whole picture"),
        ({"camera.json": {"K": [600, 0, 320, 0, 600, 240, 0, 0, 1]}}, r"centre at \(320, 240\)"),
        ({"camera.json": {"left": OURS, "right": OURS}}, r"several lenses \(left, right\)"),
        ({"camera.json": {"serial": 7}}, "holds no lens"),
    ],
)
def test_what_cannot_be_used_is_named(tmp_path, files, cause):
    with pytest.raises(BadInput, match=cause):
        Frame.load(write(tmp_path, {"color.png": COLOR, "camera.json": OURS} | files))


@pytest.mark.parametrize(("scale_m", "factor"), [(0.004, "4:"), (0.00025, "4:"), (0.01, "10:")])
def test_a_unit_that_disagrees_with_the_pose_is_named_by_its_factor(tmp_path, scale_m, factor):
    camera = OURS | {"table_from_camera": looking_down(0.7).tolist(), "depth_scale_m": scale_m}
    write(tmp_path, {"depth.png": MILLIMETRES, "camera.json": camera})
    with pytest.raises(BadInput, match=f"Depth and pose disagree by a factor of {factor}"):
        Frame.load(tmp_path)
    assert Frame.recorded(tmp_path).depth_m.all()


def test_a_small_table_above_a_floor_agrees_with_its_pose(tmp_path):
    camera = OURS | {"table_from_camera": looking_down(0.7).tolist()}
    assert Frame.load(write(tmp_path, {"depth.npy": np.where(MASK, 0.7, 1.5), "camera.json": camera})).depth_m.all()


def test_a_unit_given_in_two_ways_is_refused_unless_it_was_meant_for_other_frames(tmp_path):
    write(tmp_path, {"depth.png": MILLIMETRES, "camera.json": OURS | {"depth_scale_m": 0.001}})
    with pytest.raises(UnknownDepthUnit, match=r"as 0\.001, which disagrees with the 0\.00025"):
        Frame.load(tmp_path, 0.00025)
    assert load_with_spare_unit(tmp_path, 0.00025).depth_m == pytest.approx(DEPTH_M)


@pytest.mark.parametrize("under_it", [0, 255])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_a_mask_is_read_from_alpha(tmp_path, mode, under_it):
    mask = Image.new(mode, (64, 48), (under_it,) * len(mode))
    mask.putalpha(Image.fromarray(MASK * np.uint8(255)))
    mask.save(tmp_path / "mask.png")
    assert (Frame.load(write(tmp_path, {"color.png": COLOR, "camera.json": OURS})).mask == MASK).all()


REALSENSE = {"width": 64, "height": 48, "fx": 60, "fy": 61, "ppx": 32.5, "ppy": 23, "coeffs": BARREL}
ROS = {"image_width": 64, "image_height": 48, "camera_matrix": {"data": K}}


@pytest.mark.parametrize(
    ("name", "content", "distortion"),
    [
        ("camera.json", OURS | {"distortion": BARREL}, BARREL),
        ("camera.json", REALSENSE | {"model": "distortion.inverse_brown_conrady", "depth_scale": 1000}, BARREL),
        ("intrinsics.json", {"depth": REALSENSE | {"fx": 40}, "color": REALSENSE}, BARREL),
        ("camera_intrinsic.json", {"width": 64, "height": 48, "intrinsic_matrix": LENS.matrix.T.ravel().tolist()}, []),
        ("camera_info.yaml", yaml.safe_dump(ROS | {"distortion_coefficients": {"data": BARREL}}), BARREL),
        ("camera_info.yml", yaml.safe_dump({"width": 64, "height": 48, "k": K, "d": BARREL}) + "---\n", BARREL),
        ("lens.yaml", by_opencv(".yaml"), BARREL),
        ("lens.xml", by_opencv(".xml"), BARREL),
        ("lens.json", by_opencv(".json"), BARREL),
        ("intrinsics.npy", LENS.matrix, []),
    ],
)
def test_each_programs_file_gives_the_lens_and_no_unit(tmp_path, name, content, distortion):
    write(tmp_path, {"depth.png": MILLIMETRES, name: content})
    with pytest.raises(UnknownDepthUnit):
        Frame.load(tmp_path)
    frame = Frame.load(tmp_path, 0.001)
    assert (frame.intrinsics, list(frame.removed_distortion)) == (LENS, distortion)


def test_a_fisheye_is_not_taken_for_a_pinhole(tmp_path):
    write(tmp_path, {"camera.json": REALSENSE | {"model": "Kannala Brandt4"}})
    with pytest.raises(BadInput, match="Kannala"):
        read_camera(tmp_path / "camera.json")


def test_an_episode_of_ssfolds_is_its_frames_in_order(tmp_path):
    for time in range(11):
        parts = {"rgb.png": COLOR, "ir.png": VIEW, "depth.npy": DEPTH_M + time / 100, "action.json": {}}
        write(tmp_path, {f"{time}_{name}": content for name, content in parts.items()} | {"plot.png": COLOR})
    frames = [Frame.load(path) for path in list_frames(tmp_path)]
    assert [frame.depth_m.mean() for frame in frames] == pytest.approx(0.7 + np.arange(11) / 100, abs=1e-4)
    assert frames[0].intrinsics.fx == pytest.approx(60.5)
    assert find_goal(tmp_path).start.name == "0_rgb.png"
    with pytest.raises(BadInput, match=r"11 frames\. Name one, such as .*0_rgb\.png"):
        Frame.load(tmp_path)


def test_a_trial_of_drapers_gives_colour_and_mask_and_says_why_no_depth(tmp_path, caplog):
    step = {"rgb.png": COLOR, "depth.png": VIEW, "colour_depth.png": 255 - COLOR, "mask.png": MASK * np.uint8(255)}
    step |= {"raw_rgb.png": COLOR[:9], "full_mask.png": VIEW[:9], "input_obs_depth.png": VIEW, "action.json": {}}
    for name in ("step_0", "step_10", "step_2", "goals/step_0", "goals/step_1"):
        write(tmp_path / name, step)
    assert [path.name for path in list_frames(tmp_path)] == ["step_0", "step_2", "step_10"]
    frame = Frame.load(tmp_path / "step_2")
    assert frame.depth_m is None and (frame.color == COLOR).all() and (frame.mask == MASK).all()
    assert "depth.png is passed over" in caplog.text
    assert find_goal(tmp_path / "goals").start.name == "step_0"
