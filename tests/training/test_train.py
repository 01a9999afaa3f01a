import json
import tomllib
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from moodtide import Analyzer
from moodtide.training.recipe import Recipe


def test_the_default_recipe_and_then_the_shipped_one_are_behind_the_weights(analyzer):
    written = tomllib.loads((Path(__file__).parents[2] / "recipes/shipped.toml").read_text())
    followed = [Recipe(**each) for each in analyzer.bundle.manifest.recipes]
    assert followed == [Recipe(), Recipe(**written)]


def test_training_goes_on_from_the_shipped_bundle(moodtide, corpora_folder, tmp_path, analyzer):
    torch.manual_seed(0)
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] the food paris".split()  # noqa: SIM905
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(tmp_path / "tiny")
    sizes = {"hidden_size": 24, "num_hidden_layers": 4, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path / "tiny")
    (tmp_path / "short.toml").write_text(
        "scale = 0.3\nencoder_rate = 1e-5\nhead_rate = 1e-5\ndropout = 0.1\n"
        'pretraining = {emoji_weibo = 1}\n[[teachers]]\ntext_encoder = "tiny"\n'
        "passes = {tweeteval = 1, twitter2015 = 1}\nlabels = {tweeteval = 1, mmsd = 1}\n"
    )
    arguments = (
        "--corpora",
        corpora_folder,
        "--from",
        "shipped",
        "--recipe",
        "short.toml",
        "--out",
        "new",
    )
    out, _ = moodtide("train", *arguments, HF_HUB_OFFLINE="1")
    new = Analyzer(tmp_path / "new")
    assert new.model_version in out
    assert new.model_version != analyzer.model_version
    assert new.bundle.manifest.recipes[:-1] == analyzer.bundle.manifest.recipes
    assert {path.name for path in (tmp_path / "new").iterdir()} == {
        path.name for path in analyzer.bundle.folder.iterdir()
    }
    assert "service" in [each.term for each in new.analyze("The service was terrible").aspects]
    assert "already holds a bundle" in moodtide("train", *arguments, ok=False)[1]

    figures = json.loads(
        moodtide("evaluate", "--corpora", corpora_folder, "--models", "new", "--json")[0]
    )
    assert (figures.pop("model_version"), figures.pop("split")) == (new.model_version, "test")
    assert "TweetEval sentiment, macro-recall" in figures
    assert all(0 <= figure <= 100 for figure in figures.values())
