"""`moodtide train` and `evaluate`."""

import json
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from moodtide.cli import options
from moodtide.cli.run import SAMPLE
from moodtide.schemas.errors import MoodtideError, needs_extra

_CORPORA = options.setting(
    "corpora", "The corpora folder; see docs/training.md.", exists=True, file_okay=False
)


class Split(StrEnum):
    DEV = "dev"
    TEST = "test"


def train(
    out: Annotated[Path, options.setting("out", "A new folder for the bundle.", file_okay=False)],
    labels: Annotated[
        Path | None,
        options.setting(
            "labels", "Adapt a bundle to this file's labels.", exists=True, dir_okay=False
        ),
    ] = None,
    corpora: Annotated[Path | None, _CORPORA] = None,
    start: Annotated[
        str | None,
        options.setting("from", "Continue from this bundle's folder, or from 'shipped'."),
    ] = None,
    recipe: Annotated[
        Path | None,
        options.setting(
            "recipe", "A TOML file of changes to the recipe.", exists=True, dir_okay=False
        ),
    ] = None,
    glyphs: Annotated[
        list[Path] | None,
        options.setting(
            "glyphs", "A colour emoji font or a folder of glyphs; one for each vendor.", exists=True
        ),
    ] = None,
) -> None:
    """Make a bundle. Started again with the same settings, it goes on from its last checkpoint."""
    from moodtide.inference.bundle import SHIPPED

    if bool(labels) == bool(corpora):
        raise typer.BadParameter("Give --labels or --corpora.")
    with needs_extra("train"):
        from moodtide.training import adapt, stages
        from moodtide.training.labels import read_labels
        from moodtide.training.recipe import Recipe

    try:
        chosen = Recipe(**tomllib.loads(recipe.read_text("utf-8-sig"))) if recipe else Recipe()
    except ValueError as error:
        raise MoodtideError(f"{recipe} is not a recipe: {error}") from error
    base = None if start is None else SHIPPED if start == "shipped" else Path(start)
    if labels:
        anchors = [json.loads(line).get("text", "") for line in SAMPLE.read_bytes().splitlines()]
        version, scores = adapt.adapt([*read_labels(labels)], anchors, base or SHIPPED, out, chosen)
        print("| Held-out labels | Count | Right before, % | After |\n|---|---|---|---|")
        for each in scores:
            print(f"| {each.what} | {each.count} | {each.before:.1f} | {each.after:.1f} |")
    elif corpora:
        version = stages.train(corpora, out, chosen, base, glyphs or [])
    print(f"Bundle {version} is in {out}. Use it with --models.")


def evaluate(
    corpora: Annotated[Path, _CORPORA],
    models: options.Models = None,
    split: Annotated[
        Split, options.setting("split", "Choose on dev; publish from test.")
    ] = Split.TEST,
    as_json: Annotated[
        bool, typer.Option("--json", help="Write JSON, not a Markdown table.")
    ] = False,
    threads: options.Threads = None,
) -> None:
    """Score a bundle on the public corpora, through the path that `analyze` takes."""
    from moodtide.inference.analyzer import Analyzer

    with needs_extra("train"):
        from moodtide.training import evaluation
        from moodtide.training.corpora import read_all

    analyzer = Analyzer(models, threads=threads)
    figures = evaluation.evaluate(analyzer, read_all(corpora), split)
    if as_json:
        print(
            json.dumps(
                {"model_version": analyzer.model_version, "split": split, **figures}, indent=1
            )
        )
        return
    print(f"| Bundle {analyzer.model_version}, {split} splits | % |\n|---|---|")
    for name, figure in figures.items():
        print(f"| {name} | {figure:.1f} |")
