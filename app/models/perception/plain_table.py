"""On a bare table of one colour, the cloth is what differs from it: that is steadier and sharper than the network."""

import cv2
import numpy as np

from app.models.arrays import Mask
from app.models.frame import Frame
from app.models.perception.classical import Search
from app.models.perception.downsampled import DownsampledFrame
from app.models.perception.morphology import glaring, grown
from app.models.perception.outline import sharpen
from app.models.perception.table import THIN_LAYER_M

_EDGE_LEVELS, _PATTERNED_SHARE = 20, 0.02
_GLARE_SHARE = 0.002


def alone_on_plain_table(frame: Frame) -> Mask | None:
    """None if nothing lies there, or if the table has a pattern, a mat, glare or much else on it."""
    small = DownsampledFrame.of(frame)
    found = Search(small, None, np.zeros_like(small.on_table)).find(np.ones_like(small.on_table))
    if found is None:
        return None
    if small.color is not None:
        table = small.on_table & ~grown(found.cloth, 2)
        steps = cv2.cvtColor(cv2.morphologyEx(small.color, cv2.MORPH_GRADIENT, np.ones((2, 2))), cv2.COLOR_RGB2GRAY)
        patterned = np.count_nonzero(steps[table] > _EDGE_LEVELS) > _PATTERNED_SHARE * np.count_nonzero(table)
        # White cloth is as bright as glare, but stands above the table.
        glare = glaring(small.color) & (small.height_m is None or small.height_m < THIN_LAYER_M)
        if patterned or glare.mean() > _GLARE_SHARE:
            return None
    return sharpen(frame, small, found)
