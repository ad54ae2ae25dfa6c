import cv2
import numpy as np
import pytest

from app.models.errors import BadInput, NoCloth, StorageFault
from app.models.files.images import write_picture
from app.models.files.listing import list_frames
from app.models.frame import Frame
from app.models.goal import Goal
from app.models.goals.load import load_goal, save_goal
from tests.paper_cloth import picture, seen, towel

FLAT = seen([towel()])


def widths_m(observations):
    return [pytest.approx(np.ptp(observation.outline_m[:, 0]), abs=0.005) for observation in observations]


def write_softgym(path, width_m, side_px=200, table_level=0):
    levels = np.full((side_px, side_px), table_level, np.uint8)
    levels[60:140, 40 : 40 + round(width_m / 0.645 * 1.207 * side_px)] = 164
    write_picture(path, levels)


@pytest.fixture
def flownet(tmp_path):
    cloth = tmp_path / "towel"
    write_softgym(cloth / "start_depth.png", 0.3)
    for name, width_m in {"fold_0": 0.2, "fold_1": 0.1, "other_0": 0.25}.items():
        write_softgym(cloth / f"multi_step/depth/{name}_depth.png", width_m)
        write_picture(cloth / f"multi_step/rgb/{name}.png", np.zeros((200, 200, 3), np.uint8))
    for number, width_m in {2: 0.12, 10: 0.16}.items():
        write_softgym(cloth / f"single_step/depth/test_goal_{number}_depth.png", width_m)
    (cloth / "multi_step/rgb/.DS_Store").write_text("stray")
    (cloth / "mask_image.jpg").write_text("stray")
    return cloth


def test_a_saved_goal_comes_back_with_its_start(tmp_path):
    save_goal(Goal("mine", (seen([towel(0.2)]), seen([towel(0.1)])), FLAT), tmp_path / "mine")
    goal = load_goal(tmp_path / "mine", FLAT)
    assert goal.name == "mine"
    assert widths_m([goal.start, *goal.subgoals]) == [0.3, 0.2, 0.1]
    assert [frame.name for frame in list_frames(tmp_path / "mine")] == ["start", "1", "2"]
    with pytest.raises(StorageFault, match="not empty"):
        save_goal(goal, tmp_path / "mine")


def test_plain_pictures_are_taken_in_counting_order_past_stray_files(tmp_path):
    for name, width_m in {"step 10.JPG": 0.1, "step 2.png": 0.2}.items():
        write_picture(tmp_path / name, picture([towel(width_m)])[0].color)
    for stray in ("notes.txt", "._step 2.png", "Thumbs.db"):
        (tmp_path / stray).write_text("stray")
    goal = load_goal(tmp_path, FLAT)
    assert goal.start is None and widths_m(goal.subgoals) == [0.2, 0.1]


def test_frames_are_found_below_the_folder_of_a_session(tmp_path):
    for number, width_m in enumerate((0.2, 0.1)):
        picture([towel(width_m)])[0].save(tmp_path / f"frames/{number:04}")
    (tmp_path / "session.sqlite").write_text("")
    assert widths_m(load_goal(tmp_path, FLAT).subgoals) == [0.2, 0.1]
    assert widths_m(load_goal(tmp_path / "frames/0001", FLAT).subgoals) == [0.1]


@pytest.mark.parametrize(
    ("path", "expected_m"),
    [
        ("fold", [0.2, 0.1]),
        ("multi_step/fold", [0.2, 0.1]),
        ("multi_step/rgb/fold", [0.2, 0.1]),
        ("multi_step/rgb/fold_1.png", [0.2, 0.1]),
        ("multi_step/depth/fold_0_depth.png", [0.2]),
        ("test_goal_10", [0.16]),
        ("single_step/depth/test_goal_2_depth.png", [0.12]),
    ],
)
def test_a_flownet_goal_is_found_by_name_or_picture_with_its_start(flownet, path, expected_m):
    goal = load_goal(flownet / path, FLAT)
    assert widths_m([goal.start, *goal.subgoals]) == [0.3, *expected_m]


@pytest.mark.parametrize(
    ("path", "listed"),
    [("", "test_goal_2, test_goal_10, fold, other"), ("multi_step/rgb", "fold, other"), ("..", "towel/multi_step")],
)
def test_a_folder_of_unrelated_goals_lists_them(flownet, path, listed):
    with pytest.raises(BadInput, match=listed):
        load_goal(flownet / path, FLAT)


@pytest.mark.parametrize(("path", "expected_m"), [("", [0.2, 0.1]), ("depth", [0.2, 0.1]), ("depth/2.png", [0.2])])
def test_foldsformers_first_picture_is_the_start(tmp_path, path, expected_m):
    for number, width_m in {0: 0.3, 2: 0.2, 10: 0.1}.items():
        write_softgym(tmp_path / f"depth/{number}.png", width_m, 224, table_level=165)
    goal = load_goal(tmp_path / path, FLAT)
    assert widths_m([goal.start, *goal.subgoals]) == [0.3, *expected_m]


def test_a_goal_picture_without_cloth_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), picture([])[0].color)
    with pytest.raises(NoCloth, match=r"empty\.png"):
        load_goal(tmp_path, FLAT)


@pytest.mark.parametrize(("path", "cause"), [("", "holds no pictures"), ("gone.png", "does not exist")])
def test_a_path_without_frames_is_refused(tmp_path, path, cause):
    with pytest.raises(BadInput, match=cause):
        load_goal(tmp_path / path, FLAT)


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(BadInput, match=r"Did you mean 'diagonal'.*double-triangle"):
        load_goal("diagnal", FLAT)


def test_published_folders_open_as_they_come(outside_data):
    goal = load_goal(outside_data / "foldsformer-goals/AllCornersInward", FLAT)
    assert len(goal.subgoals) == 4 and goal.start.area_m2 > goal.subgoals[0].area_m2
    assert len(load_goal(outside_data / "ffn-goals/square_towel/ms_all_corn_in", FLAT).subgoals) == 4
    assert all(Frame.load(path).mask.any() for path in list_frames(outside_data / "ffn-goals/tshirt"))
    with pytest.raises(BadInput, match="AllCornersInward, DoubleTriangle"):
        load_goal(outside_data / "foldsformer-goals", FLAT)
