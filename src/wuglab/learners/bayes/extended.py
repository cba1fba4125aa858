"""How probable a cluster is with noise, classes, contours and anchored rules.

As in `likelihood`, a string's statistics are r and r times each of its codes. The codes are:

    its symbols | its last `edge` symbols | its length | whether it is shorter than 1 … 2 `edge`
    | for each ordered feature, the step between each two of those symbols

Then come the packed counts of `classes` for each symbol, a 1 for the marker of the noise, and the
string's log odds of being remembered. Likelihoods here are relative to that of random strings.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from wuglab.learners.bayes.classes import Classes, log_class_sum
from wuglab.learners.bayes.contours import NONE, Contours, log_contour_sum
from wuglab.learners.bayes.likelihood import Strings
from wuglab.learners.crp.model import Array, inlined, kernel, log_marginal, scores, unsigned

ODDS_UNIT = 2.0**-30
"""Log odds are whole multiples of this, so that they can be added and taken away exactly."""
IMPOSSIBLE = -1e4
"""For each string of a cluster that no rule fits. The noise without its marker may be such a
cluster, and the search needs every part of a possible cluster to have a finite score."""
WINDOW = np.dtype([("left", int), ("right", int), ("log_prior", float), ("log_gain", float)])
"""The positions of an anchored rule at each edge, the log prior of one such rule, and minus the log
probability that a random string is that long and holds given symbols there."""


class Extended(NamedTuple):
    """Strings, with the prior over their rules and the room to sum over them."""

    strings: Strings
    classes: Classes
    contours: Contours
    width: int
    """The columns of symbols that are counted from the start."""
    edge: int
    log_gains: Array
    """[length]: minus the log probability of one random string of that length."""
    windows: Array
    """Of `WINDOW`, narrowest first."""
    log_noise: Array
    """[size]: the part of the noise's score that the CRP decides."""
    stirling: Array
    """[m, k]: the ways to divide m + 1 things into k + 1 groups."""
    digests: Array
    work: Array


class Noisy(NamedTuple):
    """What is left of `Extended` where the rules are those of `likelihood`. It compiles faster."""

    strings: Strings
    width: int
    log_gains: Array
    log_noise: Array


@scores(Extended)
def _log_marginal(
    model: Extended, table: Array, first: int, second: int, size: int, member: int
) -> float:
    if _is_noise(table, first, second):
        return _log_noise(model.log_noise[size], table, first, second)
    length = model.strings.lengths[unsigned(member)]
    alike = _are_of_length(length, table, first, second, model.width + model.edge)
    return _sum_over_rules(model, table, first, second, size, member, alike)


@scores(Noisy)
def _noisy_log_marginal(
    model: Noisy, table: Array, first: int, second: int, size: int, member: int
) -> float:
    if _is_noise(table, first, second):
        return _log_noise(model.log_noise[size], table, first, second)
    length = model.strings.lengths[unsigned(member)]
    if not _are_of_length(length, table, first, second, model.width):
        return IMPOSSIBLE * size
    gain: float = model.log_gains[unsigned(length)]
    return log_marginal(model.strings, table, first, second, size, member) + size * gain


@inlined
def _is_noise(table: Array, first: int, second: int) -> Any:
    mark = unsigned(table.shape[1] - 2)
    return table[unsigned(first), mark] + table[unsigned(second), mark]


@inlined
def _log_noise(by_size: float, table: Array, first: int, second: int) -> float:
    last = unsigned(table.shape[1] - 1)
    odds = np.int64(table[unsigned(first), last] + table[unsigned(second), last])
    return float(by_size - odds * ODDS_UNIT)


@inlined
def _are_of_length(length: int, table: Array, first: int, second: int, symbols: int) -> Any:
    a, b, column = unsigned(first), unsigned(second), unsigned(1 + symbols)
    return table[a, column] + table[b, column] == (table[a, 0] + table[b, 0]) * unsigned(length)


_CLASSES, _CONSTANT, _FIRST, _TERMS = range(4)
"""The rows of `work`. For each column: log Σ |C|⁻ⁿ, 1 or 0, and its `_step` if it has no twin."""
_ONE: Any = np.int64(1)
"""With a literal number, numba would compile a second version of the function that is given it."""


