"""Writing what is made from sessions, so that it appears whole or not at all, and overwrites nothing."""

import shutil
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from os.path import lexists
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from app.models.errors import BadInput, StorageFault, choices, missing_extra
from app.models.records.recording import Recording
from app.models.records.session import DATABASE

FORMATS = {"mcap": ".mcap", "lerobot": "", "coco": "", "csv": ".csv"}
"""With the usual ending; a folder has none."""

_STAGE, _LOCK = "unfinished-export-", "foldstation.lock"

type Writer = Callable[[Sequence[Recording], Path], Generator[int]]
"""Yields the number of turns that it has got through since it last did."""


def writer_of(format_name: str, fps: int | None = None) -> Writer:
    if format_name not in FORMATS:
        raise BadInput(f"There is no format {format_name!r}. {choices(format_name, FORMATS)}")
    if fps and format_name != "lerobot":
        raise BadInput(f"--fps is for the format lerobot, not {format_name}.")
    try:
        if fps:
            return partial(import_module("app.models.records.exports.lerobot_dense").write, fps=fps)
        return import_module(f"app.models.records.exports.{format_name}").write
    except ModuleNotFoundError as error:
        raise missing_extra("export", f"The {format_name} format") from error


def sessions_in(folder: Path) -> list[Path]:
    """Those right inside a folder that is none itself. A hidden one is still being made."""
    inside = [] if (folder / DATABASE).exists() else sorted(path.parent for path in folder.glob(f"[!.]*/{DATABASE}"))
    return inside or [folder]


def export(recordings: Sequence[Recording], write: Writer, out: Path, advance: Callable[[int], None]) -> None:
    """`advance` hears of turns as they are done, and may raise to give up."""
    with staged(out) as path, closing(write(recordings, path)) as writing:
        for turns in writing:
            advance(turns)


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Where to write instead of `out`. At the end, all that was written there or beside it takes its place."""
    out = out.resolve()
    try:
        _require_free(out)
        out.parent.mkdir(parents=True, exist_ok=True)
        with _stage_in(out.parent) as stage:
            yield stage / out.name
            moves = {path: out.with_name(path.name) for path in stage.iterdir()}
            for target in moves.values():
                _require_free(target)
            for path, target in moves.items():
                if target.is_dir() and path.is_dir():  # it is kept, since a shell may stand in it
                    for part in list(path.iterdir()):
                        part.rename(target / part.name)
                else:
                    path.rename(target)
    except OSError as error:
        raise StorageFault(f"Cannot write {out}: {error.strerror or error}.") from error


@contextmanager
def _stage_in(folder: Path) -> Iterator[Path]:
    """A killed process cannot clear its stage away. So that is in plain sight, and the next export here clears it."""
    for lock in folder.glob(f"{_STAGE}*/{_LOCK}"):
        with suppress(OSError), FileLock(lock, timeout=0):  # which fails while its export runs
            shutil.rmtree(lock.parent)
    with TemporaryDirectory(prefix=_STAGE, dir=folder) as stage, FileLock(Path(stage, _LOCK)):
        (content := Path(stage, "content")).mkdir()
        yield content


def _require_free(path: Path) -> None:
    if lexists(path) and not (path.is_dir() and not any(path.iterdir())):
        raise BadInput(f"{path} exists already, and nothing is overwritten. Choose another name.")
