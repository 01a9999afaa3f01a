"""The one optimisation loop: warm-up and linear decay, a progress bar, and checkpoints."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from moodtide.training.losses import Losses

CHECKPOINT_SECONDS = 180


@contextmanager
def whole_or_not_at_all(path: Path) -> Iterator[Path]:
    """Where to write, so that a stopped run leaves no half of a file at `path`."""
    yield (part := path.with_suffix(".part"))
    part.replace(path)


def optimise[Batch](
    checkpoint: Path,
    model: nn.Module,
    rates: Sequence[tuple[nn.Module, float]],
    rounds: Sequence[Any],
    losses_of: Callable[[Batch], Losses],
    seed: int,
    batches_in: Callable[[Any], list[Batch]] = lambda batch: [batch],
) -> None:
    """Train the parts of `model` in `rates`, from where `checkpoint` left off.

    Each round is a batch, unless `batches_in` turns it into several.
    """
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
        if (done := saved["done"]) < len(rounds):
            optimiser.load_state_dict(saved["optimiser"])

    model.eval()
    for part, _ in rates:
        part.train()
    total, saved_at = len(rounds), time.monotonic()
    bar = tqdm(rounds[done:], checkpoint.stem, total, initial=done, mininterval=2)
    for at, batches in enumerate(map(batches_in, bar), done):
        torch.manual_seed(seed + at)  # so that a resumed run draws what an unbroken one would
        sums: dict[str, Tensor] = {}
        for step, batch in enumerate(batches):
            before, after = ((at + each / len(batches)) / total for each in (step, step + 1))
            for group, (_, rate) in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(after / 0.04, 1 - before)
            losses = losses_of(batch)
            if learning := [loss for loss in losses.values() if loss.requires_grad]:
                torch.stack(learning).sum().backward()
                nn.utils.clip_grad_norm_(trained, 40.0)  # losses are sums over 30 posts or more
                optimiser.step()
                optimiser.zero_grad()
            sums |= {name: sums.get(name, 0) + loss.detach() for name, loss in losses.items()}
        means = {name: f"{loss / len(batches):.2f}" for name, loss in sums.items()}
        bar.set_postfix(means, refresh=False)
        if (last := at + 1 == total) or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {
                "model": model.state_dict(),
                "optimiser": None if last else optimiser.state_dict(),
                "done": at + 1,
            }
            with whole_or_not_at_all(checkpoint) as file:
                torch.save(state, file)
            saved_at = time.monotonic()
    model.eval()
