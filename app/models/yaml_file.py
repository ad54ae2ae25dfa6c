"""YAML files that people write: cells, recipes and studies."""

import difflib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from app.models.errors import BadInput

MAX_BYTES = 256_000
MAX_NESTING = 20
MAX_VALUES = 20_000
"""Counted with aliases expanded."""

Model = TypeVar("Model", bound=BaseModel)


def choices(name: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, and all of them."""
    valid = list(valid)
    nearest = difflib.get_close_matches(str(name), valid, n=1)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{guess}Valid choices: {', '.join(valid)}."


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


def read_yaml(path: str | Path, schema: type[Model]) -> Model:
    """A file checked against its schema. Validators find the file's folder in their context, under "folder"."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise yaml.YAMLError(f"the file is larger than {MAX_BYTES // 1000} kB.")
        return schema.model_validate(yaml.load(content, _Loader), context={"folder": Path(path).parent})
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from error
    except ValidationError as error:
        raise BadInput(f"{path}: {_describe(error.errors()[0])}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"{path}{line}: {error.problem}.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{path}: {' '.join(str(error).split())}") from error


def validated(content: object, schema: type[Model], folder: Path) -> Model:
    """Content that is meant for a file in `folder`, checked as that file would be."""
    try:
        return schema.model_validate(content, context={"folder": folder})
    except ValidationError as error:
        raise BadInput(_describe(error.errors()[0])) from error


def _describe(error: ErrorDetails) -> str:
    key = ".".join(str(part) for part in error["loc"])
    if error["type"] == "missing":
        return f"{key} is missing."
    problem = error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] in ("model_type", "dict_type"):
        problem = "expected lines of 'key: value'"
    elif error["type"] != "value_error" and isinstance(error["input"], str | int | float):
        problem += f", not {error['input']!r:.60}"
    return f"{key}: {problem}." if key else f"{problem}."


class _Loader(yaml.SafeLoader):
    """Refuses what PyYAML would swallow or choke on: a repeated key, deep nesting, aliases that multiply."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise yaml.YAMLError(f"the file is nested more than {MAX_NESTING} levels deep.")
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        for inner in _walk(node):
            if isinstance(inner, yaml.MappingNode):
                _refuse_repeats(key for key, _ in inner.value if isinstance(key, yaml.ScalarNode))
        return super().construct_document(node)


# YAML 1.1 reads an exponent without a decimal point as text.
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789")


def _walk(root: yaml.Node) -> Iterator[yaml.Node]:
    waiting, count = [root], 1
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, yaml.CollectionNode):
            count += len(node.value)
            if count > MAX_VALUES:
                raise yaml.YAMLError(f"the file holds more than {MAX_VALUES} values, counting each use of an alias.")
            waiting += (
                [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
            )


def _refuse_repeats(keys: Iterable[yaml.ScalarNode]) -> None:
    seen = set()
    for key in keys:
        if key.value in seen:
            raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
        seen.add(key.value)
