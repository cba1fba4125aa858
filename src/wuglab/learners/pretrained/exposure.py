"""What the pretrained scorer and inflector share: a saved model, and exposing it to some lines."""

import math
import os
import random
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, PrivateAttr, field_validator

from wuglab.core.errors import InputError, count
from wuglab.learners.neural.devices import find_devices
from wuglab.learners.neural.recipe import Precision, Scoring, TrainingSettings
from wuglab.learners.pretrained.files import find_model
from wuglab.learners.pretrained.lines import Line, Writer
from wuglab.learners.pretrained.model import SavedModel, open_model
from wuglab.learners.protocols import TestAfter

if TYPE_CHECKING:
    from wuglab.learners.pretrained.network import LoadedNetwork
    from wuglab.learners.pretrained.scoring import Query, Reader

MAX_TRAINING_TOKENS = 10_000_000
_LIBRARY_BYTES = 1 << 30
_NO_CONTEXT = (
    "`wuglab train` shows a model one line at a time. Unless those lines were as long as this "
    'exposure, it has never learned to use such a context: try exposure = "training".'
)


class HeardLines(NamedTuple):
    """What a learner hears, in one repetition or several."""

    lines: Sequence[Line]
    counts: Sequence[int]
    """Tokens of each line in one repetition."""
    order: Sequence[int] | None
    """The line of each token, if they are heard in a set order."""
    repetitions: int
    seed: int


class _State(NamedTuple):
    reader: "Reader"
    threads: int
    loss: float | None = None


