"""The policies that flatten and fold with one goal-conditioned network, one move at a time."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from app.models.arrays import Floats
from app.models.cloth.overhead import coverage
from app.models.cloth.pbd import ParticleCloth
from app.models.goals.flat import box_pose
from app.models.layers import Layer
from app.models.motion.primitives import PickPlace
from app.models.networks.augmented_views import Views
from app.models.networks.critic_features import ARCS, TEMPERATURE, shortest_drag
from app.models.networks.flow import Features
from app.models.networks.transporter import OneArmNetwork, TransporterNetwork
from app.models.networks.window import to_unit
from app.models.policies.built_in import BuiltInPolicy, Parts, moves_for
from app.models.policies.flatten import Choices, Flattener, rolling_drags
from app.models.proposal import Proposal
from app.models.tracking.context import Context, Setting
from app.models.tracking.heap import Heap

_LONG_MOVE = 0.6


class OneArmPolicy(Flattener):
    _BOLDNESS = 6.0
    """Log odds for each cloth size of a move. Alone, they favour a nudge: its place is the easiest to be sure of."""

    def __init__(self, network: OneArmNetwork, arms: int) -> None:
        super().__init__(arms)
        self._network = network

    @abstractmethod
    def _choices(self, views: Views, heap: Heap | None) -> Choices:
        """`heap` is None for a fold."""

    def act(self, context: Context) -> Proposal:
        if context.goal is None:
            return super().act(context)
        observation = context.observation
        found = self._asked(Views(observation, context.goal, context.size_m, self._network.cells), None)
        pick_m, place_m = found.ends_m[found.scores.argmax()]
        moves = moves_for(PickPlace(pick_m[None], place_m[None]), observation)
        return Proposal(moves, found.layers_for(pick_m), criterion="the odds of pick and place together, and length")

    def drags(self, heap: Heap, setting: Setting) -> Choices:
        return self._asked(Views(heap.observation, heap.flat, heap.flat.size_m, self._network.cells), heap)

    def _asked(self, views: Views, heap: Heap | None) -> Choices:
        with torch.inference_mode():
            found = self._choices(views, heap)
        lengths = np.linalg.norm(found.ends_m[:, 1] - found.ends_m[:, 0], axis=1) / views.size_m
        return replace(found, scores=found.scores + self._BOLDNESS * np.minimum(lengths, _LONG_MOVE))


class MapPolicy(OneArmPolicy):
    """JA-TN's choice: the pick and place of the highest joint probability, not the best pick and then its place."""

    _PICKS, _PLACES = 6, 3

    def _choices(self, views: Views, heap: Heap | None) -> Choices:
        return self._joint(views, self._network.encode_pair(views.turned(views.pair)))[0]

    def _joint(self, views: Views, features: Features) -> tuple[Choices, Tensor]:
        """With the choices' ends in the window's units."""
        pick_mixture = views.pooled(self._network.pick_mixture(features))
        [picks], [pick_odds] = pick_mixture.peaks(self._PICKS)
        place_mixture = views.pooled(self._network.place_mixture(features, views.turned_points(picks)))
        places, place_odds = place_mixture.peaks(self._PLACES)
        ends = torch.stack([picks[:, None].expand_as(places), places], dim=2).flatten(0, 1)
        odds = pick_odds[:, None] + place_odds
        layers: list[Layer] = [views.flow_layer(features.flow), views.heat_layer("Pick", "pick", pick_mixture, 0)]
        layers += [
            replace(views.heat_layer(f"Place {k + 1}", "place", place_mixture, k), for_pick_m=tuple(pick_m))
            for k, pick_m in enumerate(views.to_table(picks).tolist())
        ]
        return Choices(views.to_table(ends), odds.flatten().numpy().astype(np.float64), tuple(layers)), ends


class TransporterPolicy(MapPolicy):
    """On a heap, each drag takes the arc that is expected to gain most."""

    _network: TransporterNetwork

    def _choices(self, views: Views, heap: Heap | None) -> Choices:
        features = self._network.encode_pair(views.turned(views.pair))
        likely, ends = self._joint(views, features)
        return replace(likely, arcs=self._q_values(views, features, ends).argmax(axis=1)) if heap else likely

    def _q_values(self, views: Views, features: Features, ends: Tensor) -> Floats:
        return self._network.q_values(features, views.turned_points(ends)).mean(dim=0).numpy()


class GainPolicy(TransporterPolicy):
    """Flattens by the drag that is expected to gain most, among the likely ones and their neighbours."""

    _BOLDNESS = 0.0
    _VARIANTS = 1, 0.7, 1.35, np.exp(0.3j), np.exp(-0.3j)
    """Of a drag, as complex factors."""
    _PRIOR = 0.35
    """The share of a drag's log odds that counts beside its gain: the Q head knows least about unlikely drags."""
    _ROLLING = 25.0
    """The Q head would go on pulling corners, which opens most flaps. On a plateau they have had their chance."""

    def _choices(self, views: Views, heap: Heap | None) -> Choices:
        features = self._network.encode_pair(views.turned(views.pair))
        likely, ends = self._joint(views, features)
        picks, places = torch.view_as_complex(ends).T
        places = picks + (places - picks) * torch.tensor(self._VARIANTS, dtype=picks.dtype)[:, None]
        ends = torch.view_as_real(torch.stack([picks.expand_as(places), places], dim=2)).flatten(0, 1)
        priors = self._PRIOR * np.tile(likely.scores, len(self._VARIANTS))
        if heap and heap.on_a_plateau:
            rolls = to_unit(views.window, rolling_drags(heap.observation, views.size_m))
            ends = torch.cat([ends, torch.tensor(rolls, dtype=ends.dtype)])
            priors = np.append(priors, np.full(len(rolls), self._ROLLING))
        scores = self._q_values(views, features, ends) / TEMPERATURE + priors[:, None]
        drags, arcs = np.divmod(np.arange(scores.size), len(ARCS))
        return Choices(views.to_table(ends)[drags], scores.ravel(), likely.layers, arcs)

    def act(self, context: Context) -> Proposal:
        """It acts only for other policies, which hand their heaps over."""
        return replace(super().act(context), by=self._network.name)

    def rehearse(self, cloth: ParticleCloth, rng: np.random.Generator) -> tuple[Floats, int]:
        """Its drag on a training heap, which it sees from straight above and without a camera's faults."""
        over = box_pose(cloth.positions_m[:, :2]) @ np.linalg.inv(box_pose(cloth.mesh.rest_m))
        flat, size_m = ParticleCloth(cloth.mesh, cloth.fabric, over), cloth.mesh.size_m
        found = self._asked(Views(cloth, flat, size_m, self._network.cells, count=1), None)
        bold = np.linalg.norm(np.diff(found.ends_m, axis=1)[:, 0], axis=1) > shortest_drag(coverage(cloth)) * size_m
        best = int(np.lexsort([found.scores + 0.5 * rng.gumbel(size=len(bold)), bold])[-1])
        return found.ends_m[best], found.arc(best)


def transporter(parts: Parts) -> BuiltInPolicy:
    return TransporterPolicy(parts.weights(TransporterNetwork).network, parts.arms)
