"""Step or slope, and types or tokens, on any table of results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from wuglab.analysis.people.series import SIZES_COLUMNS, People, judge_people
from wuglab.analysis.read_series import TableOptions, read_series
from wuglab.analysis.series import beside
from wuglab.analysis.sweep import Shapes, analyse_series
from wuglab.api.result import Reported
from wuglab.core.errors import InputError, count
from wuglab.io.readers.tables import Source
from wuglab.report.findings import series_findings
from wuglab.report.page import Block, Bullets, Report, Section, Text, as_text
from wuglab.report.participants import people_findings, people_section, people_verdicts
from wuglab.report.shapes import shape_sections, shape_verdicts, token_verdicts, tokens_section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Quantal(Reported):
    """The result of `wuglab.quantal`."""

    def __init__(
        self, shapes: Shapes, people: People | None, notes: list[str], source: object
    ) -> None:
        self._shapes, self._people, self._inputs = shapes, people, [source]
        self._tables = tables = shapes.tables()
        tables["sizes"] = pd.DataFrame(columns=SIZES_COLUMNS)
        if people:
            tables["sizes"] = beside(people.size_keys, people.sizes)
            means = people.means.set_index("series").rename(columns={"value": "mean"})
            tables["means"] = beside(shapes.series.keys, means)
        self.table: pd.DataFrame = tables["quantal"]
        """A row for each series: its settings, the verdict, and the numbers behind it."""
        self.types_or_tokens: pd.DataFrame = tables["types_or_tokens"]
        """A row for each group of series that crosses sizes with repetitions."""
        self.sizes: pd.DataFrame = tables["sizes"]
        """A row for each group of people who were tested at several sizes, with those pooled."""
        self.notes = notes
        """How the table's columns were understood."""

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """`step_or_slope`, `sizes` and `types_or_tokens`, each if the table allows it."""
        return self._report().figures

    def summary(self) -> str:
        """The verdicts, each with its reason and its main numbers."""
        return as_text(self._verdicts())

    def _verdicts(self) -> list[Block]:
        if self._people:
            return people_verdicts(self._shapes.series, self._people) + token_verdicts(self._shapes)
        return shape_verdicts(self._shapes)

    def _view(self) -> list[Block]:
        return [*self._verdicts(), *map(Text, self.notes)]

    def _report(self) -> Report:
        shapes, people = self._shapes, self._people
        if people:
            findings = people_findings(shapes.series, people)
            sections = [people_section(shapes.series, people), tokens_section(shapes)]
        else:
            findings, sections = series_findings(shapes), shape_sections(shapes)
        sections.insert(0, Section("Findings", [Bullets([*findings, *self.notes], "findings")]))
        tables = {f"tables/{name}.csv": t for name, t in self._tables.items() if len(t)}
        return Report("Step or slope?", "", sections, tables, "quantal.html")


def quantal(
    results: Source,
    *,
    by: str | Sequence[str] | None = None,
    replicate: str | None = None,
    chance: float | None = None,
    measure: str | None = None,
    types: str | None = None,
    exceptions: str | None = None,
    lists: str | None = None,
    items: str | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
) -> Quantal:
    """Test whether learning drops in a step at N / ln N or falls smoothly, in each series.

    `results` is a file, a DataFrame, a sweep's folder or a folder of participants' files. It has
    columns for `types`, `exceptions` and a `measure`, which those options can name. The measure is
    by default `luce`, the probability of the rule's answer, in each series that has it, and
    otherwise `accuracy`. It may be continuous, as a looking time is.
    `where={"task": "test"}` keeps the rows with a value, or one of a list.

    `by` names the columns that make a series, besides `types`; by default they are the learner,
    group, test set, repetitions and a sweep's other settings. `replicate` names the column of
    participants or data sets, whose rows in one condition are averaged. `chance` defaults to 0.5,
    and to 0 for a sweep's stem–form results.

    The jump is the coefficient of `right` in `measure ~ right * (e / N − 1 / ln N)`, the test of
    Friedman, Harnad and Shi (Figures 4 and 6).

    People's answers get their verdict from Bayes factors of a step against smooth curves, with
    participants as the units. `lists` and `items` name the columns of those, if they are not
    headed `list` and `item`. `mixed_contrast` is the difference across the threshold in
    `glmer(measure ~ level + (1 | participant) + (1 | list) + (1 | item), family = binomial)`.

    >>> rows = [dict(types=100, exceptions=e, accuracy=1 if e < 22 else 0.5) for e in range(44)]
    >>> quantal(rows).table.loc[0, ["verdict", "jump"]].tolist()
    ['quantal', np.float64(-0.5)]
    """
    table, settings, unfinished = _of_sweep(results)
    columns = [by] if isinstance(by, str) else settings if by is None else by
    options = TableOptions(
        columns, replicate, measure, types, exceptions, where, encoding, lists, items
    )
    series, notes = read_series(table, options, chance)
    shapes = analyse_series(series)
    people = judge_people(series, shapes.steps) if series.of_people else None
    shapes = replace(shapes, steps=people.steps) if people else shapes
    people = people if people and len(people.means) else None
    notes += people.notes if people else []
    grouping = f"{count(len(series.keys), 'series')}, by {', '.join(series.keys.columns)}."
    return Quantal(shapes, people, [*unfinished, *notes, grouping], results)


def _of_sweep(source: Source) -> tuple[Source, list[str] | None, list[str]]:
    """For a sweep's folder or its table: the results, its settings, and a note of what it lacks."""
    if not isinstance(source, str | PathLike):
        return source, None, []
    path = Path(source)
    folder = path.parent if path.name == "results.csv" else path
    if not (folder / "store" / "sweep.json").is_file():
        return copy if (copy := path / "results.csv").is_file() else source, None, []
    from wuglab.api.sweeps import load

    sweep = load(folder)
    if sweep.results.empty:
        raise InputError(f"{sweep.summary()}. No trial has finished, so there is nothing to test.")
    lacking = len(sweep.trials) - sweep.counts["done"]
    note = (
        f"This sweep is unfinished: {lacking:,} of {len(sweep.trials):,} trials are missing, "
        "so these verdicts may change."
    )
    notes = [note] * bool(lacking)
    if waiting := sweep.searches["unfinished"]:
        notes.append(
            f"Searches unfinished: {waiting:,}. Running the sweep again goes on with them."
        )
    if len(sweep.fewest_types()):
        notes.append("The fewest types that its searches found are in the sweep's own report.")
    return (sweep.results, sweep.schema.series, notes) if path.is_dir() else (source, None, notes)
