"""Which pixels of a frame show the cloth, with the operator's corrections."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Mask
from app.models.errors import BadInput, NoCloth
from app.models.frame import Frame
from app.models.perception import background
from app.models.perception.classical import Search
from app.models.perception.downsampled import DownsampledFrame, enlarged
from app.models.perception.learned import second_opinion
from app.models.perception.morphology import closed, grown, labelled, opened, solid, without_specks
from app.models.perception.outline import sharpen

_MIN_CLOTH_PX = 25
"""A corner may graze the picture's edge by this much and still be whole."""
_MAX_PATCH_SHARE = 0.6
_SPECK_SHARE = 0.03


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
    def empty_downsampled(self) -> DownsampledFrame | None:
        return None if self.empty is None else DownsampledFrame.of(self.empty)


def find_mask(frame: Frame, hints: MaskHints) -> Mask:
    """The frame's own mask or else a found one, corrected by the hints. Raises NoCloth."""
    shape = (frame.intrinsics.height, frame.intrinsics.width)
    region = _region(hints.region_px, shape)
    on_cloth, off_cloth = _clicks(hints.on_cloth_px, shape), _clicks(hints.off_cloth_px, shape)
    mask = frame.mask
    if mask is None or on_cloth or off_cloth or hints.segment_anything:
        downsampled = DownsampledFrame.of(frame)
        if mask is None:
            mask = _search(frame, downsampled, hints, region, on_cloth, off_cloth)
            if hints.empty is None and hints.region_px is None and not (on_cloth or off_cloth):
                mask = second_opinion(frame, downsampled, mask)
        if hints.segment_anything:
            mask = _by_segment_anything(frame, mask, on_cloth, off_cloth)
        for pixel in on_cloth:
            if not mask[pixel] and (patch := _patch(downsampled, pixel, ~mask)).mean() < _MAX_PATCH_SHARE:
                mask = solid(closed(mask | patch, 1))
        for pixel in off_cloth:
            if mask[pixel]:
                mask = opened(mask & ~_patch(downsampled, pixel, mask), 2)
    mask = without_specks(mask & region, _SPECK_SHARE)
    if np.count_nonzero(mask) < _MIN_CLOTH_PX:
        raise NoCloth(
            "No cloth stands out from the table. If one fills the whole picture, it is too large for this camera: "
            "table must show all round it. Otherwise lay one on the table, or click on it if it is there."
        )
    return mask


def _search(
    frame: Frame,
    downsampled: DownsampledFrame,
    hints: MaskHints,
    region: Mask,
    on_cloth: list[tuple[int, int]],
    off_cloth: list[tuple[int, int]],
) -> Mask:
    empty = hints.empty_downsampled
    if empty is not None and empty.size != downsampled.size:
        raise BadInput("The picture of the empty table has another size than this frame; take it again.")
    clicked = np.zeros_like(downsampled.on_table)
    for pixel in on_cloth:
        clicked[_downsampled(pixel, region.shape, downsampled)] = True
    allowed = downsampled.reduce(region)
    search = Search(downsampled, empty, clicked)
    found = search.find(allowed)
    for pixel in off_cloth:
        if found is not None and found.cloth[_downsampled(pixel, region.shape, downsampled)]:
            allowed &= ~downsampled.reduce(_patch(downsampled, pixel, enlarged(found.cloth, region.shape)))
            found = search.find(allowed)
    return np.zeros_like(region) if found is None else sharpen(frame, downsampled, found)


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


def _patch(downsampled: DownsampledFrame, pixel: tuple[int, int], within: Mask) -> Mask:
    """The part of `within` that is connected to a click and looks the same."""
    at = _downsampled(pixel, within.shape, downsampled)
    if downsampled.color is not None:
        shade = background.shades(downsampled.color)
        alike = background.colored_like(shade, shade[at])
    elif downsampled.height_m is not None:
        high = background.raised(downsampled.height_m, downsampled.on_table)
        alike = high == high[at]
    else:
        alike = downsampled.on_table
    # Grown to take in the pixels that blend the patch with its neighbours.
    patches = labelled(grown(enlarged(alike, within.shape), within.shape[1] // downsampled.size[0] // 2) & within)
    return (patches == patches[pixel]) & (patches > 0)


def _downsampled(pixel: tuple[int, int], shape: tuple[int, ...], downsampled: DownsampledFrame) -> tuple[int, int]:
    return pixel[0] * downsampled.size[1] // shape[0], pixel[1] * downsampled.size[0] // shape[1]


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
