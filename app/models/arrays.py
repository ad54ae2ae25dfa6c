"""Names for arrays that say their shape, type and unit.

The table frame has z up and z = 0 on the table. A camera frame has x right, y down and z forward.
Pixels are (x, y) from the centre of the top-left pixel.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Indices = NDArray[np.integer[Any]]

type ColorImage = NDArray[np.uint8]
"""(rows, columns, 3): red, green, blue, 0 to 255."""
type DepthImage = NDArray[np.float32]
"""(rows, columns): metres along the optical axis; 0 where there is no reading."""
type HeightImage = NDArray[np.float32]
"""(rows, columns): metres above the table; 0 off the cloth."""
type Mask = NDArray[np.bool_]
"""(rows, columns): true on the cloth."""

type Pixels = Floats
"""(..., 2): x, y in a picture."""
type Points2 = Floats
"""(..., 2): x, y in metres on the table."""
type Points3 = Floats
"""(..., 3): x, y, z in metres."""
type Affine = Floats
"""(3, 3): a homogeneous map of the plane."""
type Pose = Floats
"""(4, 4): a rigid transform in metres, named `a_from_b`."""
