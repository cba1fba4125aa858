"""AdamW with gradient clipping, on flat weights. Each model has its own rate and its own norm."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from wuglab.learners.neural.hardware import as_array, on_one_core
from wuglab.learners.neural.recipe import TrainingSettings
from wuglab.learners.neural.weights import Layout, Weights

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8
NORM_EPSILON = 1e-6
CPU_CHUNK = 1 << 18
"""Weights in a chunk: few enough to stay in cache, and to sum their squares in fp32."""


def fused_adamw(
    weights: Sequence[Tensor],
    gradients: Sequence[Tensor],
    means: Sequence[Tensor],
    squares: Sequence[Tensor],
    steps_done: Sequence[Tensor],
    rate: float,
    decay: float,
    divisor: Tensor | None = None,
) -> None:
    """Torch's update in one pass. The gradients are first divided by the `divisor`."""
    adamw(
        [*weights],
        [*gradients],
        [*means],
        [*squares],
        [],
        [*steps_done],
        fused=True,
        grad_scale=divisor,
        amsgrad=False,
        beta1=BETA_1,
        beta2=BETA_2,
        lr=rate,
        weight_decay=decay,
        eps=EPSILON,
        maximize=False,
    )


class Chunk(NamedTuple):
    """A stretch of one model's row."""

    buffers: tuple[Any, ...]
    """The exact and rounded weights, the gradient, and its running mean and mean square."""
    decay: float


class Adam:
    """The update of `torch.optim.AdamW` after `clip_grad_norm_`, on a CPU."""

    def __init__(
        self,
        settings: TrainingSettings,
        layout: Layout,
        flat: Weights,
        mean: Tensor,
        square: Tensor,
    ) -> None:
        models, width = flat.exact.shape
        device = flat.exact.device
        self.max_norm = settings.max_gradient_norm
        self.is_bf16 = flat.gradient.dtype == torch.bfloat16
        self.on_one_core = on_one_core(device)
        buffers: list[Any] = [*flat, mean, square]
        if self.on_one_core:
            buffers = [as_array(buffer) for buffer in buffers]
        edges = sorted({*range(0, width, CPU_CHUNK), layout.decaying, width})
        self.chunks = [
            [
                Chunk(
                    tuple(buffer[model, start:stop] for buffer in buffers),
                    settings.weight_decay if start < layout.decaying else 0.0,
                )
                for start, stop in pairwise(edges)
            ]
            for model in range(models)
        ]

    def step(self, step: int, rates: Sequence[float]) -> None:
        """Update the first models, one for each rate. Steps count from 0."""
        update = self._update_by_loops if self.on_one_core else self._update_by_torch
        for chunks, rate in zip(self.chunks, rates, strict=False):
            update(chunks, step + 1, rate)

    def _update_by_torch(self, chunks: Sequence[Chunk], count: int, rate: float) -> None:
        norms = torch.stack([torch.linalg.vector_norm(chunk.buffers[2]) for chunk in chunks])
        norm = torch.linalg.vector_norm(norms.float())
        divisor = norm.add_(NORM_EPSILON).div_(self.max_norm).clamp_(min=1)
        for (exact, rounded, gradient, mean, square), decay in chunks:
            done = torch.full_like(divisor, count - 1)
            fused_adamw([exact], [gradient.float()], [mean], [square], [done], rate, decay, divisor)
            if self.is_bf16:
                rounded.copy_(exact)

    def _update_by_loops(self, chunks: Sequence[Chunk], count: int, rate: float) -> None:
        from wuglab.learners.neural import adam_loops as loops

        norm = sum(loops.squares(chunk.buffers[2]) for chunk in chunks) ** 0.5
        # The norm read the last chunks last, so they are still in cache.
        for (exact, rounded, *others), decay in reversed(chunks):
            constants = loop_constants(count, rate, decay, norm, self.max_norm)
            if self.is_bf16:
                loops.update_bf16(exact, rounded, *others, constants)
            else:
                loops.update_fp32(exact, *others, constants)


def loop_constants(
    count: int, rate: float, decay: float, norm: float, max_norm: float
) -> tuple[np.float32, ...]:
    """What `adam_loops` needs. Updates count from 1, and `norm` is the gradient's."""
    clip = min(1, max_norm / (norm + NORM_EPSILON))
    corrected = rate / (1 - BETA_1**count), (1 - BETA_2**count) ** -0.5
    constants = clip, 1 - rate * decay, *corrected, 1 - BETA_1, 1 - BETA_2, EPSILON
    return tuple(map(np.float32, constants))
