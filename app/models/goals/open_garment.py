"""A garment lying open on the table, once its keypoints have been found and believed."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.models.arrays import Points2
from app.models.cloth.cloth import Cloth
from app.models.cloth.mesh import Mesh
from app.models.garments.garment import GARMENTS, NoGarment, mirrored
from app.models.geometry import iou, lifted
from app.models.goals.recipe import Marks
from app.models.keypoints.detector import Detector
from app.models.observation import Observation

_LEAST_SCORE = 0.15
_THICKEST_M = 0.025
_LEAST_IOU = 0.85
_STOUT_PERIMETER = 5.5
"""In cloth sizes: that of a T-shirt or shorts, at most."""
_MOST_LOPSIDED = 0.15
"""How far a point may be from its partner's mirror image, in cloth sizes."""


@dataclass(frozen=True, eq=False)
class Garment:
    kind: str
    points_m: Points2
    """On the table, in the order of the kind's names."""

    @classmethod
    def find(cls, observation: Observation, detector: Detector, wanted: str | None = None) -> Garment:
        if observation.frame.color is None:
            raise NoGarment("Keypoints are found in colour, and this frame has none.")
        height_m = np.median(observation.height_m[observation.mask])
        if height_m > _THICKEST_M:
            raise NoGarment(f"What lies there is {1000 * height_m:.0f} mm high, which no open cloth is.")
        outline_px = observation.viewpoint.to_pixels(lifted(observation.outline_m, height_m))
        found = detector.detect(observation.frame.color, cloth_px=outline_px)
        if found.kind not in GARMENTS:
            *others, last = (kind.title for kind in GARMENTS.values())
            raise NoGarment(
                f"This cloth is no {', '.join(others)} or {last}, so no garment's recipe fits it. "
                "It can be flattened, or folded to a picture."
            )
        if wanted and wanted != found.kind:
            looks_like = GARMENTS[found.kind].with_article
            raise NoGarment(f"The recipe is for {GARMENTS[wanted].with_article}, but this looks like {looks_like}.")
        if missing := [
            name for name, score in zip(found.names, found.points[:, 2], strict=True) if score < _LEAST_SCORE
        ]:
            raise NoGarment(
                f"{', '.join(missing)} of the {GARMENTS[found.kind].title} cannot be seen. Lay it open and flat."
            )
        garment = cls(found.kind, observation.viewpoint.to_table(found.points[:, :2], height_m)[:, :2])
        if flaw := garment._flaw(observation):
            raise NoGarment(
                f"The keypoints make no plausible {GARMENTS[found.kind].title}: {flaw}. Lay it open and flat."
            )
        return garment

    def marks_on(self, cloth: Cloth) -> Marks:
        """Pinned to the fabric of a simulated cloth that lies as the garment does, to be carried along by its folds."""
        lying = Mesh(cloth.positions_m[:, :2].astype(float), cloth.mesh.triangles)
        rest_m = lying.carry(self.points_m, cloth.mesh.rest_m)
        return dict(zip(GARMENTS[self.kind].keypoints, rest_m, strict=True))

    def _flaw(self, observation: Observation) -> str | None:
        cells = np.rint(observation.grid.to_cells(self.points_m)).astype(np.int32)
        polygon = cv2.fillPoly(np.zeros(observation.mask.shape, np.uint8), [cells], 1) > 0
        # Edges bulge between keypoints and limbs swing, so a slender garment agrees less with both checks.
        perimeter = cv2.arcLength(self.points_m.astype(np.float32), True) / observation.size_m
        slack = max(1, perimeter / _STOUT_PERIMETER)
        if (overlap := iou(polygon, observation.mask)) < 1 - slack * (1 - _LEAST_IOU):
            return f"their outline agrees with the cloth's to only {overlap:.0%}"
        points = (self.points_m - self.points_m.mean(axis=0)) @ (1, 1j)
        partners = points[mirrored(self.kind)].conj()
        gaps_m = np.abs(points - partners * np.exp(1j * np.angle(np.vdot(partners, points))))
        if gaps_m.max() > slack * _MOST_LOPSIDED * observation.size_m:
            return f"it is lopsided by {1000 * gaps_m.max():.0f} mm at {GARMENTS[self.kind].keypoints[gaps_m.argmax()]}"
        return None
