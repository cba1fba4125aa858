"""Whether a learner shows the differences between conditions that people showed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wuglab.analysis.estimates import t_margin

ASSUMED_DIFFERENCE = 0.1
"""People's difference where their result is no share, as with looking times."""
CRITERION = (
    "A learner matches a difference if its own has the same direction, is at least half as large "
    "as people's, and has a 95% interval over data sets that excludes zero. Where people's result "
    f"is not a share, their difference is taken as {ASSUMED_DIFFERENCE:g}. A lack of a difference "
    "is set against a named difference of the same study: a learner matches it if it matches that "
    "difference, and shows less than half as much here. A learner that prefers nothing therefore "
    "matches no lack."
)
_DIGITS = 10
"""Rounding keeps a difference that is exactly on a limit from falling a hair short."""

Side = frozenset[int] | float
"""Some conditions, by their numbers within the study, or a fixed share."""


class Contrast(NamedTuple):
    """A difference `first - second`, or with `unlike` the lack of one."""

    name: str
    first: Side
    second: Side
    people: float | None
    """People's difference, if their results are shares."""
    unlike: str | None = None

    @property
    def needed(self) -> float:
        """The least difference that matches people's."""
        return (ASSUMED_DIFFERENCE if self.people is None else self.people) / 2


def judge(contrasts: Sequence[Contrast], values: pd.DataFrame) -> list[dict[str, Any]]:
    """For each contrast, a learner's `difference`, from `low` to `high`, and whether it `matched`.

    `values` has a row for each seed, and a column for each condition that the learner could
    take. The interval is Student's, over the seeds' differences. See `CRITERION`.

    >>> values = pd.DataFrame({0: [0.9, 0.8, 0.85], 1: [0.5, 0.5, 0.5]})
    >>> learned = Contrast("learned", frozenset({0}), 0.5, people=0.4)
    >>> lost = Contrast("lost", frozenset({1}), 0.5, people=0.0, unlike="learned")
    >>> [row["matched"] for row in judge([learned, lost], values)]
    [True, True]
    """
    rows = {contrast.name: _difference(contrast, values) for contrast in contrasts}
    for contrast in sorted(contrasts, key=lambda each: each.unlike is not None):
        row = rows[contrast.name]
        if contrast.unlike is None:
            large = round(row["difference"] - contrast.needed, _DIGITS) >= 0
            row["matched"] = large and round(row["low"], _DIGITS) > 0
        else:
            other = rows[contrast.unlike]
            small = round(other["difference"] / 2 - abs(row["difference"]), _DIGITS) > 0
            row["matched"] = other["matched"] and small
    return list(rows.values())


def _difference(contrast: Contrast, values: pd.DataFrame) -> dict[str, Any]:
    """The mean difference and its interval; NaN unless every seed has every condition."""

    def level(side: Side) -> Any:
        if isinstance(side, float):
            return side
        return values.reindex(columns=sorted(side)).mean(axis=1, skipna=False)

    each = level(contrast.first) - level(contrast.second)
    mean = float(each.mean(skipna=False))
    margin = float(t_margin([each.std()], [len(each)])[0]) if len(each) > 1 else np.nan
    return {"difference": mean, "low": mean - margin, "high": mean + margin}


def best_without(study: str, matched: Mapping[str, Mapping[str, int]]) -> str:
    """The variant that matches most contrasts in all studies but one. Of equals, the first.

    `matched` is variant → study → its contrasts matched.

    >>> best_without("a", {"low": {"a": 3, "b": 0}, "high": {"a": 0, "b": 1}})
    'high'
    """
    return max(matched, key=lambda name: sum(n for s, n in matched[name].items() if s != study))
