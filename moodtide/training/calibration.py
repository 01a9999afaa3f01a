"""Fits a bundle's scalings, thresholds and image weights on dev splits, through its int8 graphs."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight
from tqdm import tqdm

from moodtide.inference import aspects, decode
from moodtide.inference.analyzer import cores
from moodtide.inference.bundle import Bundle, Calibration, Floats, Scaling
from moodtide.inference.graphs import Graphs, Logits, WindowLogits
from moodtide.inference.pictures import Pictures
from moodtide.inference.prepare import Prepared, Preparer
from moodtide.schemas.labels import EXTRACTED_KINDS, POLARITIES, Kind, Language
from moodtide.training import metrics
from moodtide.training.corpora.example import Corpus, Example
from moodtide.training.evaluation import as_post, with_unrelated_photos

MAX_SWAYED = 0.11  # the share of labels that an unrelated photo may change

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


@dataclass(frozen=True)
class _Seen:
    example: Example
    ready: Prepared
    logits: Logits

    @property
    def first(self) -> WindowLogits:
        return self.logits.windows[0]


def calibrate(bundle: Bundle, corpora: dict[str, Corpus]) -> Calibration:
    """Fills in the bundle's own calibration, which must start at its defaults."""
    fitted = bundle.manifest.calibration
    see = partial(_see, Preparer(bundle, Pictures()), Graphs(bundle))

    def dev(*names: str) -> list[Example]:
        return [row for name in names for row in corpora[name].dev]

    ordinary = {lang: [see(dev(name)) for name in names] for lang, names in _ORDINARY.items()}
    for lang, seen in ordinary.items():
        fitted.sentiment[lang] = _sentiment(seen[0])
        fitted.sarcasm[lang] = _sarcasm(see(dev(*_IRONIC[lang])), seen, _ORDINARY[lang].values())
    for (lang, kind), names in _ASPECTS.items():
        fitted.aspect_threshold[lang][kind] = _aspect_threshold(see(dev(*names)), kind)

    mvsa = see(dev("mvsa"), with_images=True)
    fitted.image_sentiment = _image_sentiment(mvsa, ordinary["en"][0], fitted.sentiment["en"])
    _image_weights(
        see,
        fitted,
        [row for row in dev("mmsd") if row.image],
        dev("mvsa"),
        dev(*_ASPECTS["en", "entity"]),
    )
    return fitted


def _see(
    prepare: Preparer, graphs: Graphs, examples: list[Example], with_images: bool = False
) -> list[_Seen]:
    def see(example: Example) -> _Seen:
        ready = prepare(as_post(example, with_images))
        return _Seen(example, ready, graphs.run([ready])[0])

    with ThreadPoolExecutor(cores()) as pool:
        return list(
            tqdm(pool.map(see, examples), "Calibrating", len(examples), leave=False, mininterval=2)
        )


def _verbal(seen: list[_Seen]) -> Floats:
    return np.stack([decode.verbal_logits(each.first, each.ready.has_emoji) for each in seen])


def _sentiment(seen: list[_Seen]) -> Scaling:
    """A temperature and biases. The classes weigh the same: no corpus's shares are nature's."""
    logits, truth = _verbal(seen).astype(float), [each.example.sentiment for each in seen]
    weights = compute_sample_weight("balanced", truth)

    def loss(x: Floats) -> float:
        shares = decode.softmax(logits * x[0] + [x[1], 0, x[2]])
        return float(log_loss(truth, shares, sample_weight=weights, labels=range(3)))

    scale, negative, positive = minimize(loss, [1.0, 0.0, 0.0]).x.round(3)
    return Scaling(scale=scale, bias=[negative, 0, positive])


def _sarcasm(
    labelled: list[_Seen], ordinary: list[list[_Seen]], shares: Iterable[float]
) -> Scaling:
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


def _joint_f1(seen: list[_Seen], kind: Kind, threshold: float) -> float:
    thresholds = dict.fromkeys(EXTRACTED_KINDS, threshold)
    found = (
        aspects.extract(each.example.text, each.ready.windows[0], each.first, thresholds)
        for each in seen
    )
    return metrics.joint_f1([each.example for each in seen], found, kind)


def _aspect_threshold(seen: list[_Seen], kind: Kind) -> float:
    return max((0.3, 0.35, 0.4, 0.45, 0.5, 0.55), key=lambda each: _joint_f1(seen, kind, each))


def _image_sentiment(mvsa: list[_Seen], tweets: list[_Seen], verbal: Scaling) -> Scaling:
    """The best accuracy on MVSA at which unrelated photos sway no more than `MAX_SWAYED`."""
    images = np.stack([each.logits.image for each in mvsa if each.logits.image is not None])
    own, other = (decode.softmax(verbal(_verbal(seen))) for seen in (mvsa, tweets))
    truth = np.array([each.example.post_sentiment for each in mvsa])

    def worth(scaling: Scaling) -> tuple[float, float]:
        shares = decode.softmax(scaling(images))
        swayed = np.mean(
            decode.max_fusion(other, np.resize(shares, other.shape)).argmax(1) != other.argmax(1)
        )
        right = np.mean(decode.max_fusion(own, shares).argmax(1) == truth)
        return -max(float(swayed), MAX_SWAYED), float(right)

    grid = product((0.5, 0.75, 1, 1.25, 1.5), (0, -0.25, -0.5, -1, -1.5), (0, 0.25, 0.5))
    return max(
        (Scaling(scale=scale, bias=[0, neutral, positive]) for scale, neutral, positive in grid),
        key=worth,
    )


def _image_weights(
    see: Callable[..., list[_Seen]],
    fitted: Calibration,
    mmsd: list[Example],
    mvsa: list[Example],
    entities: list[Example],
) -> None:
    """An image gets a say where it gains a point on pictured posts, and costs none elsewhere."""
    if not any(row.image for row in entities):
        entities = with_unrelated_photos(entities[::2], mvsa)
    threshold = fitted.aspect_threshold["en"]["entity"]
    sarcasm, aspect = {}, {}
    for weight in 0.0, 0.5, 1.0:
        fitted.sarcasm_image_weight = fitted.aspect_image_weight = weight
        ironic, ordinary, named = (see(rows, with_images=True) for rows in (mmsd, mvsa, entities))
        sarcasm[weight] = (
            metrics.auc(
                [row.sarcastic for row in mmsd], [float(each.first.sarcasm[0]) for each in ironic]
            ),
            metrics.share(fitted.sarcasm["en"](each.first.sarcasm)[0] < 0 for each in ordinary),
        )
        # MVSA labels no aspects, so the post's label stands in for theirs.
        agreeing = [
            POLARITIES.index(found.label) == each.example.post_sentiment
            for each in ordinary
            for found in aspects.extract(
                each.example.text, each.ready.windows[0], each.first, fitted.aspect_threshold["en"]
            )
        ]
        aspect[weight] = metrics.share(agreeing or [False]), _joint_f1(named, "entity", threshold)
        tqdm.write(f"Image weight {weight}: {np.round([*sarcasm[weight], *aspect[weight]], 1)}")
    fitted.sarcasm_image_weight, fitted.aspect_image_weight = (
        _supported(sarcasm),
        _supported(aspect),
    )


def _supported(trials: dict[float, tuple[float, float]]) -> float:
    gain, guard = trials[0.0]
    passing = [
        weight
        for weight, (one, other) in trials.items()
        if one >= gain + 1 and other >= guard - 0.5
    ]
    return max(passing, key=trials.__getitem__, default=0.0)
