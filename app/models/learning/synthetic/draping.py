"""A cut-out as it may lie, seen from above: open, folded, rumpled, or as the simulator has left it."""

from dataclasses import dataclass, field, replace
from functools import cache

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Indices, Pixels, Points3
from app.models.cloth.cloth import Fabric
from app.models.cloth.folds import random_fold, random_kind
from app.models.cloth.mesh import from_outline
from app.models.cloth.overhead import coverage
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.random_states import crumple, wrinkle
from app.models.cloth.raster import rasterise
from app.models.cloth.sensor import blotches
from app.models.garments.face import SIDE_PX, random_color
from app.models.garments.garment import HIDDEN, VISIBLE
from app.models.geometry import signed_area
from app.models.learning.synthetic.canvas import fine, log_uniform
from app.models.learning.synthetic.materials import painted, shaded
from app.models.learning.synthetic.sewing import CutOut

_PARTICLES, _SKIN_POINTS = 330, 500
_OPEN, _NOT_OPEN = 0.975, 0.94
"""Shares of the flat area in view. Between them, whether it lies flat is left unlabelled."""
_PIXELS = np.dstack(np.meshgrid(*[np.arange(SIDE_PX, dtype=np.float32)] * 2))


@dataclass(frozen=True, eq=False)
class Drape:
    """Pictures of `SIDE_PX`."""

    kind: str
    color: ColorImage
    cover: Floats
    height_m: Floats
    pixel_m: float
    points: Floats
    shown: float
    """The share of its flat area that is in view; NaN where that is not known."""
    flap: Floats = field(default_factory=lambda: np.zeros((SIDE_PX, SIDE_PX, 3), np.float32))
    """Whether it is on the flap that was folded last, and the way in pixels to where it lay before."""

    @property
    def flat(self) -> float:
        """1, 0, or -1 for no label."""
        return 1.0 if self.shown > _OPEN else 0.0 if self.shown < _NOT_OPEN else -1.0


def laid_open(cut: CutOut, extent_m: float, roughness: float, rng: np.random.Generator) -> Drape:
    """Its hems wander and it has wrinkles, up to a `roughness` of 1. From about 3 it is rumpled."""
    pixel_m, sizes_px = extent_m / SIDE_PX, (rng.uniform(70, 160), rng.uniform(14, 40))
    shift = sum(
        cv2.merge([blotches(rng, SIDE_PX, SIDE_PX, size) for _ in "xy"]) * np.float32(size * share * roughness)
        for size, share in zip(sizes_px, (0.028, 0.025), strict=True)
    )
    gathering = 1 + 0.06 * max(0.0, roughness - 1) * rng.random(2)
    source = ((_PIXELS - SIDE_PX / 2) * gathering + SIDE_PX / 2 + shift).astype(np.float32)
    color, cover = (
        cv2.remap(picture, source, None, cv2.INTER_LINEAR, borderMode=border)
        for picture, border in ((cut.color, cv2.BORDER_REPLICATE), (cut.cover, cv2.BORDER_CONSTANT))
    )
    points = cut.points.copy()
    for _ in range(3):  # each goes to the pixel that shows it
        x, y = np.clip(np.rint(points[:, :2]), 0, SIDE_PX - 1).astype(int).T
        points[:, :2] += (cut.points[:, :2] - source[y, x]) / gathering + (np.column_stack([x, y]) - points[:, :2])
    height_m = log_uniform(rng, 0.0008, 0.009) + _wrinkles(rng) * np.float32(0.006 * extent_m * roughness**1.4)
    shown = (1.0 if len(points) else np.nan) if roughness <= 1 else np.nan if roughness < 2.5 else 0.7
    return Drape(cut.kind, color, cover.astype(np.float32) / 255, height_m, pixel_m, points, shown)


