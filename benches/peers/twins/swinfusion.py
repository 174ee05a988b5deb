"""SwinFusion, with channels last between the blocks and masks that are built once."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from twins.layers import Weights

SIDE = 8
TOKENS = SIDE * SIDE
# Rows and columns of a specimen.
SIZE = 200


def partition(x: Tensor) -> Tensor:
    """From `[batch, row, column, channel]` to `[batch, window, token, channel]`."""
    batch, rows, columns, width = x.shape
    x = x.reshape(batch, rows // SIDE, SIDE, columns // SIDE, SIDE, width)
    return x.transpose(2, 3).reshape(batch, -1, TOKENS, width)


def seam_mask(size: int) -> Tensor:
    part = (torch.arange(size) >= size - SIDE // 2).float()
    parts = partition((2 * part[:, None] + part)[None, :, :, None])[0]
    return -100.0 * (parts != parts.transpose(1, 2))[:, None]


def norm(weights: Weights) -> nn.Module:
    return weights.fill(nn.LayerNorm(len(weights["weight"])))


def convs(layers: list[Weights], last_is_active: bool = True) -> nn.Module:
    steps = [step for layer in layers for step in (layer.conv(), nn.LeakyReLU(0.2, inplace=True))]
    return nn.Sequential(*(steps if last_is_active else steps[:-1]))


def convolve(layers: nn.Module, x: Tensor) -> Tensor:
    return layers(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)  # type: ignore[no-any-return]


class Block(nn.Module):
    offsets: Tensor
    mask: Tensor | None

    def __init__(self, weights: Weights, mask: Tensor | None) -> None:
        super().__init__()
        self.norm1, self.norm2 = norm(weights / "norm1"), norm(weights / "norm2")
        self.qkv, self.proj = (weights / "qkv").dense(), (weights / "proj").dense()
        self.mlp = nn.Sequential((weights / "fc1").dense(), nn.GELU(), (weights / "fc2").dense())
        self.positions = nn.Parameter(weights["positions"])
        places = torch.arange(TOKENS) // SIDE * (2 * SIDE - 1) + torch.arange(TOKENS) % SIDE
        self.register_buffer("offsets", places[:, None] - places + places[-1])
        self.register_buffer("mask", mask)

    def windows(self, x: Tensor) -> Tensor:
        x = self.norm1(x)
        return partition(x if self.mask is None else x.roll((-SIDE // 2,) * 2, (1, 2)))

    def finish(self, x: Tensor, own: Tensor, other: Tensor) -> Tensor:
        batch, rows, columns, width = x.shape
        if own is other:
            parts = self.qkv(own).chunk(3, -1)
        else:
            weight, shift = self.qkv.get_parameter("weight"), self.qkv.get_parameter("bias")
            rest = functional.linear(other, weight[width:], shift[width:])
            parts = functional.linear(own, weight[:width], shift[:width]), *rest.chunk(2, -1)
        heads = self.positions.shape[1]
        q, k, v = (p.reshape(-1, TOKENS, heads, int(width) // heads).transpose(1, 2) for p in parts)
        bias = self.positions[self.offsets].permute(2, 0, 1)[None]
        if self.mask is not None:
            bias = (bias + self.mask).repeat(batch, 1, 1, 1)
        mixed = functional.scaled_dot_product_attention(q, k, v, bias).transpose(1, 2)
        y = self.proj(mixed.reshape(batch, rows // SIDE, columns // SIDE, SIDE, SIDE, width))
        y = y.transpose(2, 3).reshape(x.shape)
        x = x + (y if self.mask is None else y.roll((SIDE // 2,) * 2, (1, 2)))
        return x + self.mlp(self.norm2(x))  # type: ignore[no-any-return]

    def forward(self, x: Tensor) -> Tensor:
        windows = self.windows(x)
        return self.finish(x, windows, windows)


class Stage(nn.Module):
    def __init__(self, weights: Weights, mask: Tensor) -> None:
        super().__init__()
        self.within = nn.ModuleList(blocks(branch, mask) for branch in weights / "within")
        self.thermal, self.visible = (blocks(branch, mask) for branch in weights / "across")

    def forward(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        a, b = self.within[0](a), self.within[1](b)
        for first, second in zip(self.thermal, self.visible, strict=True):
            assert isinstance(first, Block) and isinstance(second, Block)
            of_a, of_b = first.windows(a), second.windows(b)
            a, b = first.finish(a, of_a, of_b), second.finish(b, of_b, of_a)
        return a, b


def blocks(weights: Weights, mask: Tensor) -> nn.Sequential:
    return nn.Sequential(*(Block(w, mask if i % 2 else None) for i, w in enumerate(weights)))


def group(weights: Weights, mask: Tensor) -> nn.Module:
    return nn.Sequential(blocks(weights / "blocks", mask), norm(weights / "norm"))


class Twin(nn.Module):
    sobel: Tensor

    def __init__(self, settings: dict[str, Any], weights: Weights) -> None:
        super().__init__()
        self.patch = settings["patch"]
        mask = seam_mask(SIZE // self.patch)
        self.stem, self.entry = convs(list(weights / "stem")), norm(weights / "entry")
        self.extraction = nn.ModuleList(group(branch, mask) for branch in weights / "extraction")
        self.fusion = nn.ModuleList(Stage(stage, mask) for stage in weights / "fusion")
        self.norms = nn.ModuleList(norm(branch) for branch in weights / "fusion_norms")
        self.merge = convs([weights / "merge"])
        self.reconstruction = group(weights / "reconstruction", mask)
        self.head = convs(list(weights / "head"), last_is_active=False)
        self.shortcut = (weights / "shortcut").conv() if weights / "shortcut" else None
        across = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
        self.register_buffer("sobel", torch.stack([across, across.T])[:, None])

    def describe(self, x: Tensor) -> Tensor:
        slopes = functional.conv2d(functional.pad(x, (1, 1, 1, 1), "replicate"), self.sobel)
        edges = functional.avg_pool2d(slopes.abs(), self.patch).sum(1, keepdim=True)
        return torch.cat(
            [4 * functional.avg_pool2d(x, self.patch) - 2, (edges + 0.01).log() + 2], 1
        )

    def draw(self, *sources: Tensor) -> Tensor:
        a, b = (
            self.entry(extract(self.entry(self.stem(x).permute(0, 2, 3, 1))))
            for extract, x in zip(self.extraction, sources, strict=True)
        )
        for stage in self.fusion:
            a, b = stage(a, b)
        merged = convolve(self.merge, torch.cat([self.norms[0](a), self.norms[1](b)], -1))
        return convolve(self.head, self.reconstruction(self.entry(merged))).permute(0, 3, 1, 2)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        if self.shortcut is None:
            return self.draw(a, b)
        of_a, of_b = self.describe(a), self.describe(b)
        fields = self.draw(of_a, of_b) + self.shortcut(of_a[:, 1:] - of_b[:, 1:])
        u, v = functional.interpolate(fields, scale_factor=self.patch, mode="bilinear").chunk(2, 1)
        difference = a - b
        return b + torch.sigmoid(4 * u + 20 * v * difference) * difference
