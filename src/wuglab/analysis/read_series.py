"""Anyone's table of results as series, with notes on how its columns were understood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wuglab.analysis import grouping
from wuglab.analysis.arrays import Floats
from wuglab.analysis.series import Series, split_series
from wuglab.core.errors import InputError, blaming, count
from wuglab.io.readers.answers import ACCURACY, Answers, read_answers
from wuglab.io.readers.exports import headed, lacking
from wuglab.io.readers.tables import Column, Source
from wuglab.io.readers.text import label_key

_TYPES = Column("types", ("n types", "num types", "number of types", "type count", "set size", "n"))
_EXCEPTIONS = Column("exceptions", ("n exceptions", "num exceptions", "number of exceptions", "e"))
_LUCE = Column("luce", required=False)
_CONTINUOUS = "value|rating|lookingtime(difference)?"
"""The measures that are taken, if a table has no accuracy, without being named."""
_NO_PROPORTION = f"{_CONTINUOUS}|.*(time|diff|difference|latency|zscore|dprime)|(log)?rt"
_PROPORTIONS = ("luce", "accuracy", *ACCURACY.synonyms)
_ROLES = {"list": "lists", "item": "items", "trials": "number of trials"}


@dataclass(frozen=True)
class TableOptions:
    """What the user said of a table. `wuglab.quantal` describes each."""

    by: Sequence[str] | None = None
    replicate: str | None = None
    measure: str | None = None
    types: str | None = None
    exceptions: str | None = None
    where: Mapping[str, Any] | None = None
    encoding: str | None = None
    lists: str | None = None
    items: str | None = None


def read_series(
    source: Source, options: TableOptions, chance: float | None
) -> tuple[Series, list[str]]:
    """The table's series, and notes on what was left out, assumed, pooled and averaged."""
    table, measures = _read(source, options)
    roles = _roles(table, options, measures)
    numbers = _numbers(table, measures)
    trials = _trials(table, roles, numbers, measures[-1])
    bounded = _is_bounded(table, numbers, measures)
    if chance is not None and bounded and not 0 <= chance < 1:
        raise InputError(f"chance is {chance}, but must be at least 0 and below 1.")
    names = sorted(table.positions, key=lambda name: table.positions[name])
    rows = pd.DataFrame({name: _text(table, name) for name in names})
    rows = rows.assign(**numbers)
    notes = list(table.notes)
    if not options.types and "type" not in (heading := table.heading("types")).lower():
        notes.append(f"Took the column {heading!r} for the number of types.")
    settings = _settings(table, rows, options.by, measures)
    for name in settings:
        if name not in ("learner", "test", "types") and table.is_numeric(name):
            values = pd.Series(table.numbers(name, blank=True))
            whole = ((values.dropna() % 1 == 0) & (values.dropna().abs() < 2**53)).all()
            rows[name] = values.astype("Int64") if whole else values
    notes += [note for name in settings if (note := _lookalikes(name, rows[name]))]
    pooled = grouping.find_pooled(rows, settings, [*measures, table.participant or ""])
    with blaming(table.name):
        unit = table.participant or grouping.find_replicate(rows, settings, measures[-1], pooled)
    of_people = grouping.is_people(rows, unit, settings)
    roles = {role: name for role, name in roles.items() if of_people and name != unit}
    roles = {role: name for role, name in roles.items() if role != "trials" or trials is not None}
    if roles:
        notes.append(
            f"Took {' and '.join(f'{n!r} for the {_ROLES[r]}' for r, n in roles.items())}."
        )
    if not bounded:
        notes.append(f"Took {measures[0]} for a continuous measure, and not a proportion.")
    if pooled := [name for name in pooled if name not in (unit, *roles.values())]:
        kept = "".join(f"{name}," for name in settings if name != "types")
        notes.append(f"Pooled over {', '.join(pooled)}. To split by one, give --by {kept}COLUMN.")
    series = split_series(rows, settings, unit, chance, measures[0] if len(measures) == 1 else None)
    if len(series.points) < len(rows):
        notes.append(
            f"Averaged {len(rows):,} rows into {len(series.points):,} points, one for each "
            f"{'data set' if unit == 'exceptions' else unit} in a condition."
        )
    if of_people and unit:
        notes += _repeated_measures(series, unit)
    known: dict[str, Any] = {
        role: trials if role == "trials" else pd.factorize(rows[name])[0]
        for role, name in roles.items()
    }
    series = replace(series, rows=series.rows.assign(**known), bounded=bounded, of_people=of_people)
    return series if bounded else replace(series, chance=series.chance * np.nan), notes


