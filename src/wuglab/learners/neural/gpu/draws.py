"""The draws of `Examples.rng` for thousands of models and steps in one call.

NumPy takes longer to start a generator than a GPU can wait, and holds Python's lock meanwhile.
These loops give its very numbers: the last round of `SeedSequence`, then SFC64, then Lemire's
method for integers. So a GPU masks the pieces that a CPU would.
"""

from collections.abc import Sequence

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from wuglab.learners.compiling import cached_njit
from wuglab.learners.neural.dataset import Examples, Integers, Stream

Words = NDArray[uint64]

compiled = cached_njit(nogil=True, error_model="numpy")

POOL_START, POOL_FACTOR = 0x43B0D7E5, 0x931E8875
STATE_START, STATE_FACTOR = 0x8B51F9DD, 0x58F38DED
MIX_LEFT, MIX_RIGHT = 0xCA01F9DD, 0x4973F715
LOW = 0xFFFFFFFF
HALF, NO_HALF = 4, uint64(1 << 32)
"""After SFC64's four words, a state keeps the unused half of its last 64 bits."""


class Generators:
    """A generator for each model and step, numbered as [model, step] is laid out."""

    def __init__(self, datasets: Sequence[Examples], stream: Stream, steps: range) -> None:
        seeds = [int(each.seed) for each in datasets]
        pools = [np.random.SeedSequence(seed, spawn_key=(stream,)).pool for seed in seeds]
        # The factor has advanced four times for each word so far: the seed's, and the stream's.
        words = [max(4, -(-seed.bit_length() // 32)) + 1 for seed in seeds]
        factors = [POOL_START * pow(POOL_FACTOR, 4 * n, 1 << 32) & LOW for n in words]
        self.states = np.empty((len(seeds) * len(steps), 5), uint64)
        _seed(self.states, np.array(pools, np.int64), np.array(factors), np.array(steps))

    def raw(self, owners: Integers) -> Words:
        """The next 64 bits of each of these generators, in turn."""
        bits = np.empty(len(owners), uint64)
        _fill_raw(self.states, owners, bits)
        return bits

    def random(self, owners: Integers) -> NDArray[np.float64]:
        return (self.raw(owners) >> 11).view(np.int64) * np.float64(2.0**-53)

    def integers(self, owners: Integers, limits: Integers) -> Integers:
        """Each is below its limit, which is below 2³¹."""
        values = np.zeros(len(owners), np.int64)
        _fill_integers(self.states, owners, limits, values)
        return values


@compiled
def _next(states: Words, at: int) -> uint64:
    a, b, c, count = states[at, 0], states[at, 1], states[at, 2], states[at, 3]
    bits: uint64 = a + b + count
    states[at, 0] = b ^ (b >> uint64(11))
    states[at, 1] = c + (c << uint64(3))
    states[at, 2] = ((c << uint64(24)) | (c >> uint64(40))) + bits
    states[at, 3] = count + uint64(1)
    return bits


@compiled
def _folded(word: int) -> int:
    return (word & LOW) ^ ((word & LOW) >> 16)


@compiled
def _seed(states: Words, pools: Integers, factors: Integers, steps: Integers) -> None:
    for at in range(len(states)):
        model, step = at // len(steps), steps[at % len(steps)]
        factor, state_factor = factors[model], STATE_START
        for half in range(6):
            if half == 4:
                factor = factors[model]
            hashed = _folded((step ^ factor) * (factor * POOL_FACTOR & LOW))
            word = _folded(MIX_LEFT * pools[model, half % 4] - MIX_RIGHT * hashed)
            word = _folded((word ^ state_factor) * (state_factor * STATE_FACTOR & LOW))
            factor, state_factor = factor * POOL_FACTOR & LOW, state_factor * STATE_FACTOR & LOW
            if half % 2:
                states[at, half // 2] |= uint64(word) << uint64(32)
            else:
                states[at, half // 2] = word
        states[at, 3], states[at, HALF] = 1, NO_HALF
        for _ in range(12):
            _next(states, at)


@compiled
def _fill_raw(states: Words, owners: Integers, bits: Words) -> None:
    for i in range(len(owners)):
        bits[i] = _next(states, owners[i])


@compiled
def _fill_integers(states: Words, owners: Integers, limits: Integers, values: Integers) -> None:
    for i in range(len(owners)):
        at, limit = owners[i], limits[i]
        while limit > 1:
            half, states[at, HALF] = states[at, HALF], NO_HALF
            if half == NO_HALF:
                bits = _next(states, at)
                half, states[at, HALF] = bits & uint64(LOW), bits >> uint64(32)
            product = np.int64(half) * limit
            if product & LOW >= (1 << 32) % limit:
                values[i] = product >> 32
                break
