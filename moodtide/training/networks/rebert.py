"""ReBERT: aspects and their sentiment, by modality interaction. W is the longest span."""

import torch
from torch import Tensor, nn

from moodtide.inference.tokens import MAX_SPAN
from moodtide.schemas.labels import EXTRACTED_KINDS
from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN, Attention, mean_pool, silent

PAIR = 48


class Relation(nn.Module):
    """Whether the image bears on the text: the logit of the paper's S_r."""

    def __init__(self, text_width: int, image_width: int) -> None:
        super().__init__()
        self.text = nn.Linear(text_width, HIDDEN)
        self.image = nn.Sequential(nn.Dropout(0.3), nn.Linear(image_width, HIDDEN))
        self.within_text, self.within_image = Attention(), Attention()
        self.image_to_text, self.text_to_image = Attention(), Attention()
        self.score = nn.Sequential(nn.Linear(5 * HIDDEN, 64), nn.GELU(), nn.Linear(64, 1))

    def forward(self, states: Tensor, mask: Tensor, regions: Tensor) -> Tensor:
        t, i = self.text(states), self.image(regions)
        t, i = self.within_text(t, t, mask), self.within_image(i, i)
        text, image = mean_pool(t, mask), i.mean(1)
        crossed = mean_pool(self.image_to_text(t, i), mask), self.text_to_image(i, t, mask).mean(1)
        logit: Tensor = self.score(torch.cat([text, image, text * image, *crossed], -1))[:, 0]
        return logit


class Interaction(nn.Module):
    """Gates the regions by S_r, and gives what they add to each token's state (B, T, width)."""

    def __init__(self, text_width: int, image_width: int) -> None:
        super().__init__()
        self.relation = Relation(text_width, image_width)
        self.text = nn.Linear(text_width, HIDDEN)
        self.image = nn.Sequential(nn.Dropout(0.3), nn.Linear(image_width, HIDDEN, bias=False))
        self.out = silent(HIDDEN, text_width)

    def forward(self, states: Tensor, mask: Tensor, regions: Tensor) -> tuple[Tensor, Tensor]:
        relation = self.relation(states, mask, regions)
        gated = self.image(regions) * torch.sigmoid(relation).detach()[:, None, None]
        weights = torch.softmax(self.text(states) @ gated.transpose(1, 2) * HIDDEN**-0.5, -1)
        return self.out(weights @ gated), relation


class Rebert(nn.Module):
    def __init__(self, text_width: int) -> None:
        super().__init__()
        kinds = len(EXTRACTED_KINDS)
        self.start, self.end = nn.Linear(text_width, kinds), nn.Linear(text_width, kinds)
        self.first, self.last, self.inside = (nn.Linear(text_width, PAIR) for _ in range(3))
        self.width = nn.Parameter(torch.zeros(MAX_SPAN, PAIR))
        self.pair = nn.Linear(PAIR, kinds)
        nn.init.constant_(self.pair.bias, -4.5)
        self.aspect = nn.Linear(text_width, HIDDEN)
        self.context = Attention()
        self.emoji = silent(EMOJI_WIDTH, HIDDEN)
        self.classify = nn.Sequential(nn.Linear(HIDDEN, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, 3))

    def forward(
        self, states: Tensor, mask: Tensor, emoji: Tensor, visual: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.spans(states + visual), self.polarity(states + visual, mask, emoji)

    def spans(self, h: Tensor) -> Tensor:
        """Logits (B, T, W, kind) that tokens t to t + w are an aspect.

        The start and end scores, and a term for whether that start and that end belong together.
        """
        widths = torch.arange(MAX_SPAN, device=h.device)
        ends = torch.arange(h.shape[1], device=h.device)[:, None] + widths  # T, W

        def at_end(rows: Tensor) -> Tensor:
            return nn.functional.pad(rows, (0, 0, 0, MAX_SPAN))[:, ends]

        inside = at_end(self.inside(h)).cumsum(2) / (widths[:, None] + 1)
        pair = self.first(h).unsqueeze(2) + at_end(self.last(h)) + inside + self.width
        logits: Tensor = self.pair(torch.relu(pair))
        return logits + self.start(h).unsqueeze(2) + at_end(self.end(h))  # type: ignore[no-any-return]

    def polarity(self, h: Tensor, mask: Tensor, emoji: Tensor) -> Tensor:
        """Logits (B, T, 3). A span's are the mean over its tokens, so any target can be scored."""
        aspect = self.aspect(h)
        aware = self.context(aspect, aspect, mask) + self.emoji(emoji).unsqueeze(1)
        logits: Tensor = self.classify(aware)
        return logits
