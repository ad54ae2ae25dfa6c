import os
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from app.hardware.gate import Gate
from app.hardware.locks import device_lock
from app.models.errors import DeviceFault
from app.models.layout import Mode
from tests.bare_cell import BareCell
from tests.rigs.rig import wait_until

COUNTING = """
import sys
from app.hardware.locks import giving_way_to_armed_cells
with giving_way_to_armed_cells(), open(sys.argv[1], "wb", buffering=0) as tally:
    while True:
        sum(range(10_000))
        tally.write(b".")
"""


def test_a_device_lock_is_the_same_for_every_user(monkeypatch, tmp_path):
    umask = os.umask(0o077)
    try:
        with device_lock("10.0.0.1"):
            for name in ("HOME", "TMPDIR", "XDG_STATE_HOME"):
                monkeypatch.setenv(name, str(tmp_path / "another user"))
            with pytest.raises(DeviceFault, match="in use"), device_lock("10.0.0.1"):
                pass
    finally:
        os.umask(umask)
    (lock,) = Path(os.environ["FOLDSTATION_LOCKS"]).iterdir()
    assert lock.stat().st_mode & stat.S_IROTH


@pytest.mark.parametrize("ending", [Gate.disarm, Gate.stop])
def test_a_background_job_sleeps_while_a_real_cell_is_armed(tmp_path, ending):
    tally, simulated, real = tmp_path / "tally", Gate(BareCell.built()), Gate(BareCell.built(Mode.LIVE))
    simulated.arm()
    with subprocess.Popen([sys.executable, "-c", COUNTING, tally], stderr=subprocess.PIPE) as job:
        try:
            wait_until(lambda: tally.exists() and tally.stat().st_size)
            real.arm()
            assert b"Paused while a real cell is armed" in job.stderr.readline() + job.stderr.readline()
            counted = tally.stat().st_size
            time.sleep(0.2)
            assert tally.stat().st_size == counted
            ending(real)
            wait_until(lambda: tally.stat().st_size > counted)
        finally:
            job.kill()
