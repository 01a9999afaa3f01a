"""What 500 labels gain on posts unlike the training ones. Usage: make bench-labels CORPORA=folder

TweetEval's test posts are from a later year and on other subjects, mostly politics.
"""

import sys
import tempfile
from pathlib import Path
from random import Random

from benchmarks.common import command, write_posts
from moodtide import Analyzer
from moodtide.schemas.labels import POLARITIES
from moodtide.training import metrics
from moodtide.training.corpora.sentiment import tweeteval

LABELS, SCORED = 500, 4000


def main(corpora: Path, scratch: Path) -> None:
    rows = Random(0).sample(tweeteval(corpora).test, LABELS + SCORED)
    labelled = [{"text": row.text, "label": POLARITIES[row.sentiment]} for row in rows]
    file = write_posts(scratch / "labels.jsonl", labelled[:LABELS])
    print(f"It took {command('train', '--labels', file, '--out', scratch / 'new').seconds:.0f} s.")
    truth = [row["label"] for row in labelled[LABELS:]]
    for when, models in ("Before", None), ("After", scratch / "new"):
        results = Analyzer(models).analyze(row.text for row in rows[LABELS:])
        said = [each.sentiment.label if each.sentiment else "" for each in results]
        right, recall = metrics.accuracy(truth, said), metrics.macro_recall(truth, said)
        shares = (metrics.share(each == "negative" for each in side) for side in (said, truth))
        print(
            f"{when}: accuracy {right:.1f}, macro-recall {recall:.1f}, negative",
            *map(round, shares),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
