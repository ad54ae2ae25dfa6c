"""Folding by a recipe in keypoint names, after Lips et al. (2024)."""

from dataclasses import replace

import numpy as np

from app.models.cloth.fitting import cloth_like
from app.models.cloth.pbd import ParticleCloth
from app.models.errors import BadInput
from app.models.garments.garment import BY_TYPE, GARMENTS, NoGarment
from app.models.goals.recipe import Marks, step_on
from app.models.goals.render import RecipeSubgoal
from app.models.keypoints.detector import detector_for
from app.models.layers import KeypointLayer
from app.models.networks.keypoints import KeypointNetwork
from app.models.policies.built_in import BuiltInPolicy, Parts, moves_for
from app.models.policies.flow import FlowPolicy, best_flattener, flow_estimator
from app.models.proposal import Call, Proposal, Verdict
from app.models.tracking.context import Context, OpenCloth
from app.models.tracking.recipe_steps import RecipeFollower


class KeypointPolicy(FlowPolicy):
    """Each step is the recipe's. A step that came out badly is corrected as `flow` would correct it."""

    def __init__(self, parts: Parts, only_garments: bool) -> None:
        """With `only_garments`, towels and goal pictures are folded as `flow` folds them."""
        self._only_garments = self.starts_over = only_garments
        self._recipes = RecipeFollower(detector_for(parts.weights(KeypointNetwork)), towels=not only_garments)
        super().__init__(flow_estimator(parts), parts.arms, best_flattener(parts), self._recipes)

    def _fold(self, context: Context) -> Proposal:
        goal = context.goal
        if self._only_garments and not self._recipes.follows(goal):
            return super()._fold(context)
        if not isinstance(goal, RecipeSubgoal):
            raise BadInput(f"The keypoints policy follows recipes. Give it one, or the goal '{BY_TYPE}'.")
        try:
            if context.twin:
                layer, proposal = _layer(goal, self._recipes.marks(context), context.twin), super()._fold(context)
                criterion = proposal.criterion if context.tries else "the recipe's keypoints"
                return replace(proposal, layers=(*proposal.layers, layer), criterion=criterion)
            begun = context.flat is not None and (goal.index or context.tries)
            return super()._fold(context) if begun else self._first_step(context, goal)
        except NoGarment as reason:
            return Proposal(verdict=Verdict(Call.STUCK, str(reason)))

    def _first_step(self, context: Context, goal: RecipeSubgoal) -> Proposal:
        """Without a twin, no other can be read off the picture."""
        cloth = cloth_like(seen := context.observation)
        marks = self._recipes.marks_in(OpenCloth(seen, cloth), goal, cloth)
        action = step_on(goal.step, cloth, marks)
        return Proposal(moves_for(action.to(action.places_m), seen)[: self._arms], (_layer(goal, marks, cloth),))


def keypoints(parts: Parts) -> BuiltInPolicy:
    return KeypointPolicy(parts, only_garments=False)


def auto(parts: Parts) -> BuiltInPolicy:
    return KeypointPolicy(parts, only_garments=True)


def _layer(goal: RecipeSubgoal, marks: Marks, cloth: ParticleCloth) -> KeypointLayer:
    points_m = cloth.mesh.carry(np.array(list(marks.values())), cloth.surface_m)
    return KeypointLayer(f"Keypoints of the {GARMENTS[goal.recipe.cloth].title}", tuple(marks), points_m)
