"""The forward and the reverse LSTM, and the union of their later halves."""

from typing import Any

import torch
from torch import Tensor, nn

from twins.layers import Weights


class Reader(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layer.lstm() for layer in weights / "layers")
        self.head = (weights / "head").dense()

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x, _ = layer(x)
        points: Tensor = self.head(x)
        return points


class Twin(nn.Module):
    def __init__(self, settings: dict[str, Any], weights: Weights) -> None:
        super().__init__()
        self.onwards = Reader(weights / "forward")
        self.backwards = Reader(weights / "reverse")

    def forward(self, x: Tensor) -> Tensor:
        half = x.shape[1] // 2
        backwards = self.backwards(x.flip(1)).flip(1)
        return torch.cat([backwards[:, :half], self.onwards(x)[:, half:]], 1)
