"""One group of people against the learners: the ranking, the ceiling, and the means to plot."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from wuglab.analysis.arrays import Floats, Ints, numbered, totals
from wuglab.analysis.ceiling import Grouping, gain
from wuglab.analysis.intervals import wilson
from wuglab.analysis.ranking import Ranking, rank
from wuglab.analysis.responses import Prediction, Responses

Record = dict[str, Any]


class CellKind(NamedTuple):
    """Cells whose answers are averaged together."""

    condition: str
    items: str
    """Of single items: `rule` or `other` or, where that is unknown, how most learners rate them."""


@dataclass(frozen=True)
class Group:
    """The arrays have an entry for each cell."""

    name: str
    responses: Responses
    predictions: Mapping[str, Prediction]
    kind: Ints
    kinds: Sequence[CellKind]
    item: Ints
    guess: Floats
    """The chance of the first option in an even guess."""
    told: bool
    """Whether it is known which items follow the rule."""

    @property
    def _by_kind(self) -> Grouping:
        items = np.unique([kind.items for kind in self.kinds], return_inverse=True)[1]
        return Grouping(self.kind, self.responses.task in ("judgement", "value"), items[self.kind])

    @cached_property
    def ranking(self) -> Ranking:
        return rank(self.responses, self.predictions, self._by_kind)

    @cached_property
    def ceiling(self) -> float:
        """The log-likelihood that the best learner reaches with other people's answers to help."""
        best = self.ranking.learners[0]
        groupings = [self._by_kind, Grouping(self.item, within=True)]
        gained = max(gain(self.responses, best.fitted, groupings), self.ranking.misfit)
        return max(best.log_likelihood + gained, self.chance)

    @property
    def chance(self) -> float:
        return float(self.ranking.guessing.held_out.sum())

    def record(self) -> Record:
        """JSON values."""
        ranking, room = self.ranking, self.ceiling - self.chance
        is_explicable = ranking.verdict not in ("chance", "too few")
        learners = [
            {
                "learner": each.learner,
                "log_likelihood": each.log_likelihood,
                "difference": each.difference,
                "se": each.se,
                "over_chance": each.over_chance,
                "over_chance_se": each.over_chance_se,
                "explained": max(0.0, each.over_chance / room) if is_explicable else None,
                "parameters": each.parameters,
            }
            for each in ranking.learners
        ]
        return {
            "group": self.name,
            "winner": ranking.winner,
            "tied": ranking.tied,
            "verdict": ranking.verdict,
            "alike": ranking.alike,
            "task": self.responses.task,
            "participants": self.responses.participants,
            "answers": int(self.responses.trials.sum()),
            "chance": self.chance,
            "ceiling": self.ceiling,
            "learners": learners,
        }

    def means(self) -> list[Record]:
        """For each kind of cell and learner: people's mean and 95% interval, and the learner's.

        All are means of participants' means. `predicted` is before lapses, temperature and biases.
        """
        responses = self.responses
        unit, rows = numbered(responses.participant, self.kind[responses.cell])
        present, kind = np.unique(self.kind[responses.cell[rows]], return_inverse=True)
        people = np.bincount(kind)

        def averaged(of_rows: Floats) -> tuple[Floats, Floats]:
            sums = totals(unit, np.column_stack([of_rows, responses.trials]), len(rows))
            own = sums[:, 0] / sums[:, 1]
            return own, np.bincount(kind, own) / people

        def of_cells(values: Floats) -> Floats:
            return averaged(values[responses.cell] * responses.trials)[1]

        own, mean = averaged(responses.answers[:, 0])
        variance = np.bincount(kind, (own - mean[kind]) ** 2) / np.maximum(people - 1, 1) / people
        errors = stdtrit(people - 1, 0.975)
        low, high = (mean + sign * errors * np.sqrt(variance) for sign in (-1, 1))
        if responses.task != "value":
            trials = np.bincount(kind[unit], responses.trials).astype(float)
            low, high = wilson(mean, _effective_size(mean, variance, people, trials), errors)
        kinds = [self.kinds[number] for number in present.tolist()]
        order = sorted(range(len(kinds)), key=lambda at: _natural(kinds[at]))
        records = []
        for each in self.ranking.learners:
            prediction = self.predictions[each.learner]
            unfitted = np.full(responses.cells, np.nan)
            if prediction.evidence.shape[1] > 1 and not prediction.graded:
                unfitted = prediction.of_first(self.guess)
            columns = {"participants": people, "people": mean, "low": low, "high": high}
            columns |= {
                "predicted": of_cells(unfitted),
                "fitted": of_cells(each.fitted.expected[:, 0]),
            }
            records += [
                {"group": self.name, "learner": each.learner, **kinds[at]._asdict()}
                | {name: column[at].item() for name, column in columns.items()}
                for at in order
            ]
        return records


def _effective_size(share: Floats, variance: Floats, people: Ints, trials: Floats) -> Floats:
    """The number of independent answers that would give a share this variance.

    It is at most the trials. People who all gave one answer count once each.
    """
    binomial = share * (1 - share)
    size = np.minimum(binomial / np.maximum(variance, 1e-12), trials)
    return np.where(binomial > 0, size, people)


def _natural(kind: CellKind) -> tuple[list[Any], str]:
    """`e2` comes before `e10`."""
    parts = re.split(r"(\d+(?:\.\d+)?)", kind.condition)
    return [float(part) if at % 2 else part for at, part in enumerate(parts)], kind.items
