"""From data to a weights file with its card."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from app.models.errors import BadInput
from app.models.learning.learners import LEARNERS
from app.models.learning.trainer import Trainer
from app.models.learning.weights import save_weights


class Training:
    """Resumes from the checkpoint beside `out`, and never replaces finished weights."""

    def __init__(
        self, policy: str, data: Sequence[Path], out: Path, steps: int, seed: int, start: Path | None = None
    ) -> None:
        if out.exists():
            raise BadInput(f"{out} exists already. Choose another file with --out.")
        self.out, self._checkpoint = out, out.with_name(f"{out.name}.checkpoint")
        lessons = LEARNERS[policy].lessons(data)
        self.trainer = Trainer(policy, lessons, self._checkpoint, seed, start)
        self._card = {
            "policy": policy,
            "data": lessons.description,
            "command": f"foldstation train {policy} --steps {steps} --seed {seed}",
            "seed": seed,
        }

    def finish(self) -> dict[str, Any]:
        trainer = self.trainer
        card = self._card | {
            "steps": trainer.step,
            "device": trainer.device.type,
            "processor_minutes": round(trainer.processor_s / 60, 1),
            "scores": trainer.score(),
        }
        save_weights(self.out, trainer.network, card)
        self._checkpoint.unlink()
        return card
