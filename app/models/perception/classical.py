"""Finding the cloth in a glimpse: the largest thing that lies on the table and is not a mat."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.models.arrays import Floats, Mask
from app.models.geometry import fills_view
from app.models.perception import background
from app.models.perception.downsampled import DownsampledFrame
from app.models.perception.morphology import border, closed, filled_at, grown, opened, pieces, shrunk, solid, window

_MIN_CLOTH_SHARE = 0.0015
_MAT_SIDE_M = 0.55
"""A plain rectangle, square to the picture and larger than both, is a mat, even with nothing on it."""
_MIN_STEP_M = 0.0007
_OTHER_MATERIAL = 16.0
_MOSTLY = 0.85
_EDGE_DISCOUNT = 0.15


@dataclass(frozen=True, eq=False)
class RoughMask:
    """The cloth's rough mask."""

    cloth: Mask
    by_color: Mask | None
    """The part that colour tells from the table; `cloth` itself unless depth adds to it."""


@dataclass(frozen=True, eq=False)
class Search:
    """Colour leads, being sharper and steadier than depth, which adds only what colour clearly misses."""

    downsampled: DownsampledFrame
    empty: DownsampledFrame | None
    clicked: Mask
    mat_surface: Mask | None = None

    def find(self, region: Mask) -> RoughMask | None:
        on_mat = self._on_mat() if self.empty is None and self.mat_surface is None else None
        if on_mat is not None:
            return on_mat.find(region)
        usable = region & self.downsampled.on_table
        colored = None
        if self._shade is not None:
            lit = self._without_shadows(self._unlike & usable)
            colored = (
                self._odd_thing
                if np.array_equal(lit, self._unlike & self.downsampled.on_table)
                else self._likeliest(lit)
            )
        if colored is not None:
            return RoughMask(self._completed(colored, usable), colored)
        cloth = None if self._high is None else self._likeliest(self._high & usable)
        return None if cloth is None else RoughMask(cloth, None)

    @cached_property
    def _shade(self) -> Floats | None:
        return None if self.downsampled.color is None else background.shades(self.downsampled.color)

    @cached_property
    def _unlike(self) -> Mask:
        """Where the colour is not the table's."""
        if self._shade is None:
            return np.zeros_like(self.clicked)
        if self.empty is not None and self.empty.color is not None:
            return background.changed(self._shade, background.shades(self.empty.color))
        if self.mat_surface is not None:
            return ~self.mat_surface
        return ~background.colored_like_table(self._shade, self.downsampled.on_table)

    @cached_property
    def _odd_thing(self) -> Mask | None:
        """The likeliest thing of another colour than the table, be it a mat or a shadow."""
        return self._likeliest(self._unlike & self.downsampled.on_table)

    @cached_property
    def _high(self) -> Mask | None:
        """Where depth shows something on the table."""
        height_m = self.downsampled.height_m
        if height_m is None:
            return self.downsampled.cut_out
        if self.empty is not None and self.empty.height_m is not None:
            height_m = height_m - self.empty.height_m
        return background.raised(height_m, self.downsampled.on_table)

    def _likeliest(self, found: Mask) -> Mask | None:
        thick = opened(found, 1)
        # Thin lines are grain and scratches, unless they come as densely as a pattern does.
        patterned = opened(closed(found & ~thick, 2), 3)
        things = [solid(piece) for piece in pieces(closed(thick | patterned, 1), _MIN_CLOTH_SHARE * found.size)]
        merits = [self._merit(thing) for thing in things]
        return things[int(np.argmax(merits))] if any(merits) else None

    def _merit(self, thing: Mask) -> float:
        """A click decides, and else size. What reaches the picture's edge or the table's is often clutter."""
        share = float(thing.mean())
        if (thing & self.clicked).any():
            return 1 + share
        beside_table = grown(~self.downsampled.on_table, 2)
        if not (thing & (border(thing.shape) | beside_table)).any():
            return share
        keeps_to_edge = not (thing & ~border(thing.shape, min(thing.shape) // 6 + 1)).any()
        return 0.0 if keeps_to_edge or beside_table[thing].mean() > 0.3 else _EDGE_DISCOUNT * share

    def _on_mat(self) -> Search | None:
        """The search on a mat, if the likeliest thing is one: plain, and huge or level with something raised on it."""
        thing = self._odd_thing
        if thing is None and self._high is not None:
            thing = self._likeliest(self._high & self.downsampled.on_table)
        if thing is None or not (rim := shrunk(thing, 2) & ~shrunk(thing, 4)).any():
            return None
        surface = thing
        if self._shade is not None:
            rim_shade, least_px = np.median(self._shade[rim], axis=0), _MIN_CLOTH_SHARE * thing.size
            if not self._fills_view(thing) and background.is_plain(self._shade[shrunk(thing, 2)], rim_shade, least_px):
                return None
            plain = pieces(opened(thing & background.colored_like(self._shade, rim_shade), 1), most=1)
            if not plain or (shrunk(surface := plain[0], 1) & self.clicked).any():
                return None
        mat = solid(surface)
        if not (self._fills_view(mat) or (mat[rim].mean() > 0.7 and self._holds_something(mat, surface))):
            return None
        within = shrunk(closed(mat, min(mat.shape) // 4 + 1), 3)
        for overhanging in pieces(opened(thing & ~mat, 1), _MIN_CLOTH_SHARE * thing.size):
            if within[overhanging].mean() > 0.3:
                mat |= grown(overhanging, 3)
        return replace(self, downsampled=self.downsampled.levelled_on(mat, surface), mat_surface=surface)

    def _holds_something(self, mat: Mask, surface: Mask) -> bool:
        """Whether the surface encloses something raised that is of another material, unlike a ridge of its own."""
        held = pieces(opened(mat & ~surface, 3), _MIN_CLOTH_SHARE * mat.size, most=1)
        if not held or self._shade is None:
            return False
        contrast = background.distance(
            np.median(self._shade[held[0]], axis=0) - np.median(self._shade[surface], axis=0)
        )
        return bool(contrast > _OTHER_MATERIAL) and self._stands_out(held[0], 2.0, surface)

    def _fills_view(self, thing: Mask) -> bool:
        box = thing[window(thing, 0)]
        return (
            fills_view(int(box.sum()), box.size, thing.size)
            and np.sqrt(box.size) * self.downsampled.pixel_m > _MAT_SIDE_M
        )

    def _stands_out(self, thing: Mask, ratio: float, ground: Mask) -> bool:
        """Whether a thing is higher than the ground around it, by `ratio` times that ground's unevenness."""
        around = ground & grown(thing, 8) & ~grown(thing, 2) & shrunk(ground, 1)
        if self.downsampled.height_m is None or not around.any():
            return False
        ground_m = self.downsampled.height_m[around]
        step_m = np.median(self.downsampled.height_m[thing]) - np.median(ground_m)
        return bool(step_m > max(_MIN_STEP_M, ratio * float(ground_m.std())))

    def _completed(self, colored: Mask, usable: Mask) -> Mask:
        """With the parts that have the table's colour but are raised."""
        if self._high is None or self._high[colored].mean() < _MOSTLY:
            return colored
        whole = solid(next(piece for piece in pieces((self._high & usable) | colored, most=99) if piece[colored].any()))
        missed = opened(whole & ~grown(colored, 1), 1)
        if missed.sum() < 0.05 * colored.sum():
            return colored
        if self.downsampled.height_m is None:
            return whole
        lies_on_it = missed[grown(colored, 3) & ~grown(colored, 2)].all() and self._stands_out(colored, 2.0, missed)
        # A fringe may be depth that is blurred or out of register with colour, so it needs far better evidence.
        ratio = 2.5 if missed.sum() > 1.2 * colored.sum() else 8.0
        return (
            whole if not lies_on_it and self._stands_out(missed, ratio, self.downsampled.on_table & ~whole) else colored
        )

    def _without_shadows(self, unlike: Mask) -> Mask:
        """Drop what is only a darker table, unless it is raised, or is wide and depth cannot speak against it."""
        assert self.downsampled.color is not None
        if not unlike.any():
            return unlike
        color = self.downsampled.color
        table_color = filled_at(color, shrunk(~self._unlike, 1), unlike)
        dim = np.zeros_like(unlike)
        dim[unlike] = background.beyond_shadow(
            color[unlike].astype(np.float32), table_color
        ) < 4 + 0.05 * background.distance(table_color)
        sure = self._likeliest(unlike & ~dim) if dim.any() else None
        if sure is None:
            return unlike
        if self._high is not None and self._high[sure].mean() > _MOSTLY:
            return unlike & (~dim | self._high)
        wide = opened(dim, 3)
        return unlike & (~dim | wide) if wide.sum() > sure.sum() / 2 else unlike & ~dim
