"""JSON files that people or programs wrote."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from app.models.schema import Model, read_checked

_MAX_BYTES = 200_000_000


def read_json(path: Path, schema: type[Model], max_bytes: int = _MAX_BYTES) -> Model:
    return read_checked(path, schema, partial(json.loads, object_pairs_hook=_each_once), max_bytes)


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated")
    return entries
