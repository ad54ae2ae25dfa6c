"""Mirrors the point that sticks out furthest from the goal in the goal's edge. Good for `diagonal`."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from app import HeatLayer, Observation, Policy, Proposal


class Overhang(Policy):
    def propose(self, observation: Observation, goal: Observation | None) -> Proposal:
        if goal is None:  # asked to flatten
            return Proposal()
        grid = observation.grid
        in_goal = goal.grid.resample(goal.mask, grid) > 0.5
        overhang = distance_transform_edt(~in_goal) * observation.mask
        if not overhang.any():
            return Proposal()

        row, column = np.unravel_index(overhang.argmax(), overhang.shape)
        pick_m = grid.to_table((column, row))
        crease_m = goal.outline_m[np.linalg.norm(goal.outline_m - pick_m, axis=1).argmin()]
        move = observation.move(pick_m, 2 * crease_m - pick_m)

        heat = HeatLayer("Overhang", "pick", grid, (overhang / overhang.max()) ** 8)
        return Proposal(moves=(move,), layers=(heat,))
