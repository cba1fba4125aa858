"""Stochastic gradient ascent on the likelihood of the training words' steps."""

from typing import NamedTuple

import numpy as np

from wuglab.learners.compiling import cached_njit
from wuglab.learners.crp.model import Array, inlined
from wuglab.learners.morphology.transducer.model import Model, PackedWords, predict, to_errors
from wuglab.learners.morphology.transducer.state import N_FACTS, advance, begin
from wuglab.learners.morphology.transducer.weights import NOTABLE_ERROR, add_slopes, update

_LEARNING_RATE = 0.01
_SURE, _SKIPS = 0.99, 3
"""To save time, a step with a probability above `_SURE` is skipped on its next `_SKIPS` visits."""


class _Buffers(NamedTuple):
    facts: Array
    errors: Array
    wrong: Array
    """The labels with a notable error."""
    skips: Array
    """For each step of each word, the visits that are still to be skipped."""
    slopes: Array
    squares: Array
    """For each rate, one word's gradient and the sum of all words' squared ones."""


def train(model: Model, words: PackedWords, order: Array, adaptation: float = 0.0) -> None:
    """Visit the words in some order, with a learning rate that falls to 0.

    With an `adaptation`, it stays constant, and AdaGrad also fits the logs of the model's rates.
    """
    labels, shape = len(model.weights.kinds), model.weights.rates.shape
    buffers = _Buffers(
        facts=np.empty(N_FACTS, np.int64),
        errors=np.empty(labels),
        wrong=np.empty(labels, np.int64),
        skips=np.zeros(len(words.targets), np.int8),
        slopes=np.zeros(shape),
        squares=np.full(shape, 1e-3),
    )
    _train(model, words, order, adaptation, buffers)


@cached_njit(_nrt=False, no_cfunc_wrapper=True, error_model="numpy")
def _train(
    model: Model, words: PackedWords, order: Array, adaptation: float, buffers: _Buffers
) -> None:
    facts, errors, wrong, skips, slopes, squares = buffers
    for visit, word in enumerate(order):
        stem = words.stems[words.stem_starts[word] : words.stem_starts[word + 1]]
        rate = _LEARNING_RATE if adaptation else _LEARNING_RATE * (1.0 - visit / len(order))
        begin(model.alphabet.is_vowel, stem, words.tags[word, 0], facts)
        for place in range(words.target_starts[word], words.target_starts[word + 1]):
            step = words.targets[place]
            if skips[place]:
                skips[place] -= 1
            else:
                cues = model.cues[: predict(model, stem, words.tags[word], facts, errors)]
                if errors[step] > _SURE:
                    skips[place] = _SKIPS
                else:
                    to_errors(model.alphabet, stem, facts, step, errors)
                    if adaptation:
                        add_slopes(model.weights, cues, model.places, errors, slopes)
                    notable = wrong[: _list_notable(errors, wrong)]
                    update(model.weights, cues, model.places, errors, rate, notable)
            advance(model.alphabet.is_vowel, stem, facts, step)
        if adaptation:
            _adapt(model.weights.rates, slopes, squares, adaptation)


@inlined
def _list_notable(errors: Array, labels: Array) -> int:
    count = 0
    for label in range(len(errors)):
        labels[count] = label
        count += abs(errors[label]) > NOTABLE_ERROR
    return count


@inlined
def _adapt(rates: Array, slopes: Array, squares: Array, adaptation: float) -> None:
    for group in range(rates.shape[0]):
        for kind in range(rates.shape[1]):
            slope = slopes[group, kind]
            if slope:
                squares[group, kind] += slope * slope
                rates[group, kind] *= np.exp(adaptation * slope / np.sqrt(squares[group, kind]))
                slopes[group, kind] = 0.0
