"""Distinct strings, each drawn by its probability among those that are left.

That is the order in which independent draws would first give them. But waiting for those may take
for ever: aⁿbⁿ gives its fiftieth string once in 2⁵⁰ draws. So each set of derivations fires at
the rate of its probability, as in an exponential race. A set that repeats a string is split by
its next choice, until a single derivation can be dropped. A length whose repeats suggest that it
has few strings is listed outright, which also ends the repeats that ambiguity causes.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count
from math import exp, inf, log1p
from random import Random

from wuglab.core.errors import InputError
from wuglab.design.grammar.chart import Cell, Chart
from wuglab.design.grammar.normal_form import floored_log

MAX_REPEATS = 500_000
"""The most draws that may give an earlier string, besides a few for each new one."""
MAX_IN_A_ROW = 100_000
"""After so many repeats in a row, the rest of `MAX_REPEATS` would give a few strings at best."""
_REPEATS_A_STRING = 20
_WIDE = 4
_FEW = 64
_STRINGS_A_REPEAT = 16

_Rest = tuple[Cell | str, ...]
_Runner = tuple[float, int, int, float, str, _Rest | None]
"""When it fires (as a log), a tie-break, its length and log probability, its beginning, and a
stack of what is still to be chosen. A listed string has no stack."""


def distinct_strings(chart: Chart, lengths: Mapping[int, float], rng: Random) -> Iterator[str]:
    """Every string of these lengths, once. `lengths` holds their log probabilities."""
    race: list[_Runner] = []
    random, tickets = rng.random, count()
    seen: set[str] = set()
    repeats: Counter[int] = Counter()
    listed: set[int] = set()
    spare, in_a_row = MAX_REPEATS, 0

    def enter(now: float, length: int, weight: float, text: str, rest: _Rest | None) -> None:
        wait = floored_log(-log1p(-random())) - weight
        time = max(now, wait) + log1p(exp(-abs(now - wait)))
        heappush(race, (time, next(tickets), length, weight, text, rest))

    for length, weight in lengths.items():
        enter(-inf, length, weight, "", (chart.top(length),))
    while race:
        now, _, length, weight, text, rest = heappop(race)
        if rest is None:
            in_a_row = 0
            yield text
        elif length in listed:
            continue
        elif (string := text + _derive(chart, rest, random)) not in seen:
            seen.add(string)
            in_a_row = 0
            enter(now, length, weight, text, rest)
            yield string
        else:
            repeats[length] += 1
            spare, in_a_row = spare - 1, in_a_row + 1
            if spare + _REPEATS_A_STRING * len(seen) < 0:
                raise _too_uneven(len(seen), f"{MAX_REPEATS:,} repeats")
            if in_a_row > MAX_IN_A_ROW:
                raise _too_uneven(len(seen), f"{MAX_IN_A_ROW:,} repeats in a row")
            cap = _FEW + _STRINGS_A_REPEAT * repeats[length]
            doubled = repeats[length].bit_count() == 1
            if doubled and (strings := chart.listed(chart.top(length), cap)):
                listed.add(length)
                for string, chance in strings.items():
                    if string not in seen:
                        enter(now, length, lengths[length] + floored_log(chance), string, None)
            else:
                for share, begun, left in _split(chart, text, rest, random):
                    enter(now, length, weight + share, begun, left)


def _too_uneven(found: int, limit: str) -> InputError:
    return InputError(
        f"The grammar gives the same strings in so many ways, with such uneven weights, that "
        f"drawing reached its limit of {limit} with only {found:,} found. Ask for fewer, or make "
        "the grammar less ambiguous or its weights more even."
    )


def _derive(chart: Chart, rest: _Rest, random: Callable[[], float]) -> str:
    stack, text = list(rest), ""
    while stack:
        top = stack.pop()
        if isinstance(top, str):
            text += top
        else:
            stack += (top.options or chart.options(top))[bisect(top.bounds, random())]
    return text


def _split(
    chart: Chart, text: str, rest: _Rest, random: Callable[[], float]
) -> Iterator[tuple[float, str, _Rest]]:
    """The derivations that begin so, by their next real choice. A single one has none.

    A wide choice, such as a pool's, is mostly left whole, so that a repeat costs little on average.
    """
    stack = list(rest)
    while stack:
        top = stack.pop()
        if isinstance(top, str):
            text += top
        elif len(options := chart.options(top)) == 1:
            stack += options[0]
        elif random() * len(options) > _WIDE:
            yield 0.0, text, (*stack, top)
            return
        else:
            for option, share in zip(options, top.weights, strict=True):
                yield share, text, (*stack, *option)
            return
