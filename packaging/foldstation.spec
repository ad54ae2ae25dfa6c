# PyInstaller's recipe; packaging/bundle.sh runs it. It makes a folder, since one file would unpack a gigabyte at each start.
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_all, copy_metadata

root = Path(SPECPATH).parent
sys.path.insert(0, str(root))

# Drivers, export formats and child processes are imported by name, which the analysis cannot follow.
modules = [".".join(path.relative_to(root).with_suffix("").parts) for path in root.glob("app/**/[!_]*.py")]
resources = [path for path in root.glob("resources/**/*.*") if "__pycache__" not in path.parts]
datas = [(str(path), str(Path("app", path.parent.relative_to(root)))) for path in (*resources, *root.glob("docs/*.md"))]
datas += copy_metadata("foldstation", recursive=True)  # sessions record the versions

# These extras load libraries or data of their own, or have their version asked.
binaries = []
for extra in filter(find_spec, ["mujoco", "pyrealsense2"]):
    more_datas, more_binaries, more_modules = collect_all(extra)
    datas, binaries, modules = datas + more_datas, binaries + more_binaries, modules + more_modules

analysis = Analysis(
    [str(root / "packaging/bundled.py")],
    pathex=[str(root)],
    binaries=binaries,
    datas=datas,
    hiddenimports=modules,
    # A cluster's nodes run a Python installation. The rest are developers' tools, or optional to our libraries.
    excludes=["ray", "onnxscript", "hypothesis", "mypy", "pytest", "tkinter"],
    module_collection_mode={"app": "py"},  # numba keeps its cache beside a kernel's source
)
program = EXE(PYZ(analysis.pure), analysis.scripts, [("u", None, "OPTION")], exclude_binaries=True, name="foldstation")
COLLECT(program, analysis.binaries, analysis.datas, name="foldstation")
