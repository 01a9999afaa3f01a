"""Fits three-class logits to labels."""

from collections.abc import Sequence

from scipy.optimize import minimize
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from moodtide.inference import decode
from moodtide.inference.bundle import Floats, Scaling


def fit_scaling(
    logits: Floats, truth: Sequence[int | None], balance: float = 1, biased: bool = True
) -> Scaling:
    """A temperature and biases. At `balance` 1 the classes weigh the same; at 0, the posts."""
    weights = compute_sample_weight("balanced", truth) ** balance

    def loss(x: Floats) -> float:
        shares = decode.softmax(logits.astype(float) * x[0] + [biased * x[1], 0, biased * x[2]])
        return float(log_loss(truth, shares, sample_weight=weights, labels=range(3)))

    bounds = (0.1, 10), (None, None), (None, None)
    scale, negative, positive = minimize(loss, [1.0, 0.0, 0.0], bounds=bounds).x.round(3)
    return Scaling(scale=scale, bias=[negative, 0, positive])
