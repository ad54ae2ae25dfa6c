"""A UR's flange from the vendor's Denavit-Hartenberg table, sharing nothing with the product's kinematics."""

import numpy as np
from scipy.spatial.transform import Rotation

TABLES_M = {  # d1, a2, a3, d4, d5, d6
    "ur3": (0.1519, -0.24365, -0.21325, 0.11235, 0.08535, 0.0819),
    "ur5": (0.089159, -0.425, -0.39225, 0.10915, 0.09465, 0.0823),
    "ur10": (0.1273, -0.612, -0.5723, 0.163941, 0.1157, 0.0922),
    "ur3e": (0.15185, -0.24355, -0.2132, 0.13105, 0.08535, 0.0921),
    "ur5e": (0.1625, -0.425, -0.3922, 0.1333, 0.0997, 0.0996),
    "ur10e": (0.1807, -0.6127, -0.57155, 0.17415, 0.11985, 0.11655),
}
TWISTS = (1, 0), (0, 1), (0, 1), (1, 0), (-1, 0), (0, 1)  # sine and cosine of each alpha


def frames(model, joints_rad):
    d1, a2, a3, d4, d5, d6 = TABLES_M[model]
    poses = [np.eye(4)]
    for angle, a, d, (sa, ca) in zip(joints_rad, (0, a2, a3, 0, 0, 0), (d1, 0, 0, d4, d5, d6), TWISTS, strict=True):
        s, c = np.sin(angle), np.cos(angle)
        poses.append(
            poses[-1] @ [[c, -s * ca, s * sa, a * c], [s, c * ca, -c * sa, a * s], [0, sa, ca, d], [0, 0, 0, 1]]
        )
    return np.array(poses)


def base_from_flange(model, joints_rad):
    return frames(model, joints_rad)[-1]


def joints_near(model, flange, joints_rad):
    """By Newton's method; None if the pose is out of reach."""
    for _ in range(20):
        poses = frames(model, joints_rad)
        turn = Rotation.from_matrix(flange[:3, :3] @ poses[-1, :3, :3].T).as_rotvec()
        error = np.r_[flange[:3, 3] - poses[-1, :3, 3], turn]
        if np.abs(error).max() < 1e-8:
            return joints_rad
        axes = poses[:-1, :3, 2]
        jacobian = np.hstack([np.cross(axes, poses[-1, :3, 3] - poses[:-1, :3, 3]), axes]).T
        joints_rad = joints_rad + np.linalg.lstsq(jacobian, error)[0]
    return None
