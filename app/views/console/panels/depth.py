"""The cloth's heights while it lies as it was seen, and the live depth picture while things move."""

import cv2
import numpy as np

from app.controllers.loop.state import State
from app.models.arrays import DepthImage, Floats
from app.models.frame import Frame
from app.models.geometry import similarity
from app.models.observation import Observation
from app.views.console.canvas.canvas import Canvas, SharedView
from app.views.console.canvas.legends import RAMP, ColorScale
from app.views.console.canvas.overlays import CENTRE, Caption
from app.views.console.canvas.projection import pixel_from_cell
from app.views.console.panels.feed import changed_share
from app.views.reports.colors import depth_range_m, height_colors, height_scale_m, see_through, smooth_height_m

_LIVE_COLUMNS, _BLUR_PX = 320, 5
_MOVING_SHARE, _STILL_FRAMES = 0.01, 4
_LIVE_PERIOD_S = 0.09
_LIVE_TOP_M = 0.03
_TABLE_NOISE_M, _LEAST_TABLE_SHARE = 0.01, 0.3


class DepthPanel(Canvas):
    """Once the table is known, depth is shown as height above it: a tilted table would swamp a thin cloth."""

    def __init__(self, shared: SharedView) -> None:
        super().__init__(shared, has_legend=True)
        self._seen: Observation | None = None
        self._shows_seen, self._still_frames, self._shown_s = False, 0, 0.0
        self._rise_per_depth: Floats = np.empty(0)
        self._colors = height_colors(RAMP, 0.0, 1.0)

    def show_state(self, state: State) -> None:
        if state.observation is not self._seen:
            self._seen, self._shows_seen, self._still_frames = state.observation, False, _STILL_FRAMES
            self._rise_per_depth = np.empty(0)
            if self._seen:
                self.show_frame(self._seen.frame)

    def offer(self, frame: Frame) -> None:
        """Of a live camera. The eye is on the colour picture, so this one need not keep up with it."""
        if frame.time_s is None or not 0 <= frame.time_s - self._shown_s < _LIVE_PERIOD_S:
            self._shown_s = frame.time_s or 0.0
            self.show_frame(frame)

    def show_frame(self, frame: Frame) -> None:
        if frame.depth_m is None:
            self.set_backdrop(None)
            self.set_picture(None)
            self.set_overlays([Caption("This camera gives no depth.", CENTRE)])
            return
        seen = self._seen if self._seen and self._seen.frame.intrinsics == frame.intrinsics else None
        still = seen and changed_share(frame, seen.frame) < _MOVING_SHARE
        self._still_frames = self._still_frames + 1 if still else 0
        if seen is None or self._still_frames < _STILL_FRAMES:
            self._show_live(frame.depth_m, seen)
        elif not self._shows_seen:
            self._show_cloth(seen)

    def _show_cloth(self, seen: Observation) -> None:
        top_m, self._shows_seen = height_scale_m(height_m := smooth_height_m(seen)), True
        self.set_backdrop(seen.frame)
        picture = see_through(height_colors(height_m, 0.0, top_m), seen.mask)
        self.set_picture(picture, pixel_from_cell(seen.grid, seen.viewpoint))
        self.set_overlays([], ColorScale(self._colors, "table", f"{1000 * top_m:.0f} mm up"))

    def _show_live(self, depth_m: DepthImage, seen: Observation | None) -> None:
        """Pixels without a reading are black."""
        stride, self._shows_seen = max(1, depth_m.shape[1] // _LIVE_COLUMNS), False
        depth_m = depth_m[::stride, ::stride]
        known = (depth_m > 0).astype(np.float32)
        smooth_m = cv2.blur(depth_m, (_BLUR_PX,) * 2) / np.maximum(cv2.blur(known, (_BLUR_PX,) * 2), 1e-6)
        if seen and (height_m := self._heights_m(smooth_m, stride, seen)) is not None:
            picture, ends = height_colors(height_m, 0.0, _LIVE_TOP_M), ("table", f"{1000 * _LIVE_TOP_M:.0f} mm up")
        else:
            near_m, far_m = depth_range_m(smooth_m)
            picture, ends = height_colors(-smooth_m, -far_m, -near_m), (f"{far_m:.2f} m", f"{near_m:.2f} m away")
        self.set_backdrop(None)
        self.set_picture(cv2.copyTo(picture, known.astype(np.uint8)), similarity(scale=stride))
        self.set_overlays([], ColorScale(self._colors, *ends))

    def _heights_m(self, depth_m: DepthImage, stride: int, seen: Observation) -> Floats | None:
        """None where the table is no longer where it was seen, as when an arm has carried the camera off."""
        pose, lens = seen.viewpoint.table_from_camera, seen.viewpoint.intrinsics
        if not self._rise_per_depth.size:
            a, b, c = pose[2, :3] @ np.linalg.inv(lens.matrix)
            rows, columns = np.arange(0, lens.height, stride), np.arange(0, lens.width, stride)
            self._rise_per_depth = np.add.outer(b * rows + c, a * columns).astype(np.float32)
        height_m = depth_m * self._rise_per_depth + float(pose[2, 3])
        return height_m if (np.abs(height_m[::4, ::4]) < _TABLE_NOISE_M).mean() > _LEAST_TABLE_SHARE else None
