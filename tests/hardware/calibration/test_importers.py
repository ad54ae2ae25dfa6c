import json

import cv2
import numpy as np
import pytest

from app.hardware.calibration.importers import Mount, SeveralPoses, read_camera_pose, read_lens
from app.models.errors import BadInput

POSE = np.array([[0, -1, 0, 0.5], [0, 0, -1, -0.001], [1, 0, 0, 0.8], [0, 0, 0, 1]])
"""Its quaternion is (½, −½, ½) with w = ½."""
EASY = """parameters:
  eye_on_hand: true
  robot_effector_frame: tool0
transformation:
  qw: 0.5
  qx: 0.5
  qy: -0.5
  qz: 0.5
  x: 0.5
  y: -1e-3
  z: 0.8
"""
EARLY_EASY = "eye_on_hand: false\ntransformation: {qw: 0.5, qx: 0.5, qy: -0.5, qz: 0.5, x: 0.5, y: -0.001, z: 0.8}\n"
EASY2 = """parameters:
  name: café
  calibration_type: eye_on_base
transform:
  translation: {x: 0.5, y: -0.001, z: 0.8}
  rotation: {x: 0.5, y: -0.5, z: 0.5, w: 0.5}
"""
AIRO = {
    "position_in_meters": {"x": 0.5, "y": -0.001, "z": 0.8},
    "rotation_euler_xyz_in_radians": {"roll": 0, "pitch": -np.pi / 2, "yaw": np.pi / 2},
}
TEXT = "# base from camera\n0 -1 0 0.5\n0 0 -1 -1e-3\n1 0 0 0.8\n0 0 0 1\n"
CAMERA_INFO = """image_width: 1280
image_height: 720
camera_name: colour
camera_matrix: {rows: 3, cols: 3, data: [910, 0, 640.5, 0, 912, 361, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0.1, -0.2, 1e-3, 0, 0]}
projection_matrix: {rows: 3, cols: 4, data: [930, 0, 642, 0, 0, 931, 360, 0, 0, 0, 1, 0]}
"""


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("name", "text", "mount", "bare"),
    [
        ("hand.yaml", EASY, Mount.WRIST, False),
        ("BASE.YML", EARLY_EASY, Mount.FIXED, False),
        ("base.calib", EASY2, Mount.FIXED, False),
        ("pose.json", json.dumps(AIRO, indent=2), None, False),
        ("tabs.json", json.dumps(AIRO, indent="\t"), None, False),
        ("pose.txt", TEXT, None, True),
        ("pose.csv", TEXT.replace(" ", ","), None, True),
        ("rows.json", json.dumps(POSE.tolist()), None, True),
        ("columns.json", json.dumps({"O_T_EE": POSE.T.ravel().tolist()}), None, True),
        ("deep.yaml", f"rig:\n  cameras:\n  - matrix: {POSE.tolist()}\n", None, True),
        ("flat.yaml", f"pose: {{rows: 4, cols: 4, data: {POSE.ravel().tolist()}}}\n", None, True),
        ("printed.txt", str(POSE), None, True),
    ],
)
def test_each_format_gives_the_same_pose_and_says_what_it_knows(tmp_path, saved, name, text, mount, bare):
    (tmp_path / name).write_bytes(saved(text).encode())
    imported = read_camera_pose(tmp_path / name)
    assert imported.pose == pytest.approx(POSE, abs=1e-9)
    assert (imported.mount, imported.bare) == (mount, bare)


def test_an_array_is_read_but_never_unpickled(tmp_path):
    np.save(tmp_path / "plain.npy", POSE.astype(np.float32))
    assert read_camera_pose(tmp_path / "plain.npy").pose == pytest.approx(POSE, abs=1e-6)
    np.save(tmp_path / "objects.npy", POSE.astype(object))
    with pytest.raises(BadInput, match="holds a pickle"):
        read_camera_pose(tmp_path / "objects.npy")


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.yaml", EASY.replace("qw: 0.5", "qw: 5"), "quaternion has the length"),
        ("a.yaml", EASY.replace("  qw: 0.5\n", ""), "transformation.qw is missing"),
        ("a.yaml", EASY + "  x: 0.4\n", "'x' is repeated"),
        ("a.yaml", EASY.replace("0.8", ".nan"), "transformation.z"),
        ("a.yaml", CAMERA_INFO, "holds no pose"),
        ("a.json", json.dumps(AIRO).replace(f'"yaw": {np.pi / 2}', '"yaw": 90'), "in degrees"),
        ("a.json", json.dumps(AIRO).replace('"y"', '"x"'), "'x' is repeated"),
        ("a.txt", str(POSE.T), "transposed"),
        ("a.txt", str(POSE * (-1, 1, 1, 1)), "mirrors"),
        ("a.txt", str(POSE[:3]), r"shape is \(3, 4\)"),
        ("a.txt", "", "4 rows of 4"),
        ("a.npy", TEXT, "not a NumPy file"),
    ],
)
def test_a_file_that_holds_no_rigid_pose_is_refused_with_the_cause(tmp_path, name, text, problem):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=problem):
        read_camera_pose(tmp_path / name)


def test_camera_info_gives_the_raw_lens_and_not_the_rectified(tmp_path):
    (tmp_path / "info.yaml").write_text(CAMERA_INFO)
    lens = read_lens(tmp_path / "info.yaml")
    assert (lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy) == (1280, 720, 910, 912, 640.5, 361)
    assert lens.distortion == (0.1, -0.2, 0.001, 0, 0)


def test_a_fisheye_lens_is_refused(tmp_path):
    (tmp_path / "info.yaml").write_text(CAMERA_INFO.replace("plumb_bob", "equidistant"))
    with pytest.raises(BadInput, match=r"distortion_model.*equidistant"):
        read_lens(tmp_path / "info.yaml")


def test_opencvs_own_files_give_their_pose(tmp_path):
    for name in ("pose.yaml", "pose.xml", "pose.json"):
        storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
        storage.write("camera_matrix", np.eye(3))
        storage.write("PoseState", POSE)
        storage.release()
        imported = read_camera_pose(tmp_path / name)
        assert imported.bare and imported.pose == pytest.approx(POSE)


def test_of_several_matrices_one_must_be_chosen(tmp_path):
    (tmp_path / "rig.json").write_text(json.dumps({"left": {"T": np.eye(4).tolist()}, "right": {"T": POSE.tolist()}}))
    with pytest.raises(SeveralPoses, match=r"left\.T, right\.T"):
        read_camera_pose(tmp_path / "rig.json")
    assert read_camera_pose(tmp_path / "rig.json", "right.T").pose == pytest.approx(POSE)
