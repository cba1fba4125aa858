"""One AdamW over all the models of a stack, in a number of operations that is always the same."""

from collections.abc import Sequence

import torch
from torch import Tensor

from wuglab.learners.neural.adam import NORM_EPSILON, fused_adamw
from wuglab.learners.neural.recipe import TrainingSettings
from wuglab.learners.neural.weights import Layout, Weights

PART = 1 << 30
"""Some versions of torch's fused kernel count a tensor's values in 32 bits."""


class StackedAdam:
    """The update of `Adam`, where each model's rate and norm are entries of a tensor.

    It is bound by memory. Torch's fused kernel makes a single pass, but has one rate for all. So it
    is asked for the direction alone: with a rate and a decay of 1, AdamW replaces a parameter by
    minus the direction of its update. The parameter that it is given is the gradient itself.
    """

    def __init__(
        self,
        settings: TrainingSettings,
        layout: Layout,
        flat: Weights,
        mean: Tensor,
        square: Tensor,
    ) -> None:
        self.settings, self.decaying = settings, layout.decaying
        self.is_bf16 = flat.gradient.dtype == torch.bfloat16
        widened = torch.empty_like(flat.exact) if self.is_bf16 else flat.gradient
        self.buffers = *flat, widened, mean, square

    def step(self, step: int, rates: Sequence[float]) -> None:
        """Update the first models, one for each rate. Steps count from 0."""
        uploaded = torch.tensor([step, *rates], dtype=torch.float32, device=self.buffers[0].device)
        self.update(uploaded[0], uploaded[1:, None])

    def update(self, step: Tensor, rates: Tensor) -> None:
        """The same from fp32 on the device. A rate of 0 leaves a model's weights as they are."""
        exact, rounded, gradient, change, mean, square = (b[: len(rates)] for b in self.buffers)
        norms = torch.linalg.vector_norm(gradient, dim=1, keepdim=True, dtype=torch.float32)
        divisors = norms.add_(NORM_EPSILON).div_(self.settings.max_gradient_norm).clamp_(min=1)
        torch.div(gradient, divisors, out=change)
        changes, means, squares = (
            torch.split(each.view(-1), PART) for each in (change, mean, square)
        )
        steps = step.repeat(len(changes)).unbind()
        fused_adamw(changes, changes, means, squares, steps, rate=1, decay=1)
        if self.settings.weight_decay:
            exact[:, : self.decaying].mul_(1 - rates * self.settings.weight_decay)
        exact.addcmul_(change, rates)
        if self.is_bf16:
            rounded.copy_(exact)
