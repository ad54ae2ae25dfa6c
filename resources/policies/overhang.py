"""Folds whatever sticks out furthest from the goal onto the goal's far side. Good for `diagonal`."""

import numpy as np

from app import HeatLayer, Observation, Policy, Proposal


class Overhang(Policy):
    def propose(self, observation: Observation, goal: Observation | None) -> Proposal:
        if goal is None:  # asked to flatten
            return Proposal()
        grid = observation.grid
        rows, columns = np.nonzero(observation.mask)
        cloth_m = grid.to_table(np.column_stack([columns, rows]))

        # How far each point of the cloth lies outside the goal, and which way is back.
        ways_m = goal.outline_m[::4] - cloth_m[:, None]
        outside_m = np.linalg.norm(ways_m, axis=2).min(axis=1) * (goal.grid.sample(goal.mask, cloth_m) < 0.5)
        furthest = outside_m.argmax()
        to_crease_m = min(ways_m[furthest], key=np.linalg.norm)
        move = observation.move(cloth_m[furthest], cloth_m[furthest] + 2 * to_crease_m)

        heat = np.zeros(observation.mask.shape)
        heat[rows, columns] = (outside_m / max(outside_m.max(), 1e-6)) ** 8
        return Proposal(moves=(move,), layers=(HeatLayer("Overhang", "pick", grid, heat),))
