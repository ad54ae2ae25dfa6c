"""Which pixels of a frame show the cloth, with the operator's corrections."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Mask
from app.models.errors import BadInput, NoCloth
from app.models.frame import Frame
from app.models.geometry import reaches_edge, similarity
from app.models.keypoints.crops import Crop
from app.models.keypoints.detector import MOST_CANDIDATES, candidates, closer_look, cloth_belief, look, survey
from app.models.keypoints.prediction import CLOTH, THING, CropPrediction, Region
from app.models.perception.corrections import changed, patch
from app.models.perception.edge import sharp_mask
from app.models.perception.morphology import closed, grown, labelled, opened, pieces, solid, without_specks
from app.models.perception.plain_table import alone_on_plain_table
from app.models.perception.sensing import Sensed
from app.models.perception.top_view import MAX_CLOTH_HEIGHT_M

_MIN_CLOTH_PX = 25
_MAX_PATCH_SHARE = 0.6
_SPECK_SHARE = 0.03
_POSSIBLE, _SURE = 0.35, 0.8
"""Probabilities that a region is cloth."""
_MOST_UNEXPLAINED, _MOSTLY = 0.05, 0.9
_TABLE_LEVELS = 60
_LEAST_CHANGED = 0.15
"""Of a cloth, against the empty table. Less is part of the table, or a cloth that only the network can make out."""
_LEAST_THING_SHARE, _LEAST_THING_M = 0.004, 0.008


class Found(NamedTuple):
    mask: Mask
    doubt: str | None = None
    """Why it should not be taken for cloth until the operator says so."""


@dataclass(frozen=True, eq=False)
class MaskHints:
    """What the operator knows about the scene. Pixels are (x, y) in the frame."""

    empty: Frame | None = None
    """The table with nothing on it, from the same place."""
    region_px: ArrayLike | None = None
    """The corners of the polygon to look in."""
    on_cloth_px: Sequence[ArrayLike] = ()
    off_cloth_px: Sequence[ArrayLike] = ()
    segment_anything: bool = False
    """Let Segment Anything outline the thing that is clicked, or else the one that is found."""

    @cached_property
    def empty_sensed(self) -> Sensed | None:
        return None if self.empty is None else Sensed.of(self.empty)


def find_cloth(frame: Frame, hints: MaskHints) -> Found:
    """The frame's own mask or else a found one, corrected by the hints. Raises NoCloth."""
    shape = (frame.intrinsics.height, frame.intrinsics.width)
    region = _region(hints.region_px, shape)
    on_cloth, off_cloth = _clicks(hints.on_cloth_px, shape), _clicks(hints.off_cloth_px, shape)
    mask, doubt = frame.mask, None
    if mask is None or on_cloth or off_cloth or hints.segment_anything:
        sensed = Sensed.of(frame)
        if mask is None:
            mask, doubt = _search(sensed, hints, region, on_cloth, off_cloth)
        if hints.segment_anything:
            mask = _by_segment_anything(frame, mask, on_cloth, off_cloth)
        for pixel in on_cloth:
            if not mask[pixel] and (added := patch(sensed, pixel, ~mask)).mean() < _MAX_PATCH_SHARE:
                mask = solid(closed(mask | added, 1))
        for pixel in off_cloth:
            if mask[pixel]:
                mask = opened(mask & ~patch(sensed, pixel, mask), 2)
    mask = without_specks(mask & region, _SPECK_SHARE)
    if np.count_nonzero(mask) < _MIN_CLOTH_PX:
        raise NoCloth(
            "No cloth is in view. If one fills the whole picture, it is too large for this camera: "
            "table must show all round it. Otherwise lay one on the table, or click on it if it is there."
        )
    return Found(mask, None if on_cloth else doubt)


