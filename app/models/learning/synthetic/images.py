"""Made-up pictures of garments with their labels, after Lips et al. (2024)."""

from pathlib import Path

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Mask, Pixels, Points3
from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.cloth import Cloth
from app.models.cloth.mesh import from_outline
from app.models.cloth.pbd_kernels import vertex_normals
from app.models.cloth.random_states import draped
from app.models.cloth.raster import rasterise
from app.models.garments.face import to_face
from app.models.garments.garment import DETECTED, HIDDEN, UNLABELLED, VISIBLE, papers_order, random_pattern
from app.models.garments.patterns import Pattern
from app.models.geometry import lifted, similarity, transform
from app.models.keypoints.coco import ANY_CLOTH, Example, outlines_of
from app.models.learning.synthetic.materials import Materials, shaded
from app.models.learning.synthetic.sewing import sewn_face
from app.models.learning.synthetic.surroundings import photographed, put_thing, table

SIZE_PX = 512, 256
SHARES: dict[str | None, float] = {name: kind.training_share for name, kind in DETECTED.items()}
SHARES |= {ANY_CLOTH: 0.09, None: 0.09}
_NEIGHBOURHOOD_M = 0.02
"""A keypoint is visible if any cloth this near to it is: the paper's two rings of 1 cm edges."""


def synthetic_picture(
    kind: str | None, materials: Materials, rng: np.random.Generator, path: Path
) -> tuple[ColorImage, Example]:
    """The labels name `path`, but nothing is written."""
    color = table(materials, rng, *SIZE_PX[::-1])
    for _ in range(rng.integers(6) if kind else rng.choice([0, 4, 12, 40])):
        put_thing(color, rng, 40 if kind else 60)
    if kind is None:
        return photographed(color, rng), Example(path, SIZE_PX)
    pattern = random_pattern(kind if kind in DETECTED else str(rng.choice(list(DETECTED))), rng.uniform(0.3, 0.6), rng)
    view = _View(pattern, draped(pattern, rng, heap=kind == ANY_CLOTH), rng)
    mask = view.paint(color, sewn_face(pattern, materials, rng), rng)
    if rng.random() < 0.2:
        mask &= ~put_thing(color, rng, 22)
    points = view.keypoints(mask) if kind in DETECTED else np.empty((0, 3))
    return photographed(color, rng), Example(path, SIZE_PX, kind, points, outlines_of(mask))


class _View:
    """The cloth through a random camera: how near it is, which part, how high and how lit, for each pixel."""

    def __init__(self, pattern: Pattern, cloth: Cloth, rng: np.random.Generator) -> None:
        outline_m, self._flat_keypoints_m = pattern.rounded()
        skin = from_outline(outline_m, 400)
        flat_m, self._pattern = np.vstack([skin.rest_m, self._flat_keypoints_m]), pattern
        normals = vertex_normals(cloth.positions_m, cloth.mesh.triangles.astype(np.uint32))
        sun = lifted(rng.normal(0, 0.5, 2), 1.0)
        light = 1 + rng.uniform(0.3, 0.8) * (np.abs(normals @ sun) - 1) / np.linalg.norm(sun)
        light *= np.where(normals[:, 2] < 0, rng.uniform(0.85, 1.12), 1)
        carried = cloth.mesh.carry(flat_m, np.column_stack([cloth.surface_m, light]))
        turned_m = transform(similarity(rng.uniform(0, 2 * np.pi)), carried[:, :2] - carried[:, :2].mean(axis=0))
        pixels, depths_m = _framed(lifted(turned_m + _ripples_m(flat_m, rng), carried[:, 2]), pattern.size_m, rng)
        self._keypoints_px = pixels[len(skin.rest_m) :]
        low = np.clip(pixels.min(axis=0) - 10, 0, SIZE_PX).astype(int)
        high = np.clip(pixels.max(axis=0) + 10, 0, SIZE_PX).astype(int)
        self._cut = np.s_[low[1] : high[1], low[0] : high[0]]
        self._seen = np.zeros((*(high - low)[::-1], 5), np.float32)
        values = np.column_stack([1 / depths_m, flat_m, carried[:, 2:]])
        rasterise(pixels - low, values, skin.triangles.astype(np.int64), self._seen)

    def paint(self, color: ColorImage, face: ColorImage, rng: np.random.Generator) -> Mask:
        covered, flat_m = self._seen[..., 0] > 0, self._seen[..., 1:3]
        heights_m, light = self._seen[..., 3].copy(), self._seen[..., 4]
        on_face = to_face(self._pattern, flat_m).astype(np.float32)
        shown = cv2.copyTo(
            cv2.remap(face, on_face, None, cv2.INTER_LINEAR), covered.view(np.uint8), color[self._cut].copy()
        )
        slant = np.column_stack([np.eye(2), rng.normal(0, 1.5, 2)])
        higher_m = cv2.GaussianBlur(cv2.warpAffine(heights_m, slant, covered.shape[::-1]), (0, 0), rng.uniform(0.8, 3))
        shadow = np.clip((higher_m - heights_m) * 250, 0, 1) * rng.uniform(0.1, 0.55)
        jumps_m = cv2.morphologyEx(flat_m.copy(), cv2.MORPH_GRADIENT, np.ones((2, 2))).max(axis=2)
        rim = (jumps_m > 0.08 * self._pattern.size_m) * covered * rng.uniform(0, 0.25)  # the edge of a layer
        color[self._cut] = shaded(shown, np.where(covered, light, 1) * (1 - shadow) * (1 - rim))
        mask = np.zeros(color.shape[:2], bool)
        mask[self._cut] = covered
        return mask

    def keypoints(self, mask: Mask) -> Floats:
        in_view_m = self._seen[..., 1:3][mask[self._cut]]
        nearest_m = np.array([np.abs(in_view_m @ (1, 1j) - at).min() for at in self._flat_keypoints_m @ (1, 1j)])
        points = np.column_stack([self._keypoints_px, np.where(nearest_m < _NEIGHBOURHOOD_M, VISIBLE, HIDDEN)])
        points = points[papers_order(self._pattern.kind, self._keypoints_px)]
        points[((points[:, :2] < 0) | (points[:, :2] > np.subtract(SIZE_PX, 1))).any(axis=1)] = UNLABELLED
        return points


def _ripples_m(flat_m: Floats, rng: np.random.Generator) -> Floats:
    """Real hems wander."""
    waves = np.sin(flat_m @ rng.normal(0, 22, (2, 6)) + rng.uniform(0, 2 * np.pi, 6))
    return waves @ rng.normal(0, 0.002 * rng.choice([0, 0.5, 1]), (6, 2))


def _framed(points_m: Points3, size_m: float, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """Pixels and depths in a camera on a cap above the cloth, which spans half of the picture's height or more."""
    pose = looking_down(size_m * rng.uniform(1.4, 3), 0.7 * rng.random() ** 1.5, rng.uniform(0, 2 * np.pi))
    lens = Intrinsics.centred(*SIZE_PX, 1.0)
    seen_m = Viewpoint(lens, pose).to_camera(points_m)
    pixels = lens.project(seen_m)
    pixels = (pixels - pixels.min(axis=0)) * SIZE_PX[1] * rng.uniform(0.5, 1.0) / np.ptp(pixels, axis=0).max()
    room_px = SIZE_PX - pixels.max(axis=0)
    return pixels + room_px * (rng.uniform(0.2, 0.8), rng.uniform(0, 1)) + rng.normal(0, 2, 2), seen_m[:, 2]
