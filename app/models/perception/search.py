"""Finding the cloth in a glimpse: the largest thing that lies on the table and is not a mat."""

import numpy as np

from app.models.arrays import Floats, Mask
from app.models.perception import backdrop
from app.models.perception.glimpse import Glimpse
from app.models.perception.rasters import border, filled, grown, opened, pieces, shrunk, solid

MIN_CLOTH_SHARE = 0.0015
_MAT_SHARE = 0.5
_MIN_STEP_M = 0.0007
_EDGE_DISCOUNT = 0.15


def find_cloth(glimpse: Glimpse, empty: Glimpse | None, region: Mask, clicked: Mask) -> tuple[Mask, Mask] | None:
    """The cloth, and the part of it that colour tells from the table; None if there is none.

    Colour leads, being sharper and steadier. Depth adds what colour misses, where it agrees on what colour found.
    """
    usable = region & glimpse.on_table
    high = glimpse.cut_out
    if glimpse.height_m is not None:
        known_table = empty is not None and empty.height_m is not None
        high = backdrop.raised(glimpse.height_m - empty.height_m if known_table else glimpse.height_m)  # type: ignore[union-attr,operator]
    colored = None if glimpse.color is None else _by_color(glimpse, empty, usable, clicked, high)
    if colored is None:
        cloth = None if high is None else _likeliest(high & usable, glimpse, clicked, edge_counts=glimpse.color is None)
        return None if cloth is None else (cloth, np.zeros_like(cloth))
    if high is not None and high[colored].mean() > 0.85:
        whole = solid(pieces((high & usable) | colored, most=1)[0])
        missed = opened(whole & ~grown(colored, 1), 1)
        if (
            whole[colored].all()
            and missed.sum() > 0.05 * colored.sum()
            and not _has_mat_between(glimpse, colored, missed)
        ):
            return whole, colored
    return colored, colored


def _has_mat_between(glimpse: Glimpse, colored: Mask, missed: Mask) -> bool:
    return bool(missed[grown(colored, 3) & ~grown(colored, 2)].mean() > 0.95)


def _by_color(glimpse: Glimpse, empty: Glimpse | None, usable: Mask, clicked: Mask, high: Mask | None) -> Mask | None:
    assert glimpse.color is not None
    shade = backdrop.shades(glimpse.color)
    if empty is not None and empty.color is not None:
        unlike = backdrop.changed(shade, backdrop.shades(empty.color))
    else:
        unlike = ~backdrop.colored_like_table(shade, glimpse.on_table)
        thing = _likeliest(unlike & glimpse.on_table, glimpse, clicked)
        on_mat = None if thing is None else _on_mat(thing, shade, glimpse, clicked)
        unlike = unlike if on_mat is None else on_mat
    cloth = _likeliest(_without_shadows(unlike & usable, ~unlike, glimpse, high), glimpse, clicked)
    return cloth


def _likeliest(found: Mask, glimpse: Glimpse, clicked: Mask, edge_counts: bool = True) -> Mask | None:
    """The piece that was clicked, or else the largest. One at the picture's edge or the table's is often clutter."""
    closed = shrunk(grown(opened(found, 1) | (found & clicked), 1), 1)
    things = [solid(piece) for piece in pieces(closed, MIN_CLOTH_SHARE * found.size)]
    edge = border(found.shape) | grown(~glimpse.on_table, 2)
    middle = ~border(found.shape, min(found.shape) // 6)

    def merit(thing: Mask) -> float:
        if (thing & clicked).any():
            return float(found.size + thing.sum())
        if not (thing & edge).any():
            return float(thing.sum())
        rim = grown(thing, 1) & ~shrunk(thing, 1)
        is_clutter = not (thing & middle).any() or (~glimpse.on_table)[rim].mean() > 0.25 and thing.mean() < 0.1
        return 0.0 if is_clutter else _EDGE_DISCOUNT * float(thing.sum())

    merits = [merit(thing) for thing in things]
    return things[int(np.argmax(merits))] if any(merits) else None


def _on_mat(thing: Mask, shade: Floats, glimpse: Glimpse, clicked: Mask) -> Mask | None:
    """What lies on `thing`, if that is a mat: a plain surface that fills the view or holds something raised."""
    rim = shrunk(thing, 2) & ~shrunk(thing, 4)
    if not rim.any():
        return None
    rim_shade = np.median(shade[rim], axis=0)
    fills_view = thing.mean() > _MAT_SHARE
    if not fills_view and (backdrop.distance(shade[thing] - rim_shade) < 10).mean() > 0.98:
        return None
    surface = thing & backdrop.colored_like(shade, rim_shade)
    if surface[rim].mean() < 0.8 or (shrunk(surface, 1) & clicked).any():
        return None
    inside = solid(surface) & ~surface
    held = next(iter(pieces(opened(inside, 1), MIN_CLOTH_SHARE * thing.size, most=1)), None)
    if glimpse.height_m is None:
        return inside if fills_view else None
    if held is not None and _step_m(held, glimpse) > max(
        _MIN_STEP_M, float(np.std(glimpse.height_m[shrunk(surface, 2)] if shrunk(surface, 2).any() else 1))
    ):
        return inside
    return (
        inside
        if fills_view and (held is not None and held.mean() > 0.02 or True) and _step_m(thing, glimpse) < _MIN_STEP_M
        else None
    )


def _step_m(thing: Mask, glimpse: Glimpse) -> float:
    """How far a thing stands above what is right around it."""
    assert glimpse.height_m is not None
    around = grown(thing, 4) & ~grown(thing, 1) & glimpse.on_table
    within = thing & ~shrunk(thing, 6)
    return float(np.median(glimpse.height_m[within]) - np.median(glimpse.height_m[around])) if around.any() else 0.0


def _without_shadows(unlike: Mask, table: Mask, glimpse: Glimpse, high: Mask | None) -> Mask:
    """Drop what is only a darker table, unless it is raised, or is wide and depth cannot speak against it."""
    assert glimpse.color is not None
    color = glimpse.color.astype(np.float32)
    table_color = filled(color, shrunk(table, 1))[unlike]
    dim = np.zeros_like(unlike)
    dim[unlike] = backdrop.beyond_shadow(color[unlike], table_color) < 4 + 0.05 * backdrop.distance(table_color)
    sure = opened(unlike & ~dim, 1)
    if sure.sum() < MIN_CLOTH_SHARE * sure.size:
        return unlike
    if high is not None and high[sure].mean() > 0.85:
        return unlike & (~dim | high)
    return unlike & (~dim | opened(dim, 3) & (dim.sum() > sure.sum() / 2))
