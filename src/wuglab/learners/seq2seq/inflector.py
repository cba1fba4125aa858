"""The neural transducer as an inflector. Torch is loaded only when a model is trained."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from pydantic import Field, PrivateAttr

from wuglab.core.errors import InputError
from wuglab.core.records import Guess, Lexicon, Word
from wuglab.core.segments import join_marks, pair_text
from wuglab.learners.morphology.changes import change_between, split_words
from wuglab.learners.morphology.ordering import in_canonical_order
from wuglab.learners.neural.recipe import Precision, TrainingSettings, epoch_losses
from wuglab.learners.protocols import TestAfter

if TYPE_CHECKING:
    from wuglab.learners.seq2seq.coding import Alphabet, Coded, Integers
    from wuglab.learners.seq2seq.network import NeuralTransducer

MAX_SEGMENTS = 80
"""Time and memory grow with a stem's length times its form's."""
MAX_TOKENS = 10_000_000
LIST_EPOCHS, LIST_STEPS, REPETITION_STEPS = 20, 300, 60
_CELLS = 50_000
"""So many pairs of a stem's place and a form's are scored at once."""


class Fitted(NamedTuple):
    """What training leaves."""

    lexicon: Lexicon
    alphabet: "Alphabet"
    model: "NeuralTransducer"
    losses: list[float]
    steps_per_epoch: int


class Seq2Seq(TrainingSettings):
    """An LSTM encoder and decoder that edit the stem. A form's score is its probability."""

    neural: ClassVar[bool] = True
    form_probabilities: ClassVar[bool] = True

    epochs: int | None = Field(
        None,
        ge=1,
        le=100_000,
        description=f"Passes over a word list: by default {LIST_EPOCHS}, or enough for "
        f"{LIST_STEPS} steps. In an experiment, passes in each repetition: by default enough for "
        f"{REPETITION_STEPS} steps.",
    )
    sampling: Literal["auto", "types", "tokens"] = Field(
        "auto",
        description="Whether training reads types or tokens. auto is tokens in an experiment, and "
        "types in a word list.",
    )
    embedding: int = Field(
        32, ge=1, le=1024, description="The width of each segment's and tag's embedding."
    )
    hidden: int = Field(96, ge=1, le=2048, description="The width of the hidden states.")
    dropout: float = Field(
        0.3, ge=0, le=0.9, description="The share of units dropped at random in training."
    )
    batch_size: int = Field(
        32, ge=1, le=1024, description="The number of items in each training step."
    )
    learning_rate: float = Field(
        0.01, ge=0, le=1, description="The peak learning rate of the Adam optimiser."
    )
    precision: Precision = Field(
        "fp32",
        description="The arithmetic of training. auto is bf16 if the hardware has it, and "
        "otherwise fp32.",
    )
    beam: int = Field(
        8, ge=1, le=100, description="The number of candidate forms that the search keeps."
    )

    _fitted: Fitted | None = PrivateAttr(None)

    @property
    def fitted(self) -> Fitted:
        """The alphabet, the network and each step's loss."""
        if self._fitted is None:
            raise RuntimeError("Call fit first.")
        return self._fitted

    def resolve(self, device: str) -> dict[str, Any]:
        return super().resolve("cpu")

    def fit(self, lexicon: Lexicon, test_after: TestAfter | None = None) -> None:
        """Train on one thread of the CPU. For a word list, `test_after` counts epochs."""
        from wuglab.learners.neural.dataset import Examples
        from wuglab.learners.neural.hardware import computing
        from wuglab.learners.neural.modules import ModuleNetwork
        from wuglab.learners.neural.trainer import Trainer
        from wuglab.learners.seq2seq.coding import Alphabet
        from wuglab.learners.seq2seq.network import NeuralTransducer

        self._fitted, lexicon = None, in_canonical_order(lexicon)
        words = _checked(lexicon.words, lexicon)
        alphabet, tokens = Alphabet(words), self._tokens(lexicon)
        coded = alphabet.encode(words)
        epochs, epochs_a_turn = self._epochs(len(tokens), lexicon.repetitions)
        examples = Examples(len(tokens), alphabet.size, self.batch_size, epochs, lexicon.seed)
        sizes = alphabet.size, alphabet.features, self.embedding, self.hidden
        network = ModuleNetwork(lambda _: NeuralTransducer(*sizes, self.dropout))
        tests = {n * epochs_a_turn: test for n, test in (test_after or {}).items()}
        pauses = {epoch for epoch in tests if epoch < epochs} | {epochs}

        def batch(examples: Examples, step: int) -> "Coded":
            return coded.rows(tokens[examples.chosen(step)])

        with computing(1):
            trainer = Trainer(self, network, batch, [examples], "cpu")
            for _, epoch in trainer.run_with_pauses({examples: pauses}):
                model = network.load(alphabet.size, trainer.weights_of(examples))
                history = trainer.losses_of(examples), examples.steps_per_epoch
                self._fitted = Fitted(lexicon, alphabet, model, *history)
                if epoch in tests:
                    tests[epoch]()

    def inflect(self, words: Sequence[Word]) -> list[list[Guess]]:
        """The likeliest forms. Their scores fall short of 1 by the probability of all others."""
        from wuglab.learners.neural.hardware import computing
        from wuglab.learners.seq2seq.search import likeliest_forms

        lexicon, alphabet, model, *_ = self.fitted
        stems = _checked([Word(word.stem, None, word.tag) for word in words], lexicon)
        longest = 4 + 2 * max((len(word.form or ()) for word in lexicon.words), default=0)
        ranked: list[list[Guess]] = [[] for _ in words]
        with computing(1):
            for rows, batch in self._batches(stems, self.beam):
                found = likeliest_forms(model, batch, self.beam, longest)
                for row, forms in zip(rows, found, strict=True):
                    stem = stems[row].stem
                    for score, numbers in forms:
                        form = alphabet.decode(numbers, stem)
                        rule = change_between(stem, form).text(lexicon.separator)
                        guess = Guess(join_marks(form, lexicon), min(1, math.exp(score)), rule)
                        ranked[row].append(guess)
        return ranked

    def rate(self, words: Sequence[Word]) -> list[float]:
        return self.probability(words)

    def probability(self, words: Sequence[Word]) -> list[float]:
        """The probability of each word's own form, summed over all the edits that make it."""
        from wuglab.learners.neural.hardware import computing

        words, chances = _checked(words, self.fitted.lexicon), [0.0] * len(words)
        longest = max((len(word.form or ()) for word in words), default=0)
        with computing(1):
            for rows, batch in self._batches(words, longest + 1):
                scores = self.fitted.model.log_probabilities(batch).tolist()
                for row, score in zip(rows, scores, strict=True):
                    chances[row] = min(1, math.exp(score))
        return chances

    def describe(self) -> dict[str, Any]:
        """The number of weights, of steps and of passes, and each pass's mean loss."""
        *_, model, losses, steps_per_epoch = self.fitted
        means = epoch_losses(losses, steps_per_epoch)
        return {
            "weights": sum(weight.numel() for weight in model.parameters()),
            "steps": len(losses),
            "passes": len(means),
            "final_loss": means[-1] if means else None,
            "epoch_losses": means,
        }

    def check(self, training: Lexicon, test_items: Sequence[Word]) -> None:
        """Refuse a word that is too long, or too many tokens."""
        _checked([*training.words, *test_items], training)
        self._tokens(training)

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        """A step takes about a millisecond for each segment of a word."""
        steps = max(REPETITION_STEPS, (self.epochs or 1) * tokens / self.batch_size)
        return 1e-3 * (length + 3) * (steps + test_items / 10) * (self.hidden / 96)

    def _tokens(self, lexicon: Lexicon) -> "Integers":
        """The number of the word at each token of a pass."""
        import numpy as np

        by_tokens = self.sampling == "tokens" or (self.sampling == "auto" and lexicon.repetitions)
        heard = [
            w.frequency / (lexicon.repetitions or 1) if by_tokens else 1 for w in lexicon.words
        ]
        counts = [max(1, round(count)) for count in heard]
        if sum(counts) > MAX_TOKENS:
            raise InputError(
                f"The frequencies add up to {sum(counts):,} tokens; the limit is {MAX_TOKENS:,}. "
                'Scale them down, or set sampling to "types".'
            )
        return np.repeat(np.arange(len(counts)), counts)

    def _epochs(self, tokens: int, repetitions: int | None) -> tuple[int, int]:
        """The passes in all, and in each of the turns that `test_after` counts."""
        steps = max(1, math.ceil(tokens / self.batch_size))
        if repetitions is None:
            return self.epochs or max(LIST_EPOCHS, math.ceil(LIST_STEPS / steps)), 1
        each = self.epochs or math.ceil(REPETITION_STEPS / steps)
        return repetitions * each, each

    def _batches(self, words: Sequence[Word], turns: int) -> Iterator[tuple[list[int], "Coded"]]:
        """Words of like length together, with their rows."""
        coded = self.fitted.alphabet.encode(words)
        order, size = coded.stem_lengths.argsort(), max(1, _CELLS // (turns * coded.stems.shape[1]))
        for start in range(0, len(words), size):
            yield order[start : start + size].tolist(), coded.rows(order[start : start + size])


def _checked(words: Sequence[Word], lexicon: Lexicon) -> list[Word]:
    """The words with each combining mark as a segment, unless one is too long."""
    split = split_words(words, lexicon)
    for stem, form, *_ in split:
        if (length := max(len(stem), len(form or ()))) > MAX_SEGMENTS:
            raise InputError(
                f"{pair_text(stem, form, lexicon.separator)!r:.60} has {length} segments; "
                f"the limit for seq2seq is {MAX_SEGMENTS}."
            )
    return split
