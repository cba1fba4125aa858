"""Fits, which are trained once, and trials, each of which reads a fit in one way."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from wuglab.core.seeds import digest, seed_from, text_digest
from wuglab.design.experiment import Experiment
from wuglab.design.model import DataSet
from wuglab.design.stimuli import Stimuli, StringStimuli, make_stimuli
from wuglab.learners.protocols import Costs
from wuglab.learners.sources import users_code
from wuglab.sweep.given import Materials
from wuglab.sweep.variants import Variant

if TYPE_CHECKING:
    from wuglab.sweep.searches import Search

_SECONDS_TO_DRAW_A_SYMBOL = 1.5e-6
_SECONDS_OF_AN_UNKNOWN_LEARNER = 0.05
_LEAST_SECONDS = 1e-9


class Trial(NamedTuple):
    """One variant on one condition with one seed: what is stored, and a row for each test set."""

    id: str
    """A digest of the fit's id, the way of scoring and how far training has gone."""
    fit: str
    """A digest of the design, the condition, the seeds, and the learner's version and settings."""
    variant: Variant
    data: DataSet
    repetitions: int
    initialisation: int
    after: int
    """The repetitions that the learner has heard when it is tested."""
    search: "Search | None" = None
    """The search that chose it, if one did."""

    @property
    def learner_seed(self) -> int:
        """Shared by all variants, so that a swept setting is all that differs between them."""
        return seed_from("learner", self.data, self.repetitions, self.initialisation)


class Fit(NamedTuple):
    """The unit of work: one model to train, and the trials that read it."""

    trials: Sequence[Trial]
    cost: float
    """Rough seconds on one core."""

    @property
    def first(self) -> Trial:
        """It has the data, the seed and the training settings of them all."""
        return self.trials[0]


def trials_of(
    design: Materials, variant: Variant, conditions: Iterable[tuple[DataSet, int]]
) -> Iterator[Trial]:
    """A variant's trials on some data sets, each with its number of repetitions."""
    training, scoring = (
        digest(design.digest, variant.training_digest),
        digest(variant.test_settings),
    )
    for (data, repetitions), n in product(conditions, range(1, variant.initialisations + 1)):
        fit = text_digest(f"{training} {tuple(data)!a} {repetitions} {n}")
        for after in variant.test_after or [repetitions]:
            if after <= repetitions:
                trial = text_digest(f"{fit} {scoring} {after}")
                yield Trial(trial, fit, variant, data, repetitions, n, after)


def fits_of(experiment: Experiment, trials: Iterable[Trial]) -> list[Fit]:
    """The fits that some trials need. A learner that runs under two names is fitted once."""
    shape = Shape.of(make_stimuli(experiment.design, experiment.data_sets[0]))
    shared: dict[str, dict[str, Trial]] = {}
    for trial in trials:
        shared.setdefault(trial.fit, {}).setdefault(trial.id, trial)
    built = cache(Variant.build)

    @cache
    def cost(variant: Variant, types: int, repetitions: int, tests: int) -> float:
        return shape.drawing(types) + shape.learning(built(variant), types, repetitions, tests)

    groups = (list(group.values()) for group in shared.values())
    return [Fit(g, cost(g[0].variant, g[0].data.types, g[0].repetitions, len(g))) for g in groups]


class Shape(NamedTuple):
    """The measures of some stimuli from which the cost of others like them is estimated."""

    tokens_a_type: float
    length: float
    test_items: int

    @classmethod
    def of(cls, stimuli: Stimuli) -> "Shape":
        tested = sum(map(len, stimuli.tests.values()))
        if not isinstance(stimuli, StringStimuli):
            return cls(1, fmean(len(word.stem) for word in stimuli.lexicon.words), tested)
        length = fmean(len(item.symbols) for item in stimuli.training.items)
        return cls(fmean(stimuli.training.frequencies or [1]), length, 2 * tested)

    def drawing(self, types: int) -> float:
        return 3e-4 + _SECONDS_TO_DRAW_A_SYMBOL * self.length * (types + self.test_items)

    def learning(self, learner: Any, types: int, repetitions: int, tests: int = 1) -> float:
        tokens = round(types * self.tokens_a_type) * repetitions
        if isinstance(learner, Costs) and callable(learner.cost):
            with users_code(f"{type(learner).__name__}.cost(tokens, length, test_items) failed"):
                seconds = learner.cost(tokens, self.length, tests * self.test_items)
                return max(_LEAST_SECONDS, float(seconds))
        return _SECONDS_OF_AN_UNKNOWN_LEARNER + self.drawing(types)
