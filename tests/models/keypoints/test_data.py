import codecs
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from app.models.errors import BadInput
from app.models.garments.garment import GARMENTS, HIDDEN, VISIBLE, papers_order, random_pattern
from app.models.geometry import signed_area, similarity, transform
from app.models.keypoints.coco import read_coco, write_coco
from app.models.learning.datasets.keypoint_crops import cropped, packed
from app.models.learning.synthetic.draping import folded, laid_open
from app.models.learning.synthetic.pseudo_labels import fitted_keypoints
from app.models.learning.synthetic.scenes import Wardrobe, scene_with
from app.models.learning.synthetic.shards import synthetic_picture

SHORTS = [10, 10, 2, 50, 10, 2, 60, 60, 2, 35, 60, 2, 30, 40, 1, 25, 60, 2, 0, 0, 0]


def made_up(kind, seed, path=Path("made-up.png")):
    return synthetic_picture(kind, Wardrobe(), np.random.default_rng(seed), path)


def artf(**annotation):
    """As aRTF writes it: a run-length mask, and a category of its own for boxer shorts."""
    mask = {"size": [64, 64], "counts": "a1b2"}
    return {
        "images": [{"id": 7, "file_name": "images\\é 1.JPG", "width": 64, "height": 64}],
        "annotations": [
            {"id": 1, "image_id": 7, "category_id": 3, "keypoints": SHORTS, "segmentation": mask} | annotation
        ],
        "categories": [{"id": 3, "name": "boxershorts", "keypoints": GARMENTS["shorts"].keypoints}],
    }


@given(st.sampled_from(list(GARMENTS)), st.integers(0, 10**6))
def test_a_pattern_is_a_clockwise_outline_of_the_size_asked_for(kind, seed):
    outline_m, keypoints_m = random_pattern(kind, 0.3, np.random.default_rng(seed)).rounded()
    assert len(keypoints_m) == len(GARMENTS[kind].keypoints)
    assert -signed_area(outline_m) == pytest.approx(0.09, rel=0.25)


def test_the_papers_rule_calls_left_what_is_nearest_the_boxs_left_corner():
    shorts = np.reshape(SHORTS, (-1, 3))[:, :2].astype(float)
    assert papers_order("shorts", shorts).tolist() == [0, 1, 2, 3, 4, 5, 6]
    assert papers_order("shorts", -shorts).tolist() == [1, 0, 6, 5, 4, 3, 2]
    assert papers_order("towel", np.array([(9, 9), (9, 0), (0, 1), (1, 9)])).tolist() == [2, 1, 0, 3]


@pytest.mark.parametrize("kind", GARMENTS)
def test_visible_keypoints_lie_on_the_pictured_cloth_in_the_papers_order(kind):
    for seed in range(3):
        color, example = made_up(kind, seed)
        off_px = cv2.distanceTransform((~example.mask()).astype(np.uint8), cv2.DIST_L2, 5)
        x, y = example.points[example.points[:, 2] == VISIBLE, :2].round().astype(int).T
        assert color.shape == (480, 640, 3)
        assert np.median(off_px[y, x]) <= 1 and off_px[y, x].max() < 12
        if example.points[:, 2].all():
            assert (papers_order(kind, example.points[:, :2]) == range(len(GARMENTS[kind].keypoints))).all()


def crops_of(kind, folds, seed):
    rng, wardrobe = np.random.default_rng(seed), Wardrobe()
    drape = laid_open(wardrobe.cut(kind, True, rng), 0.5, 0, rng)
    scene = scene_with(folded(drape, 0, rng) if folds else drape, wardrobe, rng, plain=True, alone=True)
    planes, *rows = map(torch.from_numpy, packed(scene, rng))
    return cropped(planes.expand(len(rows[0]), -1, -1, -1), *rows)