def _search(
    sensed: Sensed, hints: MaskHints, allowed: Mask, on_cloth: list[tuple[int, int]], off_cloth: list[tuple[int, int]]
) -> Found:
    """The clicked cloths, or else the likeliest. Others are left out, and so become obstacles."""
    frame, nothing = sensed.frame, np.zeros(sensed.shape, bool)
    if frame.color is None and sensed.plane is None:  # depth that was cut out, and has no readings off the cloth
        return Found(nothing if frame.depth_m is None else frame.depth_m > 0)
    whole = survey(sensed.picture, past_mats=not on_cloth)
    regions = candidates(whole)
    new = None if hints.empty_sensed is None else changed(sensed, hints.empty_sensed)
    if not (on_cloth or off_cloth or hints.region_px is not None):
        plain = alone_on_plain_table(frame)
        is_new = plain is not None and (new is None or new[plain].mean() > _LEAST_CHANGED)
        if plain is not None and is_new and (settled := _settled(sensed, whole, plain)):
            return settled
    if on_cloth or off_cloth or new is not None or hints.region_px is not None:
        masks = {region: region.mask(sensed.shape) for region in regions}
        regions = [region for region in regions if allowed[masks[region]].sum() > masks[region].sum() / 4]
        # A click off the cloth puts a region last: it may only be meant to trim it.
        regions.sort(key=lambda region: any(masks[region][pixel] for pixel in off_cloth))
        if on_cloth:
            clicked = [region for region in regions if any(masks[region][pixel] for pixel in on_cloth)]
            outlined = [sharp_mask(sensed, closer_look(sensed.picture, each)[1] or each) for each in clicked]
            if outlined:
                return Found(np.logical_or.reduce(outlined))
            regions = [region for region in regions if _adjoins(sensed, masks[region], on_cloth)]
        elif new is not None:
            regions = [region for region in regions if new[masks[region]].mean() > _LEAST_CHANGED]
    doubtful = None
    for region in regions[:MOST_CANDIDATES]:
        close, found = closer_look(sensed.picture, region)
        belief = cloth_belief(region, close) if found else 0.0
        # Heights alone cannot tell a neat fold from a box. That is left to `require_only_cloth`.
        if found and (belief > _SURE or frame.color is None):
            return Found(_with_things_on_it(sensed, sharp_mask(sensed, found)))
        if found and belief > _POSSIBLE and doubtful is None:
            doubtful = Found(sharp_mask(sensed, found), "that cannot be made out lies")
    if on_cloth:
        return doubtful or Found(nothing)
    return doubtful or _other_thing(sensed, whole, allowed, new)


def _settled(sensed: Sensed, whole: CropPrediction, plain: Mask) -> Found | None:
    """What lies alone on a plain table, unless the network finds more cloth than that, or finds none in it."""
    if sensed.frame.color is None:
        return Found(plain)
    cloth, thing = (whole.maps["masks"][k] > 0 for k in (CLOTH, THING))
    to_cells = Crop(similarity(0, (-0.25, -0.25), 0.5) @ whole.crop.from_picture, len(cloth))
    own = to_cells.of(plain.view(np.uint8) * np.uint8(255), (0,)) > 127
    touching = np.logical_or.reduce([own, *(each.cells for each in whole.regions() if (each.cells & own).any())])
    if not own.any() or (touching & ~grown(own, 1)).sum() > _MOST_UNEXPLAINED * own.sum():
        return None
    if thing[own].mean() > _MOSTLY and not cloth[own].any():
        close = look(sensed.picture, Region(whole, own).close_up())
        if close.is_cloth < 1 - _MOSTLY:
            return Found(plain, "lies")
    # Where depth is patchy or the thing runs out of view, it may be the table that differs from the cloth.
    patchy = sensed.measured is not None and sensed.measured.mean() < _MOSTLY
    return None if (patchy or reaches_edge(plain)) and cloth[own].mean() < _MOSTLY else Found(plain)


def _adjoins(sensed: Sensed, mask: Mask, clicks: list[tuple[int, int]]) -> bool:
    """Whether the clicks add to this cloth, and do not choose another."""
    patches = [patch(sensed, pixel, ~mask) for pixel in clicks]
    return any(each.mean() >= _MAX_PATCH_SHARE or (grown(each, 4) & mask).any() for each in patches)


