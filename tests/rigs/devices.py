"""Steps that tests of real drivers repeat."""

import asyncio
from contextlib import contextmanager

from tests.rigs.rig import wait_until


@contextmanager
def connected(device):
    asyncio.run(device.connect())
    try:
        yield device
    finally:
        asyncio.run(device.disconnect())


def settled(device):
    """Its state once it has come to rest."""
    return wait_until(lambda: not (state := device.state()).moving and state)


def shifted(pose, x=0.0, y=0.0, z=0.0):
    result = pose.copy()
    result[:3, 3] += x, y, z
    return result


def mends(findings):
    """The advice of those findings that are not in order, as one text."""
    return " ".join(finding.mend for finding in asyncio.run(findings) if not finding.ok)