@kernel
def _sum_over_rules(
    model: Extended, table: Array, a: int, b: int, size: int, member: int, alike: bool
) -> float:
    """The sum over the whole string's rules, and over those on each window at its edges."""
    strings, work, digests, edge = model.strings, model.work, model.digests, model.edge
    length, columns, codes = strings.lengths[member], model.width + edge, strings.codes.shape[1]
    whole = alike and strings.log_rule[length] > -math.inf
    if not (whole or edge):
        return IMPOSSIBLE * size
    total = table[a, 0] + table[b, 0]
    for code in range(unsigned(codes)):
        digests[code] = table[a, code + unsigned(1)] + table[b, code + unsigned(1)]
    shortest = 0
    while shortest < 2 * edge and digests[columns + 1 + shortest] == 0:
        shortest += 1
    for column in range(columns):
        if column < max(length * whole, edge) or column >= model.width:
            start = 1 + codes + column * model.classes.words
            log_x = log_class_sum(model.classes, table, a, b, start, size)
            constant = digests[column] == total * strings.codes[member, column]
            work[_CLASSES, column], work[_CONSTANT, column] = log_x, constant
            work[_FIRST, column] = _step(model.stirling, log_x, _ONE) if constant else log_x

    count: Any = np.int64(0)
    for window in range(-whole, len(model.windows)):
        left, right = length, 0
        prior = strings.log_rule[length] + size * model.log_gains[length]
        if window >= 0:
            left, right = model.windows[window].left, model.windows[window].right
            if left + right > shortest:
                break
            prior = model.windows[window].log_prior + size * model.windows[window].log_gain
        work[_TERMS, count] = prior + _sum_over_identities(model, left, right)
        count += 1
        for feature in range(len(model.contours.symbols)):
            if _list_steps(model, total, member, feature, left, right):
                contoured = log_contour_sum(model.contours, feature, left + right, size)
                work[_TERMS, count] = prior + contoured
                count += 1
    return _log_sum(work[_TERMS], count)


@inlined
def _column(model: Extended, place: int, left: int, right: int) -> Any:
    return unsigned(place if place < left else place - left - right + model.width + model.edge)


@inlined
def _sum_over_identities(model: Extended, left: int, right: int) -> float:
    """It also notes, for the contours, what a rule can say of each position alone."""
    work, total = model.work, 0.0
    for place in range(left + right):
        column, twins = _column(model, place, left, right), 0
        for earlier in range(place):
            twins += model.digests[_column(model, earlier, left, right)] == model.digests[column]
        log_x, sure = work[_CLASSES, column], twins + int(work[_CONSTANT, column])
        total += _step(model.stirling, log_x, sure) if twins else work[_FIRST, column]
        model.contours.log_free[place], model.contours.sure[place] = log_x, sure
    return total


@inlined
def _step(stirling: Array, log_x: float, m: int) -> float:
    """What one more identical column adds to `prior`'s log G, where a group weighs x = Σ |C|⁻ⁿ.

    With H(m) = Σₖ S(m + 1, k + 1) xᵏ, G(m) is H(m) for constant columns and else x · H(m − 1).
    So the step is H(m) / H(m − 1), where m counts the column's twins, and 1 if it is constant.
    """
    if log_x < -40.0 - m:
        return 0.0
    x, more, fewer = math.exp(log_x), 1.0, 0.0
    for k in range(m - 1, -1, -1):
        more, fewer = more * x + stirling[m, k], fewer * x + stirling[m - 1, k]
    return math.log(more / fewer)


@inlined
def _list_steps(
    model: Extended, total: Any, member: int, feature: int, left: int, right: int
) -> bool:
    """Note the steps in a window that all the strings take, and say whether there is any."""
    columns, any_step = model.width + model.edge, False
    first = unsigned(columns + 2 * model.edge + feature * (columns - 1))
    for place in range(left + right):
        code = first + _column(model, place, left, right)
        step = model.strings.codes[member, code]
        shared = place != 0 and place != left and model.digests[code] == total * step
        model.contours.steps[place] = step if shared else NONE
        any_step |= shared and step != NONE
    return any_step


@inlined
def _log_sum(terms: Array, count: int) -> float:
    highest, total = -math.inf, 0.0
    for k in range(count):
        highest = max(highest, terms[k])
    for k in range(count):
        if terms[k] > highest - 40:
            total += math.exp(terms[k] - highest)
    return highest + math.log(total)


@kernel
def predict(
    old: Extended | Noisy,
    new: Extended | Noisy,
    table: Array,
    sizes: Array,
    members: Array,
    log_weights: Array,
    scratch: Array,
    result: Array,
) -> None:
    """Σ weight · P(string | cluster) for each new string, where the last weight is for no cluster.

    The table holds the clusters, an empty row, and the new strings.
    """
    empty, base, terms = len(sizes) - 1, scratch[0], scratch[1]
    for k in range(len(sizes)):
        before = log_marginal(old, table, k, empty, sizes[k], members[k]) if sizes[k] else 0.0
        base[k] = log_weights[k] - before
    for string in range(len(result)):
        for k in range(len(sizes)):
            joined = log_marginal(new, table, k, empty + 1 + string, sizes[k] + 1, string)
            terms[k] = base[k] + joined
        result[string] = _log_sum(terms, len(sizes))
