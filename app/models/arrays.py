"""Names for arrays that say their shape, type and unit.

The table frame has z up and z = 0 on the table. A camera frame has x right, y down and z forward.
Pixels are (x, y) from the centre of the top-left pixel.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]

ColorImage: TypeAlias = NDArray[np.uint8]
"""(rows, columns, 3): red, green, blue, 0 to 255."""
DepthImage: TypeAlias = NDArray[np.float32]
"""(rows, columns): metres along the optical axis; 0 where there is no reading."""
HeightImage: TypeAlias = NDArray[np.float32]
"""(rows, columns): metres above the table; 0 off the cloth."""
Mask: TypeAlias = NDArray[np.bool_]
"""(rows, columns): true on the cloth."""

Pixels: TypeAlias = Floats
"""(..., 2): x, y in a picture."""
Points2: TypeAlias = Floats
"""(..., 2): x, y in metres on the table."""
Points3: TypeAlias = Floats
"""(..., 3): x, y, z in metres."""
Affine: TypeAlias = Floats
"""(3, 3): a homogeneous map of the plane."""
Pose: TypeAlias = Floats
"""(4, 4): a rigid transform in metres, named `a_from_b`."""
