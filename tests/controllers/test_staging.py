import subprocess
import sys

from app.controllers.export import staged

KILLED = """
import os, sys, pathlib
from app.controllers.export import staged
with staged(pathlib.Path(sys.argv[1])) as path:
    path.write_text("half")
    os._exit(9)
"""


def test_what_a_killed_export_left_is_in_sight_and_is_cleared_by_the_next_but_a_running_one_is_not(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "killed.csv"], check=False)
    (left,) = tmp_path.iterdir()
    assert left.name.startswith("unfinished")
    (tmp_path / "unfinished-export-of-mine").mkdir()

    with staged(tmp_path / "slow.csv") as slow:
        slow.write_text("slow")
        with staged(tmp_path / "quick.csv") as quick:
            quick.write_text("quick")

    assert sorted(path.name for path in tmp_path.iterdir()) == ["quick.csv", "slow.csv", "unfinished-export-of-mine"]
