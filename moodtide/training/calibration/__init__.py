"""Fits a bundle's scalings, thresholds and image weights on dev splits, through its int8 graphs."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from moodtide.inference import decode
from moodtide.inference.bundle import Bundle, Calibration, Floats, Scaling
from moodtide.inference.graphs import Graphs
from moodtide.inference.pictures import Pictures
from moodtide.inference.prepare import Preparer
from moodtide.schemas.labels import Kind, Language
from moodtide.training.calibration.images import fit_images
from moodtide.training.calibration.seen import Seen, joint_f1, seen_by, verbal
from moodtide.training.corpora import EMOJI_CORPORA
from moodtide.training.corpora.example import Corpus, Example
from moodtide.training.scaling import fit_scaling

# The most of each corpus that may be called sarcastic. The first also sets the sentiment.
# E-c's tweets were picked for their emotion words, so more of them really are.
_ORDINARY: dict[Language, dict[str, float]] = {
    "en": {"tweeteval": 0.06, "mvsa": 0.06, "emotions": 0.1},
    "zh": {"ewect": 0.06},
}
_IRONIC: dict[Language, tuple[str, ...]] = {"en": ("mmsd", "isarcasm"), "zh": ("ciron",)}
_ASPECTS: dict[tuple[Language, Kind], tuple[str, ...]] = {
    ("en", "entity"): ("twitter2015", "twitter2017"),
    ("en", "attribute"): ("restaurant14", "laptop14", "mams"),
    ("zh", "attribute"): ("chinese_reviews",),
}
_THRESHOLDS = 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55


def calibrate(bundle: Bundle, corpora: dict[str, Corpus]) -> Calibration:
    """Fills in the bundle's own calibration, which must start at its defaults."""
    fitted = bundle.manifest.calibration
    see = partial(seen_by, Preparer(bundle, Pictures()), Graphs(bundle))

    def dev(*names: str) -> list[Example]:
        return [row for name in names for row in corpora[name].dev]

    ordinary = {lang: [see(dev(name)) for name in names] for lang, names in _ORDINARY.items()}
    for lang, seen in ordinary.items():
        fitted.sentiment[lang] = fit_scaling(
            verbal(seen[0]), [each.example.sentiment for each in seen[0]]
        )
        fitted.sarcasm[lang] = _sarcasm(see(dev(*_IRONIC[lang])), seen, _ORDINARY[lang].values())
    with_aspects = []
    for (lang, kind), names in _ASPECTS.items():
        with_aspects += (labelled := see(dev(*names)))
        fitted.aspect_threshold[lang][kind] = max(
            _THRESHOLDS, key=partial(joint_f1, labelled, kind)
        )
    fitted.polarity = fit_scaling(*_polarities(with_aspects), balance=0, biased=False)
    fitted.target = fit_scaling(*_polarities(see(dev("topics"))), balance=0.5)
    with_emoji = [row for name in EMOJI_CORPORA for row in corpora[name].dev[:1000]]
    uses = Counter(
        label for name in EMOJI_CORPORA for row in corpora[name].train for label in row.emoji
    )
    fitted.emoji = _emoji(see(with_emoji), uses, bundle.manifest.emoji_labels)
    fit_images(see, fitted, corpora)
    return fitted


def _polarities(seen: list[Seen]) -> tuple[Floats, list[int | None]]:
    """The logits and label of each labelled span."""
    pairs = [
        (each.first.polarity[tokens].mean(0), span.polarity)
        for each in seen
        for span in each.example.spans
        if (tokens := each.ready.windows[0].covering(span.start, span.end))
    ]
    return np.stack([logits for logits, _ in pairs]), [label for _, label in pairs]


def _emoji(seen: list[Seen], uses: Counter[str], labels: list[str]) -> Scaling:
    """Takes out half of each emoji's head start, or the commonest few would top every list.

    The best score is then made the chance that it is right, as far as dev posts can tell.
    """
    bias = -0.5 * np.log([uses[label] + 1 for label in labels])
    logits = np.stack([each.first.emoji for each in seen]) + bias
    right = [
        labels[at] in each.example.emoji for at, each in zip(logits.argmax(1), seen, strict=True)
    ]
    offset = minimize_scalar(
        lambda x: log_loss(right, decode.sigmoid(logits.max(1) + x), labels=[False, True]),
        bounds=(0, 10),
    ).x
    return Scaling(bias=(bias + offset).round(3).tolist())


def _sarcasm(labelled: list[Seen], ordinary: list[list[Seen]], shares: Iterable[float]) -> Scaling:
    """Platt's slope, with the bias that puts at most its share of each ordinary corpus past 0.5."""
    logits, truth = (
        [each.first.sarcasm for each in labelled],
        [each.example.sarcastic for each in labelled],
    )
    scale = max(round(float(LogisticRegression().fit(logits, truth).coef_[0, 0]), 3), 0.1)
    cut = max(
        float(np.quantile([each.first.sarcasm for each in seen], 1 - share))
        for seen, share in zip(ordinary, shares, strict=True)
    )
    return Scaling(scale=scale, bias=[round(-scale * cut, 3)])
