"""Dev posts with the logits that a bundle's graphs give them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from moodtide.inference import aspects, decode
from moodtide.inference.analyzer import cores
from moodtide.inference.bundle import Floats, Scaling
from moodtide.inference.graphs import Graphs, Logits, WindowLogits
from moodtide.inference.prepare import Prepared, Preparer
from moodtide.schemas.analysis import Aspect
from moodtide.schemas.labels import EXTRACTED_KINDS, Kind
from moodtide.training import metrics
from moodtide.training.corpora.example import Example
from moodtide.training.evaluation.run import as_post


@dataclass(frozen=True)
class Seen:
    example: Example
    ready: Prepared
    logits: Logits

    @property
    def first(self) -> WindowLogits:
        return self.logits.windows[0]

    def aspects(self, thresholds: dict[Kind, float]) -> list[Aspect]:
        window = self.ready.windows[0]
        return [*aspects.extract(self.example.text, window, self.first, thresholds, Scaling())]


def seen_by(
    prepare: Preparer, graphs: Graphs, examples: list[Example], with_images: bool = False
) -> list[Seen]:
    def see(example: Example) -> Seen:
        ready = prepare(as_post(example, with_images))
        return Seen(example, ready, graphs.run([ready])[0])

    with ThreadPoolExecutor(cores()) as pool:
        return list(
            tqdm(pool.map(see, examples), "Calibrating", len(examples), leave=False, mininterval=2)
        )


def verbal(seen: list[Seen]) -> Floats:
    return np.stack([decode.verbal_logits(each.first, each.ready.has_emoji) for each in seen])


def joint_f1(seen: list[Seen], kind: Kind, threshold: float) -> float:
    found = (each.aspects(dict.fromkeys(EXTRACTED_KINDS, threshold)) for each in seen)
    return metrics.joint_f1([each.example for each in seen], found, kind)
