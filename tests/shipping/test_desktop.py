import configparser
import os
import shlex
import subprocess
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "packaging/desktop.sh"


def test_the_menu_entry_names_the_program_and_an_icon_that_is_there(tmp_path):
    (tmp_path / "mon été").mkdir()
    (program := tmp_path / "mon été/foldstation").touch(0o755)
    subprocess.run([SCRIPT, "mon été/foldstation"], cwd=tmp_path, check=True)
    data, entries = Path(os.environ["XDG_DATA_HOME"]), configparser.ConfigParser()
    entries.read(data / "applications/foldstation.desktop", encoding="utf-8")
    entry = entries["Desktop Entry"]
    assert shlex.split(entry["Exec"]) == [str(program)]
    assert (data / f"icons/hicolor/scalable/apps/{entry['Icon']}.svg").is_file()
    assert subprocess.run([SCRIPT, tmp_path / "absent"]).returncode == 2
