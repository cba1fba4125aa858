"""The transducer's weights: a hash table from each cue to its weights for some labels.

A step reads a few hundred cues from a table too large for the processor's cache. So a cue's
weights lie side by side, and memory is prefetched some time before it is read.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import int64, void
from numba.extending import intrinsic

from wuglab.learners.crp.model import Array, inlined, kernel, unsigned
from wuglab.learners.morphology.transducer.cues import GROUP_BITS

_SLOT = np.dtype([("cue", np.int64), ("start", np.uint32), ("count", np.uint32)])
_WEIGHT = np.dtype([("label", np.uint32), ("value", np.float32)])
_FULLEST, _WEIGHTS_PER_SLOT = 0.8, 4
_CUES, _WEIGHTS, _END = range(3)
_LOOKAHEAD = 24

NOTABLE_ERROR = 0.1
"""A label with a larger error counts as mispredicted."""
N_KINDS = 3
"""A label inserts a consonant (0), inserts a vowel (1), or is any other (2)."""


class Weights(NamedTuple):
    """Sparse weights. A cue has one for a label only once it has mispredicted that label."""

    slots: Array
    """A power of 2 of them, with linear probing. Each has a cue, and where its weights lie."""
    pool: Array
    """Each cue's weights, the oldest first, with room up to the next power of 2."""
    used: Array
    """The numbers of cues and of weights, and the end of the pool's used part."""
    rates: Array
    """(groups of cues, kinds): what weights are multiplied by, which sets their prior's width."""
    kinds: Array
    """The kind of each label."""


def no_weights(cues: int, rates: Array, kinds: Array) -> Weights:
    """An empty table with room for about so many cues."""
    slots = 1 << min(23, max(14, cues.bit_length()))
    # With the room that they have outgrown, n weights take up less than 4n.
    pool = np.zeros(4 * _WEIGHTS_PER_SLOT * slots, _WEIGHT)
    return Weights(np.zeros(slots, _SLOT), pool, np.zeros(3, np.int64), rates, kinds)


@kernel
def add_scores(weights: Weights, cues: Array, places: Array, scores: Array) -> None:
    """Add the cues' weights to each label's score. Each cue's slot is left in `places`."""
    slots, pool = weights.slots, weights.pool
    for cue in cues[:_LOOKAHEAD]:
        _prefetch(slots, _home(slots, cue), 2)
    for n in range(len(cues)):
        _prefetch(slots, _home(slots, cues[min(n + _LOOKAHEAD, len(cues) - 1)]), 2)
        places[n] = place = _probe(slots, cues[n], _home(slots, cues[n]))
        _prefetch(pool, slots[unsigned(place)].start, 7)
    for n in range(len(cues)):
        slot, group = slots[unsigned(places[n])], _group(cues[n])
        for at in range(slot.start, slot.start + slot.count):
            weight = pool[at]
            scores[weight.label] += weights.rates[group, weights.kinds[weight.label]] * weight.value


@kernel
def add_slopes(weights: Weights, cues: Array, places: Array, errors: Array, slopes: Array) -> None:
    """Add the log likelihood's derivative by each rate to `slopes`."""
    for n in range(len(cues)):
        slot, group = weights.slots[unsigned(places[n])], _group(cues[n])
        for at in range(slot.start + slot.count, slot.start, -1):
            weight = weights.pool[unsigned(at - 1)]
            slopes[group, weights.kinds[weight.label]] -= weight.value * errors[weight.label]


@kernel
def update(
    weights: Weights, cues: Array, places: Array, errors: Array, rate: float, wrong: Array
) -> None:
    """A gradient step, in which each cue gains the weights that it lacks for the `wrong` labels."""
    slots, pool = weights.slots, weights.pool
    for n in range(len(cues)):
        # An earlier cue of this step may have taken the slot that was empty.
        slot = slots[unsigned(_probe(slots, cues[n], places[n]))]
        lacking = len(wrong)
        for at in range(slot.start, slot.start + slot.count):
            weight = pool[at]
            weight.value -= rate * errors[weight.label]
            lacking -= abs(errors[weight.label]) > NOTABLE_ERROR
        if lacking:
            for label in wrong:
                _add_weight(weights, slot, cues[n], label, -rate * errors[label])


@inlined
def _add_weight(weights: Weights, slot: Any, cue: int, label: int, value: float) -> None:
    """Give a cue a weight for a label, unless it has one or the table is full."""
    pool, used, size = weights.pool, weights.used, len(weights.slots)
    start, count = np.int64(slot.start), np.int64(slot.count)
    for at in range(start, start + count):
        if pool[unsigned(at)].label == label:
            return
    if used[_WEIGHTS] + 1 >= _WEIGHTS_PER_SLOT * size or (
        not count and used[_CUES] >= _FULLEST * size
    ):
        return
    if not count & (count - 1):  # Its room is full, so it moves to twice as much.
        moved = used[_END]
        for n in range(count):
            pool[unsigned(moved + n)] = pool[unsigned(start + n)]
        start, used[_END] = moved, moved + max(1, 2 * count)
    used[_CUES] += count == 0
    used[_WEIGHTS] += 1
    slot.cue, slot.start, slot.count = cue, start, count + 1
    weight = pool[unsigned(start + count)]
    weight.label, weight.value = label, value


@inlined
def _group(cue: int) -> Any:
    return unsigned((cue & (1 << GROUP_BITS) - 1) - 1)


@inlined
def _home(slots: Array, cue: int) -> int:
    return (cue >> GROUP_BITS) & (len(slots) - 1)


@inlined
def _probe(slots: Array, cue: int, place: int) -> int:
    """The first slot from a place onwards that holds the cue or is empty."""
    while (slots[unsigned(place)].cue != cue) & (slots[unsigned(place)].cue != 0):
        place = (place + 1) & (len(slots) - 1)
    return place


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing: Any, array: Any, index: Any, more: Any) -> Any:
    """Ask the processor to load an element and a few more, which may lie past the array's end."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, integer = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, integer, integer, integer])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        first = builder.gep(data, [arguments[1]])
        for element in (first, builder.gep(first, [arguments[2]])):
            options = integer(0), integer(3), integer(1)  # To read, into every cache, as data.
            builder.call(prefetch, [builder.bitcast(element, pointer), *options])

    return void(array, int64, int64), emit
