"""Episodes of each kind, by seed and number."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from app.models.learning.datasets.episodes import Episode, make_episode

if TYPE_CHECKING:
    from app.models.learning.datasets.heap_episodes import Chooser


def episode_maker(kind: str, weights: Path | None = None, untaught: bool = False) -> Callable[[int, int], Episode]:
    """It can be sent to another process.

    Heaps are worked on by the shipped critic; with `weights`, by another critic or by a learner, so that it is taught
    on the states that it gets itself into; or `untaught`, by a rule of thumb.
    """
    return make_episode if kind == "folds" else partial(_heap, weights, untaught)


def _heap(weights: Path | None, untaught: bool, seed: int, index: int) -> Episode:
    from app.models.learning.datasets.heap_episodes import practise

    return practise(_chooser(weights, untaught), seed, index)


@cache
def _chooser(weights: Path | None, untaught: bool) -> Chooser:
    # torch takes seconds to import, and folds do without.
    from app.models.learning.datasets.heap_episodes import exploring
    from app.models.networks.critic import Critic
    from app.models.networks.model_registry import read_card
    from app.models.networks.transporter import TransporterNetwork
    from app.models.networks.weights import load_weights, shipped_weights
    from app.models.policies.transporter import GainPolicy

    if weights and read_card(weights)["policy"] != "oracle":
        return GainPolicy(load_weights(weights, TransporterNetwork).network, arms=1).rehearse
    return exploring(
        None if untaught else (load_weights(weights, Critic) if weights else shipped_weights(Critic)).network
    )