def _roles(table: Answers, options: TableOptions, measures: Sequence[str]) -> dict[str, str]:
    named = {"list": options.lists, "item": options.items}
    found = grouping.find_roles([name for name in table.others if name not in measures])
    return found | {role: table.column(wish) for role, wish in named.items() if wish}


def _trials(
    table: Answers, roles: Mapping[str, str], numbers: dict[str, Any], measure: str
) -> Floats | None:
    """The trials that each row sums up. A measure that counts them becomes their share."""
    if "trials" not in roles or not table.is_numeric(roles["trials"]):
        return None
    trials, values = np.array(table.numbers(roles["trials"], blank=True)), numbers[measure]
    # Single trials beside their total, and trials that are only numbered, sum up nothing.
    if not ((trials >= 1) & (trials % 1 == 0)).all() or _is_single(table, values):
        return None
    counts = (values % 1 == 0).all() and values.max() > 1 and not headed([measure], _NO_PROPORTION)
    if counts and (values <= trials).all() and values.min() >= 0:
        numbers[measure] = values = values / trials
    # A share may have been rounded to two decimals.
    whole = np.abs(values - (values * trials).round() / trials) < 0.0051
    return trials if (whole & (values >= 0) & (values <= 1)).all() else None


def _is_single(table: Answers, values: Floats) -> bool:
    """Whether rows are single trials: all 0 or 1, with several for a person in a condition."""
    columns = (table.participant or "", "types", "exceptions")
    points = set(zip(*(table.text(name, blank=True) for name in columns), strict=True))
    return bool(np.isin(values, (0, 1)).all()) and len(points) < len(table)


def _is_bounded(table: Answers, numbers: Mapping[str, Any], measures: Sequence[str]) -> bool:
    """Whether the measure is a proportion. Accuracy must be one."""
    for name in measures:
        # Simulated and adjusted values may stray a little past 0 and 1.
        values = numbers[name]
        if (wrong := np.abs(values - 0.5) > 1)[at := int(wrong.argmax())]:
            if name.casefold() not in _PROPORTIONS:
                return False
            raise InputError(
                f"{table.where(at)}: {name} is {values[at]:g}, but runs from 0 to 1. For "
                f"percentages, head it '{name} (%)'. For counts, add a column 'trials'. Name "
                "another column with --measure."
            )
    inside = ((values >= 0) & (values <= 1)).all()
    return bool(inside or not headed(measures, _NO_PROPORTION))


