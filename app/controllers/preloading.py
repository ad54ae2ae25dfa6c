"""Slow first uses, made early and on a thread, so that they hold up neither the window nor a motion."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def preload_simulator() -> None:
    """Folding a scrap of cloth compiles the simulator, or loads it from the cache."""
    from app.models.cloth.fabric import Fabric
    from app.models.cloth.mesh import rectangle
    from app.models.cloth.particles import ParticleCloth

    ParticleCloth(rectangle(0.1, 0.1, particles=25), Fabric()).fold([(0.05, 0.05)], [(0.0, 0.0)])


def preload_torch() -> None:
    """An import holds the interpreter's lock for the 0.3 s that linking torch takes; a call through ctypes does not.

    Where this fails, the import that follows links the libraries itself.
    """
    if sys.platform == "linux" and (spec := find_spec("torch")) and spec.origin:
        for name, scope in (("libtorch_global_deps.so", os.RTLD_GLOBAL), ("libtorch.so", os.RTLD_LOCAL)):
            ctypes.CDLL(None).dlopen(os.fsencode(Path(spec.origin).parent / "lib" / name), os.RTLD_NOW | scope)
