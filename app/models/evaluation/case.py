"""One problem of a benchmark: its engine, rough conditions that no policy is told, and what came of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.models.arrays import Affine, Points3, Pose
from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.cloth import Cloth, Fabric
from app.models.cloth.grasp_faults import Fingers, Habits
from app.models.cloth.mesh import Mesh, rectangle
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.render import Scene
from app.models.cloth.sensor import SensorNoise
from app.models.errors import missing_extra
from app.models.evaluation.site import LONGEST_SIDE_M, MOST_SHIFT, Site
from app.models.geometry import similarity
from app.models.goal import Goal
from app.models.heightmap import Heightmap
from app.models.observation import Observation

COARSE = "coarse"
"""The built-in engine with fewer particles, for learners that need many steps. No benchmark uses it."""


def new_cloth(world: str, mesh: Mesh, fabric: Fabric, table_from_cloth: Affine | None = None) -> Cloth:
    if world in ("builtin", COARSE):
        return ParticleCloth(mesh, fabric, table_from_cloth)
    try:
        from app.models.cloth.mujoco_cloth import MujocoCloth
    except ModuleNotFoundError as error:
        raise missing_extra("mujoco", "The mujoco world") from error
    return MujocoCloth(mesh, fabric, table_from_cloth)


def particles_in(world: str, fine: bool = False) -> int:
    """MuJoCo takes seconds for a fold, so its cloth is coarser."""
    return 289 if world in ("mujoco", COARSE) else 1089 if fine else 625


_GRIPPER = Habits(misses=0.1)
_CALIBRATION_ERROR_M = 0.002
_NOISE = SensorNoise(depth_m=0.002, holes=0.02, steady=True)
_LONGEST_FOCAL_PX = 600.0
_VIEW_PER_DIAGONAL = 1.5


@dataclass(frozen=True, eq=False)
class Rough:
    world: str
    mesh: Mesh
    fabric: Fabric
    table_from_cloth: Affine
    scene: Scene
    believed_pose: Pose

    @classmethod
    def draw(
        cls, world: str, aspect: float, turn_rad: float, rng: np.random.Generator, site: Site | None = None
    ) -> Rough:
        """A site brings its own camera, truly calibrated, and draws the cloth's size and pose, `turn_rad` included."""
        if site:
            width_m, table_from_cloth = site.place_towel(aspect, rng)
            viewpoint, believed_pose = site.viewpoint, site.viewpoint.table_from_camera
        else:
            width_m, table_from_cloth = rng.uniform(0.2 / aspect, LONGEST_SIDE_M), None
            viewpoint, believed_pose = _random_camera(width_m * np.hypot(1, aspect), rng)
        table_color, cloth_color = (
            rng.uniform(30, 90, 3),
            rng.permutation([rng.uniform(170, 240), *rng.uniform(40, 240, 2)]),
        )
        fabric = Fabric(rng.uniform(0.001, 0.006), 2 ** rng.uniform(-1, 1), 2 ** rng.uniform(-1, 1))
        if table_from_cloth is None:
            table_from_cloth = similarity(turn_rad, rng.uniform(-MOST_SHIFT, MOST_SHIFT, 2) * width_m)
        scene = Scene(viewpoint, _NOISE, int(rng.integers(2**32)), tuple(cloth_color), tuple(table_color))
        scene.solids = list(site.solids) if site else []
        mesh = rectangle(width_m, width_m * aspect, particles_in(world))
        return cls(world, mesh, fabric, table_from_cloth, scene, believed_pose)

    def cloth(self, missing: np.random.Generator | None = None) -> Cloth:
        """Lying flat. With `missing`, one grasp in ten comes up empty."""
        cloth = new_cloth(self.world, self.mesh, self.fabric, self.table_from_cloth)
        if missing is not None:
            cloth.fingers = self.fingers(missing)
        return cloth

    @staticmethod
    def fingers(rng: np.random.Generator) -> Fingers:
        return _GRIPPER.fingers(rng)


def _random_camera(diagonal_m: float, rng: np.random.Generator) -> tuple[Viewpoint, Pose]:
    """With the `table_from_camera` that its cell believes."""
    height_m = rng.uniform(0.5, 0.9)
    # A lab with a large cloth and a low camera uses a wide lens.
    focal_px = min(_LONGEST_FOCAL_PX, 480 * height_m / (_VIEW_PER_DIAGONAL * diagonal_m))
    pose = looking_down(height_m, np.radians(rng.uniform(0, 15)), rng.uniform(0, 2 * np.pi))
    believed_pose, astray = pose.copy(), rng.normal(size=3)
    believed_pose[:3, 3] += _CALIBRATION_ERROR_M * astray / np.linalg.norm(astray)
    return Viewpoint(Intrinsics.centred(640, 480, focal_px), pose), believed_pose


type Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    group: str
    cloth: Cloth
    scene: Scene
    goal: Goal | str
    score: Callable[[Points3], Scores]
    """Of the cloth's vertices."""
    believed_pose: Pose | None = None
    """The cell's `table_from_camera`, where that is not the true one."""
    fixed_goal: bool = False
    flat: Observation | None = None
    """The registered cloth, where it does not start flat."""


@dataclass(frozen=True, eq=False)
class CaseResult:
    name: str
    group: str
    scores: Scores
    idle: Scores
    """The scores of doing nothing."""
    wanted: Heightmap | None
    """The last sub-goal, as it was laid on the table. None where the cloth or the goal was refused."""
    made: Heightmap
    """The cloth at the end, on the same grid."""
    problem: str | None = None
    """Why the run ended short of its goal, or gave up a sub-goal, in the product's own words."""
