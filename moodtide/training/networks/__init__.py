"""The five models on their two shared encoders."""

from torch import nn

from moodtide.training.networks.backbones import ImageBackbone, TextEncoder
from moodtide.training.networks.cae_emo import CaeEmo, GlyphEncoder, glyph_decoder
from moodtide.training.networks.eifep import Eifep, EmojiGraph
from moodtide.training.networks.layers import HIDDEN
from moodtide.training.networks.mirm import ImageTower, Mirm
from moodtide.training.networks.rebert import Interaction, Rebert
from moodtide.training.networks.tai_cnn import Icnn, Tcnn


class Networks(nn.Module):
    """Each network of the first group becomes one ONNX graph of the same name."""

    def __init__(self, text: TextEncoder, image: ImageBackbone, emoji_labels: int) -> None:
        super().__init__()
        self.text_encoder = text
        self.image_backbone = image.requires_grad_(False)
        self.eifep = Eifep(text.width, emoji_labels)
        self.cae_emo = CaeEmo(text.width)
        self.tcnn = Tcnn(text.width)
        self.icnn = Icnn(image.width)
        self.mirm = Mirm(text.width)
        self.mirm_image = ImageTower(image.width)
        self.rebert = Rebert(text.width)
        self.rebert_image = Interaction(text.width, image.width)

        # Needed only to train.
        self.emoji_graph = EmojiGraph(emoji_labels)
        self.glyph_encoder = GlyphEncoder()
        self.glyph_decoder = glyph_decoder()
        self.mirm_text_sentiment = nn.Linear(HIDDEN, 3)
        self.mirm_image_sentiment = nn.Linear(HIDDEN, 3)
