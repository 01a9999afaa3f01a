import json

import pytest

from moodtide import Analyzer
from moodtide.schemas.corrections import AspectLabel, SentimentLabel
from moodtide.schemas.errors import SourceError
from moodtide.store import Store, corrections
from moodtide.training.labels import read_labels

THINGS = "beat", "track", "trick", "solo", "remix", "jump", "goal", "outfit", "verse", "drop"
FORMS = (
    "That {} is sick",
    "This {} was so sick",
    "What a filthy {}",
    "His {} is nasty",
    "Her new {} is disgusting",
)


def test_exported_corrections_teach_a_new_bundle(moodtide, analyzer, tmp_path):
    """Slang that the shipped bundle takes for disgust."""
    texts = [form.format(thing) for form in FORMS for thing in THINGS]
    moodtide("run", "-", stdin="\n".join(texts * 3).encode())
    with Store(str(tmp_path / "moodtide.db")) as store:
        for key, text in enumerate(texts * 3, 1):
            thing = next(each for each in THINGS if each in text)
            span = AspectLabel(
                start=text.index(thing), end=text.index(thing) + len(thing), label="positive"
            )
            corrections.correct(store.engine, key, [SentimentLabel(label="positive"), span])
    (tmp_path / "labels.jsonl").write_text(moodtide("export", "--corrections")[0])
    table, _ = moodtide("train", "--labels", "labels.jsonl", "--out", "mine")
    before, after = map(float, table.splitlines()[2].split("|")[3:5])
    assert before < 50 < after

    adapted = Analyzer(tmp_path / "mine")
    assert adapted.model_version != analyzer.model_version
    old, new = (
        each.analyze("They lost my bag and never called back") for each in (analyzer, adapted)
    )
    assert new.sentiment.label == "negative"
    assert (new.sarcasm, new.emoji, new.emotions) == (old.sarcasm, old.emoji, old.emotions)


def test_labels_come_from_any_table(tmp_path):
    file = tmp_path / "labels.csv"
    file.write_text("Tweet;Label\ngood;Positive\nunlabelled;\n")
    assert [(row.text, row.sentiment) for row in read_labels(file)] == [("good", "positive")]
    file.write_text(json.dumps({"text": "a", "label": 4}))
    with pytest.raises(SourceError, match=r"record 1: sentiment: .*'negative'"):
        list(read_labels(file))
