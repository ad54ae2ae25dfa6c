"""The cloth's edge at the frame's own resolution, where colour or depth shows it more sharply than the network."""

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Mask
from app.models.keypoints.evidence import DARKEST_SHADOW
from app.models.keypoints.prediction import CLOTH, Region
from app.models.networks.keypoint_encoding import STRIDE_PX
from app.models.perception.morphology import filled, grown, labelled, shrunk
from app.models.perception.sensing import Sensed
from app.models.perception.table import height_picture

_REACH_CELLS = 2.0
"""How far the true edge may lie from the network's, in cells of its mask: sharp corners get cut."""
_LEAST_CONTRAST, _CONTRAST_PER_SPREAD = 14.0, 2.5
_RISE_PER_NOISE, _LEAST_RISE_M = 6.0, 0.0003


def sharp_mask(sensed: Sensed, region: Region) -> Mask:
    """A pixel near the edge is cloth if it is at least half way from the table beside it to the cloth beside it."""
    crop, frame = region.of.crop, sensed.frame
    reach_px = max(2, round(_REACH_CELLS * STRIDE_PX / 2 / abs(np.linalg.det(crop.from_picture)) ** 0.5))
    ends = [pick(region.outline_px, axis=0) + way * 4 * reach_px for pick, way in ((np.min, -1), (np.max, 1))]
    (left, top), (right, bottom) = np.clip(ends, 0, sensed.shape[::-1]).astype(int).tolist()
    part, mask = np.s_[top:bottom, left:right], np.zeros(sensed.shape, bool)
    if not mask[part].size:
        return mask
    logits = np.where(grown(region.cells, 1), region.of.maps["masks"][CLOTH], np.float32(-9))
    found = crop.from_cells(logits, mask[part].shape, -9, (left, top)) > 0
    core, table = shrunk(found, reach_px), ~grown(found, reach_px)
    undecided = ~core & ~table
    if core.any() and table.any():
        if frame.color is not None:
            _decide_by_color(found, undecided, frame.color[part], core, table, reach_px)
        if (
            frame.depth_m is not None
            and sensed.plane is not None
            and np.count_nonzero(undecided) > 0.3 * np.count_nonzero(~core & ~table)
        ):
            height_m = filled(
                height_picture(frame.depth_m, frame.intrinsics, sensed.plane, part), frame.depth_m[part] > 0
            )
            _decide_by_height(found, undecided, height_m, core, table)
        found = cv2.medianBlur(found.view(np.uint8), 3).view(bool) if reach_px > 3 and undecided.any() else found
        pieces = labelled(found)
        found = np.isin(pieces, np.unique(pieces[::2, ::2][(core & found)[::2, ::2]])) if pieces.max() > 1 else found
    mask[part] = found
    return mask


def _decide_by_color(found: Mask, undecided: Mask, color: ColorImage, core: Mask, table: Mask, reach_px: int) -> None:
    """Only where the two sides differ by much more than either varies."""
    step = max(1, reach_px // 2)
    rows, columns = np.nonzero(undecided)
    coarse, window = color[::step, ::step].astype(np.float32), (2 * (3 * reach_px // step) + 1,) * 2
    moments = np.dstack([coarse, np.square(coarse) @ np.ones(3, np.float32)])
    near = np.ravel_multi_index((rows // step, columns // step), coarse.shape[:2])

    def beside(side: Mask) -> tuple[Floats, Floats]:
        weight = np.ascontiguousarray(side[::step, ::step]).view(np.uint8)
        count = cv2.boxFilter(weight, cv2.CV_32F, window, normalize=False).take(near)
        means = cv2.boxFilter(cv2.copyTo(moments, weight), -1, window, normalize=False).reshape(-1, 4)[near]
        means /= np.maximum(count, 1)[:, None]
        spread = np.sqrt(np.abs(means[:, 3] - np.einsum("nc,nc->n", means[:, :3], means[:, :3])))
        return means[:, :3], np.where(count > 0, spread, np.inf)

    (cloth, cloth_spread), (ground, ground_spread) = beside(core), beside(table)
    contrast = np.einsum("nc,nc->n", cloth - ground, cloth - ground)
    clear = np.sqrt(contrast) > _LEAST_CONTRAST + _CONTRAST_PER_SPREAD * (cloth_spread + ground_spread) / 2
    share = np.einsum("nc,nc->n", color[rows, columns] - ground, cloth - ground) / np.maximum(contrast, 1)
    # A shadow is table, wherever the cloth itself does not look like one.
    unlike_shadow = _beyond_shadow(cloth, ground)
    shadow = (unlike_shadow > 2 * _LEAST_CONTRAST) & (
        _beyond_shadow(color[rows, columns], ground) < 0.2 * unlike_shadow
    )
    found[rows[clear], columns[clear]] = ((share > 0.5) & ~shadow)[clear]
    undecided[rows[clear], columns[clear]] = False


def _beyond_shadow(colors: Floats | ColorImage, ground: Floats) -> Floats:
    """How far (N, 3) colours are from the table's under any shadow."""
    light = np.einsum("nc,nc->n", colors, ground) / (np.einsum("nc,nc->n", ground, ground) + 1)
    return np.linalg.norm(colors - light.clip(DARKEST_SHADOW, 1)[:, None] * ground, axis=1)


def _decide_by_height(found: Mask, undecided: Mask, height_m: Floats, core: Mask, table: Mask) -> None:
    """Only if one layer stands well clear of the noise."""
    table_m, noise_m = float(np.median(height_m[table])), float(height_m[table].std())
    layer_m = float(np.percentile(height_m[core], 25)) - table_m
    if layer_m > max(_RISE_PER_NOISE * noise_m, _LEAST_RISE_M):
        nearby_m = cv2.dilate(height_m, np.ones((3, 3), np.uint8)) - table_m
        least_m = max(_RISE_PER_NOISE / 2 * noise_m, _LEAST_RISE_M / 2)
        found[undecided] = (height_m - table_m > np.clip(nearby_m / 2, least_m, layer_m / 2))[undecided]
