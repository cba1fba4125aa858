"""The data sets of a sweep, and a check before any work that they can be drawn."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, lru_cache
from itertools import product

from wuglab.core.errors import InputError
from wuglab.core.seeds import stream
from wuglab.design.draw import capacity, training_types, words_of
from wuglab.design.generators.near_misses import NearMisses
from wuglab.design.generators.phrased import Phrased
from wuglab.design.model import LANGUAGE, DataSet, Design, Sizes, TestSet
from wuglab.design.schema import MAX_TRIALS, MAX_TYPES, Searched, SweepSection
from wuglab.design.stimuli import make_stimuli
from wuglab.design.tokens import total_tokens

_AMPLE = 4
_CHECKED_ITEMS = 50_000
"""About a second's drawing."""
_PARSED_COST = 10
"""An item that a grammar makes, or whose foil is searched for, costs about so many others."""


def exception_count(types: int, rate: float) -> int:
    """The nearest whole number of exceptions, a half rounding up, free of binary rounding."""
    return int((Decimal(str(rate)) * types).to_integral_value(ROUND_HALF_UP))


def counted_out_of(design: Design, types: int, sizes: Sizes) -> int:
    """What the exceptions are a share of: the types, or the tokens of one repetition."""
    design = design.of(sizes)
    return _tokens(design, types, sizes) if design.exposure.in_tokens else types


_tokens = lru_cache(maxsize=1024)(total_tokens)


def check_trial_count(count: int) -> None:
    if count > MAX_TRIALS:
        raise InputError(f"The sweep has {count:,} trials or more; the limit is {MAX_TRIALS:,}.")


def conditions(
    design: Design, sweeps: Sequence[SweepSection], pool_sizes: Mapping[str, Sequence[int]]
) -> list[tuple[DataSet, int]]:
    """Each data set with each of its numbers of repetitions, once, however often it is asked for.

    Rates that round to the same count are thus one condition.
    """
    found: dict[tuple[DataSet, int], None] = {}
    for sweep in sweeps:
        axes = [sweep.types, sweep.exceptions, sweep.exception_rate, sweep.repetitions]
        size = math.prod(len(axis) for axis in (*axes, *pool_sizes.values()) if axis)
        check_trial_count(len(found) + sweep.seeds * size)
        found |= dict.fromkeys(product(_data_sets(design, sweep, pool_sizes), sweep.repetitions))
    return list(found)


def _data_sets(
    design: Design, sweep: SweepSection, pool_sizes: Mapping[str, Sequence[int]]
) -> list[DataSet]:
    return [
        DataSet(types, exceptions, sizes, seed)
        for sizes in size_choices(pool_sizes)
        for types, exceptions in counts_of(design, sweep, sizes)
        for seed in range(1, sweep.seeds + 1)
    ]


def size_choices(pool_sizes: Mapping[str, Sequence[int]]) -> list[Sizes]:
    """Each pool's sizes, crossed with the others'."""
    by_pool = [[(name, size) for size in sizes] for name, sizes in sorted(pool_sizes.items())]
    return list(product(*by_pool))


def counts_of(design: Design, sweep: SweepSection, sizes: Sizes) -> list[tuple[int, int]]:
    """Each number of types, with each of its numbers of exceptions."""
    in_tokens, asked = design.exposure.in_tokens, sweep.exceptions or sweep.exception_rate
    if sweep.types is None and not in_tokens:
        if asked:
            raise InputError("sweep: types is missing, and the exceptions are counted out of it.")
        return [_all_types(design, sizes)]
    counts = []
    for types in sweep.types or [_all_types(design, sizes)[0]]:
        whole = counted_out_of(design, types, sizes)
        rates = [exception_count(whole, rate) for rate in sweep.exception_rate or ()]
        for exceptions in rates or sweep.exceptions or [0]:
            if exceptions > whole:
                unit = "the number of tokens" if in_tokens else "types"
                raise InputError(
                    f"sweep.exceptions is {exceptions:,}, but {unit} is only {whole:,}."
                    + " Give the search a higher from." * isinstance(sweep.types, Searched)
                )
            if exceptions and not design.exceptions:
                raise InputError("The sweep asks for exceptions, but train.exception is missing.")
            counts.append((types, exceptions))
    return counts


