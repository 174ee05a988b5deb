"""Our networks in PyTorch.

Each module has `class Twin(nn.Module)` with `__init__(self, settings, weights)`: the settings that
the model gave `Specimen::new`, and its tensors as `layers.Weights`. `forward` takes the specimen's
inputs in order. Constant tensors must be buffers, since multiply-adds are counted on a copy that
has shapes alone.
"""
