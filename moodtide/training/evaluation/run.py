"""The corpora as posts, and an analyzer's results on them, each computed once."""

from dataclasses import replace
from functools import cache
from itertools import cycle

from tqdm import tqdm

from moodtide.inference.analyzer import Analyzer
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.post import Post
from moodtide.training.corpora.example import Corpus, Example

Figures = dict[str, float]
ASPECT_CORPORA = {
    "Twitter-2015": "twitter2015",
    "Twitter-2017": "twitter2017",
    "restaurant14": "restaurant14",
    "laptop14": "laptop14",
    "Chinese reviews": "chinese_reviews",
}


def as_post(example: Example, with_image: bool = True) -> Post:
    images = [example.image] if example.image and with_image else []
    targets = [
        example.text[span.start : span.end] for span in example.spans if span.kind == "target"
    ]
    return Post.model_validate({"text": example.text, "images": images, "targets": targets})


def with_unrelated_photos(examples: list[Example], pictured: list[Example]) -> list[Example]:
    return [replace(row, image=other.image) for row, other in zip(examples, cycle(pictured))]


class Run:
    def __init__(self, analyzer: Analyzer, corpora: dict[str, Corpus], split: str) -> None:
        self.analyzer, self.corpora, self.split = analyzer, corpora, split
        self.from_text = cache(self._from_text)

    def __getitem__(self, name: str) -> tuple[list[Example], list[Analysis]]:
        return self.from_text(name, self.split)

    def analyze(
        self, name: str, examples: list[Example], with_images: bool = True
    ) -> list[Analysis]:
        posts = tqdm(examples, name, leave=False, disable=None)
        return self.analyzer.analyze(as_post(row, with_images) for row in posts)

    def _from_text(self, name: str, split: str) -> tuple[list[Example], list[Analysis]]:
        examples = getattr(self.corpora[name], split)
        return examples, self.analyze(name, examples, with_images=False)


def sarcasm_scores(results: list[Analysis]) -> list[float]:
    return [each.sarcasm.score if each.sarcasm else 0.0 for each in results]
