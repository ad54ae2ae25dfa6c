"""The judge's calls and a policy's choices, in the words that the console and figures share."""

import math

import numpy as np

from app.models.arrays import Points2
from app.models.layers import HeatLayer, with_one_place_map
from app.models.proposal import Call, Proposal

_NEAR_PEAK_M = 0.03
"""A heatmap's cells are about a third of this."""


def call_title(call: Call, flattening: bool) -> str:
    if call is Call.FOLD:
        return "To flatten" if flattening else "To fold"
    if call is Call.REFINE:
        return "Not flat yet" if flattening else "To refine"
    return call.capitalize()


def why_off_peak(proposal: Proposal) -> str | None:
    """None where every pick and place lies near its heatmap's peak."""
    maps = [layer for layer in with_one_place_map(proposal.layers) if isinstance(layer, HeatLayer)]
    strays = []
    for number, move in enumerate(proposal.moves, start=1):
        for role, point_m in (("pick", move.pick_m), ("place", move.place_m)):
            peaks_m = [_peak_m(layer) for layer in maps if layer.role == role]
            if (gap_m := min((math.dist(peak_m, point_m[:2]) for peak_m in peaks_m), default=0.0)) > _NEAR_PEAK_M:
                strays.append(f"{role}{f' {number}' * (len(proposal.moves) > 1)} by {1000 * gap_m:.0f} mm")
    if not strays:
        return None
    why = f"The policy went by {proposal.criterion}." if proposal.criterion else "The policy gave no reason."
    return f"Off the heatmap's peak: {', '.join(strays)}. {why}"


def _peak_m(layer: HeatLayer) -> Points2:
    return layer.grid.to_table(np.unravel_index(layer.heat.argmax(), layer.heat.shape)[::-1])