def folded(drape: Drape, rounding: float, rng: np.random.Generator) -> Drape:
    """Over a straight crease, which swells with `rounding` from 0 to 1."""
    inside = _PIXELS[::3, ::3][drape.cover[::3, ::3] > 0.5]
    turn_rad = rng.integers(8) * np.pi / 4 + rng.normal(0, rng.choice([0.03, 0.15, 0.5]))
    outward = np.array([np.cos(turn_rad), np.sin(turn_rad)], np.float32)
    along = inside @ outward
    crease = float(
        along.max() - np.ptp(along) * rng.choice([rng.uniform(0.1, 0.45), rng.uniform(0.42, 0.5)], p=[0.8, 0.2])
    )
    beyond = _PIXELS @ outward - np.float32(crease)
    back = -2 * beyond[..., None] * outward
    kept = np.clip(0.5 - beyond, 0, 1)
    color, cover, under_m = (
        cv2.remap(picture, _PIXELS + back, None, cv2.INTER_LINEAR)
        for picture in (drape.color, drape.cover, drape.height_m)
    )
    top, below = cover * kept, drape.cover * kept
    if rng.random() < 0.2:  # another colour on the back
        kept_share = rng.random()
        color = cv2.addWeighted(color, kept_share, painted(random_color(rng), SIDE_PX, SIDE_PX), 1 - kept_share, 0)
    swell = np.exp(-np.square(beyond / np.float32(rng.uniform(4, 16)) + 0.7)) * np.float32(rounding * 0.012)
    if is_under := rng.random() < 0.08:
        color = cv2.blendLinear(drape.color, color, below + 1e-4, top * (1 - below))
    else:
        color = cv2.blendLinear(color, drape.color, top, (1 - top) * below + 1e-4)
    height_m = drape.height_m * below + (under_m + swell) * top
    on_flap = (top > 0.5).astype(np.float32)[..., None] * (not is_under)
    points, over = drape.points.copy(), drape.points[:, :2] @ outward - crease
    x, y = np.clip(np.rint(points[:, :2]), 0, SIDE_PX - 1).astype(int).T
    points[(over <= 0) & (cv2.erode(top, None, iterations=3)[y, x] > 0.5) & (points[:, 2] > 0), 2] = HIDDEN
    points[:, :2] -= 2 * np.outer(np.maximum(over, 0), outward)
    cover = np.maximum(top, below)
    shown = float(np.nan_to_num(drape.shown, nan=_OPEN) * cover.sum() / drape.cover.sum())
    flap = np.dstack([on_flap, back * on_flap])
    return replace(drape, color=color, cover=cover, height_m=height_m, points=points, shown=shown, flap=flap)


