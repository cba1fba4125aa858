"""The log-linear choice of each copy, deletion and insertion.

Weights belong to labels. Each step is a label, and the labels after those are shared: an insertion
also has the score of being a vowel or a consonant, of repeating the last symbol, and so on.
"""

from typing import NamedTuple

import numpy as np

from wuglab.learners.crp.model import Array, inlined, kernel
from wuglab.learners.morphology.transducer.cues import Templates, find_cues
from wuglab.learners.morphology.transducer.state import (
    COPY,
    DELETE,
    ECHO,
    IN1,
    NEW_LENGTH,
    OUT1,
    OUT_VOWEL,
    Alphabet,
)
from wuglab.learners.morphology.transducer.weights import Weights, add_scores

VOWEL, CONSONANT, SAME_AS_LAST, SAME_AS_NEXT, SAME_VOWEL, FROM_STEM = range(6)
N_SHARED = 6


class Model(NamedTuple):
    """One set of weights, with all that is needed to apply it."""

    alphabet: Alphabet
    templates: Templates
    weights: Weights
    cues: Array
    places: Array
    """Room for one step's cues, and for their slots among the weights."""


class PackedWords(NamedTuple):
    """Stems end to end, and for each one its tag and, if known, a sequence of steps or symbols."""

    stems: Array
    stem_starts: Array
    tags: Array
    """(words, any width): the whole tag, then its features, then 0s."""
    targets: Array
    target_starts: Array


def label_kinds(alphabet: Alphabet) -> Array:
    """The kind of each label, as `Weights` has them."""
    inserted = alphabet.is_vowel[1 : alphabet.heard]
    return np.array([2, 2, *inserted, *[2] * N_SHARED], np.uint8)


@kernel
def predict(model: Model, stem: Array, tag: Array, facts: Array, chances: Array) -> int:
    """Fill in the probability of each step. Returns how many cues were left in `model.cues`."""
    count = find_cues(model.templates, model.alphabet.classes, facts, tag, model.cues)
    for label in range(len(chances)):
        chances[label] = 0.0
    add_scores(model.weights, model.cues[:count], model.places, chances)
    steps = len(chances) - N_SHARED
    for label, symbol in _shared(stem, facts):
        if 0 < symbol < steps - 1:
            chances[symbol + 1] += chances[steps + label]
    for step in range(2, steps):
        chances[step] += chances[steps + _vowel_or_consonant(model.alphabet, step)]
    if facts[IN1] == 0 or facts[NEW_LENGTH]:
        chances[DELETE] = -np.inf
    top, total = chances[COPY], 0.0
    for step in range(steps):
        top = max(top, chances[step])
    for step in range(steps):
        chances[step] = np.exp(np.float32(chances[step] - top))
        total += chances[step]
    for step in range(steps):
        chances[step] /= total
    return count


@inlined
def to_errors(alphabet: Alphabet, stem: Array, facts: Array, step: int, chances: Array) -> None:
    """Turn the steps' probabilities into each label's error, given the right step."""
    steps = len(chances) - N_SHARED
    chances[step] -= 1.0
    for label in range(N_SHARED):
        chances[steps + label] = 0.0
    for other in range(2, steps):
        chances[steps + _vowel_or_consonant(alphabet, other)] += chances[other]
    for label, symbol in _shared(stem, facts):
        if 0 < symbol < steps - 1:
            chances[steps + label] = chances[symbol + 1]


@inlined
def _vowel_or_consonant(alphabet: Alphabet, insertion: int) -> int:
    return VOWEL if alphabet.is_vowel[insertion - 1] else CONSONANT


@inlined
def _shared(stem: Array, facts: Array) -> tuple[tuple[int, int], ...]:
    """The other shared labels, each with the symbol whose insertion now has it."""
    return (
        (SAME_AS_LAST, facts[OUT1]),
        (SAME_AS_NEXT, facts[IN1]),
        (SAME_VOWEL, facts[OUT_VOWEL]),
        (FROM_STEM, stem[facts[ECHO]]),
    )
