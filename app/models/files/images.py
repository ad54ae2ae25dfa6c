"""Picture files, at any path the system allows."""

import io
import struct
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, TiffImagePlugin

from app.models.arrays import ColorImage
from app.models.errors import BadInput, StorageFault

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
MAX_PIXELS = 25_000_000
_MIN_SIDE_PX = 2
_LIMITS = f"pictures may have from {_MIN_SIDE_PX} pixels a side to {MAX_PIXELS // 10**6} megapixels"

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit is lower


def check_picture_size(width: int, height: int, name: str) -> None:
    if min(width, height) < _MIN_SIDE_PX or width * height > MAX_PIXELS:
        raise BadInput(f"{name} is {width}×{height} pixels; {_LIMITS}.")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".") and path.is_file()


def read_picture(path: Path) -> NDArray[Any]:
    """The stored levels, without alpha: (rows, columns), or (rows, columns, 3) in red, green and blue."""
    levels = _decoded(path, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    return levels if levels.ndim == 2 else cv2.cvtColor(levels, cv2.COLOR_BGR2RGB)


def read_mask(path: Path) -> NDArray[Any]:
    """One channel: alpha where any of the picture is transparent, as drawing programs save a selection."""
    levels = _decoded(path, cv2.IMREAD_UNCHANGED)
    if levels.ndim == 3 and levels.shape[2] in (2, 4):
        return np.ascontiguousarray(levels[..., -1]) if np.ptp(levels[..., -1]) else as_grey(levels[..., :-1])
    return as_grey(levels)


def _decoded(path: Path, flags: int) -> NDArray[Any]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error
    damaged = BadInput(f"{path} is cut short, damaged or not a picture.")
    try:
        size = _size_in_header(data)
    except Image.DecompressionBombError as error:
        raise BadInput(f"{path} is far too large; {_LIMITS}.") from error
    except (OSError, SyntaxError, ValueError, KeyError, struct.error) as error:
        raise damaged from error
    check_picture_size(*size, str(path))
    try:
        levels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        raise damaged from error
    if levels is None:
        raise damaged
    return levels


def _size_in_header(data: bytes) -> tuple[int, int]:
    """OpenCV tells a size only after decoding, which takes gigabytes for a huge picture."""
    file = io.BytesIO(data)
    if data.startswith((b"II*\0", b"MM\0*")):
        # Pillow opens no TIFF of 64-bit floats, but reads the tags of any.
        tags = TiffImagePlugin.ImageFileDirectory_v2(data[:8])
        file.seek(tags.next)
        with warnings.catch_warnings(action="ignore"):
            tags.load(file)
        return tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH]
    with Image.open(file) as header:
        header.verify()
    return header.size


def read_photo(path: Path) -> ColorImage:
    """In colour, and turned as its EXIF data says."""
    return as_color(read_picture(path))


def shrunk(color: ColorImage, side_px: int) -> ColorImage:
    """With no side longer than this."""
    scale = side_px / max(color.shape[:2])
    size = [max(1, round(side * scale)) for side in color.shape[1::-1]]
    return color if scale >= 1 else cv2.resize(color, size, interpolation=cv2.INTER_AREA)


def as_color(levels: NDArray[Any]) -> ColorImage:
    """Grey or 16-bit levels as a colour picture."""
    if levels.dtype == np.uint16:
        levels = (levels >> 8).astype(np.uint8)
    return levels if levels.ndim == 3 else cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB)


def as_grey(levels: NDArray[Any]) -> NDArray[Any]:
    """One channel of a depth picture or a mask, which many programs save with three."""
    return levels if levels.ndim == 2 else levels.max(axis=2)


def as_jpeg(color: ColorImage) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(color, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def from_jpeg(data: NDArray[np.uint8]) -> ColorImage:
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)


def write_picture(path: Path, levels: NDArray[Any]) -> None:
    """Save one channel, or red, green and blue, in the format that the suffix names."""
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise BadInput(f"{path} is no name for a picture; end it in one of {', '.join(PICTURE_SUFFIXES)}.")
    _, data = cv2.imencode(path.suffix, levels if levels.ndim == 2 else cv2.cvtColor(levels, cv2.COLOR_RGB2BGR))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise StorageFault(f"{path} cannot be written: {error.strerror}.") from error
