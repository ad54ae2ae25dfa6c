"""What the mouse does on the camera's picture."""

from enum import Enum


class Tool(Enum):
    """Each value is the hint that is shown while the tool is in use."""

    MOVES = ""
    ON_CLOTH = "Mask: click what is cloth. Press 1 when done."
    OFF_CLOTH = "Mask: click what is not cloth. Press 1 when done."
    REGION = "Mask: drag a box around the region to look in."
