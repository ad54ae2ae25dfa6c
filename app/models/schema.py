"""Checking a file's content, whatever its syntax, with one line for the first thing that is wrong."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from app.models.errors import BadInput, choices, require_known_version

MAX_BYTES = 256_000
"""Of a file that a person writes."""

Model = TypeVar("Model", bound=BaseModel)


class Schema(BaseModel):
    """A section of a file. It cannot be changed, and takes no unknown key, NaN or infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, section: Any) -> Any:
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(section, dict) and cls.model_config["extra"] == "forbid":
            for key in section:
                if key not in valid:
                    raise ValueError(f"unknown key {key!r}. {choices(key, valid)}")
        return section


def validated(content: object, schema: type[Model], folder: Path) -> Model:
    """Content that is meant for a file in `folder`, which validators find in their context, under "folder"."""
    try:
        return schema.model_validate(content, context={"folder": folder})
    except ValidationError as error:
        raise BadInput(_describe(error.errors()[0])) from error


def read_checked(path: Path, schema: type[Model], parse: Callable[[bytes], Any], max_bytes: int) -> Model:
    """A schema of one of our own formats has a `FORMAT_VERSION`, and its files may then give a `version`."""
    try:
        content = parse(read_at_most(path, max_bytes))
        if isinstance(content, dict) and (newest := getattr(schema, "FORMAT_VERSION", None)):
            require_known_version(content.pop("version", 1), newest, "it")
        return validated(content, schema, path.parent)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from error
    except RecursionError as error:
        raise BadInput(f"{path}: the file is nested too deeply.") from error
    except ValueError as error:
        raise BadInput(f"{path}: {' '.join(str(error).split()).rstrip('.')}.") from error


def read_at_most(path: Path, max_bytes: int) -> bytes:
    with path.open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise BadInput(f"the file is larger than {max_bytes // 1000:,} kB")
    return data


def _describe(error: ErrorDetails) -> str:
    key = ".".join(str(part) for part in error["loc"])
    if error["type"] == "missing":
        return f"{key} is missing."
    problem = error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] in ("model_type", "dict_type"):
        problem = "expected lines of 'key: value'"
    elif error["type"] != "value_error" and isinstance(error["input"], str | int | float):
        problem += f", not {error['input']!r:.60}"
    if error["type"] == "less_than_equal" and key.endswith(("_m", "_m_s")) and float(error["input"]) >= 1:
        problem += ". Is it in millimetres? Give it in metres"
    return f"{key}: {problem}." if key else f"{problem}."
