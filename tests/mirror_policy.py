"""A policy without weights and goals to go with it, for testing the loop.

`python -m tests.mirror_policy ARGUMENTS` is the `foldstation` command with this in place of every policy.
"""

import cv2
import numpy as np

from app.controllers.loop import station
from app.hardware.building import build_cell
from app.models.geometry import transform
from app.models.goal import Goal
from app.models.perception.observe import observe
from app.models.policies.policy import Policy
from app.models.proposal import Call, Proposal, Verdict
from app.views.cli.main import main

# Picks and places, in half sides from the towel's middle.
HALF = [([(-1, -1), (-1, 1)], [(1, -1), (1, 1)])]
DOUBLE_RECTANGLE = [*HALF, ([(0, -1), (1, -1)], [(0, 1), (1, 1)])]


def pictured_goal(folds, seed=99):
    """On another seed's towel, so that it has to be aligned."""
    world = build_cell("sim", seed).world
    mesh, flat_m = world.cloth.mesh, world.cloth.positions_m[:, :2]
    table_from_cloth = np.eye(3)
    table_from_cloth[:2] = np.linalg.lstsq(np.column_stack([mesh.rest_m / 0.147, np.ones(len(flat_m))]), flat_m)[0].T
    pictures = [observe(world.picture(5))]
    for picks, places in folds:
        world.cloth.fold(transform(table_from_cloth, picks), transform(table_from_cloth, places))
        pictures.append(observe(world.picture(5)))
    return Goal("pictured", tuple(pictures[1:]), pictures[0])


class MirrorPolicy(Policy):
    """Mirrors whatever sticks out of the goal about the line where it does."""

    def __init__(self):
        self.flats, self.done = [], []

    def reset(self, flat):
        self.flats.append(flat)

    def executed(self, moves):
        self.done.append(moves)

    def propose(self, observation, goal):
        grid, kept = observation.grid, goal.grid.resample(goal.mask, observation.grid) > 0.5
        flap = cv2.morphologyEx((observation.mask & ~kept).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
        crease = cv2.dilate(flap, np.ones((5, 5))).astype(bool) & kept
        if not crease.any():
            return Proposal(verdict=Verdict(Call.STUCK, "Nothing sticks out."))
        line = cv2.fitLine(grid.to_table(np.argwhere(crease)[:, ::-1]), cv2.DIST_HUBER, 0.003, 1e-4, 1e-4).ravel()
        along, across = line[:2], np.array([-line[1], line[0]])
        points_m = grid.to_table(np.argwhere(flap)[:, ::-1])
        out_m = np.abs((points_m - line[2:]) @ across)
        picks_m = points_m[[(2 * out_m + side * points_m @ along).argmax() for side in (-1, 1)]]
        if np.linalg.norm(picks_m[0] - picks_m[1]) < 0.05:
            picks_m = [picks_m.mean(axis=0)]
        # A crease takes up cloth, so a flap ends where the goal does and not at its mirror image.
        paths_m = [np.linspace(pick, pick + 2.2 * ((line[2:] - pick) @ across) * across, 200) for pick in picks_m]
        furthest_m = [np.abs((goal.outline_m - pick) @ across).max() - 0.006 for pick in picks_m]
        places_m = [
            path[np.abs((path - path[0]) @ across) < reach][-1] for path, reach in zip(paths_m, furthest_m, strict=True)
        ]
        moves = map(observation.move, picks_m, places_m, strict=False)
        return Proposal(tuple(moves))


if __name__ == "__main__":
    station.load_policy = lambda *_, **__: MirrorPolicy()
    main()
