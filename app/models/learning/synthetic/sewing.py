"""A flat garment as a picture: sewn from a pattern, with prints, seams and hems, or cut out of a photo."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Pixels
from app.models.garments.face import SIDE_PX, Face, random_color, to_face
from app.models.garments.garment import GARMENTS, VISIBLE
from app.models.garments.patterns import Pattern
from app.models.geometry import lifted, similarity, transform
from app.models.keypoints.coco import Example
from app.models.keypoints.crops import Crop
from app.models.learning.synthetic.canvas import fine
from app.models.learning.synthetic.materials import Materials, painted, scribble, shaded
from app.models.perception.morphology import filled, shrunk


@dataclass(frozen=True, eq=False)
class CutOut:
    """Upright in a square of `SIDE_PX`, whose colours go on beyond its outline."""

    kind: str
    color: ColorImage
    outline_px: Pixels
    points: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """(keypoints, 3): x, y and visibility; none where they are not known."""

    @property
    def cover(self) -> ColorImage:
        blank = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
        return cv2.fillPoly(blank, [fine(self.outline_px)], 255, shift=3)


def sewn(pattern: Pattern, materials: Materials | None, rng: np.random.Generator) -> CutOut:
    """Without materials it is of one colour and has no seams, as simulators draw cloth."""
    outline_px, points_px = (to_face(pattern, part) for part in pattern.rounded())
    if materials is None:
        color = painted(random_color(rng), SIDE_PX, SIDE_PX)
        hem = cv2.polylines(
            np.ones(color.shape[:2], np.float32), [fine(outline_px)], True, rng.uniform(0.85, 1.1), 6, shift=3
        )
        color = shaded(color, cv2.blur(np.minimum(hem, 1), (7, 7)))
        return CutOut(pattern.kind, color, outline_px, lifted(points_px, VISIBLE))
    kind, face = GARMENTS[pattern.kind], Face(pattern, materials.fabric(rng, SIDE_PX, SIDE_PX), rng)
    if rng.random() < kind.print_share:
        scribble(face.color, np.array([0.5, 0.45]) * SIDE_PX, rng.uniform(15, 55), rng)
    kind.sew(face, rng)
    face.seam(outline_px, width=2)
    return CutOut(
        pattern.kind, shaded(face.color, cv2.blur(face.light, (2, 2))), outline_px, lifted(points_px, VISIBLE)
    )


def cut_out(photo: Example, color: ColorImage) -> CutOut:
    assert photo.kind
    outline_px = max(photo.outlines, key=len).astype(float)
    scale = 0.9 * SIDE_PX / np.ptp(outline_px, axis=0).max()
    from_photo = similarity(0, SIDE_PX / 2 - scale * (outline_px.min(axis=0) + outline_px.max(axis=0)) / 2, scale)
    points = np.column_stack([transform(from_photo, photo.known_points[:, :2]), photo.known_points[:, 2]])
    found = CutOut(photo.kind, Crop(from_photo, SIDE_PX).of(color), transform(from_photo, outline_px), points)
    # Its rim has some of the floor's colour, by which a network would know a cut-out.
    inner = shrunk(found.cover > 0, 2)
    found.color[~inner] = filled(found.color, inner)[~inner]
    return found
