import onnxruntime
import pytest
import torch
from transformers import AutoModel, BertConfig, RobertaConfig

from moodtide.training import onnx_files
from moodtide.training.batches import encode, token_ids
from moodtide.training.corpora.example import Example
from moodtide.training.narrowing import narrow, shorten
from moodtide.training.networks.backbones import TextEncoder


def small(kind=BertConfig):
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "num_hidden_layers": 5, "intermediate_size": 80}
    config = kind(vocab_size=42_000, initializer_range=0.1, **sizes)
    return TextEncoder(AutoModel.from_config(config, add_pooling_layer=False)).eval()


@pytest.fixture
def items(analyzer, sample):
    return [encode("", Example(post.text), analyzer.bundle.tokenizer, ()) for post in sample]


@torch.no_grad()
@pytest.mark.parametrize(("asked", "left"), [(40, 40), (500, 80)])
def test_units_that_never_vary_go_into_the_bias(items, asked, left):
    encoder = small()
    for layer in encoder.model.encoder.layer:
        layer.intermediate.dense.weight[::2], layer.intermediate.dense.bias[::2] = 0, 0.5
    ids, mask = token_ids(items[:20], "cpu")
    before = encoder(ids, mask)
    narrow(encoder, items[20:], asked)
    assert encoder.model.config.intermediate_size == left
    assert (encoder(ids, mask) - before).abs().mean() < 0.01


@pytest.mark.parametrize(("asked", "left"), [(3, [0, 1, 2]), (9, [0, 1, 2, 3, 4])])
def test_a_shortened_encoder_is_rebuilt_from_its_config(asked, left):
    encoder = small()
    layers = list(encoder.model.encoder.layer)
    shorten(encoder, asked)
    assert list(encoder.model.encoder.layer) == [layers[at] for at in left]
    rebuilt = AutoModel.from_config(encoder.model.config, add_pooling_layer=False)
    assert rebuilt.state_dict().keys() == encoder.model.state_dict().keys()


@torch.no_grad()
@pytest.mark.parametrize("kind", [BertConfig, RobertaConfig])
def test_the_fused_graph_agrees_with_its_encoder_on_a_padded_batch(items, kind):
    encoder, (ids, mask) = small(kind), token_ids(items[:8], "cpu")
    session = onnxruntime.InferenceSession(onnx_files.in_int8(encoder).SerializeToString())
    (served,) = session.run(None, {"ids": ids.numpy(), "mask": mask.numpy()})
    assert (encoder(ids, mask) - torch.tensor(served))[mask.bool()].abs().mean() < 0.05
