"""Made-up captures of a lab's table, with their labels, after Lips et al. (2024)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from app.models.arrays import Affine, ColorImage, Floats, Mask, Pixels
from app.models.cloth.sensor import blotches
from app.models.garments.face import SIDE_PX, random_color
from app.models.garments.garment import GARMENTS, HIDDEN, UNLABELLED, random_pattern
from app.models.geometry import signed_area, similarity
from app.models.keypoints.coco import OBJECT, Example
from app.models.learning.synthetic.canvas import HEIGHT_PX, Canvas, log_uniform, projected
from app.models.learning.synthetic.capture import photographed, sensed
from app.models.learning.synthetic.draping import Drape, Simulated, folded, laid_open, lit
from app.models.learning.synthetic.materials import Materials, painted, swatches
from app.models.learning.synthetic.sewing import CutOut, cut_out, sewn
from app.models.learning.synthetic.surroundings import lay_table
from app.models.learning.synthetic.things import put_gripper, put_hand, put_robot, put_thing

_EMPTY_SHARE, _PLAIN_SHARE = 0.14, 0.24
_TOWEL_SHARE = 0.3
_POINTS_SHOW = 0.8
"""The share of a garment that must be in view for its keypoints to mean something."""
_REUSES = 40
"""How often a simulated state is dressed anew, on average."""


@dataclass(frozen=True, eq=False)
class LabelledScene:
    color: ColorImage
    height_m: Floats
    measured: Mask
    """Where there is depth."""
    cloth: Floats
    """From 0 to 1, as is `thing`. Of any cloth; the labels below are of the main one."""
    thing: Floats
    flap: Floats
    kind: str | None
    points: Floats
    outline_px: Pixels
    """Its convex hull; without a cloth, that of something that might be taken for one."""
    flat: float = -1.0
    has_masks: bool = True


class Wardrobe:
    """The cloths of made-up scenes: sewn from random patterns, or cut from the photos that have outlines."""

    def __init__(self, photos: Sequence[Example] = ()) -> None:
        self._photos = [photo for photo in photos if photo.kind and photo.outlines]
        self._simulated: list[tuple[CutOut, Simulated]] = []
        self._dressed = 0

    @cached_property
    def cuttings(self) -> tuple[list[CutOut], list[CutOut], Materials]:
        """Cloths, other things, and swatches."""
        cloths: list[CutOut] = []
        things: list[CutOut] = []
        fabrics, grounds = [], []
        for photo in self._photos:
            color, mask = photo.picture(), photo.mask()
            (things if photo.kind == OBJECT else cloths).append(cut_out(photo, color))
            fabrics += swatches(color, mask) if photo.kind != OBJECT else []
            grounds += swatches(color, ~mask)
        return cloths, things, Materials(fabrics, grounds)

    def cut(self, kind: str | None, plain: bool, rng: np.random.Generator) -> CutOut:
        """Of any kind, unless one is given."""
        photos, _, materials = self.cuttings
        if kind is None and rng.random() < _TOWEL_SHARE * (2 if plain else 1):
            kind = "towel"
        if kind is None and photos and not plain and rng.random() < 0.55:
            return photos[rng.integers(len(photos))]
        pattern = random_pattern(kind or str(rng.choice([name for name in GARMENTS if name != "towel"])), 1, rng)
        if plain:
            pattern = replace(pattern, rounding=pattern.rounding * 0.02)
        return sewn(pattern, None if plain else materials, rng)

    def drape(self, kind: str | None, plain: bool, rng: np.random.Generator, is_open: bool = False) -> Drape:
        """`is_open` leaves it as an unfolding robot would: flat, or with one corner or edge turned over."""
        state, roughness = rng.uniform(0, 0.45) if is_open else rng.random(), 0 if plain else rng.random() ** 1.3
        if state > 0.66:
            cut, simulated = self._handled(rng)
            if plain or rng.random() < 0.5:
                fabric = painted(random_color(rng), SIDE_PX, SIDE_PX) if plain else self.cut(None, False, rng).color
                cut = replace(cut, color=fabric)
            return lit(simulated.wearing(cut, 1.5 * roughness, rng), rng.uniform(0.3, 1), rng)
        cut = self.cut(kind, plain, rng)
        extent_m = rng.uniform(0.22, 0.7) / abs(signed_area(cut.outline_px)) ** 0.5 * SIDE_PX
        rumpled = state > 0.57 and not plain
        drape = laid_open(cut, extent_m, rng.uniform(2.5, 5) if rumpled else roughness, rng)
        folds = (
            0
            if state < (0.42 if plain else 0.33)
            else 1
            if is_open
            else rng.integers(3)
            if rumpled
            else rng.choice([1, 1, 1, 2, 2, 3])
        )
        for _ in range(folds):
            drape = folded(drape, max(0.0, rng.uniform(-1, 1)) if plain else rng.uniform(0.1, 1), rng)
        if rumpled:
            drape = replace(drape, flap=0 * drape.flap)
        return lit(drape, rng.uniform(0.25, 1) * (not plain or rng.random() < 0.6), rng)

    def _handled(self, rng: np.random.Generator) -> tuple[CutOut, Simulated]:
        self._dressed += 1
        if len(self._simulated) < self._dressed**0.5 + self._dressed / _REUSES:
            cut = self.cut(None, False, rng)
            self._simulated.append((cut, Simulated.of(cut, rng)))
        return self._simulated[int(len(self._simulated) * rng.random() ** 0.6)]


def random_scene(wardrobe: Wardrobe, rng: np.random.Generator) -> LabelledScene:
    plain = rng.random() < _PLAIN_SHARE
    if rng.random() < _EMPTY_SHARE:
        return scene_with(None, wardrobe, rng, plain=plain)
    span = rng.uniform(0.1, 0.45) if rng.random() < 0.28 else rng.triangular(0.4, 0.6, 1.45)
    return scene_with(wardrobe.drape(None, plain, rng), wardrobe, rng, span, plain)


def scene_with(
    drape: Drape | None,
    wardrobe: Wardrobe,
    rng: np.random.Generator,
    span: float = 0.7,
    plain: bool = False,
    zoom: int = 1,
    alone: bool = False,
) -> LabelledScene:
    """The cloth spans about this share of the picture's height. A `plain` scene is as bare as a simulator's."""
    _, shoes, materials = wardrobe.cuttings
    extent_m = drape.pixel_m * max(cv2.boundingRect((drape.cover > 0.5).view(np.uint8))[2:]) if drape else 0
    canvas = Canvas(extent_m / (HEIGHT_PX * span) or log_uniform(rng, 0.002, 0.008), rng, zoom)
    if plain and rng.random() < 0.7:
        canvas.color = painted(random_color(rng), *canvas.shape)
    else:
        lay_table(canvas, materials, rng)
    if drape and not alone and rng.random() < 0.08:
        other = wardrobe.drape(None, plain, rng)
        _lay(canvas, other, _placing(canvas, other, canvas.edge_px(rng) * 0.75 + canvas.middle_px * 0.25, rng))
    for _ in range(rng.choice([0, 0, 0, 1, 2, 5]) if drape else rng.choice([0, 1, 3, 5, 10])):
        at_px = canvas.anywhere_px(rng) if drape is None or rng.random() < 0.3 else canvas.edge_px(rng)
        if shoes and rng.random() < 0.15:
            _put_shoe(canvas, shoes[rng.integers(len(shoes))], at_px, rng)
        else:
            put_thing(canvas, materials, rng, at_px)
    points, outline_px = np.empty((0, 3)), _decoy_px(canvas, rng)
    if drape:
        room_px = np.maximum(canvas.middle_px - 0.5 * span * canvas.size_px[1], 0.04 * canvas.size_px[1])
        placing = _placing(canvas, drape, canvas.middle_px + room_px * rng.normal(0, 0.4, 2).clip(-1, 1), rng)
        if rng.random() < 0.08:
            drape = _camouflaged(drape, canvas, rng)
        outline_px = _lay(canvas, drape, placing)
        points = np.column_stack([projected(placing, drape.points[:, :2]), drape.points[:, 2]])
        if not drape.shown > _POINTS_SHOW * (0.75 if drape.kind == "towel" else 1):
            points = points[:0]
    _reach_in(canvas, materials, plain, rng)
    x, y = np.rint(points[:, :2]).astype(int).T
    in_view = (x >= 0) & (y >= 0) & (x < canvas.size_px[0]) & (y < canvas.size_px[1])
    covered = ~in_view | (canvas.thing[y * in_view, x * in_view] > 0.9)
    points[covered & (points[:, 2] > UNLABELLED), 2] = HIDDEN
    bare = plain and rng.random() < 0.6
    color, glare = (canvas.color, 0 * canvas.cloth) if bare else photographed(canvas, rng)
    height_m, measured = sensed(canvas, glare, rng)
    kind, flat = (drape.kind, drape.flat) if drape else (None, -1.0)
    return LabelledScene(
        color, height_m, measured, canvas.cloth, canvas.thing, canvas.flap, kind, points, outline_px, flat
    )


def photo_scene(photo: Example, color: ColorImage, rng: np.random.Generator) -> LabelledScene:
    """A labelled picture as it is, without depth, on its side if it is higher than wide."""
    canvas, size_px = Canvas(1, rng), np.array(photo.size_px, float)
    turn = similarity(np.pi / 2 * (size_px[1] > size_px[0]))
    scale = canvas.size_px / np.sort(size_px)[::-1]
    scale = np.minimum(scale, 1.15 * scale.min())
    placing = similarity(shift=canvas.middle_px) @ np.diag([*scale, 1]) @ turn @ similarity(shift=-size_px / 2)
    blurred = cv2.GaussianBlur(color, (0, 0), 0.4 / scale.min()) if scale.min() < 0.7 else color
    picture = cv2.warpAffine(blurred, placing[:2], canvas.size_px, borderMode=cv2.BORDER_REPLICATE)
    mask = cv2.warpAffine(photo.mask().astype(np.float32), placing[:2], canvas.size_px, borderMode=cv2.BORDER_REPLICATE)
    kind = None if photo.kind == OBJECT else photo.kind
    return LabelledScene(
        picture,
        canvas.height_m,
        np.zeros(canvas.shape, bool),
        *((mask, 0 * mask) if kind else (0 * mask, mask)),
        canvas.flap,
        kind,
        np.column_stack([projected(placing, photo.known_points[:, :2]), photo.known_points[:, 2]]),
        projected(placing, photo.extent_px) if photo.kind else _decoy_px(canvas, rng),
        flat=1.0 if photo.outlines and len(photo.known_points) else -1.0,
        has_masks=bool(photo.outlines) or photo.kind is None,
    )


def _placing(canvas: Canvas, drape: Drape, at_px: Pixels, rng: np.random.Generator) -> Affine:
    turn_rad = rng.uniform(0, 2 * np.pi) if rng.random() < 0.65 else rng.integers(4) * np.pi / 2 + rng.normal(0, 0.06)
    x, y, w, h = cv2.boundingRect((drape.cover > 0.5).view(np.uint8))
    laying = similarity(turn_rad, at_px, drape.pixel_m / canvas.pixel_m) @ similarity(shift=(-x - w / 2, -y - h / 2))
    return canvas.from_above @ laying


def _lay(canvas: Canvas, drape: Drape, placing: Affine, cloth: bool = True) -> Pixels:
    """Gives its convex hull."""
    contours, _ = cv2.findContours((drape.cover > 0.5).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull_px = projected(placing, cv2.convexHull(np.vstack(contours)).reshape(-1, 2))
    if (part := canvas.around(hull_px)) is None:
        return hull_px
    cut, corner_px = part
    to_part, size_px = similarity(shift=-corner_px) @ placing, canvas.cloth[cut].shape[::-1]
    blur = max(1, round(canvas.pixel_m / drape.pixel_m)) | 1
    color, cover, height_m, flap = (
        cv2.warpPerspective(picture, to_part, size_px)
        for picture in (
            cv2.blur(drape.color, (blur, blur)),
            cv2.blur(drape.cover, (blur, blur)),
            drape.height_m,
            drape.flap,
        )
    )
    canvas.lay(cover, color, height_m, cut, cloth)
    axes = np.diff(projected(placing, SIDE_PX / 2 + np.array([(1, 0), (0, 0), (0, 1)])), axis=0) * [[-1], [1]]
    flap[..., 1:] = flap[..., 1:] @ axes
    canvas.flap[cut] += flap
    return np.clip(hull_px, 0, canvas.size_px)


def _camouflaged(drape: Drape, canvas: Canvas, rng: np.random.Generator) -> Drape:
    """Nearly in the table's colour, as white on white."""
    table, own = canvas.color[::8, ::8].mean(axis=(0, 1)), drape.color[drape.cover > 0.5].mean(axis=0)
    contrast = rng.uniform(0.6, 1)
    offset = table + rng.choice([-1, 1]) * (3 + 20 * rng.random() ** 1.3) + rng.normal(0, 2, 3) - contrast * own
    return replace(drape, color=cv2.transform(drape.color, np.column_stack([contrast * np.eye(3), offset])))


