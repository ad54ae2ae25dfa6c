"""What is known of a turn only afterwards: how its action came out, and in simulation the flow as it truly was."""

from dataclasses import replace

import numpy as np

from app.models.arrays import Floats, Mask
from app.models.cloth.cloth import Fabric
from app.models.cloth.mesh import Mesh
from app.models.cloth.overhead import true_flow
from app.models.cloth.pbd import ParticleCloth
from app.models.errors import BadInput
from app.models.layers import FlowLayer
from app.models.observation import Observation
from app.models.records.events import (
    Truth,
)
from app.models.records.steps import Step, Turn

_NEIGHBOURS = 8


def expected_result(step: Step) -> Observation | None:
    """The twin's forecast; without one, the sub-goal."""
    if (ghost := step.expected) and (before := step.before):
        return replace(before, grid=ghost.grid, mask=ghost.mask, height_m=ghost.height_m, color=None)
    return step.turn.asked


def surprise(step: Step) -> float | None:
    """One less the IoU of the result and the expected one; None where either is not on record."""
    after, expected = step.after, expected_result(step)
    return 1 - float(after.iou(expected)) if after and expected else None


def harm(step: Step) -> float | None:
    """Of a fold: the IoU with its sub-goal that is still missing, with any that it lost counted twice.

    Of flattening, which takes many steps: the coverage that it lost. Without a goal, the surprise.
    """
    before, after, subgoal = step.before, step.after, step.turn.subgoal
    if not (before and after and subgoal):
        return surprise(step)
    if step.turn.flattening:
        return max(0.0, (before.area_m2 - after.area_m2) / subgoal.area_m2)
    return 1 - (now := float(after.iou(subgoal))) + max(0.0, float(before.iou(subgoal)) - now)


def true_cloth(turn: Turn) -> ParticleCloth:
    """For an oracle."""
    if (truth := turn.event(Truth)) is None:
        raise BadInput("An oracle needs the simulated cloth's true state, which this session does not hold.")
    cloth = ParticleCloth(Mesh(truth.rest_m, truth.triangles), Fabric(**truth.fabric))
    cloth.lay(truth.positions_m)
    return cloth


def true_flow_of(turn: Turn) -> FlowLayer | None:
    """None but for a simulated cloth and a simulated goal: a picture does not say which fabric lies where."""
    flat, now = turn.event(Truth, of_flat=True), turn.event(Truth)
    goal, seen = turn.goal, turn.observation
    if not (flat and now and seen and goal and goal.start and goal.vertex_cells):
        return None
    if not np.array_equal(flat.rest_m, now.rest_m):  # another cloth, which has not been registered
        return None
    flat_m, now_m = flat.positions_m, now.positions_m
    from scipy.interpolate import RBFInterpolator  # slow to import

    # The goal was folded on another mesh. The two are matched where both lay flat.
    start_m = goal.start.grid.to_table(goal.vertex_cells[0])
    end_m = goal.subgoals[turn.subgoal_index].grid.to_table(goal.vertex_cells[turn.subgoal_index + 1])
    goal_m = RBFInterpolator(start_m, end_m, neighbors=_NEIGHBOURS)(flat_m[:, :2])
    goal_m = np.column_stack([goal_m, now_m[:, 2]])
    return FlowLayer("True flow", seen.grid, *true_flow(now_m, goal_m, now.triangles, seen.grid))


def flow_error(flow: FlowLayer, truth: FlowLayer) -> tuple[Floats, Mask]:
    """On the grid of `truth`: how far apart the two flows end, in metres, and where both are known."""
    known = truth.mask & (flow.grid.resample(flow.mask, truth.grid) > 0.99)
    return np.linalg.norm(flow.grid.resample(flow.flow_m, truth.grid) - truth.flow_m, axis=-1) * known, known
