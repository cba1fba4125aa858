"""Cutting a stack's training into blocks of steps, whose batches are prepared together."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

IDLE_STEPS = 256
"""Dropping finished models means recording a new graph. It pays once they waste so many steps."""


class Block(NamedTuple):
    models: int
    """How many of the first models take part. A finished one gets no batch and a rate of 0."""
    steps: range


def blocks(ends: Sequence[int], first: int, size: int) -> Iterator[Block]:
    """From the step `first` on, given each model's number of steps, the longest run first.

    >>> [(block.models, block.steps.stop) for block in blocks([900, 510, 500], 0, 400)]
    [(3, 400), (3, 510), (1, 900)]
    """
    for models, stretches in groupby(_stretches(ends, first), lambda block: block.models):
        own = list(stretches)
        steps = range(own[0].steps.start, own[-1].steps.stop)
        yield from (Block(models, steps[at : at + size]) for at in range(0, len(steps), size))


def _stretches(ends: Sequence[int], first: int) -> Iterator[Block]:
    """From one model's end to the next. Finished models are dropped as soon as that pays."""
    models = idle = 0
    for unfinished in range(len(ends), 0, -1):
        if steps := range(first, ends[unfinished - 1]):
            idle += (models - unfinished) * len(steps)
            if not models or idle > IDLE_STEPS:
                models, idle = unfinished, 0
            yield Block(models, steps)
            first = steps.stop