@dataclass(frozen=True, eq=False)
class Simulated:
    """A cut-out's mesh after some handling. It takes long to make, and can wear any fabric."""

    triangles: Indices
    face_px: Pixels
    """Of its vertices, and then of its keypoints."""
    positions_m: Points3
    back_m: Points3
    """To where each lay before the last fold; 0 in a heap."""
    shown: float

    @classmethod
    def of(cls, cut: CutOut, rng: np.random.Generator) -> Simulated:
        pixel_m = rng.uniform(0.25, 0.65) / abs(signed_area(cut.outline_px)) ** 0.5
        outline_m = (cut.outline_px - SIDE_PX / 2) * pixel_m
        coarse_m = cv2.approxPolyDP(outline_m.astype(np.float32), 3 * pixel_m, True)[:, 0]
        fabric = Fabric(rng.uniform(0.0015, 0.007), 2 ** rng.uniform(-1, 1.5), 2 ** rng.uniform(-1, 0.5))
        cloth, skin = ParticleCloth(from_outline(coarse_m, _PARTICLES), fabric), from_outline(outline_m, _SKIN_POINTS)
        before_m, handling = None, rng.random()
        if handling < 0.45:
            crumple(cloth, rng, 0.5 if rng.random() < 0.5 else rng.uniform(0.55, 0.95))
        elif handling < 0.55:
            wrinkle(cloth, rng, rng.uniform(0.3, 1.5))
        else:
            for _ in range(rng.choice([1, 1, 2, 2, 3])):
                before_m = cloth.surface_m
                cloth.fold(*random_fold(cloth.positions_m[:, :2], cloth.mesh.size_m, random_kind(rng), rng))
        rest_m, surface_m = np.vstack([skin.rest_m, (cut.points[:, :2] - SIDE_PX / 2) * pixel_m]), cloth.surface_m
        back_m = 0 * surface_m if before_m is None else before_m - surface_m
        carried = cloth.mesh.carry(rest_m, np.hstack([surface_m, back_m]))
        return cls(
            skin.triangles.astype(np.int64),
            rest_m / pixel_m + SIDE_PX / 2,
            carried[:, :3],
            carried[:, 3:],
            coverage(cloth),
        )

    def wearing(self, cut: CutOut, roughness: float, rng: np.random.Generator) -> Drape:
        low_m, high_m = self.positions_m[:, :2].min(axis=0), self.positions_m[:, :2].max(axis=0)
        pixel_m = float((high_m - low_m).max()) / (0.9 * SIDE_PX)
        pixels = (self.positions_m[:, :2] - (low_m + high_m) / 2) / pixel_m + SIDE_PX / 2
        seen = np.zeros((SIDE_PX, SIDE_PX, 5), np.float32)
        values = np.column_stack([np.maximum(self.positions_m[:, 2], 1e-4), self.face_px, self.back_m[:, :2] / pixel_m])
        rasterise(pixels, values, self.triangles, seen)
        cover, on_face, back = (seen[..., 0] > 0).astype(np.float32), seen[..., 1:3].copy(), seen[..., 3:]
        color, wrinkles = (cv2.remap(each, on_face, None, cv2.INTER_LINEAR) for each in (cut.color, _wrinkles(rng)))
        height_m = cv2.GaussianBlur(seen[..., 0].copy(), (0, 0), 1) + wrinkles * np.float32(0.005 * roughness)
        on_flap = (np.square(back) @ np.ones(2, np.float32) > (0.06 * SIDE_PX) ** 2)[..., None].astype(np.float32)
        first = len(pixels) - len(cut.points)
        gaps_px = np.abs(on_face[::3, ::3].reshape(-1, 1, 2) @ (1, 1j) - self.face_px[first:] @ (1, 1j)).min(axis=0)
        points = np.column_stack([pixels[first:], np.where(gaps_px < 8, VISIBLE, HIDDEN)])
        color[cover == 0] = cut.color[SIDE_PX // 2, SIDE_PX // 2]
        return Drape(
            cut.kind, color, cover, height_m, pixel_m, points, self.shown, np.dstack([on_flap, back * on_flap])
        )


def lit(drape: Drape, strength: float, rng: np.random.Generator) -> Drape:
    """By a lamp from one side, and darker in its hollows."""
    height = drape.height_m * drape.cover / np.float32(drape.pixel_m)
    across, down = (cv2.Sobel(height, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    lamp = rng.normal(0, 0.6, 2).tolist()
    facing = (1 + lamp[0] * across + lamp[1] * down) / np.sqrt(1 + across * across + down * down)
    hollow = np.clip((cv2.blur(height, (15, 15)) - height) * rng.uniform(0.1, 0.5), 0, 0.6)
    light = np.clip(1 + strength * (facing - 1 - hollow), 0.2, 1.4)
    return replace(drape, color=shaded(drape.color, cv2.blur(light, (2, 2))))


def _wrinkles(rng: np.random.Generator) -> Floats:
    """Heights of about 0 to 1."""
    placing = cv2.getRotationMatrix2D(rng.uniform(0, SIDE_PX, 2), rng.uniform(0, 360), log_uniform(rng, 0.6, 1.7))
    sheet = _wrinkle_sheet(int(rng.integers(100)))
    return cv2.warpAffine(sheet, placing, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REFLECT)


@cache
def _wrinkle_sheet(number: int, side: int = 320) -> Floats:
    """Ridges that curve and fade, running more or less alike, over a fine crumple."""
    rng, sheet = np.random.default_rng(number), np.zeros((side, side), np.float32)
    heading, disorder = rng.uniform(0, np.pi), rng.uniform(0.2, 1.5)
    for width_px in (1.2, 2.5, 5.0):
        ridges = np.zeros_like(sheet)
        for _ in range(rng.integers(4, 50)):
            turns = heading + rng.normal(0, disorder) + np.cumsum(rng.normal(rng.normal(0, 0.06), 0.08, 12))
            line = rng.uniform(0, side, 2) + rng.uniform(3, 12) * np.cumsum([np.cos(turns), np.sin(turns)], axis=1).T
            cv2.polylines(ridges, [fine(line)], False, rng.uniform(0.4, 1), 2, shift=3)
        fading = np.clip(0.7 + 0.5 * blotches(rng, side, side, 35), 0, 2)
        sheet += cv2.GaussianBlur(ridges, (0, 0), width_px) * fading * np.float32(0.3 * width_px**1.6)
    return sheet + np.float32(rng.uniform(0, 0.25)) * np.abs(blotches(rng, side, side, rng.uniform(8, 25)))
