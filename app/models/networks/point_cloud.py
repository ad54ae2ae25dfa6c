"""The visible cloth as a voxelised point cloud whose near points are joined, after SSFold."""

from typing import NamedTuple

import cv2
import numpy as np
import scipy  # which loads `spatial` only for the policy that needs it

from app.models.arrays import Floats, Indices, Mask, Pixels
from app.models.grid import Grid
from app.models.heightmap import Heightmap

NEIGHBOURS = 8
EDGE_FEATURES = 18
_VOXELS = 22
"""Across the window."""
REACH_VOXELS = 1.9
_ALONG = np.array([0.25, 0.5, 0.75])


class Cloud(NamedTuple):
    cells: Pixels
    """(points, 2): column and row in the window."""
    heights: Floats
    """In voxels, as all lengths here."""
    neighbours: Indices
    """(points, NEIGHBOURS)"""
    near: Mask
    """(points, NEIGHBOURS): which of those are within reach."""
    features: Floats
    """(points, NEIGHBOURS, EDGE_FEATURES), the same for any turn of the cloth."""

    @classmethod
    def of(cls, heightmap: Heightmap, window: Grid) -> Cloud:
        voxel_cells, heights = window.cells / _VOXELS, heightmap.height_m / voxel_m(window)
        rows, columns = np.nonzero(heightmap.cover > 0.5)
        points = np.column_stack([columns / voxel_cells, rows / voxel_cells, heights[rows, columns]])
        _, owners, counts = np.unique(points.astype(int) @ (1, 64, 4096), return_inverse=True, return_counts=True)
        points = np.column_stack([np.bincount(owners, axis) / counts for axis in points.T])
        gaps, neighbours = scipy.spatial.KDTree(points).query(points, NEIGHBOURS + 1, distance_upper_bound=REACH_VOXELS)
        near = np.isfinite(gaps[:, 1:])
        neighbours = np.where(near, neighbours[:, 1:], np.arange(len(points))[:, None])
        ways = points[neighbours] - points[:, None]

        # A step from one layer to another shows as the surface leaving the straight line between two points.
        between = points[:, None, None] + ways[:, :, None] * _ALONG[:, None]
        where = (between[..., :2] * voxel_cells).astype(np.float32).reshape(len(points), -1, 2)
        smooth = cv2.GaussianBlur(heights.astype(np.float32), (0, 0), 1.0)
        slopes = np.hypot(*np.gradient(smooth)) * voxel_cells
        ridges = smooth - cv2.GaussianBlur(smooth, (0, 0), voxel_cells)
        levels = np.log((smooth.clip(0) + 0.05) / (np.percentile(points[:, 2], 15) + 0.05))
        surface, cover, slope, ridge, level = (
            cv2.remap(part.astype(np.float32), where, None, cv2.INTER_LINEAR).reshape(between.shape[:3])
            for part in (heights, heightmap.cover, slopes, ridges, levels)
        )
        own = np.broadcast_to(np.column_stack([points[:, 2], counts / voxel_cells**2])[:, None], (*near.shape, 2))
        shapes = [np.hypot(ways[..., 0], ways[..., 1]), 2 * ways[..., 2], 2 * np.abs(ways[..., 2]), cover.min(axis=2)]
        features = np.dstack([*shapes, 6 * (surface - between[..., 2]), np.log(slope + 0.1), 4 * ridge, level, own])
        return cls(points[:, :2] * voxel_cells, points[:, 2], neighbours, near, features.astype(np.float32))


def voxel_m(window: Grid) -> float:
    return window.side_m / _VOXELS
