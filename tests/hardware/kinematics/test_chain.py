import mujoco
import numpy as np
import pytest
from franky_sim.mujoco_simulator import MujocoSimulator
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from app.hardware.arms.franka import FrankaSettings
from app.hardware.arms.ur import UrSettings
from app.hardware.kinematics.chain import NEAR_SINGULARITY, straight_line
from app.models.errors import UnsafeMotion
from tests.rigs import franka, ur
from tests.rigs.devices import shifted
from tests.rigs.ur_arm import base_from_flange

UR_MODELS = ["ur3", "ur5", "ur10", "ur3e", "ur5e", "ur10e"]
FR3 = FrankaSettings(driver="franka", model="fr3", address=None).kinematics()


def ur_kinematics(model="ur5e", tip_m=(0, 0, 0), **keys):
    return UrSettings(driver="ur", model=model, address=None, tip_m=tip_m, payload_kg=1, **keys).kinematics()


ARMS = [(FR3, np.array(franka.READY_RAD)), (ur_kinematics(tip_m=(0, 0, 0.16)), np.array(ur.READY_RAD))]


@pytest.mark.parametrize("model", UR_MODELS)
def test_ur_flange_agrees_with_the_vendors_table(model):
    joints_rad = np.random.default_rng(0).uniform(-3, 3, (20, 6))
    expected = [base_from_flange(model, joints) for joints in joints_rad]
    assert ur_kinematics(model).base_from_tip(joints_rad) == pytest.approx(np.array(expected), abs=1e-9)


@pytest.mark.parametrize(("kinematics", "start_rad"), ARMS)
@given(shift_m=st.tuples(*[st.floats(-0.12, 0.12)] * 3))
def test_path_meets_every_pose_and_returns_on_the_same_branch(kinematics, start_rad, shift_m):
    start = kinematics.base_from_tip(start_rad)
    end = shifted(start, *shift_m)
    poses = np.concatenate([straight_line(start, end), straight_line(end, start)])
    path_rad = kinematics.follow(start_rad, poses)
    assert kinematics.base_from_tip(path_rad) == pytest.approx(poses, abs=1e-4)
    assert path_rad[-1] == pytest.approx(start_rad, abs=1e-3)
    assert kinematics.singularity_margin(path_rad).min() > NEAR_SINGULARITY


@pytest.mark.parametrize(("kinematics", "start_rad"), ARMS)
@pytest.mark.parametrize("shift_m", [1.0, np.nan])
def test_path_out_of_reach_is_refused(kinematics, start_rad, shift_m):
    start = kinematics.base_from_tip(start_rad)
    with pytest.raises(UnsafeMotion, match="cannot follow"):
        kinematics.follow(start_rad, straight_line(start, shifted(start, x=shift_m), steps=100))


def test_wrist_that_turns_past_its_limit_is_not_wrapped():
    start_rad = np.array([*franka.READY_RAD[:6], 2.8])
    start, end = FR3.base_from_tip(np.array([start_rad, start_rad + np.eye(7)[6]]))
    assert FR3.follow(start_rad, straight_line(start, end))[-1, 6] == pytest.approx(3.8, abs=1e-3)


@pytest.mark.parametrize("joint", [2, 4], ids=["straight elbow", "aligned wrist"])
def test_known_singularities_have_no_margin(joint):
    joints_rad = np.array(ur.READY_RAD)
    joints_rad[joint] = 0.0
    assert ur_kinematics().singularity_margin(joints_rad) == pytest.approx(0, abs=1e-9)


def test_only_base_and_fingers_touch_the_table_in_a_grasp_and_a_camera_is_counted():
    camera = {"name": "camera", "from_m": (0.1, 0, 0), "to_m": (0.1, 0, 0.1), "radius_m": 0.02}
    kinematics, start_rad = ur_kinematics(tip_m=(0, 0, 0.16), attachments=[camera]), np.array(ur.READY_RAD)
    start = kinematics.base_from_tip(start_rad)
    down_rad = kinematics.follow(start_rad, straight_line(start, shifted(start, z=-start[2, 3])))[-1]
    axes_m = kinematics.axes_m(kinematics.parts, down_rad)
    gaps_m = {
        part.name: axis_m[:, 2].min() - part.radius_m for part, axis_m in zip(kinematics.parts, axes_m, strict=True)
    }
    assert {name for name, gap_m in gaps_m.items() if gap_m < 0.02} == {"base", "fingers"}
    assert gaps_m["camera"] == pytest.approx(0.04, abs=1e-3)


def outside_m(kinematics, joints_rad, points_m):
    """How far the furthest point lies outside every capsule."""
    axes_m = kinematics.axes_m(kinematics.parts, np.array(joints_rad))
    gaps_m = [
        cdist(points_m, np.linspace(*axis_m, 200)).min(axis=1) - part.radius_m
        for part, axis_m in zip(kinematics.parts, axes_m, strict=True)
    ]
    return np.min(gaps_m, axis=0).max()


@pytest.mark.parametrize(("model", "outlet_m"), [("ur3", (-0.012, 0.099, 0.005)), ("ur5", (-0.005, 0.11, 0.004))])
def test_a_cb3s_capsules_hold_the_cable_outlet_of_its_base(model, outlet_m):
    """The outermost vertices of the base's mesh in ROS-Industrial's ur_description."""
    assert outside_m(ur_kinematics(model), ur.READY_RAD, [outlet_m]) < 0


def test_franka_capsules_enclose_the_simulators_collision_meshes():
    with MujocoSimulator() as world:
        robot = world.add_robot(initial_q=(0.7, 0.3, -0.9, -1.6, 1.1, 2.4, -1.3))
        world.start()
        model, data = world.model, world.data
        mujoco.mj_forward(model, data)
        for geom in np.flatnonzero(model.geom_contype * (model.geom_type == mujoco.mjtGeom.mjGEOM_MESH)):
            mesh = model.geom_dataid[geom]
            vertices_m = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
            points_m = vertices_m @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
            assert outside_m(FR3, robot.inner_state.q, points_m) < 0.001, model.mesh(mesh).name
