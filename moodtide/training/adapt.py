"""Adapts a bundle to a user's labels. The encoders stay as they are, and so do other tasks."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, cycle, islice
from pathlib import Path
from random import Random

import numpy as np
import torch

from moodtide.inference.analyzer import Analyzer
from moodtide.inference.bundle import Bundle, Scaling
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.corrections import AspectLabel, Labelled, corrected
from moodtide.schemas.errors import MoodtideError
from moodtide.schemas.labels import EXTRACTED_KINDS, LANGUAGES, POLARITIES
from moodtide.schemas.post import Post
from moodtide.training import metrics, onnx_files, stages
from moodtide.training.batches import by_length, encode
from moodtide.training.corpora.example import Example, Span, bucket, fingerprint
from moodtide.training.features import States
from moodtide.training.loop import optimise
from moodtide.training.losses import Losses, text_losses
from moodtide.training.priors import prior
from moodtide.training.recipe import Recipe
from moodtide.training.targets import targets_of

FEWEST_LABELS = 20
_HELD_OUT = 5  # one post in this many
_GRAPHS = {"sentiment": ("tcnn", "cae_emo"), "sarcasm": ("mirm",), "aspects": ("rebert",)}


@dataclass(frozen=True)
class Score:
    what: str
    count: int
    before: float
    after: float


def adapt(
    rows: list[Labelled], anchors: list[str], start: Path, out: Path, recipe: Recipe
) -> tuple[str, list[Score]]:
    """The new version, and its scores on the labels that were held out.

    Corrections are all mistakes, and alone they would teach a model to say the opposite of what it
    thinks. So it is also held to its own answers on the `anchors`.
    """
    held = [row for row in rows if not bucket(fingerprint(row.text), _HELD_OUT)]
    taught = [row for row in rows if bucket(fingerprint(row.text), _HELD_OUT)]
    if len(taught) < FEWEST_LABELS * 0.6 or len(rows) < FEWEST_LABELS:
        raise MoodtideError(f"Training needs {FEWEST_LABELS} different labelled posts or more.")
    base = Analyzer(start)
    settings = {"labels": len(rows), "from": base.model_version, "recipe": recipe.model_dump()}
    work = stages.claim(out, settings | {"digest": bucket(str(rows), 2**32)})
    tasks = [
        task for task in _GRAPHS if any(getattr(row, task) not in (None, []) for row in taught)
    ]
    own = [_as_labelled(*pair, tasks) for pair in zip(anchors, base.analyze(anchors), strict=True)]
    kept = [row for row in own if row]
    new, old = (list(_examples(each, base)) for each in (taught, kept))

    folder = shutil.copytree(start, work / "bundle", dirs_exist_ok=True)
    _train(
        base.bundle, [graph for task in tasks for graph in _GRAPHS[task]], new, old, recipe, work
    )
    manifest = base.bundle.manifest
    version = stages.seal(
        manifest.model_copy(update={"recipes": [*manifest.recipes, settings]}), folder
    )
    scores = list(_scores(held, [base, Analyzer(folder)]))
    stages.deliver(work)
    return version, scores


def _train(
    bundle: Bundle,
    graphs: list[str],
    taught: list[Example],
    kept: list[Example],
    recipe: Recipe,
    work: Path,
) -> None:
    nets, random, fitted = stages.restore(bundle), Random(recipe.seed), bundle.manifest.calibration
    items = [encode(each.lang, each, bundle.tokenizer, bundle.emoji) for each in taught + kept]
    states = States(nets, items)
    emoji = torch.from_numpy(np.stack([bundle.emoji.vector(item.emoji) for item in items]))
    # The bundle's calibration stays, so the layers learn with its biases in place.
    biases = {
        str(lang): prior(
            _shift(fitted.sentiment[lang]), _shift(fitted.sarcasm[lang])[0], _shift(fitted.target)
        )
        for lang in LANGUAGES
    }
    others = cycle(range(len(taught), len(items)))
    batches: list[list[int]] = []
    for epoch in count():
        if epoch >= recipe.label_epochs and len(batches) >= recipe.label_steps:
            break
        chosen = [*range(len(taught)), *islice(others, round(recipe.anchor_share * len(taught)))]
        random.shuffle(chosen)
        grouped = by_length([items[at] for at in chosen], recipe.batch_tokens // 2, random)
        batches += ([chosen[at] for at in batch] for batch in grouped)

    def losses_of(batch: list[int]) -> Losses:
        targets = targets_of([items[at] for at in batch], biases)
        return text_losses(nets, targets, *states[batch], emoji[batch])

    rates = [(nets.get_submodule(graph), recipe.label_rate) for graph in graphs]
    optimise(work / "labels.pt", nets, rates, batches, losses_of, recipe.seed)
    onnx_files.write_graphs(nets, work / "bundle", graphs)


def _shift(scaling: Scaling) -> list[float]:
    return [bias / scaling.scale for bias in np.resize(scaling.bias, 3)]


def _as_labelled(text: str, result: Analysis, tasks: list[str]) -> Labelled | None:
    if not (result.sentiment and result.sarcasm):
        return None
    aspects = [each.model_dump() for each in result.aspects]
    said = {
        "sentiment": result.sentiment.label,
        "sarcasm": result.sarcasm.label,
        "aspects": aspects,
    }
    labels = {task: said[task] for task in tasks if said[task] != []}
    return Labelled.model_validate({"text": text, **labels}) if labels else None


def _examples(rows: list[Labelled], base: Analyzer) -> Iterator[Example]:
    """Where a person labelled some aspects, the model's others stand."""
    for row, result in zip(rows, base.analyze(row.text for row in rows), strict=True):
        sentiment = POLARITIES.index(row.sentiment) if row.sentiment else None
        example = Example(row.text, "zh" if result.lang == "zh" else "en", sentiment, row.sarcasm)
        if not row.aspects:
            yield example
            continue
        changes = [AspectLabel(**each.model_dump()) for each in row.aspects]
        kinds = {(each.start, each.end): each.kind for each in row.aspects}
        spans = tuple(
            Span(a.start, a.end, kinds.get((a.start, a.end), a.kind), POLARITIES.index(a.label))
            for a in corrected(result, row.text, changes).aspects
        )
        for kind in [each for each in EXTRACTED_KINDS if each in kinds.values()] or [None]:  # type: ignore[list-item]
            yield replace(example, spans=spans, exhaustive=kind)


def _scores(held: list[Labelled], analyzers: list[Analyzer]) -> Iterator[Score]:
    posts = [
        Post(
            text=row.text,
            targets=[row.text[a.start : a.end][:200] for a in row.aspects if a.kind == "target"],
        )
        for row in held
    ]
    right = [list(_judged(held, analyzer.analyze(posts))) for analyzer in analyzers]
    for task in _GRAPHS:
        before, after = ([hit for name, hit in each if name == task] for each in right)
        if before:
            yield Score(task, len(before), metrics.share(before), metrics.share(after))


def _judged(rows: list[Labelled], results: list[Analysis]) -> Iterator[tuple[str, bool]]:
    for row, result in zip(rows, results, strict=True):
        for task in "sentiment", "sarcasm":
            if (label := getattr(row, task)) is not None:
                yield task, label == getattr(getattr(result, task), "label", None)
        found = {(each.start, each.end): each.label for each in result.aspects}
        for span in row.aspects:
            yield "aspects", found.get((span.start, span.end), "none") == span.label
