"""The one trainer: any network, on a GPU where there is one, resumable from its last checkpoint."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from app.models.learning.episodes import Episode
from app.models.learning.optimiser import optimisers_for
from app.models.learning.samples import Sample, batches
from app.models.learning.weights import NETWORKS, read_tensors, write_tensors

BATCH = 24
_LEARNING_RATE = 0.004
_WARM_UP_STEPS = 60
_COOLING_SHARE = 0.6
_STEPS_PER_CHECKPOINT = 108
_HELD_OUT_EVERY = 40
_SCORED_BATCHES = 24


class Trainer:
    def __init__(self, policy: str, episodes: Sequence[Episode], checkpoint: Path, seed: int) -> None:
        torch.manual_seed(seed)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network = NETWORKS[policy]().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.step, self.processor_s = 0, 0.0
        self._policy, self._checkpoint, self._seed = policy, checkpoint, seed
        self._optimisers = optimisers_for(self.network)
        self._held_out = episodes[::_HELD_OUT_EVERY]
        self._training = [episode for k, episode in enumerate(episodes) if k % _HELD_OUT_EVERY]
        if checkpoint.exists():
            self._resume()

    def train(self, steps: int) -> Iterator[dict[str, float]]:
        """Go on to `steps` in all, giving each step's losses."""
        self.network.train()
        while self.step < steps:
            started_s = time.process_time()
            # Seeded by the step, so that a resumed run goes on exactly as an unbroken one.
            rng = np.random.default_rng([self._seed, self.step])
            torch.manual_seed(rng.integers(2**32))
            stretch = min(_STEPS_PER_CHECKPOINT, steps - self.step)
            for batch in islice(batches(self._training, BATCH, self.network.cells, rng), stretch):
                yield self._learn(
                    batch, min(1, (self.step + 1) / _WARM_UP_STEPS, (1 - self.step / steps) / _COOLING_SHARE)
                )
            self.processor_s += time.process_time() - started_s
            self._save()

    @torch.no_grad()
    def score(self) -> dict[str, float]:
        """Errors on held-out episodes, in percent of the window's side."""
        self.network.eval()
        errors: dict[str, list[float]] = defaultdict(list)
        for batch in islice(
            batches(self._held_out, BATCH, self.network.cells, np.random.default_rng(0)), _SCORED_BATCHES
        ):
            pictures, _, _, picks, places, acts = self._tensors(batch)
            found = self.network.predict(pictures)
            truth, answer = torch.stack([picks, places], dim=1), torch.stack([found.picks, found.places], dim=1)
            misses = torch.stack([(answer - order).norm(dim=3).mean(dim=2) for order in (truth, truth.flip(2))])
            best = misses[misses.sum(dim=2).argmin(dim=0), torch.arange(len(acts))][acts > 0]
            errors["pick"] += best[:, 0].tolist()
            errors["place"] += best[:, 1].tolist()
        self.network.train()
        return {
            f"{name}_{label}_percent": round(50 * float(summary(values)), 2)
            for name, values in errors.items()
            for label, summary in (("median", np.median), ("mean", np.mean))
        }

    def _learn(self, batch: Sample, rate: float) -> dict[str, float]:
        torch.set_flush_denormal(True)  # the far tails of a softmax would slow a CPU severalfold
        losses = self.network.losses(*self._tensors(batch))
        self.network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.set_flush_denormal(False)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * rate
            optimiser.step()
        self.step += 1
        return {name: loss.item() for name, loss in losses.items()}

    def _tensors(self, batch: Sample) -> list[torch.Tensor]:
        return [torch.from_numpy(part).to(self.device) for part in batch]

    def _save(self) -> None:
        tensors = dict(self.network.state_dict())
        for k, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{k}/{index}/{name}": value for name, value in state.items()}
        write_tensors(
            self._checkpoint, tensors, {"policy": self._policy, "step": self.step, "processor_s": self.processor_s}
        )

    def _resume(self) -> None:
        tensors, card = read_tensors(self._checkpoint, self._policy)
        self.step, self.processor_s = card["step"], card["processor_s"]
        self.network.load_state_dict({name: value for name, value in tensors.items() if "/" not in name})
        for k, optimiser in enumerate(self._optimisers):
            weights = optimiser.param_groups[0]["params"]
            for key in (key for key in tensors if key.startswith(f"{k}/")):
                _, index, name = key.split("/")
                weight, value = weights[int(index)], tensors[key].to(self.device)
                # Fused optimisers need their state laid out in memory as its weight is.
                optimiser.state[weight][name] = torch.empty_like(weight).copy_(value) if value.ndim else value
