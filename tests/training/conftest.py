import json
import shutil
from itertools import cycle

import pytest

from moodtide.cli.run import SAMPLE
from moodtide.inference.bundle import Bundle
from moodtide.schemas.labels import POLARITIES
from moodtide.training.stages import restore


@pytest.fixture(scope="session")
def nets():
    return restore(Bundle())


@pytest.fixture(scope="session")
def corpora_folder(tmp_path_factory):
    """Every corpus in its own format, nine rows a file. The labels mean nothing."""
    root = tmp_path_factory.mktemp("corpora")
    pictures = cycle(sorted(SAMPLE.parent.glob("images/*")))
    words = "red old new big hot wet dry raw odd shy".split()  # noqa: SIM905
    english = cycle(f"the {a} {b} {c} food" for a in words for b in words for c in words)
    chinese = cycle(
        f"{a}{b}{c}的电池"
        for a in "红旧新大热湿干生"
        for b in "黑白快慢高低长短"
        for c in "好坏轻重冷暖"
    )

    def write(name, make, header=None, count=9):
        rows = [make(number) for number in range(count)]
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        lines = [json.dumps(rows)] if isinstance(rows[0], dict) else [header] * bool(header) + rows
        (root / name).write_text("\n".join(lines) + "\n", "utf-8")

    def picture(name):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(next(pictures), root / name)

    write(
        "semeval2017_task4/Subtask_A/a.tsv",
        lambda n: f"{n}\t{POLARITIES[n % 3]}\t{next(english)}\\u002c ok",
    )
    write(
        "semeval2017_task4/Subtask_CE/a.tsv",
        lambda n: f"{n}\ttopic{n}\t{n % 5 - 2}\t{next(english)} Topic{n}",
        count=150,
    )
    for task, split in [
        (task, split) for task in ("sentiment", "emoji") for split in ("train", "val", "test")
    ]:
        write(f"tweeteval/{task}/{split}_text.txt", lambda n: next(english))
        write(f"tweeteval/{task}/{split}_labels.txt", lambda n: str(n % 3))
    write("tweeteval/emoji/mapping.txt", lambda n: f"{n}\t{'❤😍😂'[n]}\tname", count=3)
    write("tweets_with_emoji/a.csv", lambda n: f"{next(english)} {'🙄👏'[n % 2]}", "Text", 100)
    write(
        "emoji_sentiment_ranking/Emoji_Sentiment_Data_v1.0.csv",
        lambda n: "👏,1,2,9",
        "Emoji,Negative,Neutral,Positive",
        1,
    )
    write("weibo_emoticons/mapping.tsv", lambda n: "[哈哈]\t0.png", "name\tfile", 1)
    picture("weibo_emoticons/0.png")
    for split in "train", "dev", "test":
        write(f"ciron/{split}.tsv", lambda n: f"{next(chinese)}\t{n % 5 + 1}")
        write(f"weibo2018/{split}.txt", lambda n: f"{n},{n % 2},{next(chinese)}[哈哈]")
        write(
            f"weibo_senti_100k/{split}.csv",
            lambda n: f"1\t{next(chinese)}[哈哈]",
            "label\ttext",
            25,
        )
        write(
            f"mvsa_single/{split}.json",
            lambda n: {"id": str(n), "text": next(english), "emotion_label": n % 3},
        )
        write(
            f"mmsd2/{split.replace('dev', 'valid')}.json",
            lambda n: {"image_id": n, "text": f"<user> {next(english)} .", "label": n % 2},
        )
        write(
            f"semeval2018_ec/E-c-En-{split.replace('test', 'test-gold')}.txt",
            lambda n: f"{n}\t{next(english)} 🙄" + "\t1\t0" * 5 + "\t0",
            "ID",
        )
        for year in 2015, 2017:
            aspects = [{"from": 5, "to": 7, "polarity": "POS"}]
            write(
                f"twitter_aspects/twitter{year}/{split}.json",
                lambda n, a=aspects: {
                    "words": [*next(english).split(), "#", "Paris", "!"],
                    "image_id": "0.jpg",
                    "aspects": a,
                },
            )
    write(
        "mvsa_single/labelResultAll.txt",
        lambda n: f"{n}\tneutral,{POLARITIES[n % 3]}",
        "ID\ttext,image",
    )
    for number in range(9):
        picture(f"mvsa_single/data/{number}.jpg")
    for number in 0, 1, 3:
        picture(f"mmsd2/dataset_image/{number}.jpg")
    write(
        "isarcasmeval/train.En.csv",
        lambda n: f"{next(english)},{n % 2},",
        "tweet,sarcastic,rephrase",
    )
    write("isarcasmeval/task_A_En_test.csv", lambda n: f"{next(english)},{n % 2}", "text,sarcastic")
    for name in [
        f"{kind}_{split}"
        for kind in ("usual", "virus")
        for split in ("train", "eval_labeled", "test_labeled")
    ]:
        write(
            f"smp2020_ewect/{name}.txt",
            lambda n: {
                "content": f"{next(chinese)}在北京",
                "label": ["sad", "neutral", "happy", "surprise"][n % 4],
            },
        )
    for name in [
        f"{stem}_{split}.xml.seg"
        for stem in ("restaurant14/Restaurants", "laptop14/Laptops")
        for split in ("Train", "Test_Gold")
    ] + [f"mams/{split}.xml.dat" for split in ("train", "valid", "test")]:
        write(
            f"review_aspects/{name}",
            lambda n: f"{next(english)} is n't $T$ .\nservice\nNegative",
            count=25,
        )
    for name in [
        f"{good}/{good}.{split}.txt"
        for good in ("camera", "car", "notebook", "phone")
        for split in ("train", "test")
    ]:
        write(
            f"review_aspects/{name}", lambda n: f"{' '.join(next(chinese))} $T$ 好\n屏 幕\nPositive"
        )
    return root
