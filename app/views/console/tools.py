"""What the mouse does on the camera's picture."""

from enum import Enum


class Tool(Enum):
    """Each value is the hint that is shown while the tool is in use."""

    MOVES = ""
    ON_CLOTH = "Mask: click what is cloth. Press 1 when done."
    OFF_CLOTH = "Mask: click what is not cloth. Press 1 when done."
    REGION = "Mask: drag a box around the region to look in."
    FOLD_DRAG = "Drag a point of the cloth to its place."
    FOLD_LINE = "Draw a fold line across the cloth."

    @property
    def designs(self) -> bool:
        return self in (Tool.FOLD_DRAG, Tool.FOLD_LINE)
