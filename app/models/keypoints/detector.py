"""Finding cloth in a picture, and naming it and its keypoints. The shipped network runs without torch."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from safetensors.numpy import load_file

from app.models.arrays import ColorImage, Floats, Pixels
from app.models.garments.garment import keypoint_names, upwards
from app.models.geometry import similarity, transform
from app.models.keypoints.crops import Crop, close_up, overview, upright_close_up
from app.models.keypoints.evidence import (
    with_color_evidence,
    with_enclosed_colors,
    with_height_evidence,
    without_commonest_color,
)
from app.models.keypoints.prediction import CLOTH, CropPrediction, Region
from app.models.keypoints.weights import POLICY
from app.models.networks.graph import Graph
from app.models.networks.keypoint_encoding import Picture
from app.models.networks.model_registry import shipped_path

if TYPE_CHECKING:
    from app.models.networks.keypoints import KeypointNetwork
    from app.models.networks.weights import Weights

_FAINT = -1.5
"""A logit at which a region is still worth a closer look."""
_EDGE_DISCOUNT = 0.4
MOST_CANDIDATES = 3
_CLEAR = 0.5
_LEAST_PIECE = 0.1
_MAT_BOX, _MAT_FILL, _MAT_INSIDE = 0.45, 0.9, 0.85
_PLAIN_LEVELS = 1.0
"""By which a mat's shading strays from its surroundings. The faintest wrinkles do more."""
_FROM_CELLS = similarity(0, (0.5, 0.5), 2)


@dataclass(frozen=True, eq=False)
class Detection:
    kind: str | None
    """None where there is no cloth."""
    belief: float
    """In that answer, from 0 to 1."""
    points: Floats
    """(keypoints, 3): x, y, and the probability that the point is visible there. In the order of `names`."""

    @property
    def names(self) -> tuple[str, ...]:
        return keypoint_names(self.kind)


def look(picture: Picture, crop: Crop, graph: Graph | None = None) -> CropPrediction:
    levels = crop.levels(picture)
    maps = {name: part[0] for name, part in (graph or _shipped_graph())(levels[None]).items()}
    if picture.color is not None:
        maps["masks"][CLOTH] = with_enclosed_colors(
            with_color_evidence(maps["masks"][CLOTH], levels[..., :3]), levels[..., :3]
        )
    if picture.heights is not None:
        maps["masks"][CLOTH] = with_height_evidence(maps["masks"][CLOTH], levels, picture.color is not None)
    return CropPrediction(crop, maps)


def survey(picture: Picture, past_mats: bool = True) -> CropPrediction:
    """Of the whole picture; or, where a mat passes for a cloth, of the mat's inside."""
    whole = look(picture, crop := overview(*picture.size_px))
    regions = whole.regions() if past_mats and picture.color is not None else []
    if not regions or picture.color is None:
        return whole
    outline = transform(crop.from_picture, regions[0].outline_px).astype(np.float32)
    left, top, width, height = cv2.boundingRect(outline)
    if (
        width * height < _MAT_BOX * crop.side_px**2
        or cv2.contourArea(cv2.convexHull(outline)) < _MAT_FILL * width * height
    ):
        return whole
    zoom = crop.side_px / _MAT_INSIDE / np.array([width, height])
    inside = crop.changed(np.diag(zoom), zoom * (crop.side_px / 2 - np.array([left + width / 2, top + height / 2])))
    color = inside.of(picture.color)
    grey = cv2.blur(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3))
    if np.median(np.abs(grey - cv2.blur(grey, (21, 21)))) >= _PLAIN_LEVELS:
        return whole
    on_mat = look(picture, inside)
    on_mat.maps["masks"][CLOTH] = without_commonest_color(on_mat.maps["masks"][CLOTH], color)
    return on_mat


def candidates(whole: CropPrediction) -> list[Region]:
    """What may be a cloth in an overview, the likeliest first. What runs out of the picture is often clutter."""
    regions = whole.regions() or whole.regions(CLOTH, _FAINT)
    return sorted(regions, key=lambda each: -each.cells.sum() * (_EDGE_DISCOUNT if each.at_edge else 1))


