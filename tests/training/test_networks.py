from pathlib import Path

import numpy as np
import pytest
import torch

from moodtide import Post
from moodtide.inference.normaliser import normalise
from moodtide.training import glyphs, vocabulary
from moodtide.training.batches import pad
from moodtide.training.loop import optimise
from moodtide.training.networks.eifep import correlation_graph
from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN

NOTO = Path("/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf")


@torch.no_grad()
def test_restored_networks_agree_with_the_int8_graphs(nets, analyzer, sample):
    for post in [post for post in sample if post.images and post.text][:5]:
        ready = analyzer.prepare(
            Post(text=post.text, images=post.images[:1]), root=analyzer.image_root
        )
        served = analyzer.engine.logits([ready])[0]
        states = nets.text_encoder(torch.tensor([ready.windows[0].ids]))
        regions = nets.image_backbone(torch.tensor(np.stack(ready.images)))
        text = nets.tcnn(states, torch.ones(states.shape[:2]))[0].softmax(0)
        assert text == pytest.approx(torch.tensor(served.windows[0].text).softmax(0), abs=0.1)
        assert nets.icnn(regions)[0].numpy() == pytest.approx(served.image, abs=1e-3)
    assert nets.emoji_graph() == pytest.approx(nets.eifep.embeddings, abs=0.02)


@torch.no_grad()
@pytest.mark.parametrize("length", [2, 7, 8])
def test_padding_changes_no_head(nets, length):
    torch.manual_seed(0)
    short, long = torch.randn(length, 384), torch.randn(15, 384)

    def outputs(rows):
        states, mask = pad(rows)
        states = states + 9 * (1 - mask[..., None])  # an encoder's padding is not zero
        emoji, regions = torch.ones(len(rows), EMOJI_WIDTH), torch.ones(len(rows), 49, 960)
        return [
            nets.tcnn(states, mask),
            nets.mirm(states, mask, emoji, torch.ones(1, HIDDEN)),
            *nets.cae_emo(states, mask, emoji),
            *nets.eifep(states, mask, emoji),
            nets.rebert.polarity(states, mask, emoji)[:, :length],
            nets.rebert_image(states, mask, regions)[1],
        ]

    for alone, padded in zip(outputs([short]), outputs([short, long]), strict=True):
        torch.testing.assert_close(alone[0], padded[0], atol=1e-3, rtol=1e-3)


def test_the_emoji_graph_keeps_negative_correlations():
    adjacency = correlation_graph(torch.tensor([[1.0, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0]]))
    assert adjacency[0, 1] > 0 > adjacency[0, 2]
    assert adjacency.isfinite().all()


def test_a_stopped_stage_ends_as_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr("moodtide.training.loop.CHECKPOINT_SECONDS", 0)
    steps = []

    def train(name, stop_at=None):
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(8, 1))

        def losses_of(step):
            if step == stop_at:
                raise KeyboardInterrupt
            steps.append(step)
            return {"loss": (model(torch.ones(8)) - step).square().sum()}

        optimise(tmp_path / name, model, [(model, 0.1)], range(10), losses_of, seed=0)
        return model[1].weight

    with pytest.raises(KeyboardInterrupt):
        train("stopped.pt", stop_at=6)
    assert torch.equal(train("stopped.pt"), train("unbroken.pt"))
    assert steps == [*range(10)] * 2


def test_pruning_keeps_what_is_used(analyzer):
    whole = analyzer.bundle.tokenizer
    text = normalise("The battery is wonderful 电池很好", ()).aligned.text
    small, kept = vocabulary.prune(whole, [text], 15_000)
    assert small.get_vocab_size() == 15_000
    assert [kept[id_] for id_ in small.encode(text).ids] == whole.encode(text).ids


def test_glyphs_are_drawn_from_a_colour_font(missing):
    if not NOTO.exists():
        missing(
            "Noto Color Emoji is not installed; on Debian: apt-get install fonts-noto-color-emoji"
        )
    keys, pixels = glyphs.draw([NOTO], {})
    red, _, blue = pixels[keys.index("❤"), :, 16, 16]
    assert red > 0.8 > 0.4 > blue
    assert pixels.shape[1:] == (3, 32, 32)
