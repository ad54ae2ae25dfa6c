"""From a folder of episodes to a weights file with its card."""

from pathlib import Path
from typing import Any

from app.models.errors import BadInput
from app.models.learning.dataset import read_episodes
from app.models.learning.trainer import BATCH, Trainer
from app.models.learning.weights import save_weights


class Training:
    """Resumes from the checkpoint beside `out`, and never replaces finished weights."""

    def __init__(self, policy: str, data: Path, out: Path, steps: int, seed: int) -> None:
        if out.exists():
            raise BadInput(f"{out} exists already. Choose another file with --out.")
        self.out, self._checkpoint = out, out.with_name(f"{out.name}.checkpoint")
        episodes = read_episodes(data)
        self.trainer = Trainer(policy, episodes, self._checkpoint, seed)
        self._card = {
            "policy": policy,
            "data": f"{len(episodes)} simulated episodes from `foldstation generate`",
            "command": f"foldstation train {policy} --steps {steps} --seed {seed}",
            "seed": seed,
        }

    def finish(self) -> dict[str, Any]:
        trainer = self.trainer
        card = self._card | {
            "samples": trainer.step * BATCH,
            "device": trainer.device.type,
            "processor_minutes": round(trainer.processor_s / 60, 1),
            "scores": trainer.score(),
        }
        save_weights(self.out, trainer.network, card)
        self._checkpoint.unlink()
        return card
