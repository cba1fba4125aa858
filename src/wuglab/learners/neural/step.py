"""One step of training, which each kind of hardware takes in its own way."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import torch
from numpy.random import Generator
from torch import Tensor

from wuglab.learners.neural.adam import Adam
from wuglab.learners.neural.dataset import Examples, Stream
from wuglab.learners.neural.gpu.adam import StackedAdam
from wuglab.learners.neural.recipe import TrainingSettings
from wuglab.learners.neural.weights import Layout, Weights, zeros

Shown = TypeVar("Shown")

Backward = Callable[[Sequence[Shown], Sequence[Generator]], Tensor]
"""Given each model's batch and its generator for dropout, writes gradients and returns losses."""


class Turn(NamedTuple, Generic[Shown]):
    """What one model needs for one step."""

    batch: Shown
    dropout: Generator
    rate: float


@dataclass(frozen=True, eq=False)
class Stack(Generic[Shown]):
    """Models that share settings: their data, and all that a checkpoint holds of them."""

    settings: TrainingSettings
    layout: Layout
    dtype: torch.dtype
    """The precision of the matrix products."""
    datasets: Sequence[Examples]
    """The longest runs lie first, so that the unfinished models are always the first rows."""
    objective: Callable[[Any, int], Shown]
    exact: Tensor
    """The weights. They and Adam's two moments are fp32, [models, width]."""
    mean: Tensor
    square: Tensor

    @property
    def state(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.exact, self.mean, self.square

    def unfinished(self, step: int) -> int:
        return bisect_left(self.datasets, -step, key=lambda each: -each.steps)

    def one(self, row: int) -> Self:
        """One model, in the same memory."""
        exact, mean, square = (each[row : row + 1] for each in self.state)
        return replace(self, datasets=[self.datasets[row]], exact=exact, mean=mean, square=square)

    def copy_on_cpu(self) -> Self:
        exact, mean, square = (each.to("cpu", copy=True) for each in self.state)
        return replace(self, exact=exact, mean=mean, square=square)

    def turns(self, step: int) -> list[Turn[Shown]]:
        """One for each model that has not finished. They depend on nothing but the step."""
        return [
            Turn(
                self.objective(each, step),
                each.rng(Stream.DROPOUT, step),
                self.settings.rate_at(step, each.steps),
            )
            for each in self.datasets[: self.unfinished(step)]
        ]

    def working_weights(self) -> Weights:
        """The exact weights, with new buffers for their rounded copy and their gradient."""
        size = len(self.exact), self.layout.width, self.dtype, self.exact.device
        rounded = self.exact if self.dtype == torch.float32 else zeros(*size).copy_(self.exact)
        return Weights(self.exact, rounded, zeros(*size))


class Step(Protocol):
    """Trains a stack. It is made anew whenever anything else has written weights or moments."""

    def take(self, step: int) -> Tensor:
        """Update each unfinished model, and return their losses. Steps come in order, from any."""


class PlainStep(Generic[Shown]):
    """A network's forward and backward pass, and then Adam."""

    def __init__(
        self,
        stack: Stack[Shown],
        backward: Callable[[Mapping[str, Weights]], Backward[Shown]],
        adam: type[Adam | StackedAdam] = Adam,
    ) -> None:
        """`backward` is given named views of the unfinished models, anew whenever one finishes."""
        self.stack, self.bind = stack, backward
        self.weights = stack.working_weights()
        self.adam = adam(stack.settings, stack.layout, self.weights, stack.mean, stack.square)
        self._backward: dict[int, Backward[Shown]] = {}

    def take(self, step: int) -> Tensor:
        batches, rngs, rates = zip(*self.stack.turns(step), strict=True)
        if (models := len(batches)) not in self._backward:
            weights = Weights(*(flat[:models] for flat in self.weights))
            self._backward = {models: self.bind(self.stack.layout.named(weights))}
        losses = self._backward[models](batches, rngs)
        self.adam.step(step, rates)
        return losses