def closer_look(picture: Picture, region: Region) -> tuple[CropPrediction, Region | None]:
    """A close-up, and in it the cloth that goes on from the region. One that it cuts off is framed again."""
    for _ in range(2):
        close = look(picture, region.close_up())
        shape = close.maps["masks"].shape[1:]
        to_region = region.of.crop.from_picture @ np.linalg.inv(close.crop.from_picture) @ _FROM_CELLS
        was = Crop(to_region).from_cells(region.cells.astype(np.float32), shape, 0) > 0.5
        pieces = [each.cells for each in close.regions() if (each.cells & was).any()]
        pieces = [each for each in pieces if each.sum() > _LEAST_PIECE * pieces[0].sum()]
        if not pieces:
            return close, None
        region = Region(close, np.logical_or.reduce(pieces))
        if not region.at_edge:
            break
    return close, region


class Detector:
    """A lab's own weights name the cloth and its points. The shipped ones find it and set it upright for them."""

    def __init__(self, graph: Graph | None = None) -> None:
        self._graph = graph

    def detect(self, color: ColorImage, kind: str | None = None, cloth_px: Pixels | None = None) -> Detection:
        """`kind` overrules the type that is seen. `cloth_px` is the cloth's outline, where that is known."""
        picture = Picture((color.shape[1], color.shape[0]), color)
        if cloth_px is not None:
            regions = look(picture, first := close_up(cloth_px)).regions()
            crop, is_cloth = regions[0].close_up() if regions else first, 1.0
        else:
            crop, is_cloth = max(self._sightings(picture), key=lambda each: min(each[1], 0.5))
        if kind is None and is_cloth < 0.5:
            return Detection(None, 1 - is_cloth, np.empty((0, 3)))
        close = max(self._close_ups(picture, crop), key=lambda each: each.fit(kind or each.kind))
        kind = kind or close.kind
        belief = is_cloth * close.belief(kind) / max(close.is_cloth, 1e-12)
        points = close.points(kind)
        if (up := upwards(kind, points[:, :2])).any():  # its points set it more exactly upright than a first guess
            upright = look(picture, upright_close_up(points[:, :2], up), self._graph)
            points = upright.points(kind) if upright.fit(kind) > 0.8 * close.fit(kind) else points
        return Detection(kind, belief, points * (1, 1, belief if kind == close.kind else 1))

    def _close_ups(self, picture: Picture, crop: Crop) -> Iterator[CropPrediction]:
        """The network knows a garment best upright, so it is turned until its points are clear."""
        for eighths in (0, 4, 2, 6, 1, 7, 3, 5):
            yield (close := look(picture, crop.changed(similarity(eighths * np.pi / 4)[:2, :2]), self._graph))
            if close.fit(close.kind) > _CLEAR:
                return

    def _sightings(self, picture: Picture) -> Iterator[tuple[Crop, float]]:
        """Upright close-ups with the probability that each is of a cloth, up to the first that probably is."""
        whole = survey(picture)
        yield whole.crop, 0.0
        for region in candidates(whole)[:MOST_CANDIDATES]:
            close, found = closer_look(picture, region)
            yield (found or region).close_up(), (belief := cloth_belief(region, close) if found else 0.0)
            if belief >= 0.5:
                return


def cloth_belief(region: Region, close: CropPrediction) -> float:
    """The probability that a region of an overview is cloth: from afar its setting shows, and from near its make."""
    afar = float(np.median(region.of.maps["masks"][CLOTH][region.cells]))
    near = float(np.log((close.is_cloth + 1e-4) / (1 - close.is_cloth + 1e-4)))
    return float(1 + np.tanh((afar + near) / 4)) / 2


def load_detector(weights: Path | None = None) -> Detector:
    """The shipped one, unless a file from `foldstation train keypoints` is given."""
    if weights is None:
        return Detector()
    from app.models.networks.keypoints import KeypointNetwork  # imports torch, which takes seconds
    from app.models.networks.weights import load_weights

    return detector_for(load_weights(weights, KeypointNetwork))


@lru_cache(maxsize=4)
def detector_for(weights: Weights[KeypointNetwork]) -> Detector:
    from app.models.networks.inference import graph_of

    return Detector(graph_of(weights.network))


@cache
def _shipped_graph() -> Graph:
    return Graph(f"{POLICY}.onnx", load_file(shipped_path(POLICY)))
