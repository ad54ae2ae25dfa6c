"""Things within the cloth's mask that are no cloth: a box that was taken for it, or a book or a hand on it.

Cloth slopes down to what it lies on somewhere, and a thing has walls all round. So may a thick fold or a heap, and
those are told by their colour, their uneven top, and the cloth that they have taken from view.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Mask
from app.models.errors import NoCloth
from app.models.geometry import lifted
from app.models.observation import Observation
from app.models.perception.morphology import glaring, grown, opened, pieces, shrunk
from app.models.perception.table import THIN_LAYER_M

_CELLS = 128
_CLIFF_M, _CLIFF_SHARE = 0.01, 0.7
"""The least drop that is a cliff, and how much of a thing's outline must be one."""
_CLIFF_WIDTH_M = 0.01
_WALL_M, _WALL_SHARE = 0.008, 0.9
"""A solid keeps this share of its area over this much of its height, where a ridge or a peak of cloth tapers."""
_LEVEL_STEP_M = 0.004
_NARROWEST_SOLID_M = 0.03
_SMALLEST_M2 = 0.0025
"""Of a thing that tapers, such as three fingers. Less may be a print on a peak of the cloth."""
_SLAB_ROUGHNESS_M = 0.0025
_STEEPEST = 0.5
"""Height for width. Cloth falls over before it stands as tall."""
_AIR_M = 0.003
"""Between two layers of a fold."""
_COLOR_LEVELS = 24
_SAME_SHADE = 0.55
"""The share of its usual brightness that cloth keeps in a fold's shadow."""


class NotCloth(NoCloth):
    """Something that must not be grasped lies on the cloth, or in its place."""

    def __init__(self, reason: str, observation: Observation, outline_m: Floats) -> None:
        x_mm, y_mm, _ = 1000 * outline_m.mean(axis=0)
        self.observation = observation
        self.outline_px = observation.viewpoint.to_pixels(outline_m)
        x_px, y_px = self.outline_px.mean(axis=0)
        super().__init__(
            f"Something {reason} at ({x_mm:z.0f}, {y_mm:z.0f}) mm, pixel ({x_px:.0f}, {y_px:.0f}). It does not look "
            "like cloth, so nothing is grasped. Take it away, or say that it is cloth."
        )


