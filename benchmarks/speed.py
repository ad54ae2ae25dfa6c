"""Processor time on one core: the simulator beside MuJoCo, and `flow` beside `flow-paper`.

python -m benchmarks.speed
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import cv2
import torch

from app import Frame, load_policy, observe
from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.body import Cloth
from app.models.cloth.fabric import Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.mujoco_cloth import MujocoCloth
from app.models.cloth.particles import ParticleCloth
from app.models.cloth.scene import Scene
from app.models.learning.weights import shipped_weights
from app.models.learning.window import CHANNELS
from app.models.observation import Observation
from app.models.policies.policy import Policy


def report(name: str, work: Callable[[], object], repeats: int = 9) -> None:
    times_ms = []
    for _ in range(repeats):
        started_s = time.process_time()
        work()
        times_ms.append(1000 * (time.process_time() - started_s))
    print(f"| {name} | {statistics.median(times_ms):.1f} ms |", flush=True)


def diagonal(cloth: Cloth) -> Cloth:
    cloth.lay(ParticleCloth(cloth.mesh, cloth.fabric).positions_m)
    cloth.fold([[-0.15, -0.15]], [[0.15, 0.15]])
    return cloth


def decide(policy: Policy, frame: Frame, goal: Observation) -> None:
    policy.reset(flat := observe(frame))
    policy.propose(flat, goal)


if __name__ == "__main__":
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for engine, particles, repeats in ((ParticleCloth, 625, 9), (MujocoCloth, 625, 1), (ParticleCloth, 6000, 3)):
        cloth = engine(rectangle(0.3, 0.3, particles), Fabric())
        report(f"A diagonal fold, {engine.__name__}, {particles} particles", partial(diagonal, cloth), repeats)
    for name in ("flow", "flow-paper"):
        network = shipped_weights(name).network
        with torch.inference_mode():
            report(f"{name}'s networks", partial(network.predict, torch.rand(1, CHANNELS, *[network.cells] * 2)))
    scene = Scene(Viewpoint(Intrinsics.centred(848, 480, 600), looking_down(0.7)))
    towel = ParticleCloth(rectangle(0.3, 0.3), Fabric())
    frame, goal = scene.picture(towel), observe(scene.picture(diagonal(towel)))
    for twin in (False, True):
        name = f"An 848x480 frame to a proposal, {'with' if twin else 'without'} the twin"
        report(name, partial(decide, load_policy("flow", twin=twin), frame, goal))
