"""The layers of `meltpool-kernels` as PyTorch modules, sized and filled from our tensors."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile

import torch
from torch import Tensor, nn

Size = int | tuple[int, ...]


class Gate(nn.Module):
    """`ChannelGate`."""

    def __init__(self, dense: nn.Linear) -> None:
        super().__init__()
        self.dense = dense

    def forward(self, x: Tensor) -> Tensor:
        axes = list(range(2, x.dim()))
        factors = torch.sigmoid(self.dense(x.mean(axes)))
        return x * factors.reshape(*factors.shape, *(1 for _ in axes))


@dataclass(frozen=True)
class Weights:
    """The tensors under one path: `weights / "encoder" / 0` is the first of a `Vec`."""

    tensors: dict[str, Tensor]
    path: str = ""

    def __truediv__(self, name: str | int) -> "Weights":
        return Weights(self.tensors, f"{self.path}{name}.")

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[self.path + name]

    def __bool__(self) -> bool:
        """Whether any tensor lies under this path: false for an `Option` that is `None`."""
        return any(name.startswith(self.path) for name in self.tensors)

    def __iter__(self) -> Iterator["Weights"]:
        """The elements of a `Vec`."""
        return takewhile(bool, (self / index for index in count()))

    def fill(self, module: nn.Module) -> nn.Module:
        """Gives `module` the tensors of its own names."""
        names = [name for name in module.state_dict() if not name.endswith("num_batches_tracked")]
        module.load_state_dict({name: self[name] for name in names}, strict=False, assign=True)
        return module

    def conv(
        self, stride: Size = 1, padding: Size | None = None, transposed: bool = False
    ) -> nn.Sequential:
        """`Conv` with its batch norm, if it has one; without upsampling, activation or pooling."""
        first, second, *kernel = self["weight"].shape
        inputs, outputs = (first, second) if transposed else (second, first)
        kind = getattr(nn, f"Conv{'Transpose' if transposed else ''}{len(kernel)}d")
        padding = tuple((size - 1) // 2 for size in kernel) if padding is None else padding
        bias = self.path + "bias" in self.tensors
        layers = [self.fill(kind(inputs, outputs, kernel, stride, padding, bias=bias))]
        if self / "norm":
            layers.append((self / "norm").fill(getattr(nn, f"BatchNorm{len(kernel)}d")(outputs)))
        return nn.Sequential(*layers)

    def dense(self) -> nn.Linear:
        """`Dense`, without its activation."""
        outputs, inputs = self["weight"].shape
        layer = nn.Linear(inputs, outputs, device="meta")
        self.fill(layer)
        return layer

    def gate(self) -> Gate:
        return Gate((self / "dense").dense())

    def lstm(self) -> nn.LSTM:
        lstm = nn.LSTM(self["weight_ih"].shape[1], self["weight_hh"].shape[1], batch_first=True)
        weights = {f"{name}_l0": self[name] for name in ("weight_ih", "weight_hh")}
        biases = {"bias_ih_l0": self["bias"], "bias_hh_l0": torch.zeros_like(self["bias"])}
        lstm.load_state_dict(weights | biases)
        return lstm
