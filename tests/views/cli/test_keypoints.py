import struct

import cv2
import numpy as np
import pytest

from app.models.errors import BadInput
from app.models.files.images import read_picture, write_picture
from app.models.garments.garment import GARMENTS
from app.models.keypoints.coco import read_coco
from app.models.learning.synthetic import shards
from tests.command_line import command
from tests.garment_cell import ABOVE, frame_of, garment, keypoint_m

EXIF_TURN_CLOCKWISE = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)


def test_photos_are_read_as_phones_save_them(tmp_path):
    cloth = garment("tshirt", turn_rad=2.0)
    color, truth_px = (
        frame_of(cloth).color[..., ::-1],
        ABOVE.to_pixels(keypoint_m(cloth, *GARMENTS["tshirt"].keypoints)),
    )
    sideways = cv2.imencode(".jpg", np.rot90(color))[1].tobytes()
    exif = b"\xff\xe1" + struct.pack(">H", len(EXIF_TURN_CLOCKWISE) + 2) + EXIF_TURN_CLOCKWISE
    photos = {
        "é 1.JPG": (sideways[:2] + exif + sideways[2:], 1),
        "large.jpg": (cv2.imencode(".jpg", cv2.resize(color, None, fx=5, fy=5))[1], 5),
        "grey.png": (cv2.imencode(".png", cv2.cvtColor(color, cv2.COLOR_BGR2GRAY))[1], 1),
        "alpha.png": (cv2.imencode(".png", cv2.cvtColor(color, cv2.COLOR_BGR2BGRA))[1], 1),
    }
    for name, (content, _) in photos.items():
        (tmp_path / name).write_bytes(content)
    images = command("keypoints", *(tmp_path / name for name in photos), "--figure", tmp_path)["images"]
    for image, (_, scale) in zip(images, photos.values(), strict=True):
        assert (image["cloth"], tuple(image["keypoints"])) == ("tshirt", GARMENTS["tshirt"].keypoints)
        gaps_px = np.linalg.norm(np.array(list(image["keypoints"].values()))[:, :2] / scale - truth_px, axis=1)
        assert np.median(gaps_px) < 4 and gaps_px.max() < 20
    assert (tmp_path / "grey.png").read_bytes() == photos["grey.png"][0].tobytes()
    assert read_picture(tmp_path / "grey-2.png").shape[1] == 1000


def test_an_empty_table_shows_no_cloth_and_a_damaged_photo_is_named(tmp_path):
    write_picture(tmp_path / "table.png", frame_of(None).color)
    (image,) = command("keypoints", tmp_path / "table.png")["images"]
    assert (image["cloth"], image["keypoints"]) == (None, {})
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8")
    with pytest.raises(BadInput, match=r"cut\.jpg"):
        command("keypoints", tmp_path / "cut.jpg")


def test_generated_pictures_are_benchmarked_and_fine_tuned_on(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "PICTURES_PER_SHARD", 8)
    monkeypatch.setattr("app.models.learning.datasets.keypoints._SCORED_SCENES", 4)
    labels = command("generate", "keypoints", "--pictures", 8, "--seed", 3, "--out", tmp_path / "d", "--workers", 1)[
        "labels"
    ]
    assert len(read_coco(tmp_path / "d")) == 8
    card = command("train", "keypoints", "--data", labels, "--from", "shipped", "--name", "lab", "--steps", 2)
    assert card["card"]["scores_before"].keys() == card["card"]["scores"].keys() > {"keypoint_median_percent"}
    result = command("bench", "keypoints", "--goals", labels, "--weights", card["weights"], "--workers", 1)
    assert len(result["cases"]) == 8
    assert min(result["summary"][key] for key in ("pck", "cloth_accuracy", "pck_turned")) > 0.5
    assert result["summary"]["map"] > 0.35


def test_the_garments_suite_folds_a_towel_that_it_is_not_told_of():
    result = command("bench", "garments", "--cases", 1, "--workers", 1)
    assert (result["summary"]["success"], result["do_nothing"]["success"]) == (1, 0)


def test_one_arm_folds_the_shorts_that_the_simulated_cell_lays_out_for_the_goal():
    result = command("run", "shorts", "--cell", "sim-one-arm", "--policy", "keypoints", "--yes")
    assert result["reached"] and result["actions"] > 2


def test_real_photos_upright_and_turned(outside_data):
    labels = outside_data / "photos/labelled/keypoints.json"
    runs = [command("bench", "keypoints", "--goals", labels, "--seed", seed, "--workers", 1) for seed in range(3)]
    means = {key: np.mean([run["summary"][key] for run in runs]) for key in runs[0]["summary"]}
    assert min(means["pck"], means["pck_turned"]) >= 0.9
    assert means["cloth_accuracy"] >= 0.95 and means["cloth_accuracy_turned"] >= 0.9


def test_real_empty_tables_show_no_cloth(outside_data):
    images = command("keypoints", *(outside_data / "frames/ssfold").glob("empty-*"))["images"]
    assert [image["cloth"] for image in images] == [None] * 4
