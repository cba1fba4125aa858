"""People's answers by level, participant, list and item."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from wuglab.analysis.arrays import Codes, Floats, first_rows, mean_by
from wuglab.analysis.people.mixed import MixedFit, fit_binomial, fit_normal
from wuglab.core.threshold import threshold

UNKNOWN, ONE, SEVERAL, OWN = "unknown", "one a level", "several", "own"
_MANY_LISTS = 10
"""With as many lists at each level, their means can be the units."""
_MOST_ITEMS = 500
"""So many items average out, and would make the mixed model slow."""
_MOST_CROSSED = 1000
"""The most random effects besides those of the largest factor. Time grows as their cube."""


class Points(NamedTuple):
    """The mean of each participant at each level."""

    level: Codes
    person: Codes
    list: Codes
    value: Floats
    trials: Floats
    of_row: Codes


@dataclass(frozen=True)
class Sample:
    """One series, or several sizes together. A level is a number of types and of exceptions."""

    types: NDArray[np.int64]
    exceptions: NDArray[np.int64]
    """By level. The other arrays are by row."""
    level: Codes
    person: Codes
    list: Codes
    item: Codes
    """A table that names no lists, or no items, has one."""
    value: Floats
    trials: Floats
    binomial: bool
    bounded: bool

    @classmethod
    def of(cls, rows: pd.DataFrame, bounded: bool) -> Self:
        """From `types`, `exceptions`, `seed`, `value`, and any of `list`, `item` and `trials`."""
        types, exceptions, value = (rows[n].to_numpy() for n in ("types", "exceptions", "value"))
        level = codes(types, exceptions)
        first = first_rows(level)
        person, lists, item = (
            codes(rows[name].to_numpy() if name in rows else 0 * level)
            for name in ("seed", "list", "item")
        )
        if "list" not in rows and item.any():
            lists = _sharing_items(codes(person, level), item)
        trials = rows["trials"].to_numpy(float) if "trials" in rows else np.ones(len(rows))
        binomial = bounded and ("trials" in rows or bool(np.isin(value, (0, 1)).all()))
        by_row = level, person, lists, item, value, trials
        return cls(types[first], exceptions[first], *by_row, binomial, bounded)

    @cached_property
    def points(self) -> Points:
        of_row = codes(self.level, self.person)
        first = first_rows(of_row)
        trials = np.asarray(np.bincount(of_row, self.trials), np.float64)
        value = np.bincount(of_row, self.value * self.trials) / trials
        # Someone who met several lists at one level has them as a list of their own.
        marks = np.random.default_rng(0).integers(1, 2**30, self.list.max() + 1)[self.list]
        met = first_rows(codes(of_row, self.list))
        lists = codes(np.bincount(of_row[met], marks[met]))
        return Points(self.level[first], self.person[first], lists, value, trials, of_row)

    @cached_property
    def means(self) -> Floats:
        """Of the participants' means, at each level."""
        return mean_by(self.points.level, self.points.value)

    @cached_property
    def distance(self) -> Floats:
        """How far each level's rate lies past the threshold: (e − N / ln N) / N."""
        limits = np.array([threshold(int(n)) for n in self.types])
        return np.asarray((self.exceptions - limits) / self.types, np.float64)

    @property
    def beyond(self) -> NDArray[np.bool_]:
        return self.distance > 0

    @cached_property
    def lists(self) -> str:
        """How lists were shared: `unknown`, `one a level`, `several` or `own`."""
        points, levels = self.points, len(self.types)
        cells = codes(points.level, points.list).max() + 1
        if not points.list.any():
            return UNKNOWN
        if cells == levels:
            return ONE
        return OWN if cells >= min(_MANY_LISTS * levels, len(points.level) / 1.5) else SEVERAL

    @property
    def has_trials(self) -> bool:
        """Whether most participants are known by more than one number at a level."""
        return bool(np.median(self.points.trials) > 1)

    @cached_property
    def fit(self) -> MixedFit | None:
        """The mixed model, with an intercept for each factor that can be estimated, if any."""
        points = self.points
        units = self.trials.sum() if self.binomial else len(self.level)
        candidates = {"participant": self.person}
        if self.person.max() + 1 < len(points.level):
            candidates["participant by level"] = points.of_row
        if self.lists in (SEVERAL, OWN) and _is_shared(self.list, self.person):
            candidates["list"] = self.list
        if 0 < self.item.max() < _MOST_ITEMS and _is_shared(self.item, self.person):
            candidates["item"] = self.item
        factors = {name: own for name, own in candidates.items() if own.max() + 1 < units}
        sizes = sorted(own.max() + 1 for own in factors.values())
        if not sizes or sum(sizes[:-1]) > _MOST_CROSSED:
            return None
        if not self.binomial:
            return fit_normal(self.value, self.level, factors)
        alike = codes(self.level, *factors.values())
        first = first_rows(alike)
        successes, trials = (
            np.asarray(np.bincount(alike, counts), np.float64)
            for counts in (self.value * self.trials, self.trials)
        )
        factors = {name: own[first] for name, own in factors.items()}
        return fit_binomial(successes, trials, self.level[first], factors)


def codes(*columns: NDArray[Any]) -> Codes:
    """Number the distinct combinations of values from 0, in ascending order."""
    numbers = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        own, values = pd.factorize(column, sort=True)
        numbers = pd.factorize(numbers * len(values) + own, sort=True)[0]
    return numbers


def _is_shared(factor: Codes, person: Codes) -> bool:
    """Whether a factor's values are mostly met by more than one participant."""
    return bool(codes(factor, person).max() + 1 >= 1.5 * (factor.max() + 1))


def _sharing_items(point: Codes, item: Codes) -> Codes:
    """Each row's list, where lists are the sets of items that have nothing in common."""
    start, size = point.max() + 1, point.max() + item.max() + 2
    links = sparse.coo_array((np.ones(len(point)), (point, start + item)), (size, size))
    return codes(connected_components(links, directed=False)[1][point])
