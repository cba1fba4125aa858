"""The three neural scorers. Torch is loaded only when a model is trained."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from wuglab.learners.neural.recipe import (
    Method,
    Recipe,
    RecurrentRecipe,
    Scoring,
    TransformerRecipe,
)
from wuglab.learners.neural.scorer import NeuralScorer

if TYPE_CHECKING:
    from torch import Tensor

    from wuglab.learners.neural.dataset import Dataset
    from wuglab.learners.neural.lstm import Recurrent
    from wuglab.learners.neural.modules import ModuleNetwork
    from wuglab.learners.neural.scoring import Predictor
    from wuglab.learners.neural.trainer import Trainer

_SCORE_END = "Whether a score includes the probability that the item ends where it does."


class _Transformer(NeuralScorer, TransformerRecipe):
    def _trainer(self, datasets: Sequence["Dataset"], device: str) -> "Trainer[Dataset]":
        from wuglab.learners.neural.roberta.training import transformer_trainer

        return transformer_trainer(self, datasets, device)

    def _predictor(self, vocabulary: int, flat: "Tensor") -> "Predictor":
        from wuglab.learners.neural.hardware import on_one_core
        from wuglab.learners.neural.roberta.scoring import RobertaPredictor
        from wuglab.learners.neural.roberta.shape import Model, Shape

        model = Model(Shape.of(self, vocabulary), flat)
        if on_one_core(flat.device):
            from wuglab.learners.neural.one_core.scoring import OneCorePredictor
            from wuglab.learners.neural.one_core.step import suits

            if suits(model.shape):
                return OneCorePredictor(model)
        return RobertaPredictor(model)


class BabyBERTa(_Transformer, Recipe):
    """A small RoBERTa trained from scratch. An item's score is minus its surprisal, in nats."""

    test_settings: ClassVar[tuple[str, ...]] = ("scoring", "average")

    scoring: Scoring = Field("pll", description="How a masked model measures surprisal.")

    def _method(self) -> Method:
        return self.scoring

    def _work(self, length: float) -> tuple[float, float, float]:
        with_targets = 1 if self.mask_every_item else 1 - (1 - self.mask_rate) ** length
        passes = 1 if self.scoring == "holistic" else length
        return with_targets * (length + 2), self.mask_rate * length, passes


class Causal(_Transformer):
    """A left-to-right transformer of BabyBERTa's size, trained from scratch.

    An item's score is Σ ln p(piece | the pieces before it), with its end as a last piece. The
    network is BabyBERTa's with attention to earlier pieces only: transformers' RobertaForCausalLM.

    >>> from wuglab import Item, Training
    >>> learner = Causal(layers=1, hidden=16, inner=32, learning_rate=0.01)
    >>> learner.fit(Training([Item(("a", "b"))], ["a", "b"], repetitions=30))
    >>> heard, reversed = learner.score([Item(("a", "b")), Item(("b", "a"))])
    >>> heard > reversed
    True
    """

    test_settings: ClassVar[tuple[str, ...]] = ("score_end", "average")

    score_end: bool = Field(True, description=_SCORE_END)

    def _method(self) -> Method:
        return "causal-end" if self.score_end else "causal"


class LSTM(RecurrentRecipe, NeuralScorer):
    """A recurrent network (Hochreiter & Schmidhuber 1997), trained from scratch.

    An item's score is Σ ln p(piece | the pieces before it), with its end as a last piece.

    >>> from wuglab import Item, Training
    >>> learner = LSTM(layers=1, hidden=16)
    >>> learner.fit(Training([Item(("a", "b"))], ["a", "b"]))
    >>> learner.describe()["weights"]
    2295
    """

    test_settings: ClassVar[tuple[str, ...]] = ("score_end", "average")

    score_end: bool = Field(True, description=_SCORE_END)

    def _trainer(self, datasets: Sequence["Dataset"], device: str) -> "Trainer[Dataset]":
        from wuglab.learners.neural.next_piece import next_piece_batch
        from wuglab.learners.neural.trainer import Trainer

        return Trainer(self, self._network(), next_piece_batch, datasets, device)

    def _predictor(self, vocabulary: int, flat: "Tensor") -> "Predictor":
        return self._network().load(vocabulary, flat)

    def _method(self) -> Method:
        return "causal-end" if self.score_end else "causal"

    def _network(self) -> "ModuleNetwork[Recurrent]":
        from wuglab.learners.neural.lstm import Recurrent
        from wuglab.learners.neural.modules import ModuleNetwork

        return ModuleNetwork(partial(Recurrent, self))
