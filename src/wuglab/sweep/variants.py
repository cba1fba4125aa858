"""The learners of an experiment: one variant for each combination of a table's settings."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from wuglab.core.errors import InputError, blaming, choices
from wuglab.core.records import Item
from wuglab.core.seeds import digest
from wuglab.core.settings import Section, checked
from wuglab.design.experiment import Experiment
from wuglab.design.grid import check_trial_count, extremes
from wuglab.design.schema import MAX_TRIALS
from wuglab.design.stimuli import StringStimuli, make_stimuli
from wuglab.learners import registry
from wuglab.learners.data_files import DataFiles
from wuglab.learners.protocols import Checks, Locates, Resolves, Stacks, Traits, trains_in_epochs
from wuglab.learners.sources import Source, users_code
from wuglab.sweep.examples import examples_of
from wuglab.sweep.later_settings import identifying

Table = Mapping[str, Sequence[Any]]
"""A learner's setting → its values."""


@dataclass(frozen=True, eq=False)
class Variant:
    """A learner with one value for each of its settings."""

    name: str
    source: Source
    fingerprint: str
    """A built-in learner's name and version, or a digest of a user's code."""
    asked: Mapping[str, Any]
    """Every setting, as the experiment gives it or by default."""
    resolved: Mapping[str, Any]
    """What those that depend on the machine, such as `precision = "auto"`, stand for."""
    native: Mapping[str, Any]
    """What they would stand for in a new folder."""
    initialisations: int
    test_after: Sequence[int]
    traits: Traits
    stacks: bool
    data_files: DataFiles
    located: Mapping[str, Any] = field(default_factory=dict)
    """The present state of what it reads, such as a model, by a path from `folder`."""
    folder: Path = Path()

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {**self.asked, **self.resolved, **self.located}

    @cached_property
    def test_settings(self) -> dict[str, Any]:
        return {key: v for key, v in self.settings.items() if key in self.traits.test_settings}

    @cached_property
    def training_digest(self) -> str:
        """The same for variants that can share a fit."""
        training = {key: v for key, v in self.settings.items() if key not in self.test_settings}
        return digest(self.fingerprint, identifying(self.fingerprint, training))

    def build(self) -> Any:
        learner = self.source.load()(**deepcopy(self.settings))
        if self.located:
            learner.locate(self.folder)
        return learner


class _Common(Section):
    """The keys that are the sweep's, in any learner's table."""

    initialisations: int = Field(ge=1, le=MAX_TRIALS)
    test_after: list[Annotated[int, Field(ge=0)]]


def variants_of(
    experiment: Experiment, device: str = "cpu", kept: Mapping[str, Any] | None = None
) -> list[Variant]:
    """Every variant, in the order of the results, with its settings and the stimuli checked.

    Settings that depend on the machine are resolved for `device`, unless `kept` has their value.
    """
    kind: registry.Kind = "inflector" if experiment.design.inflects else "scorer"
    with blaming(experiment.name):
        if not experiment.learners:
            raise InputError(
                "learners is missing. Add a table such as [learners.tolerance]. "
                + choices("", registry.BUILT_IN[kind])
            )
        repetitions = {count for _, count in experiment.conditions}
        variants = variants_from(
            experiment.learners, kind, experiment.folder, repetitions, device, kept
        )
        each = sum(v.initialisations * max(1, len(v.test_after)) for v in variants)
        searched = sum((search.limit - 2) * search.seeds for search in experiment.searches)
        check_trial_count(each * (len(experiment.conditions) + searched))
        _check_stimuli(experiment, variants, max(repetitions))
    return variants


def variants_from(
    tables: Mapping[str, Table],
    kind: registry.Kind,
    folder: Path,
    repetitions: Collection[int],
    device: str = "cpu",
    kept: Mapping[str, Any] | None = None,
) -> list[Variant]:
    """The distinct variants of each learner's table, with their settings checked."""
    variants: list[Variant] = []
    for name, table in tables.items():
        check_trial_count(math.prod(map(len, table.values())))
        with blaming(f"learners.{name}"):
            found = _variants(name, dict(table), kind, folder, repetitions, device, kept or {})
            variants += {digest(variant.asked): variant for variant in found}.values()
    return variants


