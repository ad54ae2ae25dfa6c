"""Set-up runs this, so that the kernels and the modules are compiled and cached before the console first opens."""

import compileall
from pathlib import Path

from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.fabric import Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.particles import ParticleCloth
from app.models.cloth.scene import Scene

if __name__ == "__main__":
    compileall.compile_dir(Path(__file__).parents[2], quiet=2)  # pip does so only for a wheel
    cloth = ParticleCloth(rectangle(0.2, 0.2, 25), Fabric())
    cloth.fold([[-0.1, -0.1]], [[0.1, 0.1]])
    Scene(Viewpoint(Intrinsics.centred(320, 240, 300), looking_down(0.7))).picture(cloth)
