"""CAE-Emo: sentiment from text and the look of its emoji."""

from itertools import pairwise

from torch import Tensor, nn

from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN, mean_pool, silent

CODE_SCALE = 0.3  # so that 32 numbers of look do not drown 11 of emotion


class GlyphEncoder(nn.Module):
    """Four convolution and pooling stages: (B, 3, 32, 32) to 2 x 2 x 8 = 32 numbers."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise((3, 16, 32, 32, 8)):
            layers += nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), nn.ELU()
        # Unit-variance codes suit the layers that read them.
        self.stages = nn.Sequential(*layers[:-1], nn.Flatten(), nn.BatchNorm1d(32, affine=False))

    def forward(self, glyphs: Tensor) -> Tensor:
        codes: Tensor = self.stages(glyphs)
        return codes


class CustomEmoji(nn.Module):
    """RGB bytes (B, 32, 32, 3) to codes like those in the bundle's table."""

    def __init__(self, encoder: GlyphEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pixels: Tensor) -> Tensor:
        codes: Tensor = self.encoder(pixels.permute(0, 3, 1, 2).float() / 255)
        return CODE_SCALE * codes


def glyph_decoder() -> nn.Sequential:
    """Five convolutions and four nearest-neighbour upsamplings back to the glyph."""
    layers: list[nn.Module] = [nn.Unflatten(1, (8, 2, 2))]
    for inputs, outputs in pairwise((8, 48, 32, 32, 16)):
        layers += nn.Conv2d(inputs, outputs, 3, padding=1), nn.ELU(), nn.Upsample(scale_factor=2)
    return nn.Sequential(*layers, nn.Conv2d(16, 3, 3, padding=1), nn.Sigmoid())


class CaeEmo(nn.Module):
    """An MLP on the text vector joined with the emoji vector; its first layer is in two blocks."""

    def __init__(self, text_width: int) -> None:
        super().__init__()
        self.text = nn.Linear(text_width, HIDDEN)
        self.emoji = silent(EMOJI_WIDTH, HIDDEN)
        self.classify = nn.Sequential(nn.GELU(), nn.Dropout(0.1), nn.Linear(HIDDEN, 3))

    def forward(self, states: Tensor, mask: Tensor, emoji: Tensor) -> tuple[Tensor, Tensor]:
        """Sentiment logits (B, 3) of text with emoji, and of the emoji alone."""
        glyphs = self.emoji(emoji)
        return self.classify(self.text(mean_pool(states, mask)) + glyphs), self.classify(glyphs)
