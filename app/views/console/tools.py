"""What the mouse does on the camera's picture."""

from enum import Enum


class Tool(Enum):
    """Each value is the hint that is shown while the tool is in use."""

    MOVES = ""
    ON_CLOTH = "Click what is cloth, to correct the mask. Press 1 when done."
    OFF_CLOTH = "Click what is not cloth, to correct the mask. Press 1 when done."
    REGION = "Drag a box around the region in which to look for the cloth."
    FOLD_DRAG = "Drag a point of the cloth to its place. Save the goal when it is done."
    FOLD_LINE = "Draw a fold line across the cloth. Save the goal when it is done."

    @property
    def designs(self) -> bool:
        return self in (Tool.FOLD_DRAG, Tool.FOLD_LINE)
