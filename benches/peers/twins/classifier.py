"""CNN-LSTM."""

from typing import Any

from torch import Tensor, nn

from .layers import Weights


class Twin(nn.Module):
    def __init__(self, settings: dict[str, Any], weights: Weights) -> None:
        super().__init__()
        self.convolutions = nn.Sequential()
        for layer, own in zip(settings["convolutions"], weights / "convolutions", strict=True):
            self.convolutions.extend([*own.conv(layer["stride"]), nn.ReLU(inplace=True)])
            if layer["pool"]:
                self.convolutions.append(nn.MaxPool2d(2))
        self.matrix = settings["dense"]
        self.dense = (weights / "dense").dense() if self.matrix else None
        self.dropout = nn.Dropout(settings["dropout"])
        self.lstm = (weights / "lstm").lstm()
        self.head = (weights / "head").dense()

    def forward(self, images: Tensor) -> Tensor:
        maps = self.convolutions(images)
        if self.dense is None:
            rows = maps.transpose(1, 2).flatten(2)
        else:
            rows = self.dense(maps.flatten(1)).relu().reshape(-1, *self.matrix)
        scores: Tensor = self.head(self.lstm(self.dropout(rows))[0][:, -1])
        return scores
