"""An experiment file as the scoreboard reads it: its conditions, people's results and contrasts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from wuglab.analysis.comparison import has_value
from wuglab.analysis.contrasts import Contrast, Side
from wuglab.core.errors import InputError, blaming, choices
from wuglab.design.contrasts import ContrastSection
from wuglab.design.experiment import Experiment, load_experiment
from wuglab.design.model import DataSet
from wuglab.design.schema import PeopleSection
from wuglab.studies.catalogue import experiment_path, experiments

STUDIES = (
    *("marcus", "gerken", "gomez", "shi-emond", "meulemans", "mccoy", "frank-2010", "linzen"),
    *("schuler", "schuler-chen", "hernandez", "jarosz"),
)
"""The built-in experiments that have contrasts: strings, then stems."""


@dataclass(frozen=True)
class ContrastStudy:
    name: str
    experiment: Experiment
    conditions: pd.DataFrame
    """Row i holds the test set and the design's settings of condition i."""
    people: Sequence[tuple[PeopleSection, frozenset[int]]]
    """Each human result, with the conditions that it belongs to."""
    contrasts: Sequence[Contrast]
    contrasted: frozenset[tuple[DataSet, int]]
    """The first seed's data sets, with their repetitions, that some contrast needs."""

    @cached_property
    def labels(self) -> list[str]:
        """Each condition in words: its language, and what tells it from that language's others."""
        table = self.conditions.drop(columns="exception_rate")
        languages = table.pop("language") if "language" in table else pd.Series("", table.index)
        varying = table.groupby(languages).transform("nunique") > 1
        settings = table.astype(str).radd([f"{key} = " for key in table]).where(varying, "")
        rows = zip(languages, settings.to_numpy(), strict=True)
        return [", ".join(filter(None, [language, *row])) or "all" for language, row in rows]

    def numbers(self, results: pd.DataFrame) -> list[int]:
        """The condition of each row of a sweep's results."""
        keys = list(self.conditions.columns.drop("exception_rate"))
        places = {tuple(row): n for n, row in enumerate(self.conditions[keys].to_numpy())}
        return [places[tuple(row)] for row in results[keys].to_numpy()]


def load_studies(sources: str | Path | Sequence[str | Path]) -> list[ContrastStudy]:
    """The studies that some names and files stand for. `all`, or nothing, is every built-in one."""
    paths: dict[str, Path] = {}
    for source in [sources] if isinstance(sources, str | Path) else sources or ["all"]:
        for path in _paths(source):
            if (first := paths.setdefault(path.stem, path)).resolve() != path.resolve():
                raise InputError(f"{first} and {path} are both the study {path.stem}. Rename one.")
    return [_study(name, load_experiment(path)) for name, path in paths.items()]


def _paths(source: str | Path) -> list[Path]:
    if isinstance(source, Path) or source.lower().endswith(".toml"):
        return [Path(source)]
    if source != "all" and source not in experiments():
        hint = choices(source, ["all", *STUDIES])
        raise InputError(f"There is no study {source!r}. {hint} A file's name ends in .toml.")
    return [experiment_path(name) for name in (STUDIES if source == "all" else [source])]


def _study(name: str, experiment: Experiment) -> ContrastStudy:
    cells = [
        (data, repetitions, test)
        for data, repetitions in experiment.conditions
        if data.seed == 1
        for test in experiment.design.of(data.sizes).tests
    ]
    conditions = pd.DataFrame(
        experiment.columns(data, repetitions)
        | {"exception_rate": experiment.exception_rate(data), "test": test}
        for data, repetitions, test in cells
    ).drop(columns="seed")
    with blaming(experiment.name):
        if not experiment.contrasts:
            raise InputError("it has no [[contrasts]], so there is nothing to score.")
        with blaming("people.where"):
            people = [(result, matching(conditions, result.where)) for result in experiment.people]
        contrasts: dict[str, Contrast] = {}
        for section in experiment.contrasts:
            with blaming(f"the contrast {section.name!r}"):
                if section.name in contrasts:
                    raise InputError("another has the same name.")
                contrasts[section.name] = _contrast(section, conditions, people)
        differences = [key for key, contrast in contrasts.items() if contrast.unlike is None]
        for each in contrasts.values():
            if each.unlike is not None and each.unlike not in differences:
                raise InputError(
                    f"the contrast {each.name!r}: unlike is {each.unlike!r}, which is not the name "
                    f"of a difference. {choices(each.unlike, differences)}"
                )
    sides = (side for each in contrasts.values() for side in (each.first, each.second))
    contrasted = frozenset(cells[n][:2] for s in sides if isinstance(s, frozenset) for n in s)
    return ContrastStudy(name, experiment, conditions, people, list(contrasts.values()), contrasted)


def matching(conditions: pd.DataFrame, where: Mapping[str, Any]) -> frozenset[int]:
    """The conditions that have these values. Untrained ones count only if they are asked for."""
    rows = conditions
    for key, value in where.items():
        if key not in rows:
            raise InputError(f"{key} is not a condition of the sweep. {choices(key, rows.columns)}")
        fits = has_value(conditions, key, value)[rows.index]
        if not fits.any():
            values = ", ".join(map(str, rows[key].dropna().unique()))
            raise InputError(f"{key} is {value!r}, but such conditions have only {values}.")
        rows = rows[fits]
    heard = rows[rows["repetitions"] > 0]
    return frozenset((rows if heard.empty else heard).index)


def _contrast(
    section: ContrastSection,
    conditions: pd.DataFrame,
    people: Sequence[tuple[PeopleSection, frozenset[int]]],
) -> Contrast:
    first, second = (s if isinstance(s, float) else matching(conditions, s) for s in section.sides)
    if isinstance(first, frozenset) and isinstance(second, frozenset) and first & second:
        raise InputError("its two sides share a condition.")
    groups = list(dict.fromkeys(result.group for result, _ in people))
    if section.group is None and len(groups) > 1:
        raise InputError(f"group is missing, and people has several. {choices('', groups)}")
    if section.group is not None and section.group not in groups:
        raise InputError(f"group is {section.group!r}. {choices(section.group, groups)}")
    shares = [
        (result.accuracy, own)
        for result, own in people
        if result.accuracy is not None and section.group in (None, result.group)
    ]
    higher, lower = _share(first, shares), _share(second, shares)
    difference = None if higher is None or lower is None else higher - lower
    if difference is not None and difference <= 0 and section.unlike is None:
        raise InputError(f"people have {higher:.3g} in higher, and {lower:.3g} in lower.")
    return Contrast(section.name, first, second, difference, section.unlike)


def _share(side: Side, shares: Sequence[tuple[float, frozenset[int]]]) -> float | None:
    """People's mean over a side's conditions, if each of them has a result."""
    if isinstance(side, float):
        return side
    each = [[share for share, own in shares if condition in own] for condition in side]
    return fmean(map(fmean, each)) if all(each) else None
