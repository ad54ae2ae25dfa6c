"""Which files make up a frame: `0_rgb.png` goes with `0_depth.npy`, and `color/7.jpg` with `depth/7.png`."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from app.models.errors import BadInput
from app.models.files.cameras import CAMERA_FILE
from app.models.files.documents import DOCUMENT_SUFFIXES
from app.models.files.images import PICTURE_SUFFIXES
from app.models.files.softgym import natural_order

COLOR, DEPTH, MASK, INFRARED = "color", "depth", "mask", "infrared"
_PARTS = {
    **dict.fromkeys(("color", "colour", "rgb"), COLOR),
    **dict.fromkeys(("depth", "depths"), DEPTH),
    **dict.fromkeys(("mask", "masks"), MASK),
    **dict.fromkeys(("ir", "infrared"), INFRARED),
}
_FILLERS = ("image", "images", "img", "map", "aligned")
_VIEWS = ("colormap", "colorized", "vis", "viz", "preview")
"""Words for a picture of depth that was made to be looked at."""
_SUFFIXES = {COLOR: PICTURE_SUFFIXES, INFRARED: PICTURE_SUFFIXES} | dict.fromkeys(
    (DEPTH, MASK), (*PICTURE_SUFFIXES, ".pgm", ".npy")
)
_UNREAD_SUFFIXES = (".npy", ".npz", ".pkl", ".pickle", ".exr", ".raw", ".bin", ".pfm", ".mat", ".h5", ".csv", ".heic")
_CAMERA_NAMES = dict.fromkeys(DOCUMENT_SUFFIXES, "camera|intrinsic|lens") | dict.fromkeys(
    (".txt", ".npy"), "camera.?matrix|intrinsic"
)
_NO_LENS_NAME = re.compile(r"pose|extrinsic|depth|dist")


@dataclass(eq=False)
class FrameFiles:
    """The files that share a name, once the words for colour, depth and mask are taken from it."""

    home: Path
    """The folder that holds them, or their folders."""
    name: str
    parts: dict[str, list[Path]] = field(default_factory=dict)
    """Where a picture is there twice, the PNG comes first: it is the one without loss."""
    unread: dict[str, Path] = field(default_factory=dict)
    """Parts in a format that is not read."""

    def first(self, part: str) -> Path | None:
        return next(iter(self.parts.get(part, ())), None)

    @property
    def picture(self) -> Path | None:
        """The file that stands for them all."""
        return self.first(COLOR) or self.first(DEPTH)

    @property
    def is_loose(self) -> bool:
        """A picture that nothing marks as a camera's."""
        path = self.first(COLOR)
        is_alone = len(self.parts) == 1 and not self.unread
        return bool(path and is_alone and path.parent == self.home and not _named(path)[0])


def frames_among(folder: Path) -> list[FrameFiles]:
    """Those of a folder's own files, in their order."""
    return _grouped(folder, [folder])


def frames_in_parts(folder: Path) -> list[FrameFiles]:
    """Those of a folder that holds `color` or `rgb`, and `depth`, or of one of these."""
    home = folder.parent if _folder_part(folder) else folder
    return _grouped(home, [each for each in home.glob("*/") if _folder_part(each)])


def own_frame(folder: Path) -> FrameFiles | None:
    """The frame that a folder is: `color.png` and `depth.png`, with no further name."""
    return next((files for files in frames_among(folder) if not files.name and not files.is_loose), None)


def frame_with(path: Path) -> FrameFiles:
    """The frame that a file belongs to. The file itself wins over another picture of the same part."""
    part, name = _named(path)
    by_folder = _folder_part(path.parent) and name
    if _is_camera(path) and (files := own_frame(path.parent)):
        return files
    for files in frames_in_parts(path.parent) if by_folder else frames_among(path.parent):
        for paths in files.parts.values():
            if path in paths:
                paths.sort(key=lambda each: each != path)
                return files
    return FrameFiles(path.parent, name, {DEPTH if part == DEPTH or path.suffix.lower() == ".npy" else COLOR: [path]})


def camera_file(files: FrameFiles) -> Path | None:
    """`camera.json`, or else the one file beside the pictures that is named for a camera, its lens or intrinsics."""
    for folder in dict.fromkeys([(files.picture or files.home / "_").parent, files.home]):
        named = sorted(path for path in folder.glob("*.*") if _is_camera(path))
        if files.name:
            named = [path for path in named if set(files.name.split()) <= set(_words(path.stem))] or named
        named = [path for path in named if path.name.lower() == CAMERA_FILE] or named
        if len(named) > 1:
            names = ", ".join(path.name for path in named[:5])
            raise BadInput(f"{folder} has several camera files ({names}). Keep one, or choose with --camera.")
        if named:
            return named[0]
    return None


def _is_camera(path: Path) -> bool:
    stem = path.stem.lower()
    name = _CAMERA_NAMES.get(path.suffix.lower())
    return bool(name and re.search(name, stem) and not _NO_LENS_NAME.search(stem) and not stem.startswith("."))


def _grouped(home: Path, folders: list[Path]) -> list[FrameFiles]:
    frames: dict[str, FrameFiles] = {}
    paths = [path for folder in folders for path in folder.glob("*.*") if not path.name.startswith(".")]
    for path in sorted(paths, key=lambda path: (path.suffix.lower() != ".png", natural_order(path))):
        (part, name), suffix = _named(path), path.suffix.lower()
        part = (path.parent != home and _folder_part(path.parent)) or part
        if part == "":
            continue
        files = frames.setdefault(name, FrameFiles(home, name))
        if suffix in _SUFFIXES[part or COLOR] and path.is_file():
            files.parts.setdefault(part or COLOR, []).append(path)
        elif part and suffix in _UNREAD_SUFFIXES:
            files.unread[part] = path
    for files in frames.values():
        files.parts.get(COLOR, []).sort(key=lambda path: _named(path)[0] is None)  # color.jpg before image.png
    return sorted((files for files in frames.values() if files.picture), key=lambda files: natural_order(files.name))


def _named(path: Path) -> tuple[str | None, str]:
    """The part that a file's name gives, and the rest of it. A mere view, as `colour_depth.png`, gives ''."""
    words = _words(path.stem)
    parts = {_PARTS[word] for word in words if word in _PARTS}
    name = " ".join(word for word in words if word not in _PARTS and word not in _FILLERS)
    if len(parts) > 1 or (parts and set(words) & set(_VIEWS)):
        return "", name
    return next(iter(parts), None), name


def _folder_part(folder: Path) -> str | None:
    words = [word for word in _words(folder.name) if word not in _FILLERS]
    return _PARTS.get(words[0]) if len(words) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.lower())
