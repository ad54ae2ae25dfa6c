"""The card in a weights file, which says how they were made. Reading it needs no torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from app.models.errors import BadInput, require_known_version

FORMAT_VERSION = 1


def read_card(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "np") as file:
            card = json.loads((file.metadata() or {})["card"])
        version = card["version"]
    except (OSError, SafetensorError, KeyError, ValueError, TypeError) as error:
        raise BadInput(f"{path} is not a file that `foldstation train` wrote ({error}).") from error
    require_known_version(version, FORMAT_VERSION, path)
    if "policy" not in card:
        raise BadInput(f"The card in {path} names no policy.")
    return card


def card_text(card: Mapping[str, Any]) -> str:
    before = card.get("scores_before", {})
    scores = [
        f"  {name.replace('_', ' ')}: {f'{before[name]} → ' if name in before else ''}{value}"
        for name, value in card.get("scores", {}).items()
    ]
    facts = [
        f"{key.replace('_', ' ').capitalize()}: {value}"
        for key, value in card.items()
        if key != "version" and not isinstance(value, Mapping)
    ]
    return "\n".join([*facts, "Held-out errors:", *scores])
