"""A camera's lens, from our `camera.json` or from the files of RealSense, Open3D, ROS, OpenCV and airo."""

import difflib
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, model_validator

from app.models.arrays import Floats
from app.models.camera import Intrinsics
from app.models.errors import BadInput
from app.models.files.config import naming_faults, validated
from app.models.files.documents import is_document, matrices_in, numbers_of, read_document, read_matrix

CAMERA_FILE = "camera.json"
_MATRIX_KEYS = ("cameramatrix", "intrinsicmatrix", "intrinsics", "intrinsic", "k", "camk", "mtx")
_DISTORTION_KEYS = ("distortioncoefficients", "distortion", "distcoeffs", "distcoeff", "coeffs", "dist", "d")
_LENS_KEYS = ("fx", "focallengthsinpixels", *_MATRIX_KEYS)
_OUR_KEYS = ("depth_scale_m", "time_s", "table_from_camera")
_POLYNOMIAL_MODELS = ("brownconrady", "plumbbob", "rationalpolynomial", "radtan", "pinhole", "none")
"""librealsense projects by OpenCV's polynomial whether it calls the model plain, modified or inverse."""
_MAX_COEFFICIENTS = 8
_MAX_OFF_CENTRE = 0.15


class UnknownLens(BadInput):
    """A stored depth picture whose lens no file gives."""

    def __init__(self, problem: str, usual: Intrinsics | None = None) -> None:
        super().__init__(problem)
        self.usual = usual
        """A lens like most, for a picture of its size."""


