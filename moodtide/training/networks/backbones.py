"""The two encoders that all five models share."""

import timm
import torch
from torch import Tensor, nn
from torchvision.transforms.v2.functional import normalize
from transformers import PreTrainedModel

from moodtide.training.networks.layers import MASKED


class TextEncoder(nn.Module):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        model.set_attn_implementation("eager")  # on short posts, the fused kernel trains slower
        self.model = model
        self.width: int = model.config.hidden_size

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        # Given ready-made, the mask traces to one addition a layer, for any batch.
        added = None if mask is None else (1 - mask[:, None, None]) * MASKED
        states: Tensor = self.model(input_ids=ids, attention_mask=added).last_hidden_state
        return states  # B, T, width


class ImageBackbone(nn.Module):
    """RGB bytes (B, 224, 224, 3) to normalised region features (B, R, width). Never trained."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        self.model = timm.create_model(
            name, pretrained=pretrained, features_only=True, out_indices=[-1]
        )
        self.width: int = self.model.feature_info.channels()[-1]  # type: ignore[union-attr,operator]
        config = timm.data.resolve_model_data_config(self.model)  # type: ignore[attr-defined,no-untyped-call]
        self.mean, self.std = list(config["mean"]), list(config["std"])

    def forward(self, pixels: Tensor) -> Tensor:
        images = normalize(pixels.permute(0, 3, 1, 2).to(torch.float32) / 255, self.mean, self.std)
        regions = self.model(images)[0].flatten(2).transpose(1, 2)
        return nn.functional.layer_norm(regions, (self.width,))
