"""Clustering words into rules: how the CRP search scores a cluster of stems and forms.

A cluster's words share a change. Its schema is the best set of conditions that they all meet, and
each word has probability 1 / (the training words that meet the schema): footnote 3 of the paper.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64
from numba.extending import intrinsic

from wuglab.learners.crp.model import Array, Problem, compiled, inlined, kernel, scores
from wuglab.learners.crp.search import search
from wuglab.learners.morphology.schemas import Condition, Index, Schema

MAX_CONDITIONS = 4
"""The most conditions with a price that one schema has."""
_MEMORY = 1 << 16
_CHAINS = 2
_ALWAYS: Any = np.int64(0)
"""The condition that every word meets. A plain 0 would have numba compile its users twice."""

Column = Sequence[Condition]
"""Mutually exclusive conditions: a word meets at most one of them."""


class Prior(NamedTuple):
    """The schemas that there are, and their cost in nats."""

    free: Sequence[Column]
    """Conditions that cost nothing, so that a schema has all that its words share."""
    priced: Sequence[Column]
    rule_cost: float
    condition_cost: float = 0.0


class Cluster(NamedTuple):
    members: list[int]
    schema: Schema


class SchemaModel(NamedTuple):
    """The model that the search is given. Condition 0 is met by every word."""

    meets: Array
    """(words, columns): the condition that the word meets in each column, free columns first."""
    free: int
    needs: Array
    """(words, any width): the conditions under which the word's change can apply at all."""
    extensions: Array
    """(conditions, blocks of 64 words): the words that meet each condition."""
    rule_cost: float
    condition_cost: float
    keys: Array
    log_sizes: Array
    """A cache of a schema's log size after each priced condition. `keys` holds its hashes."""
    shared: Array
    chosen: Array
    scope: Array


def find_clusters(
    index: Index,
    kinds: Sequence[Hashable],
    needs: Sequence[Schema],
    prior: Prior,
    alpha: float,
    seed: int,
) -> list[Cluster]:
    """The best partition found, in which only words of one kind share a cluster."""
    if not kinds:
        return []
    conditions, model = _model(index, needs, prior)
    codes: dict[Hashable, int] = {}
    blocks = np.array([codes.setdefault(kind, len(codes)) for kind in kinds])
    # Each word has a random odd number r. A cluster shares condition c in a column just if the
    # sum of r × condition there is c × the sum of r, and sums are what the search keeps.
    odd = np.random.default_rng(seed).integers(1 << 63, size=(len(blocks), 1), dtype=np.uint64) | 1
    statistics = np.hstack([odd, odd * model.meets])
    guides = model.meets[:, [len(column) > 1 for column in (*prior.free, *prior.priced)]]
    problem = Problem(model, statistics, guides.astype(np.int64), blocks)
    labels = search(problem, alpha, seed, chains=_CHAINS, passes=0).labels

    groups = defaultdict(list)
    for word, label in enumerate(labels.tolist()):
        groups[label].append(word)
    clusters = []
    for members in groups.values():
        table = statistics[members].sum(axis=0, keepdims=True)
        count = compiled(_best_schema, SchemaModel)(model, table, len(members), members[0])
        numbers = [*model.shared[: model.free], *model.chosen[:count]]
        clusters.append(Cluster(members, tuple(conditions[n - 1] for n in numbers if n)))
    return clusters


