"""From data to a weights file with its card."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from app.hardware.locks import device_lock
from app.models.demonstrations.demonstration import sessions_in
from app.models.errors import BadInput, DeviceFault
from app.models.learning.config import TrainingConfig
from app.models.learning.datasets.sessions import dataset_from
from app.models.learning.specs import spec_named
from app.models.learning.trainer import Trainer
from app.models.networks.model_registry import read_card, shipped_path, user_weights, user_weights_path
from app.models.networks.weights import save_weights

SHIPPED = "shipped"
_FOLDER = Path("training")
_LEAST_FINE_TUNING_STEPS = 144


def plan_training(
    policy: str,
    data: Sequence[Path] = (),
    *,
    start: str | Path | None = None,
    name: str | None = None,
    out: Path | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> TrainingConfig:
    """`start` is "shipped", a listed name or a file. Sessions are too few for a new network, so they fine-tune."""
    spec = spec_named(policy)
    data = [path.resolve() for path in data or [_FOLDER / kind for kind in spec.kinds]]
    if name and out:
        raise BadInput("Give --name for the policy list or --out for a file of your own, not both.")
    if start is None and any(map(sessions_in, data)):
        start = SHIPPED
    if out is None and (start or name):
        out = user_weights_path(policy, name or data[0].stem)
    return TrainingConfig(
        policy=policy,
        data=tuple(data),
        out=(out or _FOLDER / f"{policy}.safetensors").resolve(),
        steps=steps or (max(spec.steps // 16, _LEAST_FINE_TUNING_STEPS) if start else spec.steps),
        seed=seed,
        start=_named_weights(policy).get(str(start), Path(start)).resolve() if start else None,
    )


class Training:
    """Resumes from its checkpoint, and never replaces finished weights."""

    def __init__(self, config: TrainingConfig) -> None:
        if config.out.exists():
            raise BadInput(f"{config.out} exists already. Choose another name or file.")
        begun = config.begun()
        if begun and begun.model_copy(update={"steps": config.steps}) != config:
            raise BadInput(
                f"{config.checkpoint} is of a run with other data, another start or another seed. "
                "Choose another name, or delete it."
            )
        self._config, self._origin = config, _origin(config)
        dataset = dataset_from(spec_named(config.policy), config.data)
        self._data = dataset.description
        config.save()
        self.trainer = Trainer(config.policy, dataset, config.checkpoint, config.seed, config.start)

    def finish(self) -> dict[str, Any]:
        config, trainer = self._config, self.trainer
        card = {
            "policy": config.policy,
            "data": self._data,
            "command": config.command(self._origin.get("from")),
            **self._origin,
            "seed": config.seed,
            "steps": trainer.step,
            "device": trainer.device.type,
            "processor_minutes": round(trainer.processor_s / 60, 1),
            "scores": trainer.score(),
        } | ({"scores_before": trainer.scores_before} if config.start else {})
        save_weights(config.out, trainer.network, card)
        config.clear_away()
        return card


@contextmanager
def sole_training(config: TrainingConfig) -> Iterator[Training]:
    """Two runs towards one file would take turns at its checkpoint."""
    with ExitStack() as held:
        try:
            held.enter_context(device_lock(f"training-{hashlib.sha256(bytes(config.out)).hexdigest()[:16]}"))
        except DeviceFault as error:
            raise BadInput(f"Another Foldstation is training {config.out} now.") from error
        yield Training(config)


def _named_weights(policy: str) -> dict[str, Path]:
    return {SHIPPED: shipped_path(policy), **user_weights()}


def _origin(config: TrainingConfig) -> dict[str, str]:
    if config.start is None:
        return {}
    read_card(config.start)  # a wrong file is refused before the data is read
    names = {path.resolve(): name for name, path in _named_weights(config.policy).items()}
    sha256 = hashlib.sha256(config.start.read_bytes()).hexdigest()
    return {"from": names.get(config.start, config.start.name), "from_sha256": sha256}
