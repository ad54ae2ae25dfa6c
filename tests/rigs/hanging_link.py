"""A link with no device behind it, whose SDK misbehaves on request."""

import ctypes
import time

from app.hardware.sdk_child import Link, Reading


class HangingLink(Link):
    is_arm = True

    def open(self):
        self.obeyed = []

    def read(self):
        return Reading(time.monotonic(), list(self.obeyed))

    def check(self):
        yield "It answers.", None
        raise OSError("unplugged")

    def move(self, name):
        self.obeyed.append(name)

    def stop(self):
        self.obeyed.append("stop")

    def hang(self):
        ctypes.PyDLL(None).sleep(1000)  # holds the GIL
