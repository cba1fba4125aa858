"""AdamW with gradient clipping, on flat weights. Each model has its own rate and its own norm."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from wuglab.learners.babyberta.recipe import Recipe
from wuglab.learners.babyberta.weights import Shape, Weights, zeros

CPU_CHUNK = 1 << 18
"""So many weights stay in cache from widening their gradient to rounding their new values."""


class Chunk(NamedTuple):
    """A stretch of one model's row."""

    exact: Tensor
    rounded: Tensor
    gradient: Tensor
    mean: Tensor
    square: Tensor
    decay: float


class Adam:
    """The update of `torch.optim.AdamW` after `clip_grad_norm_`, in one pass over memory."""

    def __init__(self, recipe: Recipe, shape: Shape, flat: Weights) -> None:
        models, width = flat.exact.shape
        device = flat.exact.device
        self.max_norm = recipe.max_gradient_norm
        self.mean = zeros(models, width, torch.float32, device)
        self.square = zeros(models, width, torch.float32, device)
        size = CPU_CHUNK if device.type == "cpu" else width
        edges = sorted({*range(0, width, size), shape.decaying, width})
        self.chunks = [
            [
                Chunk(
                    *(buffer[model, start:stop] for buffer in (*flat, self.mean, self.square)),
                    decay=recipe.weight_decay if start < shape.decaying else 0.0,
                )
                for start, stop in pairwise(edges)
            ]
            for model in range(models)
        ]

    def step(self, step: int, rates: Sequence[float]) -> None:
        """Update the first models, one for each rate. Steps count from 0."""
        count = self.mean.new_full((), step + 1)
        for chunks, rate in zip(self.chunks, rates, strict=False):
            norms = torch.stack([torch.linalg.vector_norm(chunk.gradient) for chunk in chunks])
            norm = torch.linalg.vector_norm(norms.float())
            divisor = norm.add_(1e-6).div_(self.max_norm).clamp_(min=1)
            for chunk in chunks:
                torch._fused_adamw_(
                    [chunk.exact],
                    [chunk.gradient.float()],
                    [chunk.mean],
                    [chunk.square],
                    [],
                    [count],
                    lr=rate,
                    beta1=0.9,
                    beta2=0.999,
                    weight_decay=chunk.decay,
                    eps=1e-8,
                    amsgrad=False,
                    maximize=False,
                    grad_scale=divisor,
                )
                if chunk.rounded.dtype != torch.float32:
                    chunk.rounded.copy_(chunk.exact)
