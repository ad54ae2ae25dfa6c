"""The user's own weights, which stand in the policy list as POLICY@NAME."""

import re
from pathlib import Path

import platformdirs

from app.models.errors import BadInput

_MARK = "@"
_SUFFIX = ".safetensors"
_NAME = re.compile(r"\w[\w .+-]{0,59}")


def shelf_folder() -> Path:
    return platformdirs.user_data_path("foldstation") / "policies"


def shelf_path(policy: str, name: str) -> Path:
    """Where new weights go in order to be listed."""
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot name a policy. Use up to 60 letters, digits, spaces, dots and hyphens.")
    return shelf_folder() / f"{policy}{_MARK}{name}{_SUFFIX}"


def shelved() -> dict[str, Path]:
    """By the name under which each loads."""
    return {path.stem: path for path in sorted(shelf_folder().glob(f"*{_MARK}*{_SUFFIX}"))}


def policy_of(name: str) -> str:
    """The policy whose network a listed name stands for."""
    return name.partition(_MARK)[0]
