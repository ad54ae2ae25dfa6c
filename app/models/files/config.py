"""YAML and JSON files that people write, checked against a schema, with one line for the first thing that is wrong."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from app.models.errors import BadInput, choices, require_known_version
from app.models.files.writing import write_whole

MAX_BYTES = 256_000
"""Of a file that a person writes."""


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


def validated[Model: BaseModel](content: object, schema: type[Model], folder: Path) -> Model:
    """Content that is meant for a file in `folder`, which validators find in their context, under "folder"."""
    try:
        return schema.model_validate(content, context={"folder": folder})
    except ValidationError as error:
        raise BadInput(_describe(error.errors()[0])) from error


def read_checked[Model: BaseModel](
    path: Path, schema: type[Model], parse: Callable[[bytes], Any], max_bytes: int
) -> Model:
    """A schema of one of our own formats has a `FORMAT_VERSION`, and its files may then give a `version`."""
    with naming_faults(path):
        content = parse(read_at_most(path, max_bytes))
        if isinstance(content, dict) and (newest := getattr(schema, "FORMAT_VERSION", None)):
            require_known_version(content.pop("version", 1), newest, "it")
        return validated(content, schema, path.parent)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """What goes wrong in reading a file becomes one line that starts with its name."""
    try:
        yield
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


_MAX_BYTES = 200_000_000


def read_json[Model: BaseModel](path: Path, schema: type[Model], max_bytes: int = _MAX_BYTES) -> Model:
    return read_checked(path, schema, parse_json, max_bytes)


def parse_json(data: bytes) -> Any:
    return json.loads(data, object_pairs_hook=_each_once)


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated")
    return entries


MAX_NESTING = 20
MAX_VALUES = 10_000
"""Counted with aliases expanded."""


def is_yaml(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".yaml", ".yml")


def read_yaml[Model: BaseModel](path: str | Path, schema: type[Model]) -> Model:
    return read_checked(Path(path).expanduser(), schema, parse_yaml, MAX_BYTES)


def as_yaml(content: object) -> bytes:
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110).encode()


def write_new_yaml(path: Path, content: object) -> None:
    if not is_yaml(path):
        raise BadInput(f"{path} would not be read as YAML. End its name in .yaml.")
    if os.path.lexists(path):
        raise BadInput(f"{path} exists already. Choose another name.")
    write_whole(path, as_yaml(content))


def parse_yaml(data: bytes) -> Any:
    try:
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        pasted = ". The file holds no-break spaces; make them plain ones" * ("\N{NO-BREAK SPACE}".encode() in data)
        raise ValueError(line + ", ".join(filter(None, [error.context, error.problem])) + pasted) from error
    except yaml.reader.ReaderError as error:
        raise ValueError(f"the character at byte {error.position} is not text. Save the file as UTF-8") from error


class _Loader(yaml.SafeLoader):
    """Refuses what PyYAML would swallow or choke on: a repeated key, deep nesting, aliases that multiply."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._depth = self._values = 0
        self._sizes: dict[object, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        is_alias, before = self.check_event(yaml.AliasEvent), self._values
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise ValueError(f"the file is nested more than {MAX_NESTING} levels deep")
        node = super().compose_node(parent, index)
        self._depth -= 1
        # A node that has no size yet holds its own alias, and so has no end.
        self._values += self._sizes.get(node, MAX_VALUES) if is_alias else 1
        self._sizes.setdefault(node, self._values - before)
        if self._values > MAX_VALUES:
            raise ValueError(f"the file holds more than {MAX_VALUES} values, counting each use of an alias")
        if isinstance(node, yaml.MappingNode):
            _refuse_repeats(key for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return node

    def decimal(self, node: yaml.ScalarNode) -> int:
        """YAML 1.1 would read the angle 045 as octal, which is 37."""
        return int(node.value) if node.value.lstrip("+-").isdecimal() else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.decimal)
# YAML 1.1 reads an exponent without a decimal point as text.
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789")


def _refuse_repeats(keys: Iterable[yaml.ScalarNode]) -> None:
    seen = set()
    for key in keys:
        if key.value in seen:
            raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
        seen.add(key.value)


def one_of(names: Iterable[str]) -> AfterValidator:
    """For a key whose values come from a registry."""
    valid = list(names)

    def check(name: str) -> str:
        if name not in valid:
            raise ValueError(f"{name!r} is unknown. {choices(name, valid)}")
        return name

    return AfterValidator(check)
