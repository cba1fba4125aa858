"""The settings of each network and of its training. BabyBERTa's are Friedman et al.'s."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from wuglab.core.settings import Settings
from wuglab.learners.neural.devices import native_precision
from wuglab.learners.neural.tokenizer import TokenizerSettings

Scoring = Literal["holistic", "pll", "pll-word"]
Method = Scoring | Literal["causal", "causal-end"]
"""A causal model scores each piece from those before it, and perhaps the end marker too."""
Precision = Literal["auto", "fp32", "bf16"]

CORPUS_DEFAULTS: dict[str, Any] = {"vocabulary_size": 8192, "min_frequency": 2}
"""For natural text, BabyBERTa's usual tokenizer."""


class TrainingSettings(Settings):
    """What the trainer reads, whatever the network and the objective."""

    batch_size: int = Field(
        16, ge=1, le=4096, description="The number of items in each training step."
    )
    learning_rate: float = Field(
        1e-4, ge=0, le=1, description="The peak learning rate of the Adam optimiser."
    )
    schedule: Literal["linear", "constant"] = Field(
        "linear",
        description="After the warm-up, a linear schedule lowers the rate to zero, and a constant "
        "one keeps it.",
    )
    warmup_steps: int = Field(
        0, ge=0, description="The number of steps over which the rate rises from zero."
    )
    weight_decay: float = Field(
        0, ge=0, le=1, description="AdamW's weight decay, which spares biases and layer norms."
    )
    max_gradient_norm: float = Field(
        1, gt=0, description="Larger gradients are scaled down to this norm."
    )
    precision: Precision = Field(
        "auto",
        description="The arithmetic of training. auto is bf16 if the hardware has it, and "
        "otherwise fp32.",
    )

    def resolve(self, device: str) -> dict[str, Any]:
        """What `precision = "auto"` stands for on a device."""
        return {"precision": native_precision(device)} if self.precision == "auto" else {}

    def rate_at(self, step: int, steps: int) -> float:
        """The learning rate of a step, counted from 0."""
        if step < self.warmup_steps:
            return self.learning_rate * step / self.warmup_steps
        if self.schedule == "constant":
            return self.learning_rate
        return self.learning_rate * (steps - step) / (steps - self.warmup_steps)


class LanguageModelRecipe(TrainingSettings, TokenizerSettings):
    """Everything that decides a trained model, besides its data, epochs and seed."""

    max_pieces: int = Field(
        128,
        ge=3,
        le=2048,
        description="The most pieces in an item, counting its start and end markers.",
    )

    def weight_count(self, vocabulary: int) -> int:
        """The numbers that a model of so many pieces learns, tied ones counted once."""
        raise NotImplementedError

    def activations(self, batch: int, length: int, vocabulary: int) -> int:
        """Generously, the numbers that a step keeps besides the weights."""
        raise NotImplementedError


class TransformerRecipe(LanguageModelRecipe):
    """RoBERTa's body, predicting each piece from those before it."""

    causal: ClassVar[bool] = True

    layers: int = Field(8, ge=1, le=48, description="The number of layers.")
    heads: int = Field(8, ge=1, le=64, description="The number of attention heads in each layer.")
    hidden: int = Field(256, ge=2, le=2048, description="The width of the hidden states.")
    inner: int = Field(
        1024, ge=1, le=8192, description="The width of each layer's feed-forward part."
    )
    initial_sd: float = Field(
        0.02, gt=0, le=1, description="The standard deviation of the initial weights."
    )
    norm_epsilon: float = Field(
        1e-5, gt=0, le=1, description="The small constant in each layer norm."
    )
    dropout: float = Field(
        0.1, ge=0, le=0.9, description="The share of units dropped at random in training."
    )

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.hidden % self.heads:
            raise ValueError(
                f"hidden is {self.hidden}, but should be a multiple of heads, {self.heads}."
            )
        return self

    def weight_count(self, vocabulary: int) -> int:
        """As transformers counts them, with a segment and the two positions that it skips."""
        hidden, inner = self.hidden, self.inner
        embeddings = (vocabulary + self.max_pieces + 5) * hidden
        layer = hidden * (4 * hidden + 2 * inner + 9) + inner
        return embeddings + self.layers * layer + hidden * (hidden + 3) + vocabulary

    def activations(self, batch: int, length: int, vocabulary: int) -> int:
        taped = self.layers * (14 * self.hidden + 2 * self.inner + 3 * self.heads * length)
        return int((batch + 1) * length * (taped + 4 * self._most_targets() * vocabulary))

    def _most_targets(self) -> float:
        """As a share of a step's pieces."""
        return 1


class Recipe(TransformerRecipe):
    """The same body, predicting masked pieces from those on both sides: BabyBERTa."""

    causal: ClassVar[bool] = False

    mask_rate: float = Field(
        0.15, gt=0, le=1, description="The chance that a piece is a target to be predicted."
    )
    random_rate: float = Field(
        0.1,
        ge=0,
        le=1,
        description="The share of targets shown as a random piece, in place of the mask.",
    )
    keep_rate: float = Field(0.1, ge=0, le=1, description="The share of targets shown unchanged.")
    mask_every_item: bool = Field(False, description="Whether every item has at least one target.")

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.random_rate + self.keep_rate > 1:
            raise ValueError(
                f"random_rate is {self.random_rate} and keep_rate is {self.keep_rate}, "
                "but their sum should be at most 1."
            )
        return self

    def _most_targets(self) -> float:
        return min(1, 2 * self.mask_rate)


class RecurrentRecipe(LanguageModelRecipe):
    """An LSTM, predicting each piece from those before it."""

    learning_rate: float = Field(
        1e-3, ge=0, le=1, description="The peak learning rate of the Adam optimiser."
    )
    precision: Precision = Field(
        "fp32",
        description="The arithmetic of training. auto is bf16 if the hardware has it, and "
        "otherwise fp32.",
    )
    layers: int = Field(2, ge=1, le=16, description="The number of layers.")
    hidden: int = Field(256, ge=1, le=2048, description="The width of the hidden states.")
    dropout: float = Field(
        0.1, ge=0, le=0.9, description="The share of units dropped at random in training."
    )

    def weight_count(self, vocabulary: int) -> int:
        return (self.hidden + 1) * (vocabulary + 8 * self.layers * self.hidden)

    def activations(self, batch: int, length: int, vocabulary: int) -> int:
        """The module has weights of its own, and autograd makes gradients before it sums them."""
        taped = batch * length * (20 * self.layers * self.hidden + 4 * vocabulary)
        return taped + 3 * self.weight_count(vocabulary)


def epoch_losses(losses: Sequence[float], steps_per_epoch: int) -> list[float | None]:
    """Each epoch's mean loss over the steps that drew a target; the others have a loss of 0."""
    starts = range(0, len(losses), max(steps_per_epoch, 1))
    epochs = (losses[start : start + steps_per_epoch] for start in starts)
    return [fmean(filter(None, epoch)) if any(epoch) else None for epoch in epochs]
