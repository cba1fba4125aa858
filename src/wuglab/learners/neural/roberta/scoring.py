"""A trained RoBERTa, as `neural.scoring` reads it."""

from functools import cached_property

from torch import Tensor

from wuglab.learners.neural.dataset import Batch
from wuglab.learners.neural.roberta.network import NO_TAPE, LanguageModel
from wuglab.learners.neural.roberta.packing import pack
from wuglab.learners.neural.roberta.shape import Model
from wuglab.learners.neural.weights import Weights


class RobertaPredictor:
    def __init__(self, model: Model) -> None:
        self.shape, self.flat = model
        self.causal, self.vocabulary = self.shape.causal, self.shape.vocabulary
        self.device = self.flat.device

    @cached_property
    def network(self) -> LanguageModel:
        return LanguageModel(self.shape, self.shape.layout().named(Weights(*[self.flat] * 3)))

    def __getstate__(self) -> dict[str, object]:
        """Without the cached views, since pickle would store all the weights with each."""
        return {name: value for name, value in vars(self).items() if not hasattr(type(self), name)}

    def states(self, batch: Batch) -> Tensor:
        packed = pack([batch], self.shape, self.device)
        return self.network.encode(packed)[:, : len(batch.targets)]

    def logits(self, states: Tensor) -> Tensor:
        return self.network.head.forward(states, NO_TAPE)
