"""Jobs and their files, packed for a machine that has another disk.

The other machine lays the files out under a scratch folder, its mirror, as they lie here, and every `Path` in the job
is turned to point there. So a job finds the files beside those that it was given, and needs no code of its own.
"""

import io
import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from app.models.errors import BadInput
from app.models.files.writing import write_whole

type Place = tuple[str, ...]
"""The parts of an absolute path on the caller's machine."""


@dataclass(frozen=True)
class Parcel:
    pickled: bytes
    files: Mapping[Place, bytes]

    def unpack(self, path_of: Callable[[Place], Path]) -> Any:
        # A shard, a frame or a trial counts as whole once its JSON file is there.
        for place in sorted(self.files, key=lambda place: (place[-1].endswith(".json"), -len(place))):
            write_whole(path_of(place), self.files[place])
        unpickler = _Unpickler(io.BytesIO(self.pickled))
        unpickler.path_of = path_of
        return unpickler.load()


def pack(value: object, reads: Iterable[Path] = ()) -> Parcel:
    """With the files that the value names, and with all that is in `reads`."""
    named: list[Path] = []

    def noted(path: Path) -> Place:
        named.append(path)
        return _place(path)

    pickled = _pickled(value, noted)
    named += [file for path in reads for file in (path, *path.rglob("*"))]
    try:
        return Parcel(pickled, {_place(path): path.read_bytes() for path in set(named) if path.is_file()})
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}.") from error


@dataclass(frozen=True)
class Mirror:
    root: Path

    def path_of(self, place: Place) -> Path:
        return self.root.joinpath(quote(place[0], safe=""), *place[1:])

    def place_of(self, path: Path) -> Place | None:
        if not path.is_relative_to(self.root):
            return None
        anchor, *parts = path.relative_to(self.root).parts
        return unquote(anchor), *parts

    def in_callers_terms(self, message: str) -> str:
        for anchor in self.root.iterdir():
            message = message.replace(f"{anchor}{os.sep}", unquote(anchor.name))
        return message

    def pack(self, value: object, made: Iterable[Path]) -> Parcel:
        files = {place: path.read_bytes() for path in made if (place := self.place_of(path))}
        return Parcel(_pickled(value, self.place_of), files)


def _place(path: Path) -> Place:
    return Path(os.path.normpath(path.absolute())).parts


def _pickled(value: object, place_of: Callable[[Path], Place | None]) -> bytes:
    class Pickler(pickle.Pickler):
        def persistent_id(self, each: object) -> Place | None:
            return place_of(each) if isinstance(each, Path) else None

    Pickler(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


class _Unpickler(pickle.Unpickler):
    path_of: Callable[[Place], Path]

    def persistent_load(self, place: Place) -> Path:
        return self.path_of(place)
