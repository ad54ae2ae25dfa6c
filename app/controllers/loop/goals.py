"""Laying a goal on the cloth. In simulation, the cloth on the table follows the goal."""

from pathlib import Path

from app.controllers.options import Options
from app.hardware.cell import Cell
from app.models.errors import BadInput
from app.models.garments.garment import BY_TYPE
from app.models.goal import FLATTEN, Goal
from app.models.goals.alignment import align_goal
from app.models.goals.flat import after_flattening, flatten_goal, guessed_flat, needs_flattening
from app.models.goals.load import load_goal
from app.models.goals.recipe import is_recipe, read_recipe
from app.models.keypoints.weights import detector_weights
from app.models.layout import Layout
from app.models.observation import Observation
from app.models.records.session_goal import resolve_goal


def change_cloth_for(goal: object, cell: Cell) -> bool:
    """Lay out the kind of cloth that a recipe is for. False if the cloth stays."""
    wardrobe = getattr(cell, "wardrobe", None)
    if wardrobe is None or not isinstance(goal, str | Path):
        return False
    changes = wardrobe.suit(read_recipe(goal).cloth) if is_recipe(goal) else goal == BY_TYPE and wardrobe.suit("any")
    if changes:
        cell.lay_new_cloth()
    return changes


def laid_goal(
    options: Options, flat: Observation | None, current: Observation, flatten_first: bool, layout: Layout | None = None
) -> Goal:
    """A cloth that was never seen flat gets flattening alone: its folds can be laid only once that is done."""
    assert options.goal is not None
    if flat is None:
        guess = guessed_flat(current)
        if options.goal not in (FLATTEN, BY_TYPE):  # what is wrong with the goal is better known before any motion
            if not isinstance(options.goal, Goal) and is_recipe(options.goal):
                read_recipe(options.goal)
            else:
                _loaded(options, guess)
        return flatten_goal(guess, current)
    if options.goal == FLATTEN:
        return flatten_goal(flat, current)
    goal = _loaded(options, flat)
    if flatten_first:
        return after_flattening(goal, flat, current)
    goal = goal if options.fixed_goal else align_goal(goal, current, flat, layout)
    return after_flattening(goal, flat, current) if needs_flattening(goal, flat, current) else goal


def _loaded(options: Options, flat: Observation) -> Goal:
    goal = options.goal
    if isinstance(goal, str | Path):
        goal = load_goal(
            resolve_goal(goal), flat, options.depth_scale_m, detector_weights(options.policy, options.weights)
        )
    assert goal
    if not goal.subgoals:
        raise BadInput(f"The goal '{goal.name}' has no sub-goal.")
    return goal
