"""A RealSense camera through pyrealsense2, in the child process."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyrealsense2 as rs
from numpy.typing import NDArray

from app.hardware.cameras.realsense_options import choose_preset, expose_automatically, lock_exposure
from app.hardware.cameras.temporal_filter import Exposure
from app.hardware.sdk_child import Checks, Link, Reading, first_line
from app.models.camera import Intrinsics
from app.models.errors import DeviceFault

_L515_USB_PRODUCT = "0b64"
_WARM_UP_S = 1.0
"""Until automatic exposure has settled."""
_FRAMES_TO_TAKE_EFFECT = 5
_END_OF_RECORDING_MS = 3000
_USB_3 = "Use a USB 3 cable and port, with no hub."


@dataclass
class RealSenseLink(Link):
    serial: str | None
    recording: Path | None
    repeat: bool
    resolution: str
    infrared: bool
    lock_exposure: bool = True

    period_s = 0.0
    _count = 0
    _numbers = (-1, -1)

    def open(self) -> None:
        context, config = self._context(), rs.config()
        if self.recording:
            self._require_recording(context)
            config.enable_device_from_file(str(self.recording), self.repeat)
        else:
            self._choose_streams(config, self._find(context))  # with no camera, `start` would hang
        self._pipeline, self._align = rs.pipeline(context), rs.align(rs.stream.color)
        profile = self._pipeline.start(config)
        self._depth_scale_m = profile.get_device().first_depth_sensor().get_depth_scale()
        if not self.recording:
            self._set_options(profile.get_device())

    def read(self) -> Reading | None:
        arrived, frames = self._pipeline.try_wait_for_frames(100)
        if not arrived or not frames.get_color_frame() or not frames.get_depth_frame():
            return None
        numbers = frames.get_color_frame().frame_number, frames.get_depth_frame().frame_number
        # The pipeline repeats the last picture of a stream that has frozen. A recording repeats by right.
        if not self.recording and any(new == old for new, old in zip(numbers, self._numbers, strict=True)):
            return None
        self._numbers, self._count = numbers, self._count + 1
        return Reading(self._count, self._exposure(frames))

    def play(self) -> Iterator[tuple[Exposure, float, float]]:
        """Each frame of the recording, with its time and the share that has been played. It waits for its reader."""
        self.open()
        playback = self._pipeline.get_active_profile().get_device().as_playback()
        playback.set_real_time(False)
        duration_s = max(playback.get_duration().total_seconds(), 1e-3)
        while (answer := self._pipeline.try_wait_for_frames(_END_OF_RECORDING_MS))[0]:
            frames = answer[1]
            if frames.get_color_frame() and frames.get_depth_frame():
                played = min(1.0, playback.get_position() / 1e9 / duration_s)
                yield self._exposure(frames), frames.get_timestamp() / 1000, played

    def close(self) -> None:
        if not self.recording:
            expose_automatically(self._pipeline.get_active_profile().get_device().first_color_sensor())
        self._pipeline.stop()

    def check(self) -> Checks:
        if self.recording:
            self._require_recording(self._context())
            yield f"The recording {self.recording} has the streams that are needed.", None
            return
        device = self._find(self._context())
        yield f"Found {device.get_info(rs.camera_info.name)} {_serial(device)}.", None
        if device.supports(rs.camera_info.usb_type_descriptor):
            usb = device.get_info(rs.camera_info.usb_type_descriptor)
            yield f"It is connected by USB {usb}.", None if usb.startswith("3") else _USB_3

    def explain(self, error: Exception) -> str:
        if self.recording:
            return f"{self.recording} cannot be played ({first_line(error)})."
        if "resolve requests" in str(error):
            return f"It cannot stream at {self.resolution}. {_USB_3}"
        return f"It failed ({first_line(error)}). Close other programs that use it, or plug it in again."

    def _context(self) -> rs.context:
        """Later SDKs search the network for cameras unless told not to; the L515's SDK has no such setting."""
        bindings = sys.modules[rs.context.__module__]  # that SDK's package does not pass its version on
        return rs.context() if bindings.__version__.startswith("2.54.") else rs.context({"dds": False})

    def _require_recording(self, context: rs.context) -> None:
        device = context.load_device(str(self.recording))
        held = {profile.stream_type() for sensor in device.sensors for profile in sensor.get_stream_profiles()}
        context.unload_device(str(self.recording))
        for stream in [rs.stream.color, rs.stream.depth, *([rs.stream.infrared] if self.infrared else [])]:
            if stream not in held:
                raise DeviceFault(f"{self.recording} has no {stream.name} stream.")

    def _find(self, context: rs.context) -> rs.device:
        devices = {_serial(device): device for device in context.query_devices()}
        if self.serial in devices or (self.serial is None and len(devices) == 1):
            return devices[self.serial or next(iter(devices))]
        if _l515_plugged_in() and not any(map(_is_lidar, devices.values())):
            raise DeviceFault(
                "An L515 is plugged in, and librealsense dropped it after 2.54.2. That release has no wheel for "
                "this Python: build its Python bindings from source, and install them in place of pyrealsense2."
            )
        if devices:
            raise DeviceFault(f"Set 'serial' in the cell file to one of those plugged in: {', '.join(devices)}.")
        raise DeviceFault("None is plugged in. Check the cable, and that librealsense's udev rules are installed.")

    def _choose_streams(self, config: rs.config, device: rs.device) -> None:
        depth_size, infrared_index, rate_hz = ((1024, 768), 0, 30) if _is_lidar(device) else ((848, 480), 1, 15)
        config.enable_device(_serial(device))
        width, height = map(int, self.resolution.split("x"))
        config.enable_stream(rs.stream.color, width, height, rs.format.rgb8, rate_hz)
        config.enable_stream(rs.stream.depth, *depth_size, rs.format.z16, rate_hz)
        if self.infrared:
            config.enable_stream(rs.stream.infrared, infrared_index, *depth_size, rs.format.y8, rate_hz)

    def _set_options(self, device: rs.device) -> None:
        choose_preset(device.first_depth_sensor(), _is_lidar(device))
        expose_automatically(device.first_color_sensor())
        end_s = time.monotonic() + _WARM_UP_S
        while time.monotonic() < end_s:
            self._pipeline.wait_for_frames()
        if self.lock_exposure:
            lock_exposure(device.first_color_sensor(), self._brightness)

    def _brightness(self) -> float:
        for _ in range(_FRAMES_TO_TAKE_EFFECT):
            frames = self._pipeline.wait_for_frames()
        return float(np.asarray(frames.get_color_frame().get_data()).mean())

    def _exposure(self, frames: rs.composite_frame) -> Exposure:
        """Of copies, since the stream dies once 16 of its frames are held."""
        color = frames.get_color_frame()
        if color.profile.format() not in (rs.format.rgb8, rs.format.bgr8):
            raise DeviceFault(f"Its colour is {color.profile.format().name}. Record it as rgb8.")
        order = -1 if color.profile.format() == rs.format.bgr8 else 1
        depth = np.array(self._align.process(frames).get_depth_frame().get_data())
        infrared = frames.get_infrared_frame() if self.infrared else None
        return Exposure(
            _lens(color),
            tuple(color.profile.as_video_stream_profile().intrinsics.coeffs),
            np.asarray(color.get_data())[..., ::order].copy(),
            depth,
            self._depth_scale_m,
            _seen_from(color, depth * np.float32(self._depth_scale_m), infrared) if infrared else None,
        )


