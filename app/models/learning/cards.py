"""The card in a weights file, which says how they were made. Reading it needs no torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from app.models.errors import BadInput

FORMAT_VERSION = 1


def read_card(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "np") as file:
            card = json.loads((file.metadata() or {})["card"])
        newer = card["version"] > FORMAT_VERSION
    except (OSError, SafetensorError, KeyError, ValueError, TypeError) as error:
        raise BadInput(f"{path} is not a file that `foldstation train` wrote ({error}).") from error
    if newer:
        raise BadInput(f"{path} has format version {card['version']}; this Foldstation reads up to {FORMAT_VERSION}.")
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
