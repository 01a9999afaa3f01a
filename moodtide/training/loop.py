"""The one optimisation loop: warm-up and linear decay, a progress bar, and checkpoints."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import torch
from torch import nn
from tqdm import tqdm

from moodtide.training.losses import Losses

Batch = TypeVar("Batch")
CHECKPOINT_SECONDS = 180


@contextmanager
def whole_or_not_at_all(path: Path) -> Iterator[Path]:
    """Where to write, so that a stopped run leaves no half of a file at `path`."""
    yield (part := path.with_suffix(".part"))
    part.replace(path)


def optimise(
    checkpoint: Path,
    model: nn.Module,
    rates: Sequence[tuple[nn.Module, float]],
    batches: Sequence[Batch],
    losses_of: Callable[[Batch], Losses],
    seed: int,
) -> None:
    """Train the parts of `model` in `rates`, from where `checkpoint` left off."""
    groups = [{"params": list(part.parameters()), "lr": rate} for part, rate in rates]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, betas=(0.9, 0.99), fused=True)
    trained = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    model.requires_grad_(False)
    for parameter in trained:
        parameter.requires_grad_(True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]

    model.eval()
    for part, _ in rates:
        part.train()
    total, saved_at = len(batches), time.monotonic()
    recent: dict[str, float] = {}
    bar = tqdm(range(done, total), checkpoint.stem, total=total, initial=done, mininterval=2)
    for step in bar:
        torch.manual_seed(seed + step)  # so that a resumed run draws what an unbroken one would
        for group, (_, rate) in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / (0.04 * total), 1 - step / total)
        losses = losses_of(batches[step])
        if learning := [loss for loss in losses.values() if loss.requires_grad]:
            torch.stack(learning).sum().backward()
            nn.utils.clip_grad_norm_(trained, 40.0)  # losses are sums over about 30 posts
            optimiser.step()
            optimiser.zero_grad()
        for name, loss in losses.items():
            recent[name] = 0.99 * recent.get(name, loss.item()) + 0.01 * loss.item()
        bar.set_postfix({name: f"{loss:.2f}" for name, loss in recent.items()}, refresh=False)
        if step + 1 == total or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {
                "model": model.state_dict(),
                "optimiser": optimiser.state_dict(),
                "done": step + 1,
            }
            with whole_or_not_at_all(checkpoint) as file:
                torch.save(state, file)
            saved_at = time.monotonic()
    model.eval()
