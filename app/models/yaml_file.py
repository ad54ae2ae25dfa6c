"""YAML files that people write: cells, recipes and studies."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from app.models.errors import BadInput
from app.models.schema import MAX_BYTES, Model, read_checked
from app.models.storage import write_whole

MAX_NESTING = 20
MAX_VALUES = 10_000
"""Counted with aliases expanded."""


def is_yaml(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".yaml", ".yml")


def read_yaml(path: str | Path, schema: type[Model]) -> Model:
    return read_checked(Path(path).expanduser(), schema, _parse, MAX_BYTES)


def as_yaml(content: object) -> bytes:
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110).encode()


def write_new_yaml(path: Path, content: object) -> None:
    if not is_yaml(path):
        raise BadInput(f"{path} would not be read as YAML. End its name in .yaml.")
    if os.path.lexists(path):
        raise BadInput(f"{path} exists already. Choose another name.")
    write_whole(path, as_yaml(content))


def _parse(data: bytes) -> Any:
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
