"""What the neural scorers share: tokenizers, stacks, tests on the way, and limits on length."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import Field, PrivateAttr

from wuglab.core.errors import InputError
from wuglab.core.records import Item, Training
from wuglab.learners.neural.devices import find_devices
from wuglab.learners.neural.recipe import LanguageModelRecipe, Method, epoch_losses
from wuglab.learners.neural.tokenizer import (
    Pieces,
    SubwordTokenizer,
    WordTokenizer,
    check_length,
    most_pieces,
    train_tokenizer,
)
from wuglab.learners.protocols import TestAfter

if TYPE_CHECKING:
    from torch import Tensor

    from wuglab.learners.neural.dataset import Dataset
    from wuglab.learners.neural.scoring import Predictor, ScoreCache
    from wuglab.learners.neural.trainer import Trainer

MAX_STACK = 128
"""Beyond this a GPU gains nothing, and an interrupted stack loses more."""
MAX_WEIGHTS = 2_140_000_000
"""With their padding they stay under 2³¹, so that no kernel's index can overflow."""
LIBRARY_BYTES = 500 << 20
"""What a worker holds besides its model: torch, numba and the stimuli."""
LONG_ADVICE = (
    " Raise max_pieces, to at most 2,048, or make the items shorter: a stream is cut into lines "
    "by per_line."
)


class Fitted(NamedTuple):
    """What training leaves."""

    tokenizer: WordTokenizer | SubwordTokenizer
    model: "Predictor"
    losses: list[float]
    steps_per_epoch: int
    threads: int
    scores: "ScoreCache"


class Prepared(NamedTuple):
    """What training starts from."""

    training: Training
    tokenizer: WordTokenizer | SubwordTokenizer
    dataset: "Dataset"


