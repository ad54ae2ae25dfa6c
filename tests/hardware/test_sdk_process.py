import asyncio
import os
import signal
from types import SimpleNamespace

import pytest

from app.hardware.sdk_process import Extra, SdkProcess
from app.models.errors import BadInput, DeviceFault
from tests.rigs.devices import connected
from tests.rigs.rig import wait_until

LINK = "tests.rigs.hanging_link:HangingLink"


def test_stop_overtakes_commands_that_wait():
    with connected(SdkProcess("Arm", LINK)) as process:
        os.kill(process.pid, signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.command("move", "before")
        assert process.reading().moving
        process.stop()
        process.command("move", "after")
        os.kill(process.pid, signal.SIGCONT)
        wait_until(lambda: not process.reading().moving)
        assert process.reading().values == ["stop", "after"]


def test_sdk_that_hangs_with_the_gil_is_ended_and_only_recovery_starts_another():
    with connected(SdkProcess("Arm", LINK)) as process:
        process.command("hang")
        assert "Arm: The driver hung" in wait_until(lambda: process.reading().fault)
        process.stop()
        with pytest.raises(DeviceFault, match="hung"):
            process.command("move", "refused")
        process.recover()
        wait_until(lambda: not process.reading().fault)
        assert (process.reading().values, process.reading().moving) == ([], False)


def test_sdk_that_does_not_load_is_named():
    with pytest.raises(DeviceFault, match=r"does not load.*absent_sdk"):
        asyncio.run(SdkProcess("Arm", "absent_sdk:Link").connect())


def test_check_keeps_what_it_found_before_a_failure():
    found, failed = asyncio.run(SdkProcess("Arm", LINK).check())
    assert found.ok
    assert "unplugged" in failed.mend


def test_a_driver_says_that_it_needs_linux(monkeypatch):
    monkeypatch.setattr("app.hardware.sdk_process.sys", SimpleNamespace(platform="win32"))
    with pytest.raises(DeviceFault, match="Camera: its driver needs Linux"):
        asyncio.run(SdkProcess("Camera", LINK).connect())


def test_missing_extra_is_named():
    extra = Extra("vendor", ("absent_sdk",))
    with pytest.raises(BadInput, match=r"foldstation\[vendor\]"):
        extra.require()
    assert [finding.ok for finding in asyncio.run(SdkProcess("Arm", LINK).check(extra))] == [False]
