"""The one trainer: any network, on a GPU where there is one, resumable from its last checkpoint."""

import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from app.models.errors import FoldstationError
from app.models.learning.datasets.dataset import Batch, Batches, Dataset
from app.models.learning.optimiser import optimisers_for
from app.models.learning.specs import spec_named
from app.models.networks.base import training_device
from app.models.networks.weights import load_weights, read_tensors, write_tensors

_FINE_TUNING_SHARE = 0.25
_WARM_UP_STEPS = 60
_COOLING_SHARE = 0.6
_STEPS_PER_CHECKPOINT = 108
_FINE_STEPS_PER_CHECKPOINT = 36
_SCORED_BATCHES = 24


class Trainer:
    def __init__(self, policy: str, dataset: Dataset, checkpoint: Path, seed: int, start: Path | None = None) -> None:
        """`start` is a weights file to fine-tune, more gently than a new network is trained."""
        torch.manual_seed(seed)
        self.device = training_device()
        self.network = spec_named(policy).network()
        if start:
            self.network.load_state_dict(load_weights(start, spec_named(policy).network).network.state_dict())
        else:
            self.network.prepare()
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.step, self.processor_s = 0, 0.0
        self.curve: list[float] = []
        """The summed loss of each step."""
        self.scores_before: dict[str, float] = {}
        """Of `start`."""
        self._policy, self._dataset, self._checkpoint, self._seed = policy, dataset, checkpoint, seed
        self._rate = self.network.learning_rate * (_FINE_TUNING_SHARE if start else 1)
        self._stretch = _FINE_STEPS_PER_CHECKPOINT if start else _STEPS_PER_CHECKPOINT
        self._optimisers = optimisers_for(self.network)
        if checkpoint.exists():
            self._resume()
        elif start:
            self.scores_before = self.score()
            self._save()

    def train(self, steps: int) -> Iterator[dict[str, float]]:
        """Go on to `steps` in all, giving each step's losses."""
        self.network.train()
        while self.step < steps:
            started_s = time.process_time()
            # Seeded by the step, so that a resumed run goes on exactly as an unbroken one.
            rng = np.random.default_rng([self._seed, self.step])
            torch.manual_seed(rng.integers(2**32))
            stretch = min(self._stretch, steps - self.step)
            for batch in islice(self._dataset.training(rng), stretch):
                yield self._learn(
                    batch, min(1, (self.step + 1) / _WARM_UP_STEPS, (1 - self.step / steps) / _COOLING_SHARE)
                )
            self.processor_s += time.process_time() - started_s
            self._save()

    def score(self) -> dict[str, float]:
        """The median and mean of the network's errors on held-out data."""
        rehearsed = self._score(self._dataset.rehearsed) if self._dataset.rehearsed else {}
        return self._score(self._dataset.held_out) | {f"simulated_{name}": value for name, value in rehearsed.items()}

    @torch.no_grad()
    def _score(self, batches: Batches) -> dict[str, float]:
        self.network.eval()
        errors: dict[str, list[float]] = defaultdict(list)
        for batch in islice(batches(np.random.default_rng(0)), _SCORED_BATCHES):
            for name, values in self.network.errors(*self._tensors(batch)).items():
                errors[name] += values.tolist()
        self.network.train()
        return {
            f"_{label}_".join(name.rsplit("_", 1)): round(float(summary(values)), 2)
            for name, values in errors.items()
            for label, summary in (("median", np.median), ("mean", np.mean))
            if values
        }

    def _learn(self, batch: Batch, rate: float) -> dict[str, float]:
        torch.set_flush_denormal(True)  # the far tails of a softmax would slow a CPU severalfold
        with torch.autocast("cuda", torch.bfloat16, enabled=self.device.type == "cuda"):
            losses = self.network.losses(*self._tensors(batch))
        self.network.zero_grad()
        total = torch.stack(list(losses.values())).sum()
        total.backward()
        torch.set_flush_denormal(False)
        if not total.isfinite():
            raise FoldstationError(f"The loss is not a number at step {self.step + 1}. Check the data.")
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = self._rate * rate
            optimiser.step()
        self.step += 1
        self.curve.append(round(total.item(), 3))
        return {name: loss.item() for name, loss in losses.items()}

    def _tensors(self, batch: Batch) -> list[torch.Tensor]:
        return [torch.as_tensor(part, device=self.device) for part in batch]

    def _save(self) -> None:
        tensors = dict(self.network.state_dict())
        for k, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{k}/{index}/{name}": value for name, value in state.items()}
        history = {"curve": self.curve, "scores_before": self.scores_before, "processor_s": self.processor_s}
        write_tensors(self._checkpoint, tensors, {"policy": self._policy, "step": self.step, **history})

    def _resume(self) -> None:
        tensors, card = read_tensors(self._checkpoint, self._policy)
        self.step, self.processor_s = card["step"], card["processor_s"]
        self.curve, self.scores_before = card.get("curve", []), card.get("scores_before", {})
        self.network.load_state_dict({name: value for name, value in tensors.items() if "/" not in name})
        for k, optimiser in enumerate(self._optimisers):
            weights = optimiser.param_groups[0]["params"]
            for key in (key for key in tensors if key.startswith(f"{k}/")):
                _, index, name = key.split("/")
                weight, value = weights[int(index)], tensors[key].to(self.device)
                # Fused optimisers need their state laid out in memory as its weight is.
                optimiser.state[weight][name] = torch.empty_like(weight).copy_(value) if value.ndim else value
