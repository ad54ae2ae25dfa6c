"""One straight fold: by which corners its flap is carried, where to, and how high."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.models.arrays import Floats, Indices, Mask, Points2
from app.models.cloth.cloth import Cloth
from app.models.goals.paper_fold import Crease
from app.models.motion.primitives import PickPlace
from app.models.tracking.paper import Paper


class Style(NamedTuple):
    """How a corner is carried, in shares of the move's length."""

    lift: float
    aside: float = 0.0
    """Outwards of its place along the edge, which keeps the edge taut."""
    short: float = 0.0
    inside: float = 0.0
    """How far along the edge from its corner it is held, in shares of the edge. The corner then cannot curl under."""


class Styles(NamedTuple):
    together: Style
    first: Style
    """Of two corners that are carried one after the other."""
    second: Style


# The best over random fabrics and sizes, so that they hold where the twin's fabric is not the cloth's.
_SHEET = Styles(Style(0.29), Style(0.27, aside=0.02, inside=0.11), Style(0.28, aside=0.05, short=-0.015))
_STRIP = Styles(Style(0.35), Style(0.3, aside=0.08, short=0.06), Style(0.34, aside=0.08, short=-0.06))
"""An edge with a short way to go. Carried low, it would slide and not turn over."""
_STACK = Styles(Style(0.24), Style(0.3, aside=0.2, short=0.05), Style(0.18, aside=0.04, short=-0.02))
"""A long flap of several layers. Carried high, it would lift its crease and drag the rest along.

Its first corner is laid wide, which draws the second clear of the layers below, where it can be picked alone.
"""
_NEARER_OPENINGS = (0.2, 0.2), (0.13, 0.12)
_SHORT = 0.7
_SHORTFALLS = 0.04, 0.08, 0.12, 0.16
"""In cloth sizes."""
_EVEN = 0.75


@dataclass(frozen=True, eq=False)
class Flap:
    before: Paper
    crease: Crease
    held: Indices
    """One vertex or two."""

    @classmethod
    def over(cls, crease: Crease, paper: Paper) -> Flap | None:
        """None where the crease does not cross the paper."""
        if not len(paper.held(crease)) or crease.depths_m(paper.points_m).min() >= 0:
            return None
        crease = paper.snapped(crease)
        return cls(paper, crease, paper.held(crease))

    @cached_property
    def after(self) -> Paper:
        return self.before.folded(self.crease)

    @cached_property
    def staying(self) -> Mask:
        return self.crease.depths_m(self.before.points_m) < 0

    @cached_property
    def lengths_m(self) -> Floats:
        """Of each corner's whole move."""
        return 2 * self.crease.depths_m(self.before.points_m[self.held])

    @cached_property
    def styles(self) -> Styles:
        if self.lengths_m.max() < _SHORT * self.before.mesh.size_m:
            return _STRIP if len(self.held) == 2 else _SHEET
        return _STACK if self.before.is_stack(~self.staying) else _SHEET

    def wanted_m(self, cloth: Cloth) -> Points2:
        return self.after.wanted_m(cloth, self.staying)

    def carry(self, cloth: Cloth) -> PickPlace:
        """The whole fold in one action. Corners at unlike depths each get an arc of their own."""
        action = PickPlace(cloth.positions_m[self.held, :2].astype(float), self.wanted_m(cloth)[self.held])
        even = self.lengths_m.min() > _EVEN * self.lengths_m.max()
        return action.to(action.places_m)._replace(lift_m=self.styles.together.lift * action.length_m if even else None)

    def shortened(self, action: PickPlace) -> list[PickPlace]:
        """The action with its places further and further short, as far as that leaves a fair fold."""
        shorts = _SHORTFALLS if self.styles is _STACK else _SHORTFALLS[:2]
        back_m = -self.before.mesh.size_m * self.crease.towards
        return [action._replace(places_m=action.places_m + short * back_m) for short in shorts]

    def openings(self, cloth: Cloth) -> list[PickPlace]:
        """For one gripper, the best first. The others need less room. A stack's loose hems go before its crease."""
        style = self.styles.first
        if self.styles is not _STACK:
            return [self.carry_corner(cloth, corner, style) for corner in np.argsort(-self.lengths_m).tolist()]
        crease, hems = np.argsort([self.before.spread_m(vertex) for vertex in self.held]).tolist()
        nearer = [style._replace(aside=aside, short=short) for aside, short in _NEARER_OPENINGS]
        return [
            *(self.carry_corner(cloth, hems, each) for each in (style, *nearer)),
            self.carry_corner(cloth, crease, style),
        ]

    def carry_corner(self, cloth: Cloth, corner: int, style: Style) -> PickPlace:
        """One of the two, from where it now lies."""
        both, length_m = self.held[[corner, 1 - corner]], self.lengths_m[corner]
        picks_m, places_m = cloth.positions_m[both, :2], self.wanted_m(cloth)[both]
        pick_m, place_m = (np.array([1 - style.inside, style.inside]) @ ends_m for ends_m in (picks_m, places_m))
        outwards = (places_m[0] - places_m[1]) / np.linalg.norm(places_m[0] - places_m[1])
        place_m += length_m * (style.aside * outwards - style.short * self.crease.towards)
        return PickPlace(pick_m[None], place_m[None], style.lift * length_m)
