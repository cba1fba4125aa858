"""Beam search for a stem's likeliest forms, or for the likeliest ways to a given form."""

from typing import Any, NamedTuple

import numpy as np

from wuglab.learners.compiling import cached_njit
from wuglab.learners.crp.model import Array, inlined
from wuglab.learners.morphology.transducer.model import Model, PackedWords, predict
from wuglab.learners.morphology.transducer.state import (
    AT,
    COPY,
    DELETE,
    IN1,
    N_FACTS,
    OUT1,
    STEM,
    advance,
    begin,
    mix,
)

BEAM, FLOOR = 8, 0.002
"""A path is dropped if `BEAM` others are likelier, or if it is `FLOOR` times as likely as one."""
_CACHED = 2048

# A path is a row: its facts, a hash of its word and steps, the length of its form, and the form.
_KEY, _WRITTEN, _FORM = range(N_FACTS, N_FACTS + 3)


class _Buffers(NamedTuple):
    paths: Array
    chances: Array
    """(2, beam, …): the paths and their probabilities, before and after a step."""
    moves: Array
    """(beam, 2): the parent and the last step of each new path."""
    keys: Array
    predictions: Array
    """A cache of the steps' probabilities after each path. One stem's forms share most paths."""


def search(model: Model, words: PackedWords, limits: Array) -> tuple[Array, Array]:
    """Each word's likeliest paths, to its target if it has one, with forms up to its limit long.

    Returns (words, beam) probabilities and (words, beam, any length) symbols, closed by 0s.
    """
    room = limits.max() + 1
    found, forms = np.zeros((len(limits), BEAM)), np.zeros((len(limits), BEAM, room), np.int32)
    buffers = _Buffers(
        paths=np.zeros((2, BEAM, _FORM + room), np.int64),
        chances=np.zeros((2, BEAM)),
        moves=np.zeros((BEAM, 2), np.int32),
        keys=np.zeros(_CACHED, np.int64),
        predictions=np.empty((_CACHED, len(model.weights.kinds))),
    )
    _search(model, words, limits, buffers, found, forms)
    return found, forms


@cached_njit(_nrt=False, no_cfunc_wrapper=True, error_model="numpy")
def _search(
    model: Model, words: PackedWords, limits: Array, buffers: _Buffers, found: Array, forms: Array
) -> None:
    paths, chances, moves, keys, predictions = buffers
    is_vowel, heard = model.alphabet.is_vowel, model.alphabet.heard
    for word in range(len(limits)):
        stem = words.stems[words.stem_starts[word] : words.stem_starts[word + 1]]
        target = words.targets[words.target_starts[word] : words.target_starts[word + 1]]
        _first_path(is_vowel, stem, words.tags[word], paths[0, 0])
        chances[0, 0], now, alive = 1.0, 0, 1
        while alive:
            for rank in range(BEAM):
                chances[1 - now, rank] = 0.0
            for parent in range(alive):
                path = paths[now, parent]
                written, cached = path[_WRITTEN], path[_KEY] & (_CACHED - 1)
                if keys[cached] != path[_KEY]:
                    keys[cached] = path[_KEY]
                    predict(model, stem, words.tags[word], path, predictions[cached])
                # With a target, only one insertion can lead to it.
                for option in range(3 if len(target) else heard + 1):
                    step = target[written] + 1 if len(target) and option > DELETE else option
                    if len(target) and not _may_reach(target, stem, path, option, heard):
                        continue
                    chance = chances[now, parent] * predictions[cached, step]
                    if step == COPY and path[IN1] == 0:
                        rank = _insert_ranked(found[word], forms[word], chance)
                        for i in range(forms.shape[2] if rank < BEAM else 0):
                            forms[word, rank, i] = path[_FORM + i] if i < written else 0
                    elif step == DELETE or written < limits[word]:
                        rank = _insert_ranked(chances[1 - now], moves, chance)
                        if rank < BEAM:
                            moves[rank, 0], moves[rank, 1] = parent, step
            now, alive = 1 - now, 0
            floor = FLOOR * max(chances[now, 0], found[word, 0])
            while alive < BEAM and chances[now, alive] > floor:
                parent, last = moves[alive, 0], np.int64(moves[alive, 1])
                _extend(is_vowel, stem, paths[1 - now, parent], last, paths[now, alive])
                alive += 1


@inlined
def _first_path(is_vowel: Array, stem: Array, tag: Array, path: Array) -> None:
    begin(is_vowel, stem, tag[0], path)
    # No symbol is -2, so no longer stem hashes like this one with the start of its tag.
    path[_KEY], path[_WRITTEN] = mix(path[STEM], -2), 0
    for feature in tag:
        path[_KEY] = mix(path[_KEY], feature)


@inlined
def _extend(is_vowel: Array, stem: Array, parent: Array, step: Any, path: Array) -> None:
    for i in range(_FORM + parent[_WRITTEN]):
        path[i] = parent[i]
    advance(is_vowel, stem, path, step)
    path[_KEY] = mix(path[_KEY], step)
    if step != DELETE:
        path[_FORM + path[_WRITTEN]] = path[OUT1]
        path[_WRITTEN] += 1


@inlined
def _may_reach(target: Array, stem: Array, path: Array, option: int, heard: int) -> bool:
    """Whether the target can still be made after a copy, a deletion, or inserting its next symbol.

    An unheard symbol cannot be inserted. Paths that delete one which the target needs would fill
    the beam, and crowd out the path that makes the target.
    """
    wanted, symbol = target[path[_WRITTEN]], path[IN1]
    if option != DELETE:
        return bool(symbol == wanted if option == COPY else 0 < wanted < heard)
    spare = 0
    if symbol >= heard:
        for i in range(path[AT] + 1, len(stem)):
            spare += stem[i] == symbol
        for i in range(path[_WRITTEN], len(target)):
            spare -= target[i] == symbol
    return spare >= 0


@inlined
def _insert_ranked(chances: Array, rows: Array, chance: float) -> int:
    """Insert a chance into a descending list, moving the rows below it. Returns its rank."""
    rank = len(chances)
    while rank and chance > chances[rank - 1]:
        rank -= 1
        if rank + 1 < len(chances):
            chances[rank + 1] = chances[rank]
            for i in range(rows.shape[1]):
                rows[rank + 1, i] = rows[rank, i]
    if rank < len(chances):
        chances[rank] = chance
    return rank
