"""Searches, which choose each of their conditions from the results of their earlier ones."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wuglab.core.schema import RATES
from wuglab.core.seeds import digest
from wuglab.design.experiment import Experiment
from wuglab.design.model import Design
from wuglab.design.search_ranges import SearchRange
from wuglab.sweep.fits import Trial, trials_of
from wuglab.sweep.variants import Variant

if TYPE_CHECKING:
    import pandas as pd

Measured = Callable[[Trial], Mapping[str, Mapping[str, float]] | None]
"""A trial's measures on each test set, or None if it has no result."""
Chooser = Callable[["pd.DataFrame", Sequence[SearchRange]], list[list[int]]]
"""The next points in each range, or none, from the results in it so far.

Beside its measures a result has `search`, the position of its range; `series`, `point`, `seed` and
`initialisation`.
"""


@dataclass(eq=False)
class Search:
    """One range, searched for variants that share their fits. All their series share its points."""

    id: str
    range: SearchRange
    variants: Sequence[Variant]
    points: list[int] = field(default_factory=list)
    """In the order in which they were chosen."""
    finished: bool = False

    def trials(self, design: Design, points: Iterable[int]) -> list[Trial]:
        conditions = [each for point in points for each in self.range.conditions(design, point)]
        trials = (t for variant in self.variants for t in trials_of(design, variant, conditions))
        return [trial._replace(search=self) for trial in trials]

    @property
    def points_left(self) -> int:
        """The most that may yet be chosen."""
        most = min(self.range.limit, self.range.high - self.range.low + 1)
        return 0 if self.finished else most - len(self.points)

    def trials_left(self, design: Design) -> int:
        """The most that those points would add."""
        return self.points_left * len(self.trials(design, self.points[:1]))


def searches_of(experiment: Experiment, variants: Sequence[Variant]) -> list[Search]:
    """Each search with its first points, which are the ends of its range."""
    sharing = defaultdict(list)
    for variant in variants:
        sharing[variant.training_digest].append(variant)
    searches = []
    for training, alike in sharing.items():
        reading = [(v.name, v.test_settings, v.test_after, v.initialisations) for v in alike]
        for each in experiment.searches:
            name = digest(experiment.design.digest, training, reading, each)
            searches.append(Search(name, each, alike, sorted({each.low, each.high})))
    return searches


def searches_in(trials: Iterable[Trial]) -> list[Search]:
    return list(dict.fromkeys(trial.search for trial in trials if trial.search))


def advance(
    design: Design, searches: Sequence[Search], measured: Measured, choose: Chooser
) -> list[Trial]:
    """Take each search as far as its results allow, and return the trials that this adds.

    A search waits for a trial that has failed. To go round it would make the later points depend on
    the failure, and waste their models once the trial succeeds.
    """
    added: list[Trial] = []
    while True:
        ready = {
            s: rows for s in searches if not s.finished and (rows := _rows(design, s, measured))
        }
        if not ready:
            return added
        import pandas as pd

        table = [row | {"search": n} for n, rows in enumerate(ready.values()) for row in rows]
        chosen = choose(pd.DataFrame(table), [search.range for search in ready])
        for search, points in zip(ready, chosen, strict=True):
            search.points += points
            search.finished = not points
            added += search.trials(design, points)
        searches = list(ready)


def _rows(design: Design, search: Search, measured: Measured) -> list[dict[str, object]]:
    """A search's results at each model's last test, or none unless all its trials have theirs."""
    rows: list[dict[str, object]] = []
    for trial in search.trials(design, search.points):
        if (tests := measured(trial)) is None:
            return []
        if any(trial.after < later <= trial.repetitions for later in trial.variant.test_after):
            continue
        place = {
            "point": trial.data.exceptions if search.range.axis == RATES else trial.data.types,
            "seed": trial.data.seed,
            "initialisation": trial.initialisation,
        }
        variant = search.variants.index(trial.variant)
        rows += [{**own, **place, "series": f"{variant} {test}"} for test, own in tests.items()]
    return rows
