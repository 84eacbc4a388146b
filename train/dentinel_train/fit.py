"""Trains a network, and resumes from its last checkpoint."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from .optimizer import Muon

WARM_UP, COOL_DOWN = 60, 0.55  # steps, and the share of all steps
MUON_RATE, ADAM_RATE = 0.012, 0.002
SAVE_EVERY = 100


class Trainer[Network: nn.Module]:
    """A network, its running average and its optimisers, kept in one checkpoint file."""

    def __init__(self, build: Callable[[], Network], checkpoint: Path, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self.checkpoint, self.step = checkpoint, 0
        self.network: Network = build().to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        self.average = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(0.99))
        inner = {
            name: weight
            for name, weight in self.network.named_parameters()
            if weight.ndim == 5 or (name.startswith("mix") and weight.ndim == 2)
        }
        rest = [weight for name, weight in self.network.named_parameters() if name not in inner]
        self.muon = Muon(list(inner.values()), MUON_RATE, weight_decay=0.02)
        self.adam = torch.optim.AdamW(rest, ADAM_RATE, betas=(0.9, 0.98), weight_decay=0)
        if checkpoint.exists():
            state = torch.load(checkpoint)
            self.step = state["step"]
            for name in "network", "average", "muon", "adam":
                getattr(self, name).load_state_dict(state[name])

    def fit[Batch](
        self, losses: Callable[[Network, Batch], dict[str, Tensor]], batches: Iterator[Batch], steps: int
    ) -> None:
        """Trains until the given step. The batches must start at the current step."""
        torch.set_flush_denormal(True)
        totals: dict[str, float] = defaultdict(float)
        started = time.monotonic()
        with ThreadPoolExecutor(1) as simulator:
            ahead = [simulator.submit(next, batches) for _ in range(12)]
            while self.step < steps:
                ahead.append(simulator.submit(next, batches))
                terms = losses(self.network, ahead.pop(0).result())
                torch.stack(list(terms.values())).sum().backward()
                for name, term in terms.items():
                    totals[name] += term.item() / SAVE_EVERY
                self._update(min((self.step + 1) / WARM_UP, 1, (1 - self.step / steps) / COOL_DOWN))
                if self.step % SAVE_EVERY == 0 or self.step == steps:
                    self._save()
                    means = " ".join(f"{name} {totals.pop(name):.3f}" for name in list(totals))
                    print(f"step {self.step} after {time.monotonic() - started:.0f} s: {means}", flush=True)
            simulator.shutdown(cancel_futures=True)

    def averaged(self) -> Network:
        """Returns the running average of the network, which is steadier than its last state."""
        return cast(Network, self.average.module)

    def _update(self, rate: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 3)
        for optimizer, peak in (self.muon, MUON_RATE), (self.adam, ADAM_RATE):
            optimizer.param_groups[0]["lr"] = rate * peak
            optimizer.step()
        self.network.zero_grad()
        self.average.update_parameters(self.network)
        self.step += 1

    def _save(self) -> None:
        state = {name: getattr(self, name).state_dict() for name in ("network", "average", "muon", "adam")}
        partial = self.checkpoint.with_suffix(".partial")
        torch.save(state | {"step": self.step}, partial)
        partial.replace(self.checkpoint)
