"""Which segments of each stem survive in its form.

A form is its stem read from left to right, with each segment copied or deleted and others
inserted. The costs of these steps are learned from the whole list by Viterbi training, so a list
in which every stem loses *-mak* does not match the *k* of *ayılmak* to that of *ayıldık*.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wuglab.core.records import Symbols
from wuglab.learners.compiling import cached_njit
from wuglab.learners.crp.model import inlined

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

COPY, DELETE, INSERT = range(3)

_ROUNDS = 4
_FIRST_INSERT_ODDS = (0.3, 0.03)
"""Two starts: one that keeps affixes whole, and one that keeps every consonant of a root."""
_NEAR_END = 4
_SMOOTHING = 3.0
_RESUME = 0.5
"""Nats charged for copying again after an edit, so that chance matches do not split an affix."""
# Rows are the previous step and columns the next. Within an edit, deletions come first.
_FIRST_GUESS = np.array([[0.8, 0.1, 0.1], [0.2, 0.4, 0.4], [0.4, 0.0, 0.6]])


class Span(NamedTuple):
    """The segments `stem[start:stop]` become `new`."""

    start: int
    stop: int
    new: Symbols


def align(pairs: Sequence[tuple[Symbols, Symbols]]) -> list[list[Span]]:
    """For each stem and form, the spans that change, in order, with copied segments between."""
    codes = {"": 0}
    stems, stem_starts = _pack([stem for stem, _ in pairs], codes)
    forms, form_starts = _pack([form for _, form in pairs], codes)
    packed, size = (stems, stem_starts, forms, form_starts), len(codes)
    lattice = np.empty((np.diff(stem_starts).max() + 1, np.diff(form_starts).max() + 1, 3))

    # A stem's segment is in a context: its place near the start or the end, and the segment itself.
    index, lengths = np.arange(len(stems)), np.diff(stem_starts)
    places = np.minimum(np.repeat(stem_starts[1:] - 1, lengths) - index, _NEAR_END)
    places[stem_starts[:-1]] = _NEAR_END + 1
    contexts, n_contexts = places * size + stems, (_NEAR_END + 2) * size
    bigrams, bigram_of = np.unique(np.roll(forms, 1) * size + forms, return_inverse=True)

    def train(first_insert_odds: float) -> tuple[float, Ints]:
        """Segments that are alike in their context and their own steps share a row of odds."""
        (step_keys, step_rows, _), insert_rows = _distinct(contexts), np.zeros_like(forms)
        step_odds = np.tile(_FIRST_GUESS, (len(step_keys), 1, 1))
        insert_odds = np.array([first_insert_odds])
        for rounds_left in reversed(range(_ROUNDS)):
            with np.errstate(divide="ignore"):
                step_costs, insert_costs = -np.log(step_odds), -np.log(insert_odds)[insert_rows]
            step_costs[:, 1:, COPY] += _RESUME * (step_keys % size > 0)[:, None]
            taken, source = np.zeros_like(stems), np.full_like(forms, -1)
            costs = step_costs, step_rows, insert_costs
            total = _best_paths(*packed, *costs, lattice, taken, source)
            if not rounds_left:
                break
            step_keys, step_rows, times = _distinct(taken * n_contexts + contexts)
            steps, context = _step_counts(step_keys // n_contexts), step_keys % n_contexts
            by_place = _smoothed(steps, times, context // size, _FIRST_GUESS)
            step_odds = _smoothed(steps, times, context, by_place)
            keys, insert_rows, times = _distinct(2 * bigram_of + (source < 0))
            insert_odds = _insert_odds(keys % 2, times, bigrams[keys // 2], size)
        return total, source

    _, source = min(map(train, _FIRST_INSERT_ODDS), key=lambda result: result[0])
    sources, starts = source.tolist(), form_starts.tolist()
    return [
        _spans(stem, form, sources[start : start + len(form)])
        for (stem, form), start in zip(pairs, starts, strict=False)
    ]


def _pack(words: Sequence[Symbols], codes: dict[str, int]) -> tuple[Ints, Ints]:
    """The words end to end, each closed by a 0, and where each one starts."""
    flat = [*chain.from_iterable((*word, "") for word in words)]
    for segment in dict.fromkeys(flat):
        codes.setdefault(segment, len(codes))
    starts = np.cumsum([0, *(len(word) + 1 for word in words)])
    return np.fromiter(map(codes.__getitem__, flat), np.int64, len(flat)), starts


def _distinct(keys: Ints) -> tuple[Ints, Ints, Ints]:
    """As `np.unique` with the inverse and the counts, but with no sort, as the keys are small."""
    counts = np.bincount(keys)
    return counts.nonzero()[0], (np.cumsum(counts > 0) - 1)[keys], counts[counts > 0]


def _step_counts(taken: Ints) -> Floats:
    """(rows, previous step, step): how often each pair occurs, given `_best_paths`'s codes."""
    insertions, arrival, departure = taken // 4, taken // 2 % 2, taken % 2
    counts, rows = np.zeros((len(taken), 3, 3)), np.arange(len(taken))
    counts[rows, arrival, np.where(insertions, INSERT, departure)] = 1
    counts[rows, INSERT, departure] = insertions > 0
    counts[rows, INSERT, INSERT] = np.maximum(insertions - 1, 0)
    return counts


