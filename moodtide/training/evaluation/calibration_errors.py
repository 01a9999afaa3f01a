"""How far the chances that a bundle states are from how often they come true."""

from collections import defaultdict

from moodtide.schemas.labels import POLARITIES
from moodtide.training import metrics
from moodtide.training.evaluation.run import ASPECT_CORPORA, Figures, Run, sarcasm_scores


def calibration_errors(run: Run) -> Figures:
    said: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for title, name in ("English sentiment", "tweeteval"), ("Chinese sentiment", "ewect"):
        for row, each in zip(*run[name], strict=True):
            if view := each.sentiment:
                said[title].append(
                    (view.scores[view.label], POLARITIES.index(view.label) == row.sentiment)
                )
    for name in *ASPECT_CORPORA.values(), "topics":
        for row, each in zip(*run[name], strict=True):
            truth = {span.end: span.polarity for span in row.spans}
            said["targets" if name == "topics" else "aspects"] += (
                (one.score, POLARITIES.index(one.label) == truth[one.end])
                for one in each.aspects
                if one.end in truth
            )
    for row, each in zip(*run["emotions"], strict=True):
        said["emotions"] += zip(each.emotions.values(), map(bool, row.emotions or ()), strict=False)
    for row, each in zip(*run["emoji_tweets"], strict=True):
        said["the top emoji"] += ((one.score, one.emoji in row.emoji) for one in each.emoji[:1])
    for title, name in ("iSarcasmEval", "isarcasm"), ("Ciron", "ciron"), ("MMSD2.0", "mmsd"):
        examples, results = run[name]
        said[f"sarcasm on {title}"] += zip(
            sarcasm_scores(results), (bool(row.sarcastic) for row in examples), strict=True
        )
    return {
        f"Calibration error of {title}": metrics.calibration_error(*zip(*pairs, strict=True))
        for title, pairs in said.items()
        if pairs
    }
