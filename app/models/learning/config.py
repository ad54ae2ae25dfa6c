"""What is to be trained, kept beside the checkpoint so that a run can be taken up again."""

import shlex
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from app.models.files.writing import write_whole
from app.models.networks.model_registry import user_weights_folder

_SUFFIX = ".course.json"


class TrainingConfig(BaseModel, frozen=True):
    policy: str
    data: tuple[Path, ...]
    out: Path
    steps: int = Field(ge=1)
    seed: int = 0
    start: Path | None = None
    """The weights to fine-tune; None trains a new network."""

    @property
    def checkpoint(self) -> Path:
        return self.out.with_name(f"{self.out.name}.checkpoint")

    def command(self, start_name: str | None) -> str:
        origin = ["--from", start_name] if start_name else []
        arguments = [self.policy, *origin, "--steps", self.steps, "--seed", self.seed]
        return shlex.join(["foldstation", "train", *map(str, arguments)])

    def begun(self) -> TrainingConfig | None:
        """The training that left a checkpoint for the same weights."""
        return _read(self._file) if self.checkpoint.exists() else None

    def save(self) -> None:
        write_whole(self._file, self.model_dump_json(indent=1).encode())

    def clear_away(self) -> None:
        """Delete what served to resume it."""
        for path in (self.checkpoint, self._file):
            path.unlink(missing_ok=True)

    @property
    def _file(self) -> Path:
        return self.out.with_name(self.out.name + _SUFFIX)


def unfinished_configs() -> list[TrainingConfig]:
    configs = map(_read, sorted(user_weights_folder().glob(f"*{_SUFFIX}")))
    return [config for config in configs if config and not config.out.exists()]


def _read(path: Path) -> TrainingConfig | None:
    with suppress(OSError, ValidationError):
        return TrainingConfig.model_validate_json(path.read_bytes())
    return None
