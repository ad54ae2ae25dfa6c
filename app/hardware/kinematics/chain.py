"""One arm's kinematics, through Pinocchio. Joints are (..., joints) arrays, and everything is in the base frame."""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from app.hardware.kinematics.robots import Part, Robot
from app.models.arrays import Floats, Pose
from app.models.errors import UnsafeMotion
from app.models.geometry import transform

NEAR_SINGULARITY = 0.03
"""A `singularity_margin` below which small steps of the tip need large ones of the joints."""
_STEP_M, _STEP_RAD = 0.01, 0.05
_ITERATIONS = 8
_CONVERGED = 1e-5
_LARGEST_JOINT_STEP_RAD = 0.4
"""More than this between neighbouring poses is a jump to another branch."""


class Kinematics:
    def __init__(self, robot: Robot, flange_from_tip: Pose, carried: Sequence[Part] = ()) -> None:
        self.low_rad, self.high_rad = np.array(robot.low_rad), np.array(robot.high_rad)
        self.speeds_rad_s = np.array(robot.speeds_rad_s)
        self.accelerations_rad_s2 = np.array(robot.accelerations_rad_s2)
        self.parts, self.flange_from_tip = (*robot.parts, *carried), flange_from_tip
        self._joints = robot.joints
        self._free = [index for index in range(len(robot.joints)) if index != robot.held_joint]
        self._model = pin.Model()
        flange = self.add_joints(self._model, np.eye(4))[-1]
        self._tip = self._model.addFrame(pin.Frame("tip", flange, pin.SE3(flange_from_tip), pin.FrameType.OP_FRAME))

    def add_joints(self, model: pin.Model, world_from_base: Pose) -> list[int]:
        """Stand this arm in a model, and give its joints' numbers there. The first is 0, the world's."""
        numbers = [0]
        for a_m, alpha_rad, d_m in self._joints:
            twist = pin.rpy.rpyToMatrix(alpha_rad, 0.0, 0.0)
            placement = pin.SE3(twist, twist @ (a_m, 0.0, d_m))
            if not numbers[-1]:
                placement = pin.SE3(world_from_base) * placement
            numbers.append(model.addJoint(numbers[-1], pin.JointModelRZ(), placement, f"joint {model.njoints}"))
        return numbers

    def base_from_tip(self, joints_rad: Floats) -> Floats:
        """(..., 4, 4)"""
        data, poses = self._model.createData(), []
        for joints in self._rows(joints_rad):
            pin.forwardKinematics(self._model, data, joints)
            poses.append(pin.updateFramePlacement(self._model, data, self._tip).homogeneous)
        return np.reshape(poses, (*np.shape(joints_rad)[:-1], 4, 4))

    def axes_m(self, parts: Sequence[Part], joints_rad: Floats) -> Floats:
        """(parts, 2, 3): the two ends of each capsule, at one posture."""
        frames = self._base_from_joints(joints_rad)
        return np.array([transform(frames[part.joint], [part.from_m, part.to_m]) for part in parts])

    def singularity_margin(self, joints_rad: Floats) -> Floats:
        """(...,): the least that the tip moves, in metres or radians, for a radian of the joints; 0 where singular."""
        data = self._model.createData()
        jacobians = [self._jacobian(data, joints) for joints in self._rows(joints_rad)]
        return np.linalg.svd(jacobians, compute_uv=False)[:, -1].reshape(np.shape(joints_rad)[:-1])

    def follow(self, joints_rad: Floats, base_from_tips: Floats, swing_rad: float = 0.0) -> Floats:
        """(poses, joints): where the joints go from `joints_rad` as the tip passes through (poses, 4, 4).

        The poses lie close together, as `straight_line` gives them. The joints stay on their branch and are not
        wrapped, like a controller's; holding them to their limits is left to the caller. The joint that is otherwise
        held turns evenly through `swing_rad`.
        """
        data, path = self._model.createData(), [np.array(joints_rad, float)]
        step_rad = np.full(self._model.nq, swing_rad / len(base_from_tips))
        step_rad[self._free] = 0.0
        for pose in base_from_tips:
            joints = self._solve(data, path[-1] + step_rad, pin.SE3(pose))
            if joints is None:
                x, y, z = pose[:3, 3] * 1000
                raise UnsafeMotion(
                    f"The arm cannot follow the path at ({x:.0f}, {y:.0f}, {z:.0f}) mm from its base: "
                    "that is out of reach, or at a singularity."
                )
            path.append(joints)
        return np.array(path)[1:]

    def _solve(self, data: pin.Data, near_rad: Floats, target: pin.SE3) -> Floats | None:
        """Newton's method, which finds the solution next to where it starts."""
        joints = near_rad.copy()
        for _ in range(_ITERATIONS):
            jacobian = self._jacobian(data, joints)
            error = pin.log6(data.oMf[self._tip].actInv(target)).vector
            if error @ error < _CONVERGED**2:
                return joints
            joints[self._free] += np.linalg.solve(jacobian.T @ jacobian + 1e-9 * np.eye(6), jacobian.T @ error)
            if not np.abs(joints - near_rad).max() < _LARGEST_JOINT_STEP_RAD:
                break
        return None

    def _jacobian(self, data: pin.Data, joints_rad: Floats) -> Floats:
        """In the tip's frame, whose pose it leaves in `data`."""
        pin.framesForwardKinematics(self._model, data, joints_rad)
        return pin.computeFrameJacobian(self._model, data, joints_rad, self._tip)[:, self._free]

    def _base_from_joints(self, joints_rad: Floats) -> Floats:
        """(..., joints + 1, 4, 4), from the base itself to the flange."""
        data, frames = self._model.createData(), []
        for joints in self._rows(joints_rad):
            pin.forwardKinematics(self._model, data, joints)
            frames.append([data.oMi[index].homogeneous for index in range(self._model.njoints)])
        return np.reshape(frames, (*np.shape(joints_rad)[:-1], self._model.njoints, 4, 4))

    def _rows(self, joints_rad: Floats) -> Floats:
        joints = np.asarray(joints_rad, float)
        if joints.shape[-1] != self._model.nq or not np.isfinite(joints).all():
            raise UnsafeMotion(f"This arm needs {self._model.nq} finite joint angles.")
        return joints.reshape(-1, self._model.nq)


def straight_line(start: Pose, end: Pose, steps: int | None = None) -> Floats:
    """(steps, 4, 4): the poses after `start` on an arm's way to `end`; by default at most 10 mm and 0.05 rad apart."""
    shift_m, turn_rad = end[:3, 3] - start[:3, 3], pin.log3(start[:3, :3].T @ end[:3, :3])
    steps = steps or int(max(np.linalg.norm(shift_m) / _STEP_M, np.linalg.norm(turn_rad) / _STEP_RAD)) + 1
    shares = np.arange(1, steps + 1) / steps
    poses = np.tile(np.eye(4), (steps, 1, 1))
    poses[:, :3, :3] = [start[:3, :3] @ pin.exp3(share * turn_rad) for share in shares]
    poses[:, :3, 3] = start[:3, 3] + shares[:, None] * shift_m
    return poses
