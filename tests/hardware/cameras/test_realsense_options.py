"""On the SDK's own software sensors, which keep options as a camera does."""

import pyrealsense2 as rs
import pytest

from app.hardware.cameras.realsense_options import choose_preset, lock_exposure

pytestmark = pytest.mark.sdk


@pytest.fixture
def sensor():
    device = rs.software_device()
    sensor = device.add_sensor("RGB Camera")
    options = {"visual_preset": (0, 6, 4), "exposure": (1, 10000, 156)}
    for name, (least, most, now) in (
        options | dict.fromkeys(["enable_auto_exposure", "enable_auto_white_balance"], (0, 1, 1))
    ).items():
        limits = rs.option_range()
        limits.min, limits.max, limits.step, limits.default = least, most, 1, now
        sensor.add_option(getattr(rs.option, name), limits, True)
    yield sensor


@pytest.mark.parametrize(("lidar", "preset"), [(True, 5), (False, 1)])
def test_an_l515_gets_its_short_range_preset_and_a_d400_its_default(sensor, lidar, preset):
    choose_preset(sensor, lidar)
    assert sensor.get_option(rs.option.visual_preset) == preset


@pytest.mark.parametrize("automatic", [20, 156, 900])
def test_the_exposure_is_locked_where_the_automatic_one_was(sensor, automatic):
    def brightness():
        exposure = (
            automatic if sensor.get_option(rs.option.enable_auto_exposure) else sensor.get_option(rs.option.exposure)
        )
        return min(255, 110 * (exposure / automatic) ** 0.45)

    lock_exposure(sensor, brightness)
    assert not (
        sensor.get_option(rs.option.enable_auto_exposure) or sensor.get_option(rs.option.enable_auto_white_balance)
    )
    assert sensor.get_option(rs.option.exposure) == pytest.approx(automatic, rel=0.12)