def _variants(
    name: str,
    table: dict[str, Sequence[Any]],
    kind: registry.Kind,
    folder: Path,
    repetitions: Collection[int],
    device: str,
    kept: Mapping[str, Any],
) -> Iterator[Variant]:
    reference = _single(table, "class", name)
    if not isinstance(reference, str | type):
        raise InputError(f'class is {reference!r}, but should be text such as "model.py:Model".')
    common = {"initialisations": _single(table, "initialisations", 1)}
    options = checked(_Common, common | {"test_after": table.pop("test_after", [])})
    source = registry.find(reference, kind, folder)
    learner, fingerprint = source.load(), registry.fingerprint(source)
    if options.test_after:
        _check_test_after(repetitions, learner, options.test_after)
    stacks = issubclass(learner, Stacks)
    if device == "auto":
        device = learner.devices(device)[0] if issubclass(learner, Stacks) else "cpu"
    for settings in combinations(table):
        asked = registry.complete_settings(learner, settings)
        here = learner(**asked).resolve(device) if issubclass(learner, Resolves) else {}
        named = {} if registry.is_built_in(source) else asked
        yield Variant(
            name,
            source,
            fingerprint,
            asked,
            {key: kept.get(key, value) for key, value in here.items()},
            here,
            options.initialisations,
            sorted(set(options.test_after)),
            Traits.of(learner),
            stacks,
            DataFiles.named_in(named, folder),
            learner(**asked).locate(folder.absolute()) if issubclass(learner, Locates) else {},
            folder.absolute(),
        )


def combinations(table: Table) -> Iterator[dict[str, Any]]:
    """Each setting's values crossed with the others'. `together` lists tables that vary as one."""
    for values in product(*table.values()):
        settings = dict(zip(table, values, strict=True))
        together = settings.pop("together", {})
        if not isinstance(together, Mapping):
            raise InputError(
                f"together has {together!r}, but should list tables of settings, such as "
                "[{ layers = 2, hidden = 64 }, { layers = 8, hidden = 256 }]."
            )
        if twice := together.keys() & settings.keys():
            raise InputError(f"{min(twice)} is set both by itself and in together. Keep one.")
        yield settings | dict(together)


def _single(table: dict[str, Sequence[Any]], key: str, default: Any) -> Any:
    values = table.pop(key, [default])
    if len(values) > 1:
        raise InputError(f"{key} is {list(values)}, but takes one value.")
    return values[0]


def _check_test_after(
    repetitions: Collection[int], learner: type, test_after: Sequence[int]
) -> None:
    if not trains_in_epochs(learner):
        raise InputError(
            "test_after applies to a learner that trains in epochs, such as babyberta. "
            "For this one, give sweep.repetitions several values."
        )
    for pick in (max, min):
        if pick(test_after) > pick(repetitions):
            raise InputError(
                f"test_after asks for a test after {pick(test_after):,} repetitions, but "
                f"sweep.repetitions is {pick(repetitions):,}. Raise the one or lower the other."
            )


def _check_stimuli(experiment: Experiment, variants: Sequence[Variant], repetitions: int) -> None:
    """Let each learner refuse the extreme data sets, or any listed item, before work starts."""
    design = experiment.design
    built = ((variant.name, variant.build()) for variant in variants)
    checkers = [(name, it) for name, it in built if isinstance(it, Checks) and callable(it.check)]
    if not checkers:
        return
    generators = () if design.inflects else design.generators()
    listed = [Item(side, source=each.source) for each in generators for side in each.listed]
    for data in extremes(experiment.data_sets):
        stimuli = make_stimuli(design, data)
        tested: Sequence[Any]
        if isinstance(stimuli, StringStimuli):
            tested = [*listed, *stimuli.test_items()]
        else:
            tested = [word for words in stimuli.tests.values() for word in words]
        for name, learner in checkers:
            with blaming(f"learners.{name}"), users_code("check(training, test_items) failed"):
                learner.check(examples_of(stimuli, repetitions), list(tested))
