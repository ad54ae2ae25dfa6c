"""Training episodes of flattening: random heaps, and whatever a chooser of drags makes of them."""

from collections.abc import Callable

import numpy as np

from app.models.arrays import Floats
from app.models.cloth.cloth import Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.random_states import crumple, turn_hem
from app.models.learning.datasets.episodes import Episode
from app.models.networks.critic import FLAT_COVERAGE, Critic
from app.models.networks.critic_features import ARCS, HeapFeatures, as_points, drag, draw_drags

type Chooser = Callable[[ParticleCloth, np.random.Generator], tuple[Floats, int]]
"""Gives a pick and a place in metres, and one of `ARCS`."""

_TRAINING_STREAM = 3  # benchmarks draw from other streams
_MOST_ACTIONS = 14
_DRAGS = 96
_PRESSED = 0.6
_HAND_NOISE = 0.008
"""In cloth sizes: no camera finds a corner exactly."""


def exploring(critic: Critic | None) -> Chooser:
    """Drags that the critic favours, with some daring. Without one, those that bring a stray point to its place."""

    def choose(cloth: ParticleCloth, rng: np.random.Generator) -> tuple[Floats, int]:
        survey = HeapFeatures.of(cloth)
        drags = draw_drags(survey, _DRAGS, rng)
        if critic:
            q_values = critic.q_values(survey, drags)
        else:
            held = np.abs(survey.now - drags.picks[:, None]).argmin(axis=1)
            strays = np.minimum(np.abs(survey.ways[held]), 0.2) - survey.inside[held]
            q_values = 0.3 * (strays - 0.5 * np.abs(drags.places - survey.flat[held]))[:, None]
        daring = rng.choice([0.004, 0.012, 0.04], p=[0.5, 0.35, 0.15])
        index, arc = divmod(int((q_values + daring * rng.gumbel(size=(_DRAGS, len(ARCS)))).argmax()), len(ARCS))
        return as_points(np.array(drags)[:, index]) * cloth.mesh.size_m, arc

    return choose


def practise(choose: Chooser, seed: int, index: int) -> Episode:
    """The first state is the flat cloth, and each pair leads from a heap to the next."""
    rng = np.random.default_rng([_TRAINING_STREAM, seed, index])
    cloth = _random_towel(rng)
    size_m, states = cloth.mesh.size_m, [cloth.positions_m.copy()]
    actions: list[Floats] = []
    arcs: list[int] = []
    if hemmed := rng.random() < 0.5 - 0.4 * cloth.fabric.spring:
        turn_hem(cloth, rng)
    if not hemmed or rng.random() < 0.5:
        crumple(cloth, rng, most_coverage=float(rng.choice([0.5, rng.uniform(0.6, 0.96)], p=[0.7, 0.3])))
    states.append(cloth.positions_m)
    while len(actions) < _MOST_ACTIONS and not (actions and HeapFeatures.of(cloth).coverage > FLAT_COVERAGE):
        ends_m, arc = choose(cloth, rng)
        actions.append(np.stack([ends_m, ends_m], axis=1))
        arcs.append(arc)
        pick_m, place_m = ends_m + rng.normal(0, _HAND_NOISE * size_m, (2, 2))
        cloth = cloth.after(drag(pick_m, place_m, arc, size_m))
        states.append(cloth.positions_m)
    return Episode(
        cloth.mesh.triangles.astype(np.int16),
        (np.array(states) / size_m).astype(np.float16),
        np.array([(k + 1, k + 2, 1) for k in range(len(actions))], np.int16),
        (np.array(actions) / size_m).astype(np.float32),
        np.array(arcs, np.int8),
    )


def _random_towel(rng: np.random.Generator) -> ParticleCloth:
    """Some keep sharp creases, which a coarse mesh makes long and straight."""
    size_m, aspect = rng.uniform(0.2, 0.5), np.sqrt(rng.choice([1.0, rng.uniform(0.55, 1)], p=[0.4, 0.6]))
    pressed = rng.random() < _PRESSED
    fabric = Fabric(
        thickness_m=size_m * 2 ** rng.uniform(-8.5, -5.0),
        stiffness=2 ** rng.uniform(-1.2, 1.6),
        friction=2 ** rng.uniform(-1.3, 1),
        spring=0.0 if pressed else 1.0,
        starched=pressed and rng.random() < 0.8,
    )
    particles = int(rng.integers(220, 380) if pressed else rng.integers(380, 640))
    return ParticleCloth(rectangle(size_m / aspect, size_m * aspect, particles), fabric)
