"""The 3D convolutional autoencoder."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from .layers import Weights


class Stage(nn.Module):
    def __init__(self, weights: Weights, batch_norm: bool) -> None:
        super().__init__()
        self.first = (weights / "first").conv()
        self.between = nn.Identity() if batch_norm else nn.SELU()
        self.second = (weights / "second").conv()

    def forward(self, maps: Tensor, skip: Tensor | None = None) -> Tensor:
        maps = self.first(maps)
        return functional.selu(self.second(self.between(maps if skip is None else maps + skip)))


class Twin(nn.Module):
    def __init__(self, settings: dict[str, Any], weights: Weights) -> None:
        super().__init__()
        self.fold, self.skips = settings["fold"], settings["skips"]
        self.step = (settings["time_step"], 2, 2)
        self.encoder, self.decoder = (
            nn.ModuleList(Stage(own, settings["batch_norm"]) for own in weights / part)
            for part in ("encoder", "decoder")
        )
        self.head = (weights / "head").conv()

    def forward(self, clips: Tensor) -> Tensor:
        batch, _, frames, rows, columns = clips.shape
        maps, skips = clips, []
        if self.fold > 1:
            maps = clips.reshape(batch * frames, 1, rows, columns)
            maps = functional.pixel_unshuffle(maps, self.fold)
            maps = maps.reshape(batch, frames, *maps.shape[1:]).transpose(1, 2)
        for stage in self.encoder:
            skips.append(stage(maps))
            maps = functional.max_pool3d(skips[-1], self.step)
        for stage in self.decoder:
            maps = functional.interpolate(maps, scale_factor=self.step)
            maps = stage(maps, skips.pop() if self.skips else None)
        maps = self.head(maps)
        if self.fold > 1:
            maps = functional.pixel_shuffle(maps.transpose(1, 2).flatten(0, 1), self.fold)
            maps = maps.reshape(clips.shape)
        return maps + clips if self.skips else maps
