"""Where a new bundle starts: published encoders, and new layers on top."""

from collections.abc import Container

import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from moodtide.inference.normaliser import normalise
from moodtide.training import vocabulary
from moodtide.training.corpora import EMOJI_CORPORA
from moodtide.training.corpora.emoji_labels import LABELS
from moodtide.training.corpora.example import Corpus
from moodtide.training.losses import multi_hot
from moodtide.training.networks import Networks
from moodtide.training.networks.backbones import ImageBackbone, TextEncoder
from moodtide.training.networks.eifep import correlation_graph
from moodtide.training.recipe import Recipe


def start(
    recipe: Recipe, corpora: dict[str, Corpus], emoticons: Container[str], images: bool = True
) -> tuple[Networks, Tokenizer]:
    """Without `images`, the image backbone's weights are not downloaded."""
    whole = AutoTokenizer.from_pretrained(recipe.text_encoder).backend_tokenizer
    whole.no_padding()
    whole.no_truncation()
    texts = (
        normalise(row.text, emoticons).aligned.text for c in corpora.values() for row in c.train
    )
    tokenizer, kept = vocabulary.prune(whole, texts, recipe.vocabulary)

    # On a CPU, dropout takes a fifth of the time, and few posts are read more than twice.
    model = AutoModel.from_pretrained(
        recipe.text_encoder,
        add_pooling_layer=False,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    rows = model.get_input_embeddings().weight.detach()[kept]
    model.set_input_embeddings(torch.nn.Embedding.from_pretrained(rows))
    model.config.vocab_size = len(kept)

    torch.manual_seed(recipe.seed)
    nets = Networks(TextEncoder(model), ImageBackbone(recipe.image_backbone, images), len(LABELS))
    labelled = multi_hot([row for name in EMOJI_CORPORA for row in corpora[name].train])
    nets.emoji_graph.adjacency.copy_(correlation_graph(labelled))

    # Each emoji starts as the emotions of the E-c tweets that hold it, drawn toward their mean.
    tweets = corpora["emotions"].train
    emotions = torch.tensor([row.emotions for row in tweets], dtype=torch.float32)
    holds = torch.tensor([[float(label in row.text) for row in tweets] for label in LABELS])
    counts = holds @ emotions + 2 * emotions.mean(0)
    nets.emoji_graph.distributions.copy_(counts / counts.sum(1, keepdim=True))
    return nets, tokenizer