def _put_shoe(canvas: Canvas, shoe: CutOut, at_px: Pixels, rng: np.random.Generator) -> None:
    drape = laid_open(shoe, rng.uniform(0.22, 0.4), 0, rng)
    dome = np.sqrt(cv2.distanceTransform(shoe.cover, cv2.DIST_L2, 3) / 25).clip(0, 1)
    height_m = dome * (rng.uniform(0.04, 0.11) + 0.015 * blotches(rng, SIDE_PX, SIDE_PX, 40))
    _lay(canvas, replace(drape, height_m=height_m), _placing(canvas, drape, at_px, rng), cloth=False)


def _reach_in(canvas: Canvas, materials: Materials, plain: bool, rng: np.random.Generator) -> None:
    """What may lie or hang over the cloth."""
    for _ in range(rng.choice([0, 1, 2], p=[0.7, 0.22, 0.08])):
        put_robot(canvas, rng)
    near_px, what = canvas.middle_px * rng.normal(1, 0.35, 2), rng.random()
    if what < 0.06:
        put_hand(canvas, rng, near_px)
    elif what < 0.12:
        put_thing(canvas, materials, rng, near_px)
    elif what < (0.35 if plain else 0.15):
        put_gripper(canvas, rng, near_px)


def _decoy_px(canvas: Canvas, rng: np.random.Generator) -> Pixels:
    contours, _ = cv2.findContours((canvas.thing > 0.5).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if contours and rng.random() < 0.65:
        return max(contours, key=cv2.contourArea)[:, 0].astype(float)
    reach_px = rng.uniform(0.1, 0.5) * canvas.size_px[1]
    return canvas.middle_px * rng.normal(1, 0.3, 2) + reach_px * rng.uniform(0.5, 1) * np.array(
        [(-1, -1), (1, -1), (1, 1)]
    )
