"""All that Foldstation knows of one kind of cloth."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.models.arrays import Floats, Points2
from app.models.garments.face import Face


@dataclass(frozen=True, kw_only=True)
class GarmentKind:
    name: str
    """In recipes, cell files and labels."""
    title: str
    with_article: str
    keypoints: tuple[str, ...]
    """Clockwise as seen. Left is the picture's left when the garment is upright in it, whichever face is up."""
    top: tuple[int, ...] = ()
    """The keypoints along the neck or the waistband, and in `bottom` those along the hem."""
    bottom: tuple[int, ...] = ()
    usual_fold: str
    """A recipe in resources/recipes."""
    cut: Callable[[np.random.Generator], tuple[Points2, Floats]]
    """Draws the corners and the bulges of a `Pattern`, upright and at any size."""
    sew: Callable[[Face, np.random.Generator], None]
    """Draws its seams and hems on a training picture."""
    print_share: float = 0.15
    heatmaps: tuple[int, ...]
    """The network's channel for each keypoint. Weights fix them."""
    photo_misfit: float | None = None
    """The worst fit of a pattern to a photo's outline that still labels it. None labels no photos."""

    @property
    def waist_on_top(self) -> bool:
        return self.keypoints.index("waist_left") in self.top
