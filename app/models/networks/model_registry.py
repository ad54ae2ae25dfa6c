"""The cards of weights files, and the user's own weights, listed as POLICY@NAME. Reading them needs no torch."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import platformdirs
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


_MARK = "@"
_SUFFIX = ".safetensors"
_NAME = re.compile(r"\w[\w .+-]{0,59}")


def shipped_path(policy: str) -> Path:
    return Path(str(files("app.resources") / "weights" / f"{policy}{_SUFFIX}"))


def user_weights_folder() -> Path:
    return platformdirs.user_data_path("foldstation") / "policies"


def user_weights_path(policy: str, name: str) -> Path:
    """Where new weights go in order to be listed."""
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot name a policy. Use up to 60 letters, digits, spaces, dots and hyphens.")
    return user_weights_folder() / f"{policy}{_MARK}{name}{_SUFFIX}"


def user_weights() -> dict[str, Path]:
    """By the name under which each loads."""
    return {path.stem: path for path in sorted(user_weights_folder().glob(f"*{_MARK}*{_SUFFIX}"))}


def policy_of(name: str) -> str:
    """The policy whose network a listed name stands for."""
    return name.partition(_MARK)[0]