@dataclass(frozen=True, eq=False)
class _Surface:
    mask: Mask
    height_m: Floats
    color: ColorImage | None
    cell_m: float

    @classmethod
    def of(cls, observation: Observation) -> _Surface:
        every = np.s_[:: observation.grid.cells // _CELLS, :: observation.grid.cells // _CELLS]
        mask, height_m = np.ascontiguousarray(observation.mask[every]), observation.height_m[every]
        color = None if observation.color is None else observation.color[every]
        return cls(mask, cv2.medianBlur(height_m.astype(np.float32), 3), color, observation.grid.side_m / len(mask))

    def colors(self, part: Mask) -> ColorImage:
        return np.zeros((0, 3), np.uint8) if self.color is None else self.color[shrunk(part, 1)]


class _Bump(NamedTuple):
    """A piece above some level, with cliffs around it."""

    part: Mask
    rise_m: float
    solid: bool


def require_only_cloth(observation: Observation, known: Sequence[Observation] = ()) -> None:
    """Raises `NotCloth`. `known` show nothing but this cloth: it registered, and what the operator has vouched for."""
    if observation.frame.depth_m is None:
        return
    _require_no_blind_spot(observation, known)
    if observation.height_m.max() < _CLIFF_M:
        return
    surface, references = _Surface.of(observation), [_Surface.of(each) for each in known]
    for bump in _bumps(surface):
        reason = _reason_to_doubt(surface, bump, references)
        if reason and not any(_was_there(observation, surface, bump.part, each) for each in known):
            top_m = float(np.median(surface.height_m[bump.part]))
            outline_m = lifted(observation.grid.divided(len(bump.part)).to_table(_edge(bump.part)), top_m)
            raise NotCloth(f"{reason} stands {1000 * top_m:.0f} mm high", observation, outline_m)


def _require_no_blind_spot(observation: Observation, known: Sequence[Observation]) -> None:
    """Black or glass gives no depth, so its height is not known. Of the cloth's own colour, it is the cloth."""
    frame = observation.frame
    assert frame.depth_m is not None and frame.mask is not None
    holes = frame.mask & (frame.depth_m == 0)
    pixel_m = observation.size_m / np.sqrt(np.count_nonzero(frame.mask))
    if frame.color is None or np.count_nonzero(holes) * pixel_m**2 < _NARROWEST_SOLID_M**2:
        return
    for spot in pieces(opened(holes & ~glaring(frame.color), round(_NARROWEST_SOLID_M / 2 / pixel_m))):
        rest = frame.mask & ~grown(spot, 2)
        palettes = [frame.color[rest]] if np.count_nonzero(rest) > np.count_nonzero(spot) / 2 else []
        palettes += [each.color[each.mask] for each in known if each.color is not None]
        if palettes and not any(_has_colors_of(frame.color[spot], palette) for palette in palettes):
            raise NotCloth("that gives no depth lies", observation, observation.viewpoint.to_table(_edge(spot)))


def _edge(part: Mask) -> Floats:
    return max(cv2.findContours(part.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0]


def _bumps(surface: _Surface) -> Iterator[_Bump]:
    """The lowest come first."""
    height_m = surface.height_m
    window = np.ones((2 * max(1, round(_CLIFF_WIDTH_M / 2 / surface.cell_m)) + 1,) * 2, np.uint8)
    drop_m = cv2.morphologyEx(height_m, cv2.MORPH_GRADIENT, window)
    for level_m in np.arange(_LEVEL_STEP_M, height_m.max() - _LEVEL_STEP_M, _LEVEL_STEP_M):
        above = height_m > level_m
        count, labels = cv2.connectedComponents(above.view(np.uint8))
        rim = above & ~shrunk(above, 1)
        cliffs = np.bincount(labels[rim], drop_m[rim] >= _CLIFF_M, count) / np.bincount(labels[rim], None, count).clip(
            1
        )
        for label in np.flatnonzero(cliffs >= _CLIFF_SHARE):
            part = labels == label
            width_m = (2 * cv2.distanceTransform(part.view(np.uint8), cv2.DIST_L2, 3).max() - 1) * surface.cell_m
            solid = width_m >= _NARROWEST_SOLID_M and np.mean(height_m[part] > level_m + _WALL_M) >= _WALL_SHARE
            sizeable = np.count_nonzero(part) * surface.cell_m**2 >= _SMALLEST_M2
            if (solid or sizeable) and shrunk(part, 1).any():
                yield _Bump(part, float(np.median(drop_m[part & rim])), bool(solid))


def _was_there(observation: Observation, surface: _Surface, part: Mask, known: Observation) -> bool:
    then_m = known.grid.resample(known.height_m, observation.grid.divided(len(part)))
    return bool(np.percentile(np.abs(then_m - surface.height_m)[part], 80) < _CLIFF_M / 2)


def _reason_to_doubt(surface: _Surface, bump: _Bump, references: Sequence[_Surface]) -> str | None:
    part, rise_m, solid = bump
    rest = surface.mask & ~grown(part, 2)
    lies_on_cloth = np.count_nonzero(rest) > np.count_nonzero(part) / 2
    palettes = [each.colors(each.mask) for each in references] + ([surface.colors(rest)] if lies_on_cloth else [])
    colors, palettes = surface.colors(part), [palette for palette in palettes if len(palette)]
    if len(colors) and palettes and not any(_has_colors_of(colors, palette) for palette in palettes):
        return "of another colour than the cloth"
    if not solid:
        return None
    if rise_m > _STEEPEST * np.sqrt(np.count_nonzero(part)) * surface.cell_m:
        return "with steep sides"
    if any(_is_folded_from(surface, part, each) for each in references):
        return None
    if _roughness_m(surface.height_m, part) < _SLAB_ROUGHNESS_M:
        return "flat and rigid-looking"
    return "on the cloth" if lies_on_cloth else None


def _is_folded_from(surface: _Surface, part: Mask, known: _Surface) -> bool:
    """Whether as much cloth has gone from view as the part's bulk would take."""
    layer_m = max(float(np.median(known.height_m[known.mask])), THIN_LAYER_M)
    hidden_m2 = np.count_nonzero(known.mask) * known.cell_m**2 - np.count_nonzero(surface.mask) * surface.cell_m**2
    bulk_m3 = np.maximum(surface.height_m[part] - layer_m, 0).sum() * surface.cell_m**2
    return bool(bulk_m3 <= hidden_m2 * (1.5 * layer_m + _AIR_M))


def _roughness_m(height_m: Floats, part: Mask) -> float:
    """How far two thirds of the top lie from its plane, at most."""
    inner = shrunk(part, 1)
    terms, heights_m = np.column_stack([np.argwhere(inner), np.ones(np.count_nonzero(inner))]), height_m[inner]
    return float(np.percentile(np.abs(terms @ np.linalg.lstsq(terms, heights_m)[0] - heights_m), 67))


def _has_colors_of(colors: ColorImage, palette: ColorImage) -> bool:
    """Whether most of the (N, 3) colours are in the palette, under more or less light."""
    seen, known = (each[:: max(1, len(each) // 100)].astype(np.float32) for each in (colors, palette))
    light = np.clip(seen @ known.T / np.maximum(np.square(known).sum(axis=1), 1), _SAME_SHADE, 1 / _SAME_SHADE)
    misfits = np.linalg.norm(seen[:, None] - light[..., None] * known, axis=2)
    return bool(np.mean(np.mean(misfits < _COLOR_LEVELS, axis=1) > 0.02) >= 0.5)