class CameraFile(BaseModel, allow_inf_nan=False):
    """The keys of `camera.json`. Other programs add keys of their own, which are passed over."""

    width: int | None = Field(None, gt=0)
    height: int | None = Field(None, gt=0)
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = Field((), max_length=_MAX_COEFFICIENTS)
    """k1, k2, p1, p2, k3, k4, k5 and k6, as in OpenCV; those left out are zero."""
    depth_scale_m: float | None = None
    time_s: float | None = None
    table_from_camera: list[tuple[float, float, float, float]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _none_is_misspelt(cls, content: Any) -> Any:
        for key in map(str, content) if isinstance(content, dict) else ():
            if meant := difflib.get_close_matches(key.lower(), cls.model_fields.keys() - content, n=1, cutoff=0.85):
                raise ValueError(f"the key {key!r} is unknown; it may be meant as {meant[0]!r}")
        return content

    def lens(self, width: int, height: int, picture: object, name: object) -> Intrinsics:
        """For a picture of this size. A file that gives no size must at least have its centre there."""
        if (self.width or width, self.height or height) != (width, height):
            raise BadInput(f"{picture} is {width}×{height} pixels, but {name} says {self.width}×{self.height}.")
        if not self.width and max(abs(self.cx / width - 0.5), abs(self.cy / height - 0.5)) > _MAX_OFF_CENTRE:
            raise BadInput(
                f"{picture} is {width}×{height} pixels, but {name} has its centre at ({self.cx:.0f}, {self.cy:.0f}). "
                "If it is this picture's lens, give its width and height too."
            )
        return Intrinsics(width, height, self.fx, self.fy, self.cx, self.cy)


def read_camera(path: Path) -> CameraFile:
    content = read_document(path) if is_document(path) else read_matrix(path, 3).tolist()
    with naming_faults(path):
        return validated(_in_our_keys(content), CameraFile, path.parent)


def _in_our_keys(content: Any) -> Any:
    if isinstance(content, list):
        content = {"camera_matrix": content}
    if not isinstance(content, dict):
        return content
    section = _lens_section(content)
    given = {_word(key): value for key, value in section.items()}
    distortion = {"distortion": _distortion(given)}
    if section is content and "fx" in given and "ppx" not in given:
        return content | distortion
    # Another program's `depth_scale` is left out: RealSense multiplies by it, and Open3D divides.
    ours = {key: each[key] for each in (content, section) for key in _OUR_KEYS if key in each}
    size = given.get("imageresolution") or {}
    return (
        ours
        | _pinhole(given)
        | distortion
        | {
            side: given.get(side, given.get(f"image{side}", size.get(side) if isinstance(size, dict) else None))
            for side in ("width", "height")
        }
    )


def _lens_section(content: dict[Any, Any]) -> dict[Any, Any]:
    """The top, or the one section below it that holds a lens. Of a camera's several, depth lies on the colour one's."""

    def holds_lens(section: Any) -> bool:
        return isinstance(section, dict) and any(
            _word(key) in _LENS_KEYS and (_word(key) not in _MATRIX_KEYS or numbers_of(value) is not None)
            for key, value in section.items()
        )

    if holds_lens(content):
        return content
    sections = {str(key): section for key, section in content.items() if holds_lens(section)}
    names = [name for name in sections if re.search("colou?r|rgb", name, re.IGNORECASE)] or list(sections)
    if len(names) > 1:
        raise BadInput(f"it holds several lenses ({', '.join(names)}). Keep only the colour camera's")
    if not names:
        raise BadInput(
            "it holds no lens. Expected fx, fy, cx and cy (RealSense's ppx and ppy), 'intrinsic_matrix' (Open3D), "
            "or 'camera_matrix' or 'K' (ROS, OpenCV)"
        )
    return sections[names[0]]


def _pinhole(given: dict[str, Any]) -> dict[str, Any]:
    if "fx" in given:
        names = {"fx": "fx", "fy": "fy", "cx": "cx", "cy": "cy", "ppx": "cx", "ppy": "cy"}
        return {ours: given[theirs] for theirs, ours in names.items() if theirs in given}
    focal, centre = given.get("focallengthsinpixels"), given.get("principalpointinpixels")
    if isinstance(focal, dict) and isinstance(centre, dict):
        return focal | centre
    # Pictures are raw, so this is ROS's K and never its P.
    matrix: Floats | None = next((m for key in _MATRIX_KEYS for _, m in matrices_in(given.get(key), 3)), None)
    if matrix is None or matrix[2].tolist() != [0, 0, 1] or min(matrix[0, 0], matrix[1, 1]) <= 0:
        raise BadInput("camera_matrix must be fx 0 cx, 0 fy cy, 0 0 1, with fx and fy above zero")
    return {"fx": matrix[0, 0], "fy": matrix[1, 1], "cx": matrix[0, 2], "cy": matrix[1, 2]}


def _distortion(given: dict[str, Any]) -> list[float]:
    key = next((key for key in _DISTORTION_KEYS if given.get(key) is not None), None)
    numbers = numbers_of(given[key] if key else [given.get(name, 0) for name in ("k1", "k2", "p1", "p2", "k3")])
    if numbers is None:
        raise BadInput("the distortion must be a list of numbers: k1, k2, p1, p2, k3")
    numbers = numbers.ravel()
    if given.get("fisheyemodel"):
        raise BadInput("fisheye_model is set; only a pinhole with Brown–Conrady distortion can be straightened")
    model = given.get("distortionmodel") or (given.get("model") if "ppx" in given else None)
    # pyrealsense2's numbers for them, which scripts often save in place of the names.
    if model and model not in (1, 2, 4) and not _word(model).endswith(_POLYNOMIAL_MODELS):
        raise BadInput(f"the distortion_model is {model!r}; only Brown–Conrady's (plumb_bob) can be straightened")
    if numbers[_MAX_COEFFICIENTS:].any():
        raise BadInput("the distortion has thin-prism or tilt terms. Calibrate with at most k1 to k6, p1 and p2")
    return numbers[:_MAX_COEFFICIENTS].tolist() if numbers.any() else []


def _word(key: object) -> str:
    return re.sub(r"[\W_]", "", str(key)).lower()