class NeuralScorer(LanguageModelRecipe):
    """A language model trained from scratch. A subclass adds a recipe and three methods."""

    log_probabilities: ClassVar[bool] = True
    neural: ClassVar[bool] = True
    test_settings: ClassVar[tuple[str, ...]]

    average: bool = Field(
        False, description="Whether a score is the mean over pieces, in place of the sum."
    )

    _prepared: Prepared | None = PrivateAttr(None)
    _fitted: Fitted | None = PrivateAttr(None)

    def _trainer(self, datasets: Sequence["Dataset"], device: str) -> "Trainer[Dataset]":
        raise NotImplementedError

    def _predictor(self, vocabulary: int, flat: "Tensor") -> "Predictor":
        raise NotImplementedError

    def _method(self) -> Method:
        raise NotImplementedError

    @property
    def fitted(self) -> Fitted:
        """The tokenizer, the weights and each step's loss."""
        if self._fitted is None:
            raise RuntimeError("Call fit first.")
        return self._fitted

    def fit(self, training: Training, test_after: TestAfter | None = None) -> None:
        """Train on one thread of the CPU, for `training.repetitions` epochs."""
        self.fit_stack([self], [training], "cpu", 1, [test_after])

    def score(self, items: Sequence[Item]) -> list[float]:
        from wuglab.learners.neural.gpu.cuda import beside_training
        from wuglab.learners.neural.hardware import computing

        fitted = self.fitted
        sentences = self._encode(fitted.tokenizer, items)
        with computing(fitted.threads), beside_training(fitted.model.device):
            totals = fitted.scores.totals(sentences, self._method())
        return [-total / (max(count, 1) if self.average else 1) for total, count in totals]

    def pieces(self, items: Sequence[Item]) -> list[int]:
        return [len(pieces.ids) for pieces in self.fitted.tokenizer.encode(items)]

    def describe(self) -> dict[str, Any]:
        """The numbers of pieces, weights and steps, and each epoch's mean loss."""
        tokenizer, _, losses, steps_per_epoch, *_ = self.fitted
        means = epoch_losses(losses, steps_per_epoch)
        return {
            "vocabulary_pieces": tokenizer.size,
            "weights": self.weight_count(tokenizer.size),
            "steps": len(losses),
            "final_loss": next(filter(None, reversed(means)), None),
            "epoch_losses": means,
        }

    def check(self, training: Training, test_items: Sequence[Item]) -> None:
        """Refuse an item that is too long. A tokenizer is trained only if one might be."""
        room = self.max_pieces - 2
        items = (*training.items, *test_items)
        if self.tokenizer == "word":
            doubtful = [item for item in items if len(item.symbols) > room]
        else:
            join = training.separator.join
            doubtful = [item for item in items if most_pieces(join(item.symbols)) > room]
        if doubtful:
            self._encode(train_tokenizer(self, training), doubtful)

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        """Operations at 100 GFLOPS and Adam at a weight a nanosecond, with 10,000 pieces."""
        body, weights = self.weight_count(0), self.weight_count(10_000)
        read, predicted, passes = self._work(length)
        learning = 6 * tokens * (read * body + predicted * (weights - body))
        scoring = 2 * test_items * (length + 2) * (passes * body + weights - body)
        return (learning + scoring) / 1e11 + tokens / self.batch_size * weights / 1e9

    def _work(self, length: float) -> tuple[float, float, float]:
        """For one item: the pieces read and predicted in training, and the passes that score it."""
        return length + 1, length + 1, 1

    def peak_bytes(self, training: Training) -> int:
        """The libraries and one model, without training a tokenizer."""
        pieces = len(training.vocabulary)
        length = max((len(item.symbols) for item in training.items), default=0)
        if self.tokenizer == "subword":
            texts = [training.separator.join(item.symbols) for item in training.items]
            words = " ".join([*(training.background or training.vocabulary), *texts]).split()
            # Merging to the end makes a piece of each word, and one for every two or three bytes.
            pieces = sum(map(most_pieces, set(words))) // 2
            if self.vocabulary_size and self.vocabulary_size < pieces:
                pieces = self.vocabulary_size
                length = min(max(map(most_pieces, texts)) // 2, self.max_pieces)
        batch = min(self.batch_size, sum(training.counts()))
        return LIBRARY_BYTES + self._model_bytes(batch, length, pieces)

    def _model_bytes(self, batch: int, length: int, vocabulary: int) -> int:
        # Weights, gradients, Adam's two moments, and the copy that is handed back.
        weights = 5 * self.weight_count(vocabulary)
        return 4 * (weights + self.activations(batch, length + 2, vocabulary))

    @classmethod
    def devices(cls, wanted: str) -> list[str]:
        return find_devices(wanted)

    @classmethod
    def stack_size(cls, learner: Self, training: Training, device: str) -> int:
        if device == "cpu":
            return 1
        from wuglab.learners.neural.hardware import free_bytes

        tokenizer = train_tokenizer(learner, training)
        longest = max((len(pieces.ids) for pieces in tokenizer.encode(training.items)), default=0)
        weights = learner.weight_count(tokenizer.size)
        # A GPU also has Adam's buffer, and activations in the graphs' memory and in a warm-up's.
        each = 2 * learner._model_bytes(learner.batch_size, longest, tokenizer.size) - 16 * weights
        return max(1, min(MAX_STACK, MAX_WEIGHTS // weights, int(0.8 * free_bytes(device) / each)))

    @classmethod
    def prepare_stack(cls, learners: Sequence[Self], trainings: Sequence[Training]) -> None:
        """Train the tokenizers and cut up the items, in threads. Equal items share a tokenizer."""
        from wuglab.learners.neural.dataset import Dataset
        from wuglab.learners.neural.hardware import for_each_model

        alike = defaultdict(list)
        for learner, each in zip(learners, trainings, strict=True):
            if not (learner._prepared and learner._prepared.training == each):
                background = None if each.background is None else tuple(each.background)
                items = tuple(tuple(item.symbols) for item in each.items)
                read = items, tuple(each.vocabulary), background, each.separator
                alike[read].append((learner, each))

        def prepare(group: Sequence[tuple[Self, Training]]) -> None:
            tokenizer = train_tokenizer(*group[0])
            for learner, training in group:
                ids = [pieces.ids for pieces in learner._encode(tokenizer, training.tokens())]
                sizes = tokenizer.size, learner.batch_size, training.repetitions
                dataset = Dataset(ids, *sizes, training.seed, shuffle=training.order is None)
                learner._prepared = Prepared(training, tokenizer, dataset)

        for_each_model(prepare, list(alike.values()))

    @classmethod
    def fit_stack(
        cls,
        learners: Sequence[Self],
        trainings: Sequence[Training],
        device: str,
        threads: int,
        test_after: Sequence[TestAfter | None] | None = None,
    ) -> Mapping[str, Any]:
        from wuglab.learners.neural.gpu.cuda import wait_for
        from wuglab.learners.neural.hardware import computing
        from wuglab.learners.neural.scoring import ScoreCache

        recipe = learners[0]
        if len({each.model_dump_json(exclude=set(cls.test_settings)) for each in learners}) > 1:
            raise ValueError("The learners of a stack must have the same training settings.")
        for learner in learners:
            learner._fitted = None
        cls.prepare_stack(learners, trainings)
        members, pauses = {}, {}
        for learner, tests in zip(learners, test_after or [None] * len(learners), strict=True):
            assert learner._prepared is not None
            (training, tokenizer, dataset), learner._prepared = learner._prepared, None
            last = training.repetitions
            if wrong := [epoch for epoch in tests or () if not 0 <= epoch <= last]:
                raise InputError(
                    f"test_after has {wrong[0]}, but should be from 0 to repetitions, {last}."
                )
            members[dataset] = learner, tokenizer, tests or {}, last
            pauses[dataset] = {*(tests or ()), last}
        with computing(threads):
            trainer = recipe._trainer(list(members), device)
            for dataset, epoch in trainer.run_with_pauses(pauses):
                learner, tokenizer, tests, last = members[dataset]
                model = recipe._predictor(tokenizer.size, trainer.weights_of(dataset))
                wait_for(model.device)
                history = trainer.losses_of(dataset), dataset.steps_per_epoch
                learner._fitted = Fitted(tokenizer, model, *history, threads, ScoreCache(model))
                if epoch in tests:
                    tests[epoch]()
                if epoch < last:
                    learner._fitted = None
        return {"device": device, "precision": trainer.precision, "threads": threads}

    def _encode(
        self, tokenizer: WordTokenizer | SubwordTokenizer, items: Sequence[Item]
    ) -> list[Pieces]:
        sentences = tokenizer.encode(items)
        for item, pieces in zip(items, sentences, strict=True):
            source = item.source or f"The item that begins {' '.join(item.symbols[:6])!r}"
            check_length(len(pieces.ids), self.max_pieces, source, LONG_ADVICE)
        return sentences
