"""Files of numbers that other programs wrote: YAML, JSON, OpenCV's FileStorage, NumPy's arrays and plain text."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from app.models.arrays import Floats
from app.models.errors import BadInput
from app.models.files.config import MAX_BYTES, naming_faults, parse_json, parse_yaml, read_at_most

DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml", ".calib", ".xml")


def is_document(path: Path) -> bool:
    """Whether it has keys, and not only numbers."""
    return path.suffix.lower() in DOCUMENT_SUFFIXES


def read_document(path: Path) -> Any:
    """As dictionaries and lists. OpenCV's matrices become lists of rows."""
    with naming_faults(path):
        data = read_at_most(path, MAX_BYTES)
        if path.suffix.lower() == ".json":
            return parse_json(data)
        if path.suffix.lower() == ".xml" or b"!!opencv-" in data or b"%YAML:" in data:
            return _file_storage(data.decode("utf-8-sig"))
        return parse_yaml(data.rstrip().removesuffix(b"---"))  # with which ROS ends each message that it echoes


def _file_storage(text: str) -> Any:
    storage = cv2.FileStorage()
    try:
        storage.open(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return _plain(storage.root())
    except cv2.error as error:
        raise ValueError("OpenCV's FileStorage cannot read it: it is damaged, or another program's") from error


def _plain(node: Any) -> Any:
    if node.isMap():
        keys = node.keys()
        if len(set(keys)) < len(keys):
            raise ValueError(f"the key {max(keys, key=keys.count)!r} is repeated")
        return node.mat().tolist() if "dt" in keys else {key: _plain(node.getNode(key)) for key in keys}
    if node.isSeq():
        return [_plain(node.at(index)) for index in range(node.size())]
    return node.string() if node.isString() else node.real() if node.isReal() or node.isInt() else None


def numbers_of(value: Any) -> Floats | None:
    """Of a list, a list of rows, or a matrix of ROS's or OpenCV's with its `data`; None for anything else."""
    value = value.get("data") if isinstance(value, dict) else value
    try:
        return np.array(value, float) if isinstance(value, list) else None
    except ValueError, TypeError:
        return None


def matrices_in(content: Any, side: int, key: str = "") -> Iterator[tuple[str, Floats]]:
    """Each square matrix of this size, however deep it lies, with the keys that lead to it.

    A flat list comes by rows from ROS and by columns from Eigen, Open3D and libfranka. Its last row tells which.
    """
    if (numbers := numbers_of(content)) is not None and numbers.shape in ((side, side), (side * side,)):
        matrix = numbers.reshape(side, side)
        by_columns = numbers.ndim == 1 and matrix[-1, :-1].any() and not matrix[:-1, -1].any()
        yield key, matrix.T if by_columns else matrix
    elif isinstance(content, dict | list):
        for name, value in content.items() if isinstance(content, dict) else enumerate(content):
            yield from matrices_in(value, side, f"{key}.{name}" if key else str(name))


def read_array(path: Path) -> NDArray[Any]:
    """Mapped, so that a header which claims a huge array allocates nothing. Objects are never unpickled."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from error
    except (ValueError, TypeError, EOFError) as error:
        raise BadInput(f"{path} is not a NumPy file of numbers: it is cut short, or holds a pickle.") from error
    if array.dtype.kind not in "buif":
        raise BadInput(f"{path} is not a NumPy file of numbers: it holds {array.dtype}.")
    return array


def read_matrix(path: Path, side: int) -> Floats:
    """A square matrix that is all of a `.npy` or a text file."""
    matrix = read_array(path) if path.suffix.lower() == ".npy" else _read_rows(path, side)
    if matrix.shape != (side, side):
        raise BadInput(f"{path} must hold {side} rows of {side} numbers; its shape is {matrix.shape}.")
    return np.array(matrix, float)


def _read_rows(path: Path, side: int) -> Floats:
    with naming_faults(path):
        # A name, brackets, commas and quotes, as Python, MATLAB and spreadsheets write a matrix, are only spacing.
        text = re.sub(r'\w+ *=|[\w.]*array\(|[][),;"]', " ", read_at_most(path, MAX_BYTES).decode("utf-8-sig"))
        try:
            with warnings.catch_warnings(action="ignore"):
                return np.loadtxt(text.splitlines(), ndmin=2)
        except ValueError as error:
            raise ValueError(f"it is not a {side}×{side} matrix of numbers: {error}") from error
