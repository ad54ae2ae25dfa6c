"""The `garments` suite: towels and each kind of garment, nearly flat at any angle, and no word of which it is."""

from dataclasses import replace
from functools import partial

import numpy as np

from app.models.cloth.mesh import GarmentMesh, from_pattern
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.random_states import wrinkle
from app.models.errors import BadInput
from app.models.evaluation.case import Case, Rough, particles_in
from app.models.evaluation.fold_score import FoldScorer
from app.models.evaluation.site import Site
from app.models.garments.garment import BY_TYPE, GARMENTS, random_pattern
from app.models.geometry import transform
from app.models.goals.recipe import Marks

_TEST_STREAM = 6
ROUGHNESS = 0.4
_DRAWS = 200


def garment_case(index: int, world: str, seed: int, site: Site | None = None) -> Case:
    """The camera, its noise and the fabric are those of rough conditions, but every grasp holds."""
    rng, kind = np.random.default_rng([_TEST_STREAM, seed, index]), list(GARMENTS)[index % len(GARMENTS)]
    rough, mesh = draw_garment(kind, world, rng, site)
    cloth = replace(rough, mesh=mesh).cloth()
    if isinstance(cloth, ParticleCloth):
        wrinkle(cloth, rng, ROUGHNESS)
    # Any corner of a towel may be the recipe's first.
    marks = [_turned_marks(mesh, turns) for turns in range(4 if kind == "towel" else 1)]
    score = partial(FoldScorer(GARMENTS[kind].usual_fold, mesh, marks), start_m=cloth.positions_m.copy())
    return Case(f"{kind} {index}", kind, cloth, rough.scene, BY_TYPE, score, rough.believed_pose)


def draw_garment(kind: str, world: str, rng: np.random.Generator, site: Site | None) -> tuple[Rough, GarmentMesh]:
    for _ in range(_DRAWS):
        rough = Rough.draw(world, 1.0, rng.uniform(-np.pi, np.pi), rng, site)
        pattern = random_pattern(kind, rough.mesh.size_m, rng)
        # As far across as the towel for which the camera was placed.
        reach = np.linalg.norm(rough.mesh.rest_m, axis=1).max() / np.linalg.norm(pattern.corners_m, axis=1).max()
        mesh = from_pattern(pattern.sized(pattern.size_m * float(reach)), particles_in(world))
        if site is None or site.holds(transform(rough.table_from_cloth, mesh.rest_m)):
            return rough, mesh
    raise BadInput(f"This cell's reach and view have no room for {GARMENTS[kind].with_article}.")


def _turned_marks(mesh: GarmentMesh, turns: int) -> Marks:
    return dict(zip(mesh.keypoints_m, np.roll(list(mesh.keypoints_m.values()), turns, axis=0), strict=True))
