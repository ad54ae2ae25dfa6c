"""Training episodes of flattening: random heaps, and whatever a chooser of drags makes of them."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from app.models.arrays import Floats
from app.models.cloth.crumpling import crumple
from app.models.cloth.fabric import Fabric
from app.models.cloth.folds import Carry
from app.models.cloth.mesh import rectangle
from app.models.cloth.particles import ParticleCloth
from app.models.flattening.critic import FLAT_COVERAGE, Critic
from app.models.flattening.drags import drag, draw_drags
from app.models.flattening.survey import Survey
from app.models.learning.episodes import Episode

Chooser: TypeAlias = Callable[[ParticleCloth, np.random.Generator], Carry]

_TRAINING_STREAM = 3  # benchmarks draw from other streams
_MOST_ACTIONS = 14
_DRAGS = 96
_HAND_NOISE = 0.008
"""In cloth sizes: no camera finds a corner exactly."""


def exploring(critic: Critic | None) -> Chooser:
    """Drags that the critic favours, with some daring. Without one, those that bring a stray point to its place."""

    def choose(cloth: ParticleCloth, rng: np.random.Generator) -> Carry:
        survey = Survey.of(cloth)
        drags = draw_drags(survey, _DRAGS, rng)
        if critic:
            worths = critic.worths(survey, drags)
        else:
            held = np.abs(survey.now - drags.picks[:, None]).argmin(axis=1)
            strays = np.minimum(np.abs(survey.ways[held]), 0.2) - survey.inside[held]
            worths = 0.3 * (strays - 0.5 * np.abs(drags.places - survey.flat[held]))
        daring = rng.choice([0.004, 0.012, 0.04], p=[0.5, 0.35, 0.15])
        return drags.carry(int((worths + daring * rng.gumbel(size=_DRAGS)).argmax()), cloth.mesh.size_m)

    return choose


def practise(choose: Chooser, seed: int, index: int) -> Episode:
    """The first state is the flat cloth, and each pair leads from a heap to the next."""
    rng = np.random.default_rng([_TRAINING_STREAM, seed, index])
    size_m, aspect = rng.uniform(0.2, 0.5), np.sqrt(rng.choice([1.0, rng.uniform(0.55, 1)], p=[0.4, 0.6]))
    fabric = Fabric(size_m * 2 ** rng.uniform(-8.5, -4.8), 2 ** rng.uniform(-1.2, 1.8), 2 ** rng.uniform(-1.5, 1))
    cloth = ParticleCloth(rectangle(size_m / aspect, size_m * aspect, int(rng.integers(330, 540))), fabric)
    states = [cloth.positions_m.copy()]
    actions: list[Floats] = []
    crumple(cloth, rng, most_coverage=rng.choice([0.5, rng.uniform(0.6, 0.96)], p=[0.65, 0.35]))
    states.append(cloth.positions_m)
    while len(actions) < _MOST_ACTIONS and not (actions and Survey.of(cloth).coverage > FLAT_COVERAGE):
        carry = choose(cloth, rng)
        actions.append(carry.ends_m[:, [0, 0]])
        cloth = cloth.after(drag(*carry.ends_m[:, 0] + rng.normal(0, _HAND_NOISE * size_m, (2, 2))))
        states.append(cloth.positions_m)
    return Episode(
        cloth.mesh.triangles.astype(np.int16),
        (np.array(states) / size_m).astype(np.float16),
        np.array([(k + 1, k + 2, 1) for k in range(len(actions))], np.int16),
        (np.array(actions) / size_m).astype(np.float32),
    )
