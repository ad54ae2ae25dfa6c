"""Writes recordings that pyrealsense2 plays as if they were a camera."""

import multiprocessing
import time

import numpy as np


def write_recording(path, frames, depth_scale_m=0.001, baseline_m=0.0, distortion=(0.0,) * 5, rate_hz=30):
    """A .db3 file of `Frame`s. Their depth and infrared are seen from `baseline_m` to the right of their colour."""
    # The file is complete only once the recorder is gone, and the SDK is kept out of the test's process.
    arguments = str(path), list(frames), depth_scale_m, baseline_m, distortion, rate_hz
    writer = multiprocessing.get_context("spawn").Process(target=_write, args=arguments)
    writer.start()
    writer.join()
    assert writer.exitcode == 0
    return path


def _write(path, frames, depth_scale_m, baseline_m, distortion, rate_hz):
    import pyrealsense2 as rs

    lens, device = frames[0].intrinsics, rs.software_device()
    stereo, rgb = device.add_sensor("Stereo Module"), device.add_sensor("RGB Camera")
    stereo.add_read_only_option(rs.option.depth_units, depth_scale_m)

    def add_stream(sensor, kind, layout, bytes_per_pixel, coefficients=(0.0,) * 5):
        intrinsics, stream = rs.intrinsics(), rs.video_stream()
        intrinsics.width, intrinsics.height, intrinsics.fx, intrinsics.fy = lens.width, lens.height, lens.fx, lens.fy
        nudge_px = 0.05 if sensor is stereo else 0.0  # `align` leaves holes where pixels' corners meet exactly
        intrinsics.ppx, intrinsics.ppy = lens.cx + nudge_px, lens.cy + nudge_px
        intrinsics.model, intrinsics.coeffs = rs.distortion.brown_conrady, list(coefficients)
        stream.type, stream.fmt, stream.bpp, stream.uid, stream.index = kind, layout, bytes_per_pixel, int(kind), 0
        stream.width, stream.height, stream.fps, stream.intrinsics = lens.width, lens.height, rate_hz, intrinsics
        return sensor.add_video_stream(stream)

    color = add_stream(rgb, rs.stream.color, rs.format.rgb8, 3, distortion)
    stereo_profiles = [add_stream(stereo, rs.stream.depth, rs.format.z16, 2)]
    if frames[0].infrared is not None:
        stereo_profiles.append(add_stream(stereo, rs.stream.infrared, rs.format.y8, 1))
    extrinsics = rs.extrinsics()
    extrinsics.rotation, extrinsics.translation = np.eye(3).ravel().tolist(), [baseline_m, 0, 0]
    for profile in stereo_profiles:
        profile.register_extrinsics_to(color, extrinsics)

    recorder = rs.recorder(path, device)
    for sensor, profiles in ((stereo, stereo_profiles), (rgb, [color])):
        sensor.open(profiles)
        sensor.start(lambda _: None)
    for number, frame in enumerate(frames, 1):
        depth = np.rint(frame.depth_m / depth_scale_m).astype(np.uint16)
        pictures = zip(
            [rgb, stereo, stereo], [color, *stereo_profiles], [frame.color, depth, frame.infrared], strict=False
        )
        for sensor, profile, picture in pictures:
            sent = rs.software_video_frame()
            sent.pixels, sent.stride, sent.bpp = np.ascontiguousarray(picture), picture[0].nbytes, picture[0, 0].nbytes
            sent.timestamp, sent.domain = number * 1000 / rate_hz, rs.timestamp_domain.hardware_clock
            sent.frame_number, sent.profile, sent.depth_units = number, profile.as_video_stream_profile(), depth_scale_m
            sensor.on_video_frame(sent)
        time.sleep(1 / rate_hz)
    for sensor in (stereo, rgb):
        sensor.stop()
        sensor.close()
    del recorder