def _all_types(design: Design, sizes: Sizes) -> tuple[int, int]:
    generators = design.rules + (() if design.exposure.in_tokens else design.exceptions)
    for each in generators:
        if isinstance(each, Phrased) and each.endless:
            raise InputError(
                f"sweep.types is missing, which means all the types, but the strings of "
                f"{each.source} never end. Give sweep.types, or train.length."
            )
        if isinstance(each, NearMisses):
            raise InputError("sweep.types is missing. Near misses need it, and their number.")
    if (bound := capacity(generators, dict(sizes), MAX_TYPES + 1)) > MAX_TYPES:
        counted = not any(isinstance(each, Phrased) for each in generators)
        raise InputError(
            f"sweep.types is missing, which means all {f'{bound:,}' if counted else 'the'} types "
            f"that the templates can make; the limit is {MAX_TYPES:,}."
        )
    rules, exceptions = training_types(design, words_of(design, sizes, 1), stream("count"))
    exceptional = sum(1 for _ in exceptions)
    if not (regular := sum(1 for _ in rules)):
        if design.exposure.in_tokens:
            raise InputError("train.rule makes no item with an exception that breaks the rule.")
        raise InputError(
            "sweep.types is missing, so train.exception takes every stem and train.rule gets none."
            if design.inflects and exceptional
            else "train.rule makes no item. Each slot needs a word of its own."
        )
    return regular + exceptional, exceptional


def extremes(grid: Sequence[DataSet]) -> list[DataSet]:
    """With the least and the largest pools, the data sets that ask most and least of a template."""
    languages = defaultdict(list)
    for sizes in {data.sizes for data in grid}:
        languages[dict(sizes).get(LANGUAGE, 0)].append(sizes)
    chosen = []
    # Every pool's sizes are crossed with the others', so all are least in one choice.
    for sizes in (pick(own) for _, own in sorted(languages.items()) for pick in (min, max)):
        sets = [data for data in grid if data.sizes == sizes]
        for pick in (max, min):
            chosen.append(pick(sets, key=lambda data: data.types))
            chosen.append(pick(sets, key=lambda data: data.exceptions))
            chosen.append(pick(sets, key=lambda data: data.types - data.exceptions))
    return list(dict.fromkeys(chosen))


def check_drawable(design: Design, grid: Sequence[DataSet]) -> None:
    """Draw the extreme data sets, and others where chance could leave too few test items.

    Of those others, a large sweep draws only the first seeds, tightest first. A later one that
    cannot be drawn is a failed trial, with the same message.
    """
    for data in extremes(grid):
        make_stimuli(design, data)
    trained = {pool for each in design.rules + design.exceptions for pool in each.pools}
    overlapping = [
        test
        for name, test in design.tests.items()
        if name in design.foils
        or any(trained.intersection(g.pools) or isinstance(g, Phrased) for g in test.generators)
    ]

    @cache
    def slack(types: int, sizes: Sizes) -> float:
        return min((_slack(test, types, sizes) for test in overlapping), default=math.inf)

    tight = (data for data in grid if slack(data.types, data.sizes) < _AMPLE)
    left, cost = _CHECKED_ITEMS, _PARSED_COST if design.additions else 1
    for data in sorted(tight, key=lambda data: (data.seed, slack(data.types, data.sizes))):
        tested = sum(map(len, make_stimuli(design, data).tests.values()))
        # An invented word costs about a quarter of an item.
        left -= (data.types + tested) * cost + sum(size for _, size in data.sizes) // 4
        if left < 0:
            return


def _slack(test: TestSet, types: int, sizes: Sizes) -> float:
    """How many times over the test items could be made. Those of heard items are never sure."""
    if test.familiar:
        return 1 - 1 / types
    needed = types + (test.size or 1)
    return min(capacity(test.generators, dict(sizes), _AMPLE * needed), 10**18) / needed
