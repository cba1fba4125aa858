"""Learners against people's published means, by the comparison that `compare` makes of trials."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from wuglab.analysis.arrays import Floats
from wuglab.analysis.ceiling import Grouping
from wuglab.analysis.held_out import fit
from wuglab.analysis.likelihoods import Accuracies
from wuglab.analysis.ranking import Ranking, rank
from wuglab.analysis.responses import Prediction, Responses

_ANY_SD = 0.02
"""Equal spreads make the fit one of least squares, whatever they are."""


class Published(NamedTuple):
    """One group's accuracies against the variants that have a result for each of them."""

    group: str
    distances: "pd.Series[float]"
    """Variant → root-mean-square distance from the means once a lapse is fitted, least first."""
    guessing: float
    """The distance of one half."""
    ranking: Ranking | None
    """If every mean has its `n` and `sd`. Its learners are the variants' numbers."""


def against_published(
    matched: pd.DataFrame, people: pd.DataFrame, graded: Collection[int]
) -> list[Published]:
    """`matched` has each `variant`'s mean `value`, from `low` to `high`, for each `row` of people.

    A `graded` variant has a temperature, which would blow noise up into a prediction. So for the
    ranking, a mean of its that is not clearly different from one half counts as one half.
    """
    noise = matched["variant"].isin(graded) & (matched["low"] <= 0.5) & (matched["high"] >= 0.5)
    matched = matched.assign(clear=matched["value"].mask(noise, 0.5))
    given = people.reset_index(drop=True).reindex(columns=["accuracy", "n", "sd"]).astype(float)
    found = []
    for group, rows in matched.groupby("group", sort=False):
        values = rows.pivot(index="row", columns="variant", values="value")
        means = given.loc[values.index].dropna(subset="accuracy")
        values = values.loc[means.index].dropna(axis=1)
        if values.empty:
            continue
        accuracy = means["accuracy"].to_numpy()
        alone = _participants(accuracy, np.ones(len(means)), np.full(len(means), _ANY_SD))
        distances = values.apply(lambda own, alone=alone: _distance(alone, own.to_numpy()))
        ranking = None
        if means.notna().all(axis=None):
            clear = rows.pivot(index="row", columns="variant", values="clear").loc[values.index]
            predictions = {
                str(variant): Prediction.of_probabilities(clear[variant], variant in graded)
                for variant in values
            }
            responses = _participants(*means.to_numpy().T)
            ranking = rank(responses, predictions, Grouping(np.arange(len(means))))
        guessing = float(np.sqrt(np.mean((accuracy - 0.5) ** 2)))
        found.append(Published(str(group), distances.sort_values(kind="stable"), guessing, ranking))
    return found


def _distance(means: Responses, predicted: Floats) -> float:
    fitted = fit(Accuracies(means, Prediction.of_probabilities(predicted)))
    return float(np.sqrt(np.mean((fitted.expected - means.answers)[:, 0] ** 2)))


def _participants(means: Floats, sizes: Floats, sds: Floats) -> Responses:
    """Stand-in participants with exactly each mean and SD, which is all that the fit reads."""
    accuracies = []
    for mean, n, sd in zip(means, sizes.astype(int), sds, strict=True):
        z = ndtri((np.arange(n) + 0.5) / n)
        accuracies.append(mean + sd * z / (z.std(ddof=1) if n > 1 else 1))
    own, cell = np.concatenate(accuracies), np.repeat(np.arange(len(means)), sizes.astype(int))
    answers = np.column_stack([own, 1 - own])
    return Responses("accuracy", np.arange(len(own)), cell, answers, len(means), sd=sds)
