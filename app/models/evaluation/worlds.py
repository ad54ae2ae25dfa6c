"""The engines in which a benchmark's cloth can live."""

from app.models.arrays import Affine
from app.models.cloth.body import Cloth
from app.models.cloth.fabric import Fabric
from app.models.cloth.mesh import Mesh
from app.models.cloth.particles import ParticleCloth
from app.models.extras import missing_extra


def new_cloth(world: str, mesh: Mesh, fabric: Fabric, table_from_cloth: Affine | None = None) -> Cloth:
    if world == "builtin":
        return ParticleCloth(mesh, fabric, table_from_cloth)
    try:
        from app.models.cloth.mujoco_cloth import MujocoCloth
    except ModuleNotFoundError as error:
        raise missing_extra("mujoco", "The mujoco world") from error
    return MujocoCloth(mesh, fabric, table_from_cloth)


def particles_in(world: str, fine: bool = False) -> int:
    """MuJoCo takes seconds for a fold, so its cloth is coarser."""
    return 289 if world == "mujoco" else 1089 if fine else 625
