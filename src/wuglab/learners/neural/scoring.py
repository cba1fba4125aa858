"""The surprisal of each piece of a sentence, in nats, computed in fp32."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from wuglab.learners.neural.dataset import Batch
from wuglab.learners.neural.recipe import Method
from wuglab.learners.neural.tokenizer import END, MASK, START, Pieces

ROWS = {"cpu": 512, "cuda": 16384}
"""Pieces in a batch."""
LOGITS = {"cpu": 7 << 20, "cuda": 1 << 26}
"""Logits held at a time. On a CPU they stay under the 32 MB above which memory is not reused."""
CACHED_SENTENCES = 200_000
"""Past this many, the oldest lists are forgotten."""

Total = tuple[float, int]
"""A sentence's surprisal, and the number of positions that it sums."""


class Predictor(Protocol):
    """One trained network, in the two halves that scoring runs apart."""

    @property
    def causal(self) -> bool: ...

    @property
    def vocabulary(self) -> int: ...

    @property
    def device(self) -> torch.device: ...

    def states(self, batch: Batch) -> Tensor:
        """The last hidden state at each target: [1, targets, hidden]."""

    def logits(self, states: Tensor) -> Tensor:
        """Of every piece: [1, targets, vocabulary]."""


@runtime_checkable
class GivesSurprisals(Protocol):
    """A predictor with a quicker way to an answer's surprisal than through all the logits."""

    def surprisals(self, states: Tensor, answers: Tensor) -> list[float]: ...


class Markers(NamedTuple):
    """The ids of a tokenizer's special pieces."""

    start: int = START
    end: int = END
    mask: int = MASK


class Input(NamedTuple):
    """A sentence as the model is shown it, and the stretch of it that is scored."""

    shown: tuple[int, ...]
    first: int
    answers: tuple[int, ...]


class Targets(NamedTuple):
    """What the head needs."""

    states: Tensor  # [1, targets, hidden]
    answers: Tensor  # [1, targets, 1]


class ScoreCache:
    """One model's surprisals for the last lists of sentences that it was asked about.

    Rounding can depend on the other sentences of a batch. So an answer is reused only for the very
    same list, and a score is the same whatever was asked before.
    """

    def __init__(self, model: Predictor) -> None:
        self._model, self._held = model, 0
        self._answers: dict[tuple[frozenset[Pieces], Method], dict[Pieces, Total]] = {}

    def totals(self, sentences: Sequence[Pieces], method: Method) -> list[Total]:
        distinct = frozenset(sentences)
        if method not in ("pll", "pll-word"):
            found = self._answer(distinct, method)
        else:
            # Where every word is one piece, `pll-word` masks just what `pll` does.
            unsplit = frozenset(each for each in distinct if len(set(each.words)) == len(each.ids))
            found = self._answer(unsplit, "pll") | self._answer(distinct - unsplit, method)
        return [found[pieces] for pieces in sentences]

    def _answer(self, sentences: frozenset[Pieces], method: Method) -> dict[Pieces, Total]:
        key = sentences, method
        if not sentences or key in self._answers:
            return self._answers.get(key, {})
        while self._held > CACHED_SENTENCES:
            self._held -= len(self._answers.pop(next(iter(self._answers))))
        scored = surprisals(self._model, list(sentences), method, Markers())
        self._answers[key] = {each: (float(values.sum()), len(values)) for each, values in scored}
        self._held += len(sentences)
        return self._answers[key]


def inputs(pieces: Pieces, method: Method, markers: Markers) -> Iterator[Input]:
    """What a method asks about a sentence.

    `holistic` shows it whole and scores every piece, and both markers. `pll` masks each piece in
    turn (Salazar et al. 2020). `pll-word` also masks the rest of its word (Kauf & Ivanova 2023).
    `causal` scores each piece from those before it, and `causal-end` the end marker too.
    """
    ids = (markers.start, *pieces.ids, markers.end)
    if method == "holistic":
        yield Input(ids, 0, ids)
        return
    if method in ("causal", "causal-end"):
        scored = ids[1:] if method == "causal-end" else pieces.ids
        if scored:
            yield Input(ids[: len(scored)], 0, scored)
        return
    for place, word in enumerate(pieces.words, 1):
        hidden = pieces.words[place - 1 :].count(word) if method == "pll-word" else 1
        shown = (*ids[:place], *(markers.mask,) * hidden, *ids[place + hidden :])
        yield Input(shown, place, (ids[place],))


def surprisals(
    model: Predictor, sentences: Sequence[Pieces], method: Method, markers: Markers
) -> Iterator[tuple[Pieces, NDArray[np.float64]]]:
    """Each distinct sentence, shortest first, with the surprisal at each scored position."""
    if model.causal != method.startswith("causal"):
        raise ValueError(f"A {'causal' if model.causal else 'masked'} model has no {method} score.")
    distinct = sorted(set(sentences), key=lambda pieces: (len(pieces.ids), pieces))
    asked = (each for pieces in distinct for each in inputs(pieces, method, markers))
    values = predict(model, asked)
    for pieces in distinct:
        count = len(pieces.ids) + {"holistic": 2, "causal-end": 1}.get(method, 0)
        yield pieces, np.fromiter(values, np.float64, count)


def predict(model: Predictor, asked: Iterable[Input]) -> Iterator[float]:
    """The surprisal of each answer, in order."""
    rows, logits = ROWS[model.device.type], LOGITS[model.device.type]
    encoded = (_encode(model, group) for group in _groups(asked, rows))
    # The head reads all the embeddings, so it takes many targets at a time.
    for states, answers in _regrouped(encoded, min(rows, max(1, logits // model.vocabulary))):
        if isinstance(model, GivesSurprisals):
            yield from model.surprisals(states, answers)
        else:
            log_p = model.logits(states).log_softmax(2).gather(2, answers)
            yield from log_p.flatten().neg_().tolist()


def _groups(asked: Iterable[Input], rows: int) -> Iterator[list[Input]]:
    group: list[Input] = []
    for each in asked:
        if group and (len(group) + 1) * len(each.shown) >= rows:
            yield group
            group = []
        group.append(each)
    if group:
        yield group


def _encode(model: Predictor, group: Sequence[Input]) -> Targets:
    lengths = [len(each.shown) for each in group]
    targets = [
        start + each.first + offset
        for start, each in zip(accumulate(lengths, initial=0), group, strict=False)
        for offset in range(len(each.answers))
    ]
    batch = Batch(
        ids=np.concatenate([each.shown for each in group]),
        lengths=np.array(lengths),
        targets=np.array(targets),
        answers=np.concatenate([each.answers for each in group]),
    )
    answers = torch.tensor(batch.answers, device=model.device)
    return Targets(model.states(batch), answers.view(1, -1, 1))


def _regrouped(encoded: Iterable[Targets], size: int) -> Iterator[Targets]:
    """The same targets, `size` at a time, and then the rest."""
    rest: Targets | None = None
    for new in encoded:
        rest = (
            new
            if rest is None
            else Targets(*(torch.cat(each, 1) for each in zip(rest, new, strict=True)))
        )
        while rest.answers.shape[1] >= size:
            yield Targets(*(each[:, :size] for each in rest))
            rest = Targets(*(each[:, size:] for each in rest))
    if rest is not None and rest.answers.numel():
        yield rest
