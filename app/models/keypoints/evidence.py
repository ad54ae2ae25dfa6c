"""What one picture's own colours and heights add to the network's mask of the cloth."""

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Indices
from app.models.geometry import reaches_edge
from app.models.networks.keypoint_encoding import TABLE_LEVEL

_BINS = 12
_MOST_LOG_ODDS = 4.0
_ROUNDS = 2
_SIGMAS, _LEAST_RISE_LEVELS, _LAYERS_LEVELS, _HEAP_LEVELS = 5.0, 8, 50, 120
"""About 1 mm, 12 and 150."""
_RIM_CELLS, _BORDERED = 4, 0.25
DARKEST_SHADOW = 0.45
_LIGHTS = np.geomspace(DARKEST_SHADOW, 2.0, 24)
"""From shadow to glare."""
_REGISTERED = 0.97
_LEAST_HIDDEN = 0.02


def with_color_evidence(logits: Floats, color: ColorImage) -> Floats:
    """Learns this cloth's and this table's colours from the mask, and with them settles where the network wavers."""
    bins, fused = _color_bins(color, logits.shape), logits
    for _ in range(_ROUNDS):
        share = (1 + np.tanh(fused.ravel() / 2)) / 2
        cloth, rest = (np.bincount(bins.ravel(), weights, _BINS**3) + 1 for weights in (share, 1 - share))
        fused = logits + np.log(cloth / rest).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS).astype(np.float32).take(bins)
    return fused


def with_enclosed_colors(logits: Floats, color: ColorImage) -> Floats:
    """Adds a print or a turned-over back, which the cloth much borders and no table is like. Drops shadow."""
    cloth = (logits > 0).view(np.uint8)
    if not cloth.any():
        return logits
    small = cv2.resize(color, logits.shape[::-1], interpolation=cv2.INTER_AREA)
    rim = np.ones(logits.shape, bool)
    rim[_RIM_CELLS:-_RIM_CELLS, _RIM_CELLS:-_RIM_CELLS] = False
    table = (rim & (cloth == 0)) | (cv2.dilate(cloth, None, iterations=2 * _RIM_CELLS) == 0)
    shades = (small[table][::3] * _LIGHTS[:, None, None]).clip(0, 255).astype(np.uint8)
    on_table, lit = (
        np.bincount(_bin_of(each).ravel(), minlength=_BINS**3) > 1 for each in (shades, shades[_LIGHTS > 0.92])
    )
    bins, inner = _bin_of(small), cv2.erode(cloth, None, iterations=_RIM_CELLS) > 0
    if inner.any() and (on_table & ~lit).take(bins[inner]).mean() < _LEAST_HIDDEN:
        logits = np.where((on_table & ~lit).take(bins) & ~inner, np.minimum(logits, -_MOST_LOG_ODDS), logits)
    strange = cv2.morphologyEx((~on_table.take(bins) & (cloth == 0)).view(np.uint8), cv2.MORPH_OPEN, None)
    count, labels = cv2.connectedComponents(strange)
    outlines = strange > cv2.erode(strange, None)
    beside = np.bincount(labels[outlines & (cv2.dilate(cloth, None, iterations=3) > 0)], minlength=count)
    joins = beside > _BORDERED * np.bincount(labels[outlines], minlength=count)
    joins[0] = joins[labels[rim]] = False
    joined = cv2.morphologyEx(joins.take(labels).view(np.uint8) | cloth, cv2.MORPH_CLOSE, None)
    added = (joined > cloth) & (cv2.dilate(joins.take(labels).view(np.uint8), None) > 0)
    return np.where(added, np.float32(_MOST_LOG_ODDS), logits)


def without_commonest_color(logits: Floats, color: ColorImage) -> Floats:
    """For a picture that a mat is known to fill."""
    small = cv2.resize(color, logits.shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)
    is_mat = np.abs(small - np.median(small, axis=(0, 1))).max(axis=2) < 256 / _BINS
    return np.where(is_mat, np.minimum(logits, -_MOST_LOG_ODDS), logits)


def with_height_evidence(logits: Floats, levels: ColorImage, has_color: bool) -> Floats:
    """What stands well clear of the depth's noise where colour says nothing: thin white on white, or with no colour."""
    heights, measured = cv2.split(
        cv2.resize(levels[..., 3:].astype(np.float32), logits.shape, interpolation=cv2.INTER_AREA)
    )
    rise = cv2.medianBlur(heights, 3) - TABLE_LEVEL
    dips = -rise[(measured > 250) & (rise <= 0)]
    raised = rise > max(_SIGMAS * float(np.mean(dips)) if len(dips) else np.inf, _LEAST_RISE_LEVELS)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(raised.view(np.uint8))
    if count < 2:
        return logits
    layer, cloth = labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax(), logits > 0
    # Depth that is out of register with colour leaves some of the cloth bare, and says nothing here.
    inner = cv2.erode(cloth.view(np.uint8), None).view(bool)
    if reaches_edge(layer) or np.count_nonzero(layer & inner) < _REGISTERED * np.count_nonzero(inner):
        return logits
    bins = _color_bins(levels[..., :3], logits.shape)
    on_table = np.bincount(bins[~raised & (measured > 250)], minlength=_BINS**3)
    hidden = (
        layer
        & ~cloth
        & (rise < (_LAYERS_LEVELS if has_color else _HEAP_LEVELS))
        & (on_table.take(bins) > 0.01 * on_table.sum())
    )
    wide = cv2.morphologyEx(hidden.view(np.uint8), cv2.MORPH_OPEN, None)
    if np.count_nonzero(wide) < has_color * _LEAST_HIDDEN * np.count_nonzero(layer):
        return logits
    half = float(np.percentile(rise[layer], 25)) / 2
    on_layer = np.minimum(2 * _MOST_LOG_ODDS * (heights - TABLE_LEVEL - half) / half, 2 * _MOST_LOG_ODDS)
    return np.where(cv2.dilate(layer.view(np.uint8), None) > 0, np.maximum(logits, on_layer), logits)


def _color_bins(color: ColorImage, shape: tuple[int, ...]) -> Indices:
    return _bin_of(cv2.resize(color, shape[::-1], interpolation=cv2.INTER_AREA))


def _bin_of(colors: ColorImage) -> Indices:
    small = colors.astype(np.int32) * _BINS // 256
    return (small[..., 0] * _BINS + small[..., 1]) * _BINS + small[..., 2]
