"""Planners, which say what to run next."""

from collections.abc import Callable, Iterator, Sequence

from wuglab.design.experiment import Experiment
from wuglab.sweep.fits import Trial, trials_of
from wuglab.sweep.searches import Chooser, Measured, advance, searches_of
from wuglab.sweep.variants import Variant

Planner = Callable[[Experiment, Sequence[Variant], Measured], Iterator[list[Trial]]]
"""Yields the trials of each round. When it is resumed, the earlier rounds have been run.

It must propose the same trials whenever it sees the same results. An interrupted sweep then goes
on by planning its rounds again, in which the stored trials cost nothing.
"""


def grid(
    experiment: Experiment, variants: Sequence[Variant], measured: Measured | None = None
) -> Iterator[list[Trial]]:
    """One round, of every variant on every condition."""
    design, conditions = experiment.design, experiment.conditions
    yield [trial for variant in variants for trial in trials_of(design, variant, conditions)]


def searching(
    choose: Chooser, experiment: Experiment, variants: Sequence[Variant], measured: Measured
) -> Iterator[list[Trial]]:
    """The grid, then a round for each step of the searches, which all advance together.

    The first round takes in every step that stored results already settle.
    """
    design, searches = experiment.design, searches_of(experiment, variants)
    trials = next(grid(experiment, variants))
    trials += [trial for search in searches for trial in search.trials(design, search.points)]
    yield trials + advance(design, searches, measured, choose)
    while trials := advance(design, searches, measured, choose):
        yield trials