def _model(
    index: Index, needs: Sequence[Schema], prior: Prior
) -> tuple[list[Condition], SchemaModel]:
    columns = [*prior.free, *prior.priced]
    conditions = list(dict.fromkeys(c for group in (*columns, *needs) for c in group))
    numbers = {condition: n for n, condition in enumerate(conditions, 1)}
    meets = np.zeros((len(index.words), len(columns)), np.uint64)
    for n, column in enumerate(columns):
        for condition in column:
            meets[index.numbers(index.meeting([condition])), n] = numbers[condition]
    needed = np.zeros((len(needs), max(map(len, needs))), np.int64)
    for row, schema in zip(needed, needs, strict=True):
        if schema:
            row[: len(schema)] = [numbers[condition] for condition in schema]
    sets = [index.everything, *(index.meeting([condition]) for condition in conditions)]
    extensions = np.array([index.as_array(words) for words in sets])
    return conditions, SchemaModel(
        meets,
        len(prior.free),
        needed,
        extensions,
        float(prior.rule_cost),
        float(prior.condition_cost),
        keys=np.zeros(_MEMORY, np.int64),
        log_sizes=np.zeros((_MEMORY, MAX_CONDITIONS + 1)),
        shared=np.zeros(len(columns), np.int64),
        chosen=np.zeros(MAX_CONDITIONS, np.int64),
        scope=np.zeros(extensions.shape[1], np.uint64),
    )


@scores(SchemaModel)
def _log_marginal(
    model: SchemaModel, table: Array, first: int, second: int, size: int, member: int
) -> float:
    total, key = table[first, 0] + table[second, 0], 1
    for column in range(len(model.shared)):
        condition = model.meets[member, column]
        holds = table[first, column + 1] + table[second, column + 1] == total * condition
        model.shared[column] = condition if holds else 0
        key = key * 0x2545F4914F6CDD1D + model.shared[column]
    for condition in model.needs[member]:
        key = key * 0x2545F4914F6CDD1D + condition
    slot = (key * 0x2545F4914F6CDD1D >> 40) & (len(model.keys) - 1)
    if model.keys[slot] != key:
        model.keys[slot] = key
        _narrow(model, member, model.log_sizes[slot])
    return _best_stop(model, model.log_sizes[slot], size)[0]


@kernel
def _best_schema(model: SchemaModel, table: Array, size: int, member: int) -> int:
    """Leave a cluster's conditions in `shared` and `chosen`, and return how many are chosen."""
    for column in range(len(model.shared)):
        condition = model.meets[member, column]
        model.shared[column] = condition if table[0, column + 1] == table[0, 0] * condition else 0
    _narrow(model, member, model.log_sizes[0])
    return _best_stop(model, model.log_sizes[0], size)[1]


@inlined
def _best_stop(model: SchemaModel, log_sizes: Array, size: int) -> tuple[float, int]:
    best, count = -math.inf, 0
    for n in range(len(log_sizes)):
        score = -model.rule_cost - n * model.condition_cost - size * log_sizes[n]
        if score > best:
            best, count = score, n
    return best, count


@kernel
def _narrow(model: SchemaModel, member: int, log_sizes: Array) -> None:
    """Add priced conditions one by one, each time the one that leaves the fewest words."""
    for block in range(len(model.scope)):
        model.scope[block] = model.extensions[0, block]
    for condition in model.needs[member]:
        _restrict(model, condition)
    for condition in model.shared[: model.free]:
        _restrict(model, condition)
    size, best = _count(model, _ALWAYS), _ALWAYS + 1
    log_sizes[0] = math.log(size)
    for n in range(len(model.chosen)):
        candidates, best = model.shared[model.free : len(model.shared) if best else 0], _ALWAYS
        for condition in candidates:
            count = _count(model, condition) if condition else size
            if count < size:
                size, best = count, condition
        _restrict(model, best)
        model.chosen[n], log_sizes[n + 1] = best, math.log(size)


@inlined
def _restrict(model: SchemaModel, condition: int) -> None:
    for block in range(len(model.scope) if condition else 0):
        model.scope[block] &= model.extensions[condition, block]


@inlined
def _count(model: SchemaModel, condition: int) -> int:
    count = 0
    for block in range(len(model.scope)):
        count += _bits(model.scope[block] & model.extensions[condition, block])
    return count


@intrinsic  # type: ignore[untyped-decorator]
def _bits(context: Any, value: Any) -> Any:
    """The processor's count of set bits, which numba does not offer."""
    return int64(value), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])
