import subprocess
import sys

import numpy as np
import pytest

from app.controllers.preview import Capsule
from app.hardware.kinematics.reach import ReachMap
from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.frame import Frame
from app.models.grid import Grid
from app.models.layers import GhostLayer
from app.models.layout import Box, open_table
from app.models.obstacles import GRID, MARGIN_M, Obstacles
from app.views.console.panels import scene_geometry as geometry
from app.views.console.panels.feed import changed_share
from app.views.console.panels.scene_shapes import box_surface, capsule_surface, rgba

RED, GREEN, BLUE = "#ff0000", "#00ff00", "#0000ff"
TILTED = Viewpoint(Intrinsics.centred(320, 240, 300.0), looking_down(0.7, 0.3))


def volume_m3(surface):
    """Positive where the triangles face outwards, as they must to be drawn."""
    return np.linalg.det(surface.points_m[surface.triangles]).sum() / 6


def test_the_geometry_needs_neither_qt_nor_opengl():
    code = f"import sys, {geometry.__name__}; sys.exit(bool({{'PySide6', 'OpenGL'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("end_m", [(0.1, 0.2, 0.3), (0.4, -0.2, 0.3), (0.1, 0.2, 0.0)])
def test_a_capsule_is_closed_and_has_its_volume(end_m):
    ends_m = np.array([[(0.1, 0.2, 0.3), end_m]])
    exact_m3 = np.pi * 0.05**2 * (np.linalg.norm(np.diff(ends_m, axis=1)) + 4 / 3 * 0.05)
    assert volume_m3(capsule_surface(ends_m, np.array([0.05]), rgba(RED)[None])) == pytest.approx(exact_m3, rel=0.07)


def test_a_box_faces_outwards():
    assert volume_m3(box_surface([(1, 1, 1), (2, 3, 4)], rgba(RED))) == pytest.approx(6)


def test_only_the_blamed_link_of_the_blamed_arm_is_marked():
    arms = [
        [Capsule(name, np.array([(x, y, 0), (x, y, 0.2)]), 0.05) for y, name in enumerate(("forearm", "wrist"))]
        for x in (0, 1)
    ]
    surface = geometry.arm_surface(arms, (GREEN, BLUE), (1, "forearm", RED))
    red = (surface.colors[:, 1:3] == 0).all(axis=1)
    assert red.mean() == 0.25
    assert surface.points_m[red, :2].mean(axis=0) == pytest.approx((1, 0), abs=0.01)


def test_a_tilted_camera_s_points_lie_on_the_table_and_holes_give_none():
    pixels = np.moveaxis(np.indices((240, 320))[::-1], 0, -1)
    table_m = TILTED.to_table(pixels)
    depth_m = np.where(table_m[..., 1] > 0.1, 0, TILTED.to_camera(table_m)[..., 2])
    color = np.where(table_m[..., :1] > 0, (255, 0, 0), (0, 0, 255)).astype(np.uint8)
    (cloud,) = geometry.point_cloud(Frame(intrinsics=TILTED.intrinsics, color=color, depth_m=depth_m), TILTED)
    assert np.abs(cloud.points_m[:, 2]).max() < 1e-5 and 0.09 < cloud.points_m[:, 1].max() < 0.1001
    assert np.array_equal(cloud.colors[:, 0] == 1, cloud.points_m[:, 0] > 0)
    assert not geometry.point_cloud(Frame(intrinsics=TILTED.intrinsics, color=color), TILTED)
    assert not geometry.point_cloud(Frame(intrinsics=TILTED.intrinsics, depth_m=0 * depth_m), TILTED)


def test_noise_is_no_change_but_a_small_thing_is():
    rng = np.random.default_rng(0)
    first, second = (Frame(intrinsics=TILTED.intrinsics, depth_m=rng.normal(0.7, 0.001, (240, 320))) for _ in range(2))
    second.depth_m[:40] = 0
    assert changed_share(second, first) < 0.001
    second.depth_m[100:116, 100:116] -= 0.03
    assert changed_share(second, first) > 0.001


def test_declared_and_seen_obstacles_stand_where_the_gate_has_them():
    post = Box(low_m=(0.3, 0, 0), high_m=(0.4, 0.1, 0.9))
    height_m = np.zeros((GRID.cells,) * 2, np.float32)
    height_m[150:160, 160:170] = 0.08
    layout = open_table().model_copy(update={"obstacles": {"post": post}})
    _, declared, _, seen = geometry.obstacle_boxes(layout, Obstacles(height_m))
    assert volume_m3(declared) == pytest.approx(0.009)
    assert seen.points_m.max(axis=0) == pytest.approx(np.add((0.1, 0.1, 0.08), MARGIN_M))


def test_the_twin_covers_its_mask_and_faces_up():
    grid, mask = Grid.around((0.1, 0), 0.4, 256), np.zeros((256, 256), bool)
    mask[:128, 64:192] = True
    surface, _ = geometry.twin_surface(GhostLayer("", grid, mask, 0.02 * mask, None), RED)
    corners_m = surface.points_m[surface.triangles]
    upwards_m2 = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])[:, 2] / 2
    assert upwards_m2.sum() == pytest.approx(0.04, rel=0.08)
    assert corners_m.mean(axis=(0, 1)) == pytest.approx((0.1, 0.1, 0.02), abs=0.007)


def test_the_reach_tells_one_arm_from_both_and_fades_out_of_view():
    centres_m = np.array([[(-0.1, 0), (0, 0), (0.1, 0), (0.2, 0), (2, 0)]])
    reach = ReachMap(centres_m, 0.1, np.array([[[1, 1, 0, 0, 1]], [[0, 1, 1, 0, 1]]], bool))
    (tiles,) = geometry.reach_tiles(reach, (RED, BLUE), GREEN, TILTED)
    colors = tiles.colors[::4]
    assert colors[:, :3].argmax(axis=1).tolist() == [0, 1, 2, 1]
    assert colors[3, 3] < colors[1, 3]
