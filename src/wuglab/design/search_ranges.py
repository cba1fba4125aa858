"""What `{ search = N }` asks for: a range on one axis, with a value of every other."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from wuglab.core.schema import RATES, TYPES
from wuglab.core.threshold import threshold
from wuglab.design.grid import counted_out_of, counts_of, exception_count, size_choices
from wuglab.design.model import DataSet, Design, Sizes
from wuglab.design.schema import Searched, SweepSection


class SearchRange(NamedTuple):
    """Its points are numbers of exceptions, or of types, from `low` to `high`."""

    axis: str
    limit: int
    """The most points that may be tried."""
    low: int
    high: int
    sizes: Sizes
    repetitions: int
    seeds: int
    types: int = 0
    """Of a search among rates."""
    tolerated: int | None = None
    """The last count of exceptions within N / ln N, unless the exceptions are tokens."""
    exceptions: int = 0
    """Of a search among types, unless it has a `rate`."""
    rate: float | None = None

    def conditions(self, design: Design, point: int) -> list[tuple[DataSet, int]]:
        """A point's data set for each seed, with the repetitions."""
        types, exceptions = (self.types, point) if self.axis == RATES else (point, self.exceptions)
        if self.rate is not None:
            exceptions = exception_count(counted_out_of(design, types, self.sizes), self.rate)
        seeds = range(1, self.seeds + 1)
        return [(DataSet(types, exceptions, self.sizes, seed), self.repetitions) for seed in seeds]


def search_ranges(
    design: Design, sweeps: Sequence[SweepSection], pool_sizes: Mapping[str, Sequence[int]]
) -> list[SearchRange]:
    """Each range once, however often it is asked for."""
    ranges = (
        each
        for sweep in sweeps
        if isinstance(sweep.types, Searched) or isinstance(sweep.exception_rate, Searched)
        for sizes, repetitions in product(size_choices(pool_sizes), sweep.repetitions)
        for each in _ranges(design, sweep, sizes, repetitions)
    )
    return list(dict.fromkeys(ranges))


def _ranges(
    design: Design, sweep: SweepSection, sizes: Sizes, repetitions: int
) -> Iterator[SearchRange]:
    rest = sizes, repetitions, sweep.seeds
    if isinstance(sweep.types, Searched):
        whole = SearchRange(TYPES, sweep.types.limit, sweep.types[0], sweep.types[1], *rest)
        if sweep.exception_rate:
            yield from (whole._replace(rate=rate) for rate in sweep.exception_rate)
        else:
            yield from (whole._replace(exceptions=count) for count in sweep.exceptions or [0])
    elif isinstance(sweep.exception_rate, Searched):
        ends = counts_of(design, sweep, sizes)
        for (types, low), (_, high) in zip(ends[::2], ends[1::2], strict=True):
            tolerated = None if design.exposure.in_tokens else math.floor(threshold(types))
            yield SearchRange(RATES, sweep.exception_rate.limit, low, high, *rest, types, tolerated)