def test_crops_keep_the_points_clockwise_and_on_the_cloth_however_they_are_mirrored():
    batch = crops_of("tshirt", False, 0)
    labelled = [
        (points, mask) for points, mask in zip(batch.points.numpy(), batch.masks.numpy(), strict=True) if points.any()
    ]
    assert len(labelled) > 2
    for points, (cloth, _) in labelled:
        x, y = (points[points[:, 2] == VISIBLE, :2] / 2).astype(int).T
        assert signed_area(points[:, :2]) > 0 and cv2.dilate(cloth, np.ones((5, 5)))[y, x].min() > 0.5


def test_a_flaps_way_back_leads_off_the_cloth_in_every_crop():
    batch, landed = crops_of("towel", True, 1), []
    for (on_flap, *back), (cloth, _) in zip(batch.flap.numpy(), batch.masks.numpy(), strict=True):
        cells = np.argwhere(on_flap > 0.9)[:, ::-1]
        x, y = np.clip(2 * cells + 96 * np.dstack(back)[on_flap > 0.9], 0, 95).astype(int).T
        landed += cloth[y, x].tolist()
    assert len(landed) > 100 and np.mean(landed) < 0.15


@pytest.mark.parametrize("kind", ["tshirt", "shorts", "trousers"])
def test_a_pattern_is_fitted_to_an_upright_garment_but_not_to_a_disc(kind):
    outline_m, keypoints_m = random_pattern(kind, 0.3, np.random.default_rng(1)).rounded()
    in_pixels = similarity(0.05, (250, 250), 700) @ np.diag([1, -1, 1])
    mask = cv2.fillPoly(np.zeros((500, 500), np.uint8), [transform(in_pixels, outline_m).astype(np.int32)], 1)
    assert np.abs(fitted_keypoints(kind, mask) - transform(in_pixels, keypoints_m)).max() < 15
    assert fitted_keypoints(kind, cv2.circle(np.zeros_like(mask), (250, 250), 200, 1, -1)) is None


def test_labels_come_back_from_their_file(tmp_path):
    written = [made_up(kind, 1, tmp_path / f"{kind}.png")[1] for kind in ("tshirt", None)]
    write_coco(tmp_path / "labels.json", written, "made up")
    shirt, table = read_coco(tmp_path)
    assert (shirt.kind, table.kind, table.path) == ("tshirt", None, tmp_path / "None.png")
    assert shirt.points == pytest.approx(written[0].points, abs=0.01)
    assert (shirt.mask() == written[0].mask()).all()


def test_artfs_files_are_read_as_windows_saves_them(tmp_path):
    (tmp_path / "a.JSON").write_bytes(codecs.BOM_UTF8 + json.dumps(artf(), indent=1).replace("\n", "\r\n").encode())
    (example,) = read_coco(tmp_path)
    assert (example.kind, example.path, example.outlines) == ("shorts", tmp_path / "images/é 1.JPG", ())
    assert example.points[4].tolist() == [30, 40, HIDDEN]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(artf(keypoints=SHORTS[:-1])), "20 numbers as keypoints, not 21"),
        (json.dumps(artf(keypoints=[0.1, 0.9, 2] * 7)), "not in pixels"),
        (json.dumps(artf(category_id=1)), "unknown category_id 1"),
        (json.dumps(artf()).replace("crotch", "fly"), "keypoints of 'boxershorts'"),
        (json.dumps(artf()).replace('"id": 7', '"id": 7, "id": 8'), "'id' is repeated"),
        (json.dumps(artf() | {"annotations": []}), "annotations are empty"),
        (json.dumps(artf(keypoints=[0] * 21)), "are empty: each has the visibility 0"),
        (json.dumps(artf(image_id="7")), "image_id '7', which no image has"),
        (json.dumps(artf(keypoints=SHORTS[3:6] + SHORTS[:3] + SHORTS[6:])), "crossed in 1 of 1 pictures of shorts"),
        ("{}", "images is missing"),
    ],
)
def test_a_mistaken_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "labels.json").write_text(text)
    with pytest.raises(BadInput, match=f"labels.json: .*{cause}"):
        read_coco(tmp_path / "labels.json")
