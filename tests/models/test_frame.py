import errno
import json
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.models.camera import Intrinsics, looking_down
from app.models.errors import BadInput, StorageFault
from app.models.frame import Frame

LENS = Intrinsics.centred(32, 24, 30.0)
COLOR = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)
DEPTH_M = np.linspace(0.5, 0.9, 24 * 32).reshape(24, 32)


@pytest.fixture
def folder(tmp_path):
    Frame(intrinsics=LENS, color=COLOR, depth_m=DEPTH_M).save(tmp_path / "café 1")
    return tmp_path / "café 1"


def edit_camera(folder, old, new):
    path = folder / "camera.json"
    path.write_text(path.read_text().replace(old, new))


def test_missing_readings_become_zero_and_masks_become_boolean():
    depth_m = DEPTH_M.copy()
    depth_m[0, :4] = np.nan, np.inf, -1, 65.535
    frame = Frame(intrinsics=LENS, depth_m=depth_m, mask=(DEPTH_M > 0.7) * np.uint8(255))
    assert frame.depth_m.dtype == np.float32
    assert not frame.depth_m[0, :4].any() and frame.depth_m[0, 4:].all()
    assert frame.mask.dtype == bool and (frame.mask == (DEPTH_M > 0.7)).all()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs a colour picture"),
        ({"depth_m": DEPTH_M * 1000}, "not millimetres"),
        ({"depth_m": (DEPTH_M * 1000).astype(np.uint16)}, "uint16"),
        ({"depth_m": DEPTH_M.T}, "32×24 camera"),
        ({"color": COLOR / 255}, "float64"),
        ({"color": COLOR, "mask": np.ones((2, 2))}, "mask"),
        ({"color": COLOR, "table_from_camera": looking_down(650)}, "not millimetres"),
        ({"color": COLOR, "table_from_camera": np.diag([1, 1, -1, 1])}, "rigid"),
        ({"color": COLOR, "intrinsics": Intrinsics.centred(32, 24, 0.004)}, "in pixels"),
        ({"color": COLOR, "intrinsics": Intrinsics.centred(9000, 9000, 9000)}, "megapixels"),
    ],
)
def test_an_unusable_frame_is_refused_by_its_cause(fields, cause):
    with pytest.raises(BadInput, match=cause):
        Frame(**{"intrinsics": LENS} | fields)


@given(farthest_m=st.floats(0.2, 19))
def test_a_saved_frame_comes_back_the_same(tmp_path_factory, farthest_m):
    depth_m, pose = np.linspace(0, farthest_m, 24 * 32).reshape(24, 32), looking_down(0.6 * farthest_m, 0.2, 1.0)
    folder = tmp_path_factory.mktemp("frame")
    Frame(intrinsics=LENS, color=COLOR, depth_m=depth_m, mask=DEPTH_M > 0.6, time_s=0.0, table_from_camera=pose).save(
        folder
    )
    loaded = Frame.load(folder)
    assert (loaded.intrinsics, loaded.time_s) == (LENS, 0.0)
    assert (loaded.color == COLOR).all() and (loaded.mask == (DEPTH_M > 0.6)).all()
    assert (loaded.table_from_camera == pose).all()
    assert np.abs(loaded.depth_m - depth_m).max() < (0.000052 if farthest_m < 6.5 else 0.000155)


def test_colour_is_saved_as_other_programs_read_it(folder):
    assert (cv2.imdecode(np.fromfile(folder / "color.png", np.uint8), cv2.IMREAD_COLOR_RGB) == COLOR).all()


def test_any_file_of_a_frame_opens_all_of_it(folder):
    assert Frame.load(folder / "color.png").depth_m == pytest.approx(DEPTH_M, abs=1e-4)


