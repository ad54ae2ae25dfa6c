"""The cloth's edge at the frame's own resolution."""

import cv2
import numpy as np

from app.models.arrays import ColorImage, Indices, Mask
from app.models.frame import Frame
from app.models.perception import backdrop
from app.models.perception.glimpse import Glimpse, enlarged
from app.models.perception.rasters import filled, grown, pieces, shrunk, solid, window
from app.models.perception.search import Sighting
from app.models.perception.table import height_picture

_REACH = 3
"""How far, in pixels of the glimpse, the true edge may lie outside the rough one: sharp corners get cut."""
_MIN_CONTRAST = 8.0
_MIN_RISE_M = 0.0003


def sharpen(frame: Frame, glimpse: Glimpse, sighting: Sighting) -> Mask:
    """Decide each pixel near the rough edge: it is cloth if it is at least half way from the table to the cloth."""
    cloth, colored = sighting.cloth, sighting.by_color
    shape = (frame.intrinsics.height, frame.intrinsics.width)
    step = round(shape[1] / glimpse.size[0])
    rough = enlarged(cloth, shape)
    part = window(rough, (_REACH + 1) * step)
    core = shrunk(rough[part], 2 * step)
    band = grown(rough[part], _REACH * step) & ~core
    table = ~grown(cloth, 2)
    found = core.copy()
    if colored is not None:
        assert frame.color is not None
        found[band] = _by_color(frame.color[part], band, _places(band, part, shape, glimpse), glimpse, colored, table)
    if colored is not cloth:
        assert frame.depth_m is not None
        if glimpse.plane is None:
            found |= band & (frame.depth_m[part] > 0)
        else:
            found |= band & _by_depth(frame, part, glimpse, rough[part], step)
    mask = np.zeros(shape, bool)
    largest = pieces(found, most=1)
    mask[part] = solid(largest[0]) if largest else rough[part]
    return mask


def _places(band: Mask, part: tuple[slice, slice], shape: tuple[int, int], glimpse: Glimpse) -> Indices:
    """The band's pixels as flat indices into the glimpse."""
    rows, columns = np.nonzero(band)
    width, height = glimpse.size
    return (rows + part[0].start) * height // shape[0] * width + (columns + part[1].start) * width // shape[1]


def _by_color(color: ColorImage, band: Mask, places: Indices, glimpse: Glimpse, cloth: Mask, table: Mask) -> Mask:
    assert glimpse.color is not None
    inner = shrunk(cloth, 1)
    table_color, cloth_color = (
        filled(glimpse.color, known).reshape(-1, 3)[places] for known in (table, inner if inner.any() else cloth)
    )
    seen = color[band].astype(np.float32)
    plain, unshadowed = backdrop.distance(cloth_color - table_color), backdrop.beyond_shadow(cloth_color, table_color)
    # Shadows are discounted wherever the cloth itself does not look like one.
    tells_shadows = unshadowed > np.maximum(0.2 * plain, 2 * _MIN_CONTRAST)
    contrast = np.where(tells_shadows, backdrop.beyond_shadow(seen, table_color), backdrop.distance(seen - table_color))
    floor = np.maximum(0.3 * np.where(tells_shadows, unshadowed, plain), _MIN_CONTRAST)
    picture = np.zeros(band.shape, np.float32)
    picture[band] = contrast
    nearby = cv2.dilate(picture, np.ones((3, 3), np.uint8))[band]
    # Deeper in, a strong pattern must not outshine the cloth next to it.
    return contrast > np.clip(nearby / 2, floor, 2 * floor)


def _by_depth(frame: Frame, part: tuple[slice, slice], glimpse: Glimpse, rough: Mask, step: int) -> Mask:
    assert frame.depth_m is not None and glimpse.plane is not None
    height_m = filled(height_picture(frame.depth_m, frame.intrinsics, glimpse.plane, part), frame.depth_m[part] > 0)
    around_m = height_m[~grown(rough, step)]
    table_m, noise_m = (float(np.median(around_m)), float(around_m.std())) if around_m.size else (0.0, 0.0)
    layer_m = float(np.percentile(height_m[rough], 20)) - table_m
    if layer_m < 8 * noise_m:
        blur_px = step * min(2.0, 0.1 + 2.5 * noise_m / max(layer_m, 1e-6))
        return cv2.GaussianBlur(height_m, (0, 0), blur_px) > table_m + layer_m / 2
    nearby_m = cv2.dilate(height_m, np.ones((3, 3), np.uint8)) - table_m
    return height_m - table_m > np.clip(nearby_m / 2, max(4 * noise_m, _MIN_RISE_M), layer_m / 2)