def _other_thing(sensed: Sensed, whole: CropPrediction, allowed: Mask, new: Mask | None) -> Found:
    """What lies wholly in view where no cloth was found."""
    things = [region.mask(sensed.shape) for region in whole.regions(THING) if not region.at_edge]
    if new is not None:
        things = [thing for thing in things if new[thing].mean() > _LEAST_CHANGED]
        if not things:
            things = [solid(each) for each in pieces(new & allowed) if not reaches_edge(each)]
    thing = next((each for each in things if (each & allowed).mean() > _LEAST_THING_SHARE), None)
    return Found(np.zeros_like(allowed)) if thing is None else Found(thing, "lies")


def _with_things_on_it(sensed: Sensed, cloth: Mask) -> Mask:
    """With all that stands in its hull, whatever the network takes it for, for `require_only_cloth` to judge."""
    if cloth.any() and sensed.height_m is not None:
        size, reach_px = sensed.height_m.shape[::-1], sensed.shape[1] // sensed.height_m.shape[1] + 2
        small = cv2.resize(cloth.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
        if small.any():
            hull = cv2.fillConvexPoly(np.zeros_like(small), cv2.convexHull(cv2.findNonZero(small)), 1).view(bool)
            rise_m = sensed.height_m - np.percentile(sensed.height_m[small > 0], 10)
            standing = (small == 0) & (rise_m > _LEAST_THING_M) & (rise_m < MAX_CLOTH_HEIGHT_M)
            beside = grown(small.view(bool), 8) & (small == 0)
            if sensed.frame.color is not None and standing.any() and beside.any():
                # What has the table's colour is the cloth's own depth, out of register.
                color = cv2.resize(sensed.frame.color, size).astype(np.float32)
                standing &= np.linalg.norm(color - np.median(color[beside], axis=0), axis=2) > _TABLE_LEVELS
            standing = opened(standing, 3)
            labels = labelled(standing)
            things = standing & np.isin(labels, labels[opened(standing & hull, 1)])
            if things.any():
                things = cv2.resize(things.view(np.uint8), sensed.shape[::-1]).view(bool)
                cloth = cloth | (closed(cloth | things, reach_px) & grown(things, 2 * reach_px))
    return solid(cloth)


def _by_segment_anything(
    frame: Frame, found: Mask, on_cloth: list[tuple[int, int]], off_cloth: list[tuple[int, int]]
) -> Mask:
    from app.models.perception.segment_anything import segment  # imports torch, which takes seconds

    if frame.color is None:
        raise BadInput("Segment Anything needs a colour picture.")
    if not (on_cloth or found.any()):
        return found
    deepest = np.unravel_index(cv2.distanceTransform(np.uint8(found), cv2.DIST_L2, 3).argmax(), found.shape)
    return segment(
        frame.color, *(np.reshape(clicks, (-1, 2))[:, ::-1] for clicks in (on_cloth or [deepest], off_cloth))
    )


def _clicks(pixels: Sequence[ArrayLike], shape: tuple[int, int]) -> list[tuple[int, int]]:
    """Rows and columns."""
    clicks = np.rint(np.asarray(pixels, float).reshape(-1, 2))
    for x, y in clicks:
        if not (0 <= x < shape[1] and 0 <= y < shape[0]):
            raise BadInput(f"The click at ({x:.0f}, {y:.0f}) is outside the {shape[1]}×{shape[0]} picture.")
    return [(int(y), int(x)) for x, y in clicks]


def _region(corners_px: ArrayLike | None, shape: tuple[int, int]) -> Mask:
    if corners_px is None:
        return np.ones(shape, bool)
    corners = np.asarray(corners_px, float)
    if corners.ndim != 2 or corners.shape[1] != 2 or len(corners) < 3 or not np.isfinite(corners).all():
        raise BadInput("The region to look in needs at least three corners, each (x, y) in pixels.")
    return cv2.fillPoly(np.zeros(shape, np.uint8), [np.rint(corners).astype(np.int32)], 1).view(bool)
