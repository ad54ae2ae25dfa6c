"""The faults of real cloths and depth cameras, for training pictures."""

from typing import NamedTuple

import cv2
import numpy as np

from app.models.arrays import Floats
from app.models.cloth.sensor import blotches
from app.models.heightmap import Heightmap


class Augmentation(NamedTuple):
    """How one cloth comes out in one camera. Heights are in cloth sizes, and blurs in 128ths of the window."""

    gain: float
    offset: float
    puff: float
    blur: float
    noise: float
    waviness: float
    step: float
    rounding: float
    swelling: float

    @classmethod
    def draw(cls, layer: float, rng: np.random.Generator) -> Augmentation:
        def sometimes(share: float, high: float) -> float:
            return rng.uniform(0, high) if rng.random() < share else 0.0

        gain = 2 ** rng.uniform(-0.8, 0.6)
        if rng.random() < 0.04:  # a photo without depth
            return cls(0.0, rng.uniform(0.003, 0.02), 0, 0, 0, 0, 0, sometimes(0.5, 2.5), 0)
        return cls(
            gain=gain,
            offset=gain * layer * rng.uniform(-0.1, 0.7),
            puff=sometimes(0.35, 0.05),
            blur=sometimes(0.7, 2.2),
            noise=sometimes(0.75, 0.1) ** 2,
            waviness=sometimes(0.6, 0.005),
            step=sometimes(0.2, min(0.02, gain * layer)),
            rounding=sometimes(0.5, 2.5),
            swelling=rng.normal(0, 0.08),
        )

    def applied(self, heightmap: Heightmap, rng: np.random.Generator) -> Heightmap:
        cover = heightmap.cover
        weighted: Floats = heightmap.height_m * cover
        cells = len(cover)
        unit = cells / 128

        def blurred(picture: Floats, sigma: float) -> Floats:
            return cv2.GaussianBlur(picture, (0, 0), (sigma + 0.3) * unit)

        if self.puff:  # real upper layers arch, most of all away from their edges
            lowest = weighted[cover == 1].min(initial=1.0)
            upper = (weighted > 2 * lowest).astype(np.float32)
            arch = cv2.blur(upper, (round(17 * unit) | 1,) * 2) ** 2 * (
                1 + 0.4 * blotches(rng, cells, cells, 40 * unit)
            )
            weighted = weighted + self.puff * upper * arch
        # A camera mixes the cloth's rim with the table, or else perception has mended that.
        weights = blurred(cover, self.blur) + 1e-4 if rng.random() < 0.6 else 1.0
        height: Floats = blurred(weighted, self.blur) / weights * self.gain + self.offset
        height += self.noise * blotches(rng, cells, cells, rng.uniform(1.5, 6) * unit)
        height += self.waviness * blotches(rng, cells, cells, rng.uniform(12, 60) * unit)
        if self.step:
            height = blurred(np.floor(height / self.step + rng.random()) * self.step, 0.3)
        ragged = rng.uniform(0, 0.1) * blotches(rng, cells, cells, 2.5 * unit) + self.swelling
        edge = blurred(cover, self.rounding + 0.3) - 0.5 + np.clip(ragged, -0.25, 0.25) / (1 + self.rounding)
        return Heightmap(np.maximum(height, 0), np.clip(0.5 + edge * (2 + 2 * self.rounding), 0, 1))
