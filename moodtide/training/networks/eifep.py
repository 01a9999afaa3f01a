"""EIFEP: emotion distribution enhanced multi-label emoji prediction. L is the number of emoji."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GCNConv
from torch_geometric.utils import dense_to_sparse

from moodtide.schemas.labels import EMOTIONS
from moodtide.training.networks.layers import EMOJI_WIDTH, mean_pool, silent

WIDTH = 256


def correlation_graph(labels: Tensor) -> Tensor:
    """The normalised adjacency A (L, L), from the training posts' multi-hot labels (N, L)."""
    p = labels.T @ labels / len(labels)
    a = torch.corrcoef(p).nan_to_num().fill_diagonal_(1)
    degree = a.abs().sum(1).rsqrt()  # absolute, because correlations can be negative
    return degree[:, None] * a * degree[None]


class EmojiGraph(nn.Module):
    """Three graph convolutions from emotion distributions (L, 11) to embeddings E (L, WIDTH)."""

    distributions: Tensor
    adjacency: Tensor

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.register_buffer("distributions", torch.zeros(labels, len(EMOTIONS)))
        self.register_buffer("adjacency", torch.eye(labels))
        widths = (len(EMOTIONS), 64), (64, 64), (64, WIDTH)
        self.layers = nn.ModuleList(GCNConv(*pair, normalize=False) for pair in widths)

    def forward(self) -> Tensor:
        edges, weights = dense_to_sparse(self.adjacency)
        e = (self.distributions - self.distributions.mean(0)) * 10
        for layer in self.layers:
            e = nn.functional.leaky_relu(layer(e, edges, weights), 0.2)
        return e


class Eifep(nn.Module):
    """E does not depend on the post, so serving reads it from `embeddings`, with no graph."""

    embeddings: Tensor

    def __init__(self, text_width: int, labels: int) -> None:
        super().__init__()
        self.register_buffer("embeddings", torch.zeros(labels, WIDTH))
        self.text = nn.Linear(text_width, WIDTH)
        self.classify = nn.Linear(WIDTH, labels)
        self.emotion_text = nn.Linear(text_width, WIDTH)
        self.emotion_emoji = silent(EMOJI_WIDTH, WIDTH)
        self.emotion_classify = nn.Linear(WIDTH, len(EMOTIONS))
        nn.init.constant_(self.classify.bias, -3.7)
        nn.init.constant_(self.emotion_classify.bias, -1.4)

    def forward(self, states: Tensor, mask: Tensor, emoji: Tensor) -> tuple[Tensor, Tensor]:
        pooled = mean_pool(states, mask)
        return self.predict(pooled, self.embeddings), self.emotions(pooled, emoji)

    def predict(self, pooled: Tensor, e: Tensor) -> Tensor:
        """Emoji logits (B, L). The post's own emoji are no input, so they cannot be copied."""
        h = self.text(pooled)
        e_prime = torch.softmax(h @ e.T * WIDTH**-0.5, -1) @ e
        logits: Tensor = self.classify(h + e_prime)
        return logits

    def emotions(self, pooled: Tensor, emoji: Tensor) -> Tensor:
        hidden = nn.functional.gelu(self.emotion_text(pooled) + self.emotion_emoji(emoji))
        logits: Tensor = self.emotion_classify(hidden)  # B, 11
        return logits