def _is_lidar(device: rs.device) -> bool:
    return "L515" in device.get_info(rs.camera_info.name)


def _serial(device: rs.device) -> str:
    return device.get_info(rs.camera_info.serial_number)


def _l515_plugged_in() -> bool:
    products = Path("/sys/bus/usb/devices").glob("*/idProduct")
    return any(product.read_text().strip() == _L515_USB_PRODUCT for product in products)


def _lens(frame: rs.video_frame) -> Intrinsics:
    lens = frame.profile.as_video_stream_profile().intrinsics
    return Intrinsics(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy)


def _seen_from(color: rs.video_frame, depth_m: NDArray, infrared: rs.video_frame) -> NDArray[np.uint8]:
    """The infrared picture on the colour camera's pixels, wherever there is depth. The SDK aligns only depth."""
    extrinsics, lens = color.profile.get_extrinsics_to(infrared.profile), _lens(infrared)
    rows, columns = np.nonzero(depth_m)
    points_m = _lens(color).rays(np.column_stack([columns, rows])) * depth_m[rows, columns, None]
    points_m = points_m @ np.reshape(extrinsics.rotation, (3, 3)) + extrinsics.translation  # it is column-major
    x, y = np.rint(lens.project(points_m)).astype(int).T
    picture = np.zeros(depth_m.shape, np.uint8)
    picture[rows, columns] = np.asarray(infrared.get_data())[y.clip(0, lens.height - 1), x.clip(0, lens.width - 1)]
    return picture
