from dataclasses import replace

import cv2
import numpy as np
import pytest

from app.models.errors import BadInput, ClothOutOfView, NoCloth
from app.models.frame import Frame
from app.models.perception import segment_anything
from app.models.perception.mask import MaskHints, find_cloth
from app.models.perception.observe import observe
from tests.paper_cloth import BLUE, PINK, WHITE, covered, folded, iou, picture, towel

CORNERS = towel(0.28, 0.24, 0.4)
FOLD = folded(CORNERS, CORNERS[0], (0.03, 0.02))
ROWS, COLUMNS = np.mgrid[:480, :640][..., None]


def find_mask(frame, hints):
    mask, doubt = find_cloth(frame, hints)
    assert doubt is None
    return mask


def painted(table, polygon_m, color):
    share = covered(polygon_m)[..., None]
    return (1 - share) * table + share * color


def shadowed(polygon_m):
    return WHITE * (1 - 0.4 * cv2.GaussianBlur(covered(polygon_m), (0, 0), 2))[..., None]


SCENES = {
    "plain": {},
    "thinner than the noise": {"layer_m": 0.0003},
    "chequered table": {"table": np.where((ROWS // 70 + COLUMNS // 70) % 2, (150, 150, 140), WHITE)},
    "uneven light": {"table": WHITE * (1 - ((ROWS - 200) ** 2 + (COLUMNS - 300) ** 2) / 600**2)},
    "own shadow": {"table": shadowed(FOLD[0] + (0.008, -0.008))},
    "arm's shadow": {"table": shadowed(towel(0.6, 0.08, 0.2, (0.35, 0.05)))},
    "grey on white": {"colors": [(130, 130, 126)]},
    "navy on black": {"colors": [(25, 32, 65)], "table": (30, 30, 32)},
    "on a mat": {"table": painted(WHITE, towel(0.55, 0.48), (30, 90, 40))},
    "clutter at the edge": {"table": painted(WHITE, towel(0.2, 0.6, 0, (0.42, 0)), BLUE)},
    "stripes of the table's colour": {"colors": [np.where((ROWS + COLUMNS) // 30 % 2, BLUE, WHITE)], "noise_m": 0.0005},
    "one side of the table's colour": {"colors": [WHITE, PINK], "noise_m": 0.0003},
    "all of the table's colour": {"colors": [WHITE], "noise_m": 0.0005},
}


@pytest.mark.parametrize("scene", SCENES)
def test_the_cloth_is_found(scene):
    frame, truth = picture(FOLD, **{"noise_m": 0.001} | SCENES[scene])
    assert iou(find_mask(frame, MaskHints()), truth) > (0.96 if scene == "chequered table" else 0.975)


@pytest.mark.parametrize("missing", ["color", "depth_m"])
def test_either_picture_alone_is_enough(missing):
    frame, truth = picture(FOLD, noise_m=0.0005)
    assert iou(find_mask(replace(frame, **{missing: None}), MaskHints()), truth) > 0.975


def test_the_mask_is_steady_under_noise():
    first, *others = (find_mask(picture(FOLD, noise_m=0.002, seed=seed)[0], MaskHints()) for seed in range(4))
    assert min(iou(first, other) for other in others) > 0.997


def test_an_empty_table_has_no_cloth():
    with pytest.raises(NoCloth):
        find_mask(picture([], noise_m=0.002)[0], MaskHints())


@pytest.mark.parametrize("with_own_mask", [False, True])
def test_a_cloth_over_the_edge_is_refused_and_one_near_it_is_not(with_own_mask):
    def mask_at(x_m):
        frame, truth = picture([towel(centre_m=(x_m, 0))])
        return observe(replace(frame, mask=truth if with_own_mask else None)).whole().frame.mask

    assert mask_at(0.265).sum() == pytest.approx(226**2, rel=0.02)
    with pytest.raises(ClothOutOfView, match="right edge"):
        mask_at(0.32)


def test_a_speck_in_a_frames_own_mask_is_dropped():
    frame, truth = picture(FOLD)
    specked = truth.copy()
    specked[:6, :6] = True
    assert (find_mask(replace(frame, mask=specked), MaskHints()) == truth).all()


class TestCorrections:
    """A larger cloth lies beside the one that is wanted."""

    larger, wanted = towel(0.3, 0.3, 0.1, (-0.2, 0)), towel(0.2, 0.2, 0.3, (0.2, 0))
    frame, truth = picture([larger, wanted], layer_m=0.003, noise_m=0.001)[0], covered(wanted, height_m=0.006) >= 0.5

    def test_without_one_the_larger_is_taken_alone(self):
        assert iou(find_mask(self.frame, MaskHints()), covered(self.larger, height_m=0.003) >= 0.5) > 0.98

    @pytest.mark.parametrize(
        "hints",
        [
            MaskHints(on_cloth_px=[(470, 240)]),
            MaskHints(off_cloth_px=[(170, 240)]),
            MaskHints(region_px=[(330, 50), (630, 50), (630, 430), (330, 430)]),
            MaskHints(empty=picture([larger], layer_m=0.003, noise_m=0.001, seed=1)[0]),
        ],
    )
    def test_each_kind_finds_the_cloth(self, hints):
        assert iou(find_mask(self.frame, hints), self.truth) > 0.98

    def test_a_click_outside_the_picture_is_refused(self):
        with pytest.raises(BadInput, match=r"\(700, 5\) is outside"):
            find_mask(self.frame, MaskHints(on_cloth_px=[(700, 5)]))


@pytest.mark.parametrize(("clicks", "prompt"), [([], (319.5, 239.5)), ([(300, 200)], (300, 200))])
def test_segment_anything_is_pointed_at_the_click_or_else_at_what_was_found(monkeypatch, clicks, prompt):
    frame, truth = picture([towel(0.2, 0.2)])
    outlined, prompts = np.roll(truth, 10, axis=0), []
    monkeypatch.setattr(segment_anything, "segment", lambda color, inside, outside: prompts.append(inside) or outlined)
    assert (find_mask(frame, MaskHints(on_cloth_px=clicks, segment_anything=True)) == outlined).all()
    assert prompts[0][0] == pytest.approx(prompt, abs=2)


def test_clicks_add_to_and_take_from_a_frames_own_mask():
    frame, truth = picture(FOLD)
    flap = covered(FOLD[1], height_m=0.008) >= 0.5
    click = [np.argwhere(flap).mean(axis=0)[::-1]]
    assert iou(find_mask(replace(frame, mask=truth & ~flap), MaskHints(on_cloth_px=click)), truth) > 0.97
    assert iou(find_mask(replace(frame, mask=truth), MaskHints(off_cloth_px=click)), truth & ~flap) > 0.93


@pytest.mark.parametrize(
    ("name", "box_px"),
    [
        ("ssfold/towel", (204, 123, 309, 356)),
        ("uc3m/dishcloth-0", (226, 172, 424, 344)),
        ("uc3m/towel-0", (50, 78, 622, 408)),
        ("uc3m/towel-1", (171, 79, 622, 406)),
    ],
)
def test_real_towels_are_found_within_model_labelled_boxes(outside_data, name, box_px):
    pixels = np.argwhere(find_mask(Frame.load(outside_data / "frames" / name), MaskHints()))[:, ::-1]
    assert [*pixels.min(axis=0), *pixels.max(axis=0)] == pytest.approx(box_px, abs=7)


@pytest.mark.parametrize("number", range(4))
def test_a_real_empty_mat_is_no_cloth(outside_data, number):
    with pytest.raises(NoCloth):
        observe(Frame.load(outside_data / f"frames/ssfold/empty-{number}"))


def test_real_masks_agree_with_their_authors(outside_data):
    frames = [Frame.load(folder) for folder in outside_data.glob("frames/trtm/*/0*")]
    assert min(iou(find_mask(replace(frame, mask=None), MaskHints()), frame.mask) for frame in frames) > 0.97
