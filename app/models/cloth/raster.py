"""Drawing triangles with a depth buffer."""

import numpy as np

from app.models.arrays import Floats, Indices
from app.models.compiled import kernel


@kernel
def rasterise(pixels: Floats, values: Floats, triangles: Indices, picture: Floats) -> None:
    """Interpolate (vertices, channels) values over the triangles into a (rows, columns, channels) picture.

    The first channel says how near a point is: the greatest wins.
    """
    rows, columns, channels = picture.shape
    for k in range(len(triangles)):
        a, b, c = triangles[k, 0], triangles[k, 1], triangles[k, 2]
        ax, ay = pixels[a, 0], pixels[a, 1]
        bx, by, cx, cy = pixels[b, 0] - ax, pixels[b, 1] - ay, pixels[c, 0] - ax, pixels[c, 1] - ay
        area = bx * cy - by * cx
        if abs(area) < 1e-9:
            continue
        left, right = int(np.ceil(ax + min(0.0, bx, cx))), int(np.floor(ax + max(0.0, bx, cx)))
        top, bottom = int(np.ceil(ay + min(0.0, by, cy))), int(np.floor(ay + max(0.0, by, cy)))
        bx, by, cx, cy = bx / area, by / area, cx / area, cy / area
        for row in range(max(top, 0), min(bottom + 1, rows)):
            for column in range(max(left, 0), min(right + 1, columns)):
                weight_b = (column - ax) * cy - (row - ay) * cx
                weight_c = (row - ay) * bx - (column - ax) * by
                weight_a = 1 - weight_b - weight_c
                if min(weight_a, weight_b, weight_c) < -1e-6:
                    continue
                if (
                    weight_a * values[a, 0] + weight_b * values[b, 0] + weight_c * values[c, 0]
                    > picture[row, column, 0]
                ):
                    for n in range(channels):
                        picture[row, column, n] = (
                            weight_a * values[a, n] + weight_b * values[b, n] + weight_c * values[c, n]
                        )
