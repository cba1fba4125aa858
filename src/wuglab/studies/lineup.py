"""The learners on a scoreboard, each with one table of settings for strings and stems alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, get_args

from pydantic import Field

from wuglab.api.entrants import TOLD, label_of
from wuglab.api.learner_tables import (
    Learners,
    LearnerTable,
    classes_of,
    learner_tables,
    setting_names,
)
from wuglab.core.errors import blaming
from wuglab.core.settings import Section, checked
from wuglab.design.grid import check_trial_count
from wuglab.design.schema import MAX_TRIALS
from wuglab.learners.protocols import HasPrior, Traits
from wuglab.learners.registry import Kind, file_of
from wuglab.sweep.variants import combinations, variants_from

QUICK = (*TOLD, "ngram", "chunks", "bayes", "hybrid", "frank2008")
_SHAPED_BY = {"tolerance": ["schuler"]}
"""Its answer where no rule is productive was designed with that study in view."""
_KINDS = get_args(Kind)


class _Own(Section):
    """The keys of a learner's table that are the scoreboard's."""

    seeds: int = Field(ge=2, le=MAX_TRIALS)
    calibrated: list[str]


@dataclass(frozen=True)
class Entrant:
    """A learner, and every choice of settings that its table allows."""

    name: str
    reference: str | type
    classes: Mapping[Kind, type]
    """What it is for strings, for stems, or for both."""
    variants: Mapping[str, dict[str, Any]]
    """Label → settings. Of several, each study gets the one that does best on the others."""
    seeds: int
    calibrated: Sequence[str]
    """The studies whose results were in view when it was designed or set."""

    @property
    def has_prior(self) -> bool:
        """Whether it knew something before it heard a list, which may match contrasts alone."""
        exposed = any(settings.get("exposure") != "none" for settings in self.variants.values())
        return exposed and any(issubclass(each, HasPrior) for each in self.classes.values())

    def told_the_rule(self, kind: Kind) -> bool:
        return kind in self.classes and Traits.of(self.classes[kind]).told_the_rule

    def table(self, label: str, kind: Kind) -> dict[str, list[Any]]:
        """A variant as `[learners.NAME]`, without the settings that only its other kind has."""
        known = set().union(*map(setting_names, self.classes.values()))
        others = known - setting_names(self.classes[kind])
        settings = self.variants[label] | {"class": self.reference}
        return {key: [value] for key, value in settings.items() if key not in others}


def line_up(learners: Learners, settings: Mapping[str, Any], seeds: int) -> list[Entrant]:
    """Every learner, with all of its settings checked."""
    tables = learner_tables(learners or QUICK, settings, _KINDS)
    entrants = [_entrant(name, table, seeds) for name, table in tables.items()]
    for entrant in entrants:
        for label, kind in product(entrant.variants, entrant.classes):
            variants_from({entrant.name: entrant.table(label, kind)}, kind, Path(), [1])
    return entrants


def _entrant(name: str, table: LearnerTable, seeds: int) -> Entrant:
    classes, axes = classes_of(name, table, _KINDS), dict(table.axes)
    reference, counts = axes.pop("class", [name])[0], axes.pop("seeds", [seeds])
    axes.pop("test_after", None)  # People are compared with the learner at the end of its list.
    shaped = [*_SHAPED_BY.get(reference, ()), *filter(None, axes.pop("calibrated", ()))]
    with blaming(name):
        own = checked(_Own, {"seeds": counts if counts[1:] else counts[0], "calibrated": shaped})
        check_trial_count(own.seeds * math.prod(map(len, axes.values())))
    options = list(combinations(axes))
    variants = {label_of(name, settings, options): settings for settings in options}
    return Entrant(name, _placed(reference, table.folder), classes, variants, own.seeds, shaped)


def _placed(reference: str | type, folder: Path) -> str | type:
    """A reference to a class in a user's file, made absolute so that any study can find it."""
    if isinstance(reference, type) or ":" not in reference:
        return reference
    module, _, name = reference.rpartition(":")
    path = file_of(module, folder)
    return f"{path.absolute()}:{name}" if path.is_file() else reference