def _others(values: NDArray[Any], times: Ints, groups: Ints) -> Floats:
    """For rows that each occur so many times, the sum of their group with one of them left out."""
    flat = values.reshape(len(values), -1)
    cells = groups[:, None] * flat.shape[1] + np.arange(flat.shape[1])
    totals = np.bincount(cells.ravel(), (flat * times[:, None]).ravel())
    return np.asarray(totals[cells].reshape(values.shape) - values)


def _smoothed(steps: Floats, times: Ints, groups: Ints, prior: Floats) -> Floats:
    """For each row, P(step | previous step) in the rest of its group, shrunk towards a prior."""
    counts = _others(steps, times, groups) + _SMOOTHING * prior
    return np.asarray(counts / (counts[:, :, 0] + counts[:, :, 1] + counts[:, :, 2])[:, :, None])


def _insert_odds(inserted: Ints, times: Ints, bigrams: Ints, size: int) -> Floats:
    """For each row, P(segment | previous segment) among the other insertions, likewise shrunk."""
    previous, segments = np.divmod(bigrams, size)
    alone = (_others(inserted, times, segments) + 1) / (inserted @ times + size)
    pairs = _others(inserted, times, np.unique(bigrams, return_inverse=True)[1])
    return (pairs + _SMOOTHING * alone) / (_others(inserted, times, previous) + _SMOOTHING)


def _spans(stem: Symbols, form: Symbols, sources: list[int]) -> list[Span]:
    if len(form) > len(stem) and form[: len(stem)] == stem:
        return [Span(len(stem), len(stem), form[len(stem) :])]
    if len(form) > len(stem) and form[len(form) - len(stem) :] == stem:
        return [Span(0, 0, form[: len(form) - len(stem)])]
    spans = []
    read = written = 0
    for position, source in enumerate([*sources, len(stem)]):
        if source >= 0:
            if source > read or position > written:
                spans.append(Span(read, source, form[written:position]))
            read, written = source + 1, position + 1
    return spans


@cached_njit(_nrt=False, no_cfunc_wrapper=True)
def _best_paths(
    stems: Ints,
    stem_starts: Ints,
    forms: Ints,
    form_starts: Ints,
    step_costs: Floats,
    step_rows: Ints,
    insert_costs: Floats,
    best: Floats,
    taken: Ints,
    source: Ints,
) -> float:
    """The total cost of each word's cheapest path, which ends by copying the 0.

    It fills in `source`, the place in the stem of each copied segment of a form, and `taken`: at
    each place in a stem, 4 × the insertions + 2 × the step that came there + the step that left.
    """
    total = 0.0
    for word in range(len(stem_starts) - 1):
        x, y = stem_starts[word], form_starts[word]
        rows, columns = stem_starts[word + 1] - x, form_starts[word + 1] - y
        # best[i, j, step] is the cost of reading i segments and writing j, with that step last.
        for j in range(columns):
            best[0, j, COPY], best[0, j, DELETE] = np.inf if j else 0.0, np.inf
        for i in range(rows):
            cost, inserted = step_costs[step_rows[x + i]], np.inf
            best[i + 1, 0, COPY] = np.inf
            for j in range(columns):
                best[i, j, INSERT] = inserted
                before = best[i, j, COPY], best[i, j, DELETE], inserted
                copied = _cheapest(before, cost, COPY)
                best[i + 1, j + 1, COPY] = copied if stems[x + i] == forms[y + j] else np.inf
                best[i + 1, j, DELETE] = _cheapest(before, cost, DELETE)
                inserted = _cheapest(before, cost, INSERT) + insert_costs[y + j]
        i, j, step = rows, columns, COPY
        total += best[i, j, step]
        while i + j > 0:
            reached = best[i, j, step]
            i, j, last = i - (step != INSERT), j - (step != DELETE), 0
            cost, extra = step_costs[step_rows[x + i]], insert_costs[y + j] * (step == INSERT)
            while last < INSERT and best[i, j, last] + cost[last, step] + extra != reached:
                last += 1
            taken[x + i] += (4 if step == INSERT else step) + (2 if last == DELETE else 0)
            if step == COPY:
                source[y + j] = i
            step = last
    return total


@inlined
def _cheapest(before: tuple[float, float, float], cost: Floats, step: int) -> float:
    copied, deleted, inserted = before
    others = min(copied + cost[COPY, step], deleted + cost[DELETE, step])
    return float(min(others, inserted + cost[INSERT, step]))
