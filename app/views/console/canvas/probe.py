"""What lies under the cursor: in words, and as a mark where the flow takes it."""

import numpy as np

from app.models.arrays import Pixels, Points2
from app.models.frame import Frame
from app.models.geometry import lifted
from app.models.layers import FlowLayer, HeatLayer, with_one_place_map
from app.models.observation import Observation
from app.models.proposal import Proposal
from app.views.console.canvas.overlays import Dots, Overlay

SEPARATOR = "  ·  "


def describe_pixel(pixel: Pixels, frame: Frame, observation: Observation | None) -> list[str]:
    """Nothing beyond the picture's edge."""
    column, row = round(pixel[0]), round(pixel[1])
    if not (0 <= column < frame.intrinsics.width and 0 <= row < frame.intrinsics.height):
        return []
    parts = [f"pixel {column}, {row}"]
    if frame.depth_m is not None:
        depth_m = frame.depth_m[row, column]
        parts.append(f"depth {1000 * depth_m:.0f} mm" if depth_m > 0 else "no depth")
    if observation:
        x_mm, y_mm, z_mm = 1000 * observation.surface_at_pixel(pixel)
        parts.append(f"table x {x_mm:z.0f}, y {y_mm:z.0f}, z {z_mm:z.0f} mm")
    return parts


class PixelProbe:
    """A proposal's layers at one pixel."""

    def __init__(self, pixel: Pixels, observation: Observation, proposal: Proposal) -> None:
        self._observation, self._layers = observation, with_one_place_map(proposal.layers)
        self._point_m = observation.surface_at_pixel(pixel)[:2]
        self.flow_m: Points2 | None = None
        """None off the cloth."""
        flow = next((layer for layer in self._layers if isinstance(layer, FlowLayer)), None)
        if flow and flow.grid.sample(flow.mask, [self._point_m])[0] >= 0.5:
            self.flow_m = flow.grid.sample(flow.flow_m, [self._point_m])[0]

    def words(self) -> list[str]:
        parts = [] if self.flow_m is None else ["flow {:z.0f}, {:z.0f} mm".format(*1000 * self.flow_m)]
        heats = [layer for layer in self._layers if isinstance(layer, HeatLayer)]
        for role in dict.fromkeys(layer.role for layer in heats):
            heat = max(layer.grid.sample(layer.heat, [self._point_m])[0] for layer in heats if layer.role == role)
            parts.append(f"{role} {heat:.3f}")
        return parts

    def match(self, color: str) -> list[Overlay]:
        """A ring where the flow says that this point lies in the goal."""
        if self.flow_m is None:
            return []
        pixels = self._observation.viewpoint.to_pixels(lifted(np.array([self._point_m + self.flow_m])))
        return [Dots(pixels, color, hollow=True)]
