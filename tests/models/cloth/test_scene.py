import numpy as np
import pytest

from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.cloth import Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.overhead import true_flow
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.render import Scene
from app.models.cloth.sensor import SensorNoise
from app.models.grid import Grid
from tests.paper_cloth import picture, towel

TILTED = Viewpoint(Intrinsics.centred(640, 480, 600), looking_down(0.7, 0.25, 1.0))


def flat_towel():
    return ParticleCloth(rectangle(0.3, 0.2), Fabric(0.004))


def test_depth_is_that_of_a_pinhole_camera():
    expected, mask = picture([towel(0.3, 0.2)], TILTED, layer_m=0.004)
    frame = Scene(TILTED, SensorNoise(0, 0, 0)).picture(flat_towel())
    assert np.count_nonzero(np.abs(frame.depth_m - expected.depth_m) > 1e-5) < 0.002 * mask.sum()
    assert frame.color[mask][:, 0].mean() > 2 * frame.color[~mask][:, 0].mean()


@pytest.mark.parametrize(("steady", "left_m"), [(False, 0.001), (True, 0.002)])
def test_noise_has_the_stated_size(steady, left_m):
    clean = Scene(TILTED, SensorNoise(0, 0, 0)).picture(None).depth_m
    noisy = Scene(TILTED, SensorNoise(0.002, holes=0.02, steady=steady)).picture(None, exposures=4).depth_m
    assert (noisy == 0).mean() == pytest.approx(0.02, rel=0.3)
    assert (noisy - clean)[noisy > 0].std() == pytest.approx(left_m, rel=0.1)


def test_a_seed_repeats_whatever_was_watched():
    watched, unwatched = Scene(TILTED, seed=3), Scene(TILTED, seed=3)
    watched.picture(None)
    assert np.array_equal(watched.picture(None, exposures=5).depth_m, unwatched.picture(None, exposures=5).depth_m)


def test_a_gripper_hides_the_cloth_under_it():
    frame = Scene(TILTED, SensorNoise(0, 0, 0)).picture(flat_towel(), [((0, 0, 0.1), 0.0, True)])
    top = np.array([0, 0, 0.175])
    x, y = np.rint(TILTED.to_pixels(top)).astype(int)
    assert frame.depth_m[y, x] == pytest.approx(TILTED.to_camera(top)[2], abs=0.001)


def test_true_flow_of_a_half_fold_is_the_mirror_map():
    cloth, grid = flat_towel(), Grid.around((0, 0), 0.4, 100)
    flat_m = cloth.positions_m.copy()
    cloth.fold([[-0.15, -0.1], [-0.15, 0.1]], [[0.15, -0.1], [0.15, 0.1]])
    flow_m, mask = true_flow(flat_m, cloth.positions_m, cloth.mesh.triangles, grid)
    assert mask.sum() * grid.cell_m**2 == pytest.approx(0.06, rel=0.03)
    assert grid.sample(flow_m, [(-0.1, 0.05), (0.1, 0.05)]) == pytest.approx(
        np.array([[0.2, 0], [0, 0]]), abs=0.012
    )  # a crease is round


def test_a_kept_picture_gives_way_as_soon_as_anything_moves():
    def fresh():
        return Scene(TILTED, SensorNoise(0, 0, 0))

    scene, cloth, aside = fresh(), flat_towel(), TILTED.table_from_camera.copy()
    aside[0, 3] += 0.05
    for shift_m, tip_m, pose in ((0, 0.1, None), (0, 0.1, None), (0.02, 0.1, None), (0, 0.2, None), (0, 0.2, aside)):
        cloth.lay(cloth.positions_m + np.array([shift_m, 0, 0]))
        kept, anew = (each if pose is None else each.seen_from(pose) for each in (scene, fresh()))
        assert np.array_equal(*(each.picture(cloth, [((0, 0, tip_m), 0.0, True)]).depth_m for each in (kept, anew)))