class Exposed(TrainingSettings):
    """A saved model, and how it hears a design."""

    test_settings: ClassVar[tuple[str, ...]] = ("scoring",)

    model: str = Field(
        "HuggingFaceTB/SmolLM2-135M",
        min_length=1,
        description="A causal or masked model: a folder, or a name on the Hugging Face hub.",
    )
    revision: str | None = Field(None, description="The hub's branch, tag or commit.")
    exposure: Literal["context", "training", "none"] = Field(
        "context",
        description="context puts the training items before each test item, training trains the "
        "model further on them, and none withholds them.",
    )
    delimiter: str | None = Field(
        None,
        description="The text after each item. The default is a line break, or the end marker for "
        "a masked model or one that wuglab trained.",
    )
    scoring: Scoring = Field("pll-word", description="How a masked model measures surprisal.")

    # The defaults of transformers' Trainer.
    batch_size: int = Field(
        8, ge=1, le=4096, description="The number of items in each training step."
    )
    learning_rate: float = Field(
        5e-5, ge=0, le=1, description="The peak learning rate of the Adam optimiser."
    )
    precision: Precision = Field(
        "fp32",
        description="The arithmetic of training. auto is bf16 if the hardware has it, and "
        "otherwise fp32.",
    )

    _saved: SavedModel | None = PrivateAttr(None)
    _state: _State | None = PrivateAttr(None)

    @field_validator("model", mode="before")
    @classmethod
    def _path_as_text(cls, model: Any) -> Any:
        return os.fspath(model) if isinstance(model, os.PathLike) else model

    def locate(self, folder: Path) -> dict[str, Any]:
        """Find the model, and name its present state: the hub's commit, or its files' digest."""
        self._saved = open_model(find_model(self.model, self.revision, folder))
        return {"revision": self._saved.files.revision}

    def unexposed(self) -> Self:
        """The same learner, as it answers with its prior alone."""
        from wuglab.learners.pretrained.scoring import Reader

        twin, state = self.model_copy(update={"exposure": "none"}), self._fitted
        network = _loaded(self._model, str(state.reader.network.device))
        twin._state = _State(Reader(network, self._model.markers), state.threads)
        return twin

    def describe(self) -> dict[str, Any]:
        """The pieces in the context, or the last epoch's loss."""
        (reader, _, loss), model = self._fitted, self._model
        warnings = [*model.notes, *[_NO_CONTEXT] * bool(model.trained_here and reader.context)]
        return {"context_pieces": len(reader.context), "final_loss": loss, "warnings": warnings}

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        """Operations at 100 GFLOPS, with two pieces to a symbol and four bytes to a weight."""
        pieces = 2 * length + 1
        passes = test_items * (1 if self._model.causal else pieces)
        readings = {"none": 0, "context": 1 if self._model.causal else passes, "training": 20}
        items = 2 * passes + readings[self.exposure] * tokens
        return items * pieces * self._model.files.weight_bytes / 2 / 1e11

    def peak_bytes(self, training: Any) -> int:
        """Weights saved in 16 bits double in memory. Training keeps nine copies at its height."""
        copies = 9 if self.exposure == "training" else 1.5
        return _LIBRARY_BYTES + int(2 * copies * self._model.files.weight_bytes)

    @classmethod
    def devices(cls, wanted: str) -> list[str]:
        return find_devices(wanted)

    @classmethod
    def stack_size(cls, learner: Self, training: Any, device: str) -> int:
        return 1

    @classmethod
    def fit_stack(
        cls,
        learners: Sequence[Self],
        trainings: Sequence[Any],
        device: str,
        threads: int,
        test_after: Sequence[TestAfter | None] | None = None,
    ) -> Mapping[str, Any]:
        from wuglab.learners.neural.hardware import computing

        calls = test_after or [None] * len(learners)
        with computing(threads):
            for learner, training, tests in zip(learners, trainings, calls, strict=True):
                learner._expose(learner._exposure(training), tests or {}, device, threads)
        first = learners[0]
        trained = first.resolve(device).get("precision", first.precision)
        precision = trained if first.exposure == "training" else "fp32"
        return {"device": device, "precision": precision, "threads": threads}

    def _exposure(self, training: Any) -> HeardLines:
        raise NotImplementedError

    @property
    def _model(self) -> SavedModel:
        if self._saved is None:
            self._saved = open_model(find_model(self.model, self.revision))
        return self._saved

    @property
    def _writer(self) -> Writer:
        return Writer(self._model, self.delimiter)

    @property
    def _fitted(self) -> _State:
        if self._state is None:
            raise RuntimeError("Call fit first.")
        return self._state

    def _check(self, exposure: HeardLines, tests: Sequence[Line]) -> "list[Query]":
        """Refuse what the model cannot read, and return the exposure's lines as pieces."""
        writer = self._writer
        lines = [*(exposure.lines if self.exposure != "none" else ()), *tests]
        queries = writer.queries(lines)
        heard, context = queries[: len(lines) - len(tests)], 0
        if self.exposure == "context":
            each = zip(heard, exposure.counts, strict=True)
            context = exposure.repetitions * sum(len(writer.heard(q)) * n for q, n in each)
        if self.exposure == "training" and sum(exposure.counts) > MAX_TRAINING_TOKENS:
            raise InputError(
                f"The exposure has {sum(exposure.counts):,} tokens; the limit is "
                f"{MAX_TRAINING_TOKENS:,}."
            )
        self._check_room(0, lines, queries)
        self._check_room(context, tests, queries[len(heard) :])
        return heard

    def _check_room(self, context: int, lines: Sequence[Line], queries: "Sequence[Query]") -> None:
        model, longest = self._model, max((len(query.ids) for query in queries), default=0)
        if not context:
            for line, query in zip(lines, queries, strict=True):
                model.check_length(len(query.ids), f"The item {str(line)!r:.60}")
        elif (needed := context + longest + model.marker_count) > model.max_pieces:
            raise InputError(
                f"The exposure is {count(context, 'piece')} long, and with a test item and the "
                f"markers {needed:,}, but the context of {model.name} holds {model.max_pieces:,}. "
                "It is never cut: give fewer repetitions or items, a model with a longer context, "
                'or exposure = "training".'
            )

    def _expose(self, exposure: HeardLines, tests: TestAfter, device: str, threads: int) -> None:
        from wuglab.learners.pretrained.further_training import trained_further
        from wuglab.learners.pretrained.scoring import Reader

        self._state, last, markers = None, exposure.repetitions, self._model.markers
        if wrong := [after for after in tests if not 0 <= after <= last]:
            raise InputError(
                f"test_after has {wrong[0]}, but should be from 0 to repetitions, {last}."
            )
        queries, network = self._check(exposure, []), _loaded(self._model, device)
        places = (place for place, n in enumerate(exposure.counts) for _ in range(n))
        tokens = [queries[place] for place in exposure.order or places] if queries and last else []
        pauses, shuffle = sorted({*tests, last}), exposure.order is None

        def reach(after: int, reader: Reader, loss: float | None = None) -> None:
            self._state = _State(reader, threads, loss)
            if after in tests:
                tests[after]()

        if tokens and self.exposure == "training":
            if 0 in pauses:
                reach(0, Reader(network, markers))
            sentences, later = [query.ids for query in tokens], filter(None, pauses)
            run = (self, sentences, shuffle, exposure.seed, last, later)
            for after, trained, loss in trained_further(network, markers, *run):
                reach(after, Reader(trained, markers), loss)
            return
        rng, lines = random.Random(exposure.seed), list(map(self._writer.heard, tokens))
        rounds = [rng.sample(lines, len(lines)) if shuffle else lines for _ in range(last) if lines]
        for after in pauses:
            reach(after, Reader(network, markers, tuple(chain(*chain(*rounds[:after])))))

    def _log_probabilities(self, lines: Sequence[Line], average: bool = False) -> list[float]:
        from wuglab.learners.neural.hardware import computing

        (reader, threads, _), queries = self._fitted, self._writer.queries(lines)
        self._check_room(len(reader.context), lines, queries)
        with computing(threads):
            found = {
                query: -math.fsum(values) / (len(values) if average else 1)
                for query, values in reader.surprisals(queries, self.scoring)
            }
        return [found[query] for query in queries]


@lru_cache(maxsize=1)
def _loaded(model: SavedModel, device: str) -> "LoadedNetwork":
    """A worker's fits share the saved weights, which nothing changes."""
    return model.load(device)
