"""TAI-CNN: one network for text and one for images. `inference.decode` fuses their decisions."""

import torch
from torch import Tensor, nn

from moodtide.training.networks.layers import HIDDEN, AttentionPool


class Tcnn(nn.Module):
    """Three convolutions, two max-pools, two dense layers, attention."""

    def __init__(self, text_width: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv1d(text_width, HIDDEN, 3, padding=1)
        self.conv2 = nn.Conv1d(HIDDEN, HIDDEN, 3, padding=1)
        self.conv3 = nn.Conv1d(HIDDEN, HIDDEN, 3, padding=1)
        self.pool = nn.MaxPool1d(2, ceil_mode=True)
        self.dense = nn.Sequential(
            nn.Linear(HIDDEN, HIDDEN), nn.ReLU(), nn.Dropout(0.1), nn.Linear(HIDDEN, HIDDEN)
        )
        self.attend = AttentionPool(HIDDEN)
        self.classify = nn.Linear(HIDDEN, 3)
        for conv in self.conv1, self.conv2, self.conv3:
            nn.init.kaiming_normal_(conv.weight)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        mask = mask.unsqueeze(1)
        maps = states.transpose(1, 2) * mask  # B, width, T
        for conv in self.conv1, self.conv2:
            maps, mask = self.pool(torch.relu(conv(maps)) * mask), self.pool(mask)
        features = self.dense(torch.relu(self.conv3(maps)).transpose(1, 2))  # B, T/4, HIDDEN
        logits: Tensor = self.classify(self.attend(features, mask[:, 0]))
        return logits


class Icnn(nn.Module):
    """The backbone's features, one dense layer, attention."""

    def __init__(self, image_width: int) -> None:
        super().__init__()
        self.dense = nn.Sequential(nn.Dropout(0.3), nn.Linear(image_width, HIDDEN), nn.ReLU())
        self.attend = AttentionPool(HIDDEN)
        self.classify = nn.Linear(HIDDEN, 3)

    def forward(self, regions: Tensor) -> Tensor:
        logits: Tensor = self.classify(self.attend(self.dense(regions)))  # B, 3
        return logits
