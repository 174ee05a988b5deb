"""MTVFI's network."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import Weights

FRAMES = 4


class Block(nn.Module):
    def __init__(self, weights: Weights, resizes: bool, transposed: bool) -> None:
        super().__init__()
        stride = (1, 2, 2) if resizes else 1
        self.first = (weights / "first").conv(stride, transposed=transposed)
        self.second = (weights / "second").conv(transposed=transposed)
        self.gate = (weights / "gate").gate()

    def forward(self, x: Tensor, like: Tensor | None = None) -> Tensor:
        x = self.first(x).relu_()
        if like is not None and x.shape[3:] != like.shape[3:]:
            x = x[..., : like.shape[3], : like.shape[4]]
        x = self.gate(self.second(x) + x)
        return x


class Twin(nn.Module):
    def __init__(self, settings: dict[str, Any], weights: Weights) -> None:
        super().__init__()
        halves = settings["halves"]
        encoder = zip(weights / "encoder", halves, strict=True)
        decoder = zip(weights / "decoder", reversed(halves), strict=True)
        self.encoder = nn.ModuleList(Block(own, resizes, False) for own, resizes in encoder)
        self.decoder = nn.ModuleList(Block(own, resizes, True) for own, resizes in decoder)
        self.head = (weights / "head").conv()
        if detail := weights / "detail":
            self.first = (detail / "first").conv()
            self.second = (detail / "second").conv()
            self.last = (detail / "last").conv()

    def forward(self, volume: Tensor, planes: Tensor | None = None) -> Tensor:
        x = volume.unflatten(1, (-1, FRAMES))
        skips = []
        for block in self.encoder:
            skips.append(x)
            x = block(x)
        for block in self.decoder:
            skip = skips.pop()
            x = block(x, skip) + skip if skips else block(x, skip)
        x = self.head(x.flatten(1, 2))
        if planes is None:
            return x
        shares = functional.interpolate(torch.tanh(x), scale_factor=4, mode="bilinear")
        hidden = self.first(planes).relu_()
        hidden = (self.second(hidden) + hidden).relu_()
        x = self.last(hidden) + (shares * planes).sum(1, keepdim=True)
        return x
