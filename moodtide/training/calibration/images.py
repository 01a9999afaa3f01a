"""How much say an image gets: as much as dev posts support, and no more."""

from collections.abc import Callable
from itertools import product

import numpy as np
from tqdm import tqdm

from moodtide.inference import decode
from moodtide.inference.bundle import Calibration, Scaling
from moodtide.schemas.labels import POLARITIES
from moodtide.training import metrics
from moodtide.training.calibration.seen import Seen, joint_f1, verbal
from moodtide.training.corpora.example import Corpus, Example
from moodtide.training.evaluation.run import with_unrelated_photos

MAX_SWAYED = 0.11  # the share of labels that an unrelated photo may change


def fit_images(
    see: Callable[..., list[Seen]], fitted: Calibration, corpora: dict[str, Corpus]
) -> None:
    mvsa = corpora["mvsa"].dev
    fitted.related_image_sentiment = Scaling()  # so that the gate is run
    distracted = with_unrelated_photos(corpora["tweeteval"].dev, mvsa)
    _image_sentiment(see(mvsa, with_images=True), see(distracted, with_images=True), fitted)
    entities = corpora["twitter2015"].dev + corpora["twitter2017"].dev
    _image_weights(see, fitted, [row for row in corpora["mmsd"].dev if row.image], mvsa, entities)


def _image_sentiment(mvsa: list[Seen], distracted: list[Seen], fitted: Calibration) -> None:
    """The best accuracy on MVSA at which unrelated photos sway no more than `MAX_SWAYED`."""
    seen, own = mvsa + distracted, len(mvsa)
    images = np.stack([each.logits.image for each in seen if each.logits.image is not None])
    related = decode.sigmoid(np.stack([each.first.related for each in seen]))
    text = decode.softmax(fitted.sentiment["en"](verbal(seen)))
    truth = np.array([each.example.post_sentiment for each in mvsa])

    def worth(scalings: tuple[Scaling, Scaling]) -> tuple[float, float]:
        fitted.image_sentiment, fitted.related_image_sentiment = scalings
        labels = decode.max_fusion(text, decode.beside_text(images, related, fitted)).argmax(1)
        swayed = np.mean(labels[own:] != text[own:].argmax(1))
        return -max(float(swayed), MAX_SWAYED), float(np.mean(labels[:own] == truth))

    soft = _scalings((0.1, 0.25, 0.5), (0, -0.5), (0,))
    firm = _scalings((0.5, 1, 1.5, 2, 3), (0, -0.5, -1, -2, -4), (0, 0.5, 1))
    fitted.image_sentiment, fitted.related_image_sentiment = max(product(soft, firm), key=worth)


def _scalings(*choices: tuple[float, ...]) -> list[Scaling]:
    return [
        Scaling(scale=scale, bias=[0, neutral, positive])
        for scale, neutral, positive in product(*choices)
    ]


def _image_weights(
    see: Callable[..., list[Seen]],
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
            for found in each.aspects(fitted.aspect_threshold["en"])
        ]
        aspect[weight] = metrics.share(agreeing or [False]), joint_f1(named, "entity", threshold)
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
