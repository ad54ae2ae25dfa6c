"""JSON files that people or other programs wrote."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from app.models.errors import BadInput
from app.models.yaml_file import Model, validated


def read_json(path: Path, schema: type[Model]) -> Model:
    try:
        return validated(json.loads(path.read_bytes(), object_pairs_hook=_each_once), schema, path.parent)
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{path}: {error}") from error


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated.")
    return entries
