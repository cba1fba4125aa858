"""Dropout drawn on the device, as a hash of a model's key for the step and each value's place.

So a model's draws depend on neither its stack nor the padding, and any device gives the same. They
are not the draws that training on a CPU makes.
"""

import torch
from torch import Tensor

from wuglab.learners.neural.roberta.packing import DropoutMasks, Extent, dropout_threshold
from wuglab.learners.neural.roberta.shape import Shape

GOLDEN, SPLITMIX = 0x9E3779B97F4A7C15 - 2**64, (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
MURMUR = 0x85EBCA6B - 2**32, 0xC2B2AE35 - 2**32
"""The factors of SplitMix64 and of MurmurHash3's last stage, signed as torch's integers are."""


class HashedDropout:
    """For batches of one extent."""

    def __init__(self, shape: Shape, extent: Extent, rate: float, device: torch.device) -> None:
        self.threshold = dropout_threshold(rate)
        grid = shape.layers, 1, extent.sentences, shape.heads, extent.length, 1
        self.places = [
            (_places(kind, vectors, device), _high_half(_places(kind + 1, (width,), device)))
            for kind, vectors, width in [
                (1, (1 + 2 * shape.layers, 1, extent.rows, 1), shape.hidden),
                (3, grid, extent.length),
            ]
        ]

    def draw(self, keys: Tensor) -> DropoutMasks:
        """From 64 random bits for each model."""
        hidden, attention = (self._factors(keys, *places) for places in self.places)
        return DropoutMasks(hidden, attention.flatten(1, 3))

    def _factors(self, keys: Tensor, vectors: Tensor, columns: Tensor) -> Tensor:
        # Vectors and columns are few, and well mixed. So the many values need only a short hash.
        keys = keys.view(-1, *[1] * (vectors.dim() - 2))
        bits = (_high_half(_mixed(vectors ^ keys)) ^ columns).mul_(MURMUR[0])
        bits.bitwise_xor_(bits >> 16).mul_(MURMUR[1])
        kept = bits >= (self.threshold << 16) - 2**31
        return kept.float().div_(1 - self.threshold / 2**16)


def _places(kind: int, sizes: tuple[int, ...], device: torch.device) -> Tensor:
    """A hash of each index of an array, whatever the array's sizes."""
    hashes = torch.full((), kind, device=device)
    for size in sizes:
        hashes = _mixed(_mixed(hashes)[..., None] + torch.arange(size, device=device) * GOLDEN)
    return hashes


def _mixed(bits: Tensor) -> Tensor:
    """SplitMix64's finaliser, but for a last shift that hardly reaches the high half."""
    for shift, factor in zip((30, 27), SPLITMIX, strict=True):
        bits = (bits ^ (bits >> shift) & (2 ** (64 - shift) - 1)) * (factor - 2**64)
    return bits


def _high_half(bits: Tensor) -> Tensor:
    return (bits >> 32).int()
