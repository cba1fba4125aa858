"""RoBERTa as a network for the trainer."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import torch
from numpy.random import Generator
from torch import Tensor

from wuglab.learners.neural.dataset import Batch, Dataset
from wuglab.learners.neural.gpu.check import CheckedStep, needs_check
from wuglab.learners.neural.hardware import on_one_core
from wuglab.learners.neural.masking import masked_batch, masked_batches
from wuglab.learners.neural.next_piece import next_piece_batch, next_piece_batches
from wuglab.learners.neural.recipe import Recipe, TransformerRecipe
from wuglab.learners.neural.roberta.network import LanguageModel
from wuglab.learners.neural.roberta.packing import NEVER, draw_dropout, pack
from wuglab.learners.neural.roberta.shape import Shape
from wuglab.learners.neural.step import Backward, PlainStep, Stack, Step
from wuglab.learners.neural.tokenizer import PAD
from wuglab.learners.neural.trainer import Trainer
from wuglab.learners.neural.weights import Layout, Weights

if TYPE_CHECKING:
    from wuglab.learners.neural.roberta.gpu_step import ManyBatches

OUTRUN_THREADS = 2
"""The compiled step on one core is quicker than torch on so many, but for very long items."""


class Roberta:
    draws_on_host = True

    def __init__(self, recipe: TransformerRecipe, many: "ManyBatches | None" = None) -> None:
        """`many` is the trainer's objective in a quicker form, for a GPU."""
        self.recipe, self.many = recipe, many

    def layout(self, vocabulary: int) -> Layout:
        return Shape.of(self.recipe, vocabulary).layout()

    def initialise(self, weights: Mapping[str, Tensor], vocabulary: int, rng: Generator) -> None:
        """Drawn on the CPU with no padding, so that every device and stack starts alike."""
        generator = torch.Generator().manual_seed(int(rng.integers(2**32)))
        pieces, bias = weights["pieces.weight"], weights["pieces.bias"]
        for name, view in {**weights, "pieces.weight": pieces[:, :vocabulary]}.items():
            if name.endswith(".weight"):
                view.normal_(0, self.recipe.initial_sd, generator=generator)
            elif name.endswith(".gain"):
                view.fill_(1)
        pieces[:, PAD] = 0
        bias[:, :, vocabulary:] = NEVER

    def gpu_step(self, stack: Stack[Batch]) -> Step:
        from wuglab.learners.neural.roberta.gpu_step import GraphedStep, plain_twin

        shape, rate = self._shape(stack), self.recipe.dropout
        step = GraphedStep(stack, shape, rate, self.many)
        if needs_check(stack):
            return CheckedStep(stack, step, partial(plain_twin, shape, rate))
        return step

    def step(self, stack: Stack[Batch]) -> Step:
        shape = self._shape(stack)
        if len(stack.datasets) == 1 and on_one_core(stack.exact.device, OUTRUN_THREADS):
            from wuglab.learners.neural.one_core.step import OneCoreStep, suits

            if suits(shape):
                return OneCoreStep(stack, shape, self.recipe.dropout)
        return PlainStep(stack, partial(self._backward, shape))

    def _shape(self, stack: Stack[Batch]) -> Shape:
        return Shape.of(self.recipe, stack.layout.sizes["pieces.weight"][0])

    def _backward(self, shape: Shape, weights: Mapping[str, Weights]) -> Backward[Batch]:
        rate, device = self.recipe.dropout, weights["pieces.weight"].exact.device
        network = LanguageModel(shape, weights)

        def step(batches: Sequence[Batch], rngs: Sequence[Generator]) -> Tensor:
            dropout = draw_dropout(batches, rngs, shape, rate, device) if rate else None
            return network.learn(pack(batches, shape, device), dropout)

        return step


def transformer_trainer(
    recipe: TransformerRecipe, datasets: Sequence[Dataset], device: str
) -> Trainer[Dataset]:
    """A stack of masked or of causal models, as the recipe says."""
    if isinstance(recipe, Recipe):
        network = Roberta(recipe, partial(masked_batches, recipe))
        return Trainer(recipe, network, partial(masked_batch, recipe), datasets, device)
    return Trainer(recipe, Roberta(recipe, next_piece_batches), next_piece_batch, datasets, device)