def _read(source: Source, options: TableOptions) -> tuple[Answers, list[str]]:
    """The rows with a result, and the measures to analyse: the one asked for, or ours."""
    measure = options.measure
    wanted = {None: [_LUCE, ACCURACY], "luce": [_LUCE], "accuracy": [ACCURACY]}.get(
        measure and measure.casefold(), [Column(str(measure), chosen=measure)]
    )
    if wanted[0].name in ("exceptions", *grouping.SETTINGS):
        raise InputError(f"measure is {measure!r}, which is a condition and no result.")
    counts = [
        replace(_TYPES, chosen=options.types),
        replace(_EXCEPTIONS, chosen=options.exceptions),
    ]
    settings = [Column(name, required=False) for name in grouping.SETTINGS if name != "types"]
    table = read_answers(
        source,
        [*counts, *wanted, *settings],
        participant=options.replicate,
        where=options.where,
        encoding=options.encoding,
    )
    measures = [column.name for column in wanted if column.name in table]
    if not (measures := measures or headed([] if measure else table.others, _CONTINUOUS)[:1]):
        raise InputError(
            f"{table.name} has no {wanted[-1].name} column. Name the one to analyse with "
            f"--measure: it has {', '.join(table.others) or 'no other'}."
        )
    ours = grouping.sweeps_names(list(table.positions))
    respelled = {
        name: ours[name] for name in table.others if name in ours and name != table.participant
    }
    table = replace(table, positions={respelled.get(n, n): at for n, at in table.positions.items()})
    labels = [*grouping.replicates(list(table.positions)), "types"]
    table = table.without_summaries(table.participant or labels[0])
    if all(blank := lacking(table, measures[-1])):
        raise InputError(f"{table.name}: no row has a value for {measures[-1]}.")
    table = table.without([(f"with no {measures[-1]}", blank)])
    table.check_participants()
    if "tokens" in table.text("exceptions_in", blank=True):
        raise InputError(
            f"{table.name} counts exceptions in tokens, and N / ln N is a number of types, so "
            "there is no threshold to test. Keep any other rows with --where exceptions_in=types."
        )
    return table, measures


def _text(table: Answers, name: str) -> list[str | None]:
    cells = table.text(name, blank=True)
    return [None if cell in ("", "NA") else cell.replace("\xa0", " ") for cell in cells]


def _numbers(table: Answers, measures: Sequence[str]) -> dict[str, Any]:
    """The counts, the measures, and what a sweep says of the items behind each of them."""
    types = np.array(table.numbers("types", whole=True))
    exceptions = np.array(table.numbers("exceptions", whole=True))
    columns = {name: np.array(table.values(name)) for name in measures}
    checks = {
        "types is {n:.0f}, but must be from 1 to 10¹⁵.": (types < 1) | (types > 1e15),
        "exceptions is {e:.0f}, but must be from 0 to the {n:.0f} types.": (exceptions < 0)
        | (exceptions > types),
    }
    for message, wrong in checks.items():
        if wrong[at := int(wrong.argmax())]:
            raise InputError(f"{table.where(at)}: {message.format(n=types[at], e=exceptions[at])}")
    for name in {"luce", "luce_sd", "accuracy", "pairs", "stems"} - {*columns}:
        if name in table:
            usable = table.is_numeric(name)
            columns[name] = np.array(table.numbers(name, blank=True) if usable else np.nan)
    return {"types": types.astype(int), "exceptions": exceptions.astype(int), **columns}


def _settings(
    table: Answers, rows: pd.DataFrame, by: Sequence[str] | None, measures: Sequence[str]
) -> list[str]:
    if by is None:
        with blaming(table.name):
            return grouping.find_settings(rows)
    names = list(dict.fromkeys([*map(table.column, by), "types"]))
    if wrong := {"exceptions", *measures}.intersection(names):
        raise InputError(f"by names {min(wrong)}, which varies within a series.")
    return names


def _lookalikes(name: str, column: "pd.Series[Any]") -> str:
    """A note on two labels that differ only in case or a final stop, and are likely one."""
    seen: dict[str, str] = {}
    for label in column.dropna().unique():
        if isinstance(label, str):
            twin = seen.setdefault(label_key(label), label)
            if twin != label:
                return f"{name} has both {twin!r} and {label!r}, which make separate series."
    return ""


def _repeated_measures(series: Series, column: str) -> list[str]:
    levels = series.rows.groupby(["series", "seed"])["exceptions"].nunique()
    people = levels[levels > 1].index.get_level_values("seed").nunique()
    return bool(people) * [
        f"{count(people, 'value')} of {column} came with several numbers of exceptions. The "
        "verdict and the mixed model take each for one person. The paper's test ignores that."
    ]