def test_files_as_windows_saves_them_read_the_same(folder):
    camera = json.loads((folder / "camera.json").read_text()) | {"note": "Küche"}
    text = json.dumps(camera, indent="\t").replace("0.0001", "1e-4").replace("\n", "\r\n")
    (folder / "camera.json").write_bytes(text.encode("utf-8-sig"))
    (folder / "depth.png").rename(folder / "Depth.PNG")
    assert Frame.load(folder).depth_m == pytest.approx(DEPTH_M, abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"depth_scale_m"', '"note"', "depth unit .* is unknown"),
        ('"depth_scale_m"', '"depth_scale"', "may be meant as 'depth_scale_m'"),
        ("0.0001", "1", "0.001 for millimetres"),
        ('"fy"', '"fx"', "'fx' is repeated"),
        ('"width": 32', '"width": 64', "32×24 pixels, but camera.json says 64×24"),
        ('"width": 32', '"width": "wide"', "camera.json: width"),
        ("}", "", "camera.json: Expecting"),
    ],
)
def test_a_wrong_camera_file_is_named(folder, old, new, cause):
    edit_camera(folder, old, new)
    with pytest.raises(BadInput, match=cause):
        Frame.load(folder)


def test_a_given_depth_unit_serves_where_the_file_has_none(folder):
    assert Frame.load(folder, 0.0001).depth_m == pytest.approx(DEPTH_M, abs=1e-4)
    edit_camera(folder, '"depth_scale_m"', '"note"')
    assert Frame.load(folder, 0.001).depth_m == pytest.approx(10 * DEPTH_M, abs=1e-3)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("kept", [0, 0.6, 0.9])
def test_a_cut_picture_is_refused_quietly(tmp_path, capfd, suffix, kept):
    data = cv2.imencode(suffix, COLOR.repeat(8, 0).repeat(8, 1))[1].tobytes()
    (tmp_path / f"goal{suffix}").write_bytes(data[: int(kept * len(data))])
    with pytest.raises(BadInput, match=f"goal{suffix} is cut short"):
        Frame.load(tmp_path / f"goal{suffix}")
    assert capfd.readouterr().err == ""


def test_a_lone_depth_picture_needs_its_unit_and_a_lens(folder, tmp_path):
    lone = (folder / "depth.png").rename(tmp_path / "fold.png")
    with pytest.raises(BadInput, match="depth unit"):
        Frame.load(lone)
    with pytest.raises(BadInput, match="no camera"):
        Frame.load(lone, 0.0001)
    assert Frame.load(lone, 0.0001, LENS).depth_m == pytest.approx(DEPTH_M, abs=1e-4)


@pytest.mark.parametrize("side_px", [6000, 12_000, 60_000])
def test_a_huge_photo_is_refused_by_its_header(tmp_path, side_px):
    data = cv2.imencode(".jpg", COLOR)[1].tobytes()
    (tmp_path / "huge.JPG").write_bytes(data.replace(struct.pack(">HH", 24, 32), struct.pack(">HH", side_px, side_px)))
    with pytest.raises(BadInput, match=r"huge\.JPG is .* 25 megapixels"):
        Frame.load(tmp_path / "huge.JPG")


def test_pictures_that_still_lack_their_camera_file_are_not_overwritten(folder):
    (folder / "camera.json").unlink()
    with pytest.raises(StorageFault, match="already holds a frame"):
        Frame(intrinsics=LENS, color=0 * COLOR).save(folder)


def test_a_frame_is_never_overwritten(folder):
    with pytest.raises(StorageFault, match="already holds a frame"):
        Frame(intrinsics=LENS, color=0 * COLOR).save(folder)
    assert (Frame.load(folder).color == COLOR).all()


@pytest.mark.parametrize("failing", ["write_bytes", "replace"])
def test_a_full_disk_is_named_and_leaves_nothing_that_passes_for_a_frame(tmp_path, monkeypatch, failing):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, failing, no_space)
    with pytest.raises(StorageFault, match="No space left"):
        Frame(intrinsics=LENS, color=COLOR).save(tmp_path)
    assert not (tmp_path / "camera.json").exists()
