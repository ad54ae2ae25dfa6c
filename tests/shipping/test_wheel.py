import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]


def listing(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_file_and_folds_from_another_folder(tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    for name in ("app", "docs", "resources"):  # a copy, since an earlier build's leftovers would enter the wheel
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    venv.create(environment)
    pip, quietly = [sys.executable, "-m", "pip"], ["--quiet", "--no-deps"]
    subprocess.run([*pip, "wheel", *quietly, "--wheel-dir", tmp_path, source], check=True)
    subprocess.run([*pip, "--python", environment, "install", *quietly, *tmp_path.glob("*.whl")], check=True)
    (installed,) = environment.glob("lib/*/site-packages/app")
    beside = [*(source / "resources").rglob("*.*"), *source.glob("docs/*.md"), *source.glob("docs/*.py")]
    assert listing(installed) == listing(source / "app") | listing(source) & {p.relative_to(source) for p in beside}

    # To save minutes, it borrows our libraries, though not the checkout, and the kernels that are compiled already.
    (installed.parent / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    for kernel in (ROOT / "app").rglob("*.nb[ic]"):
        shutil.copy(kernel, installed / kernel.relative_to(ROOT / "app"))
    shutil.rmtree(source)
    command = [environment / "bin/foldstation", "run", "diagonal", "--yes", "--json"]
    result = json.loads(subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}))
    assert result["reached"] and Path(result["session"]).is_relative_to(os.environ["XDG_DATA_HOME"])
