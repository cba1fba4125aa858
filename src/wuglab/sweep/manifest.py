"""What a sweep's folder must remember so that it can be reported without its experiment file."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from wuglab.core.errors import InputError, choices
from wuglab.core.schema import AFTER, REPLICATES, WITHIN_SERIES, Schema, column_for
from wuglab.design.audit import audit
from wuglab.design.experiment import Experiment
from wuglab.design.export import rows_of, training_rows
from wuglab.design.stimuli import make_stimuli
from wuglab.sweep.fits import Trial
from wuglab.sweep.searches import searches_in
from wuglab.sweep.variants import Variant

_SAMPLE_ROWS = 6


def make_manifest(
    experiment: Experiment, trials: Sequence[Trial], kept: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """`trials` holds a row for each trial: its id, then its value for each of `columns`.

    `kept` is what the folder's earlier runs resolved the machine's settings to.
    """
    variants = dict.fromkeys(trial.variant for trial in trials)
    pools = experiment.axes
    curves = [AFTER] * any(variant.test_after for variant in variants)
    schema = Schema(tuple(pools), (*_setting_columns(experiment).values(), *curves))
    columns = [name for name in schema.identity if name != "test"]

    # The middle of the grid shows exceptions, where there are any, without being an extreme case.
    sample = make_stimuli(experiment.design, experiment.data_sets[len(experiment.data_sets) // 2])
    tables = {"Training": training_rows(sample)}
    tables |= {f"Test set: {name}": rows_of(texts) for name, texts in sample.texts.items()}
    plan = with_trials({"columns": columns, "trials": []}, experiment, trials)
    people = _people(experiment, [*schema.conditions, *schema.settings])
    present = dict(zip(columns, list(zip(*plan["trials"], strict=True))[1:], strict=True))
    unmatched = _unmatched(experiment, present | {"test": tuple(experiment.tests)})
    resolved = {key: value for variant in variants for key, value in variant.resolved.items()}
    return {
        "title": experiment.title,
        "description": experiment.description,
        "experiment": experiment.text,
        "settings": _settings(list(variants)),
        "resolved": {**(kept or {}), **resolved},
        "samples": {name: _head(rows) for name, rows in tables.items()},
        "warnings": [
            *experiment.notes,
            *unmatched,
            *dict.fromkeys(_kept_from_before(variants)),
            *dict.fromkeys(_audited(experiment)),
        ],
        "people": people,
        "tests": experiment.tests,
        "pools": schema.pools,
        "swept_settings": schema.settings,
        **plan,
    }


def with_trials(
    manifest: Mapping[str, Any], experiment: Experiment, trials: Sequence[Trial]
) -> dict[str, Any]:
    """A manifest that holds these trials too, and the present state of their searches."""
    columns, settings = manifest["columns"], _setting_columns(experiment)

    def row(trial: Trial) -> list[Any]:
        values = {
            "learner": trial.variant.name,
            **experiment.columns(trial.data, trial.repetitions),
            "exception_rate": experiment.exception_rate(trial.data),
            **{column: _cell(trial.variant.asked.get(key)) for key, column in settings.items()},
            AFTER: trial.after if trial.variant.test_after else None,
            "initialisation": trial.initialisation,
        }
        return [trial.id, *(values[column] for column in columns)]

    rows = [*manifest["trials"], *map(row, trials)]
    if not experiment.searches:
        return {**manifest, "trials": rows}
    searches = dict(manifest.get("searches", {}))
    for search in searches_in(trials):
        searches[search.id] = {
            "axis": search.range.axis,
            "limit": search.range.limit,
            "rate": search.range.rate,
            "finished": search.finished,
            "trials": [trial.id for trial in search.trials(experiment.design, search.points)],
            "trials_left": search.trials_left(experiment.design),
        }
    return {**manifest, "trials": _in_order(rows, columns), "searches": searches}


def _in_order(rows: Sequence[list[Any]], columns: Sequence[str]) -> list[list[Any]]:
    """Each row once, with those of a series together and ascending, whenever they were chosen."""
    along = [columns.index(name) + 1 for name in ("types", *WITHIN_SERIES, *REPLICATES)]
    shared = [at for at in range(1, len(columns) + 1) if at not in along]
    groups: dict[str, dict[str, list[Any]]] = {}
    for row in rows:
        groups.setdefault(repr([row[at] for at in shared]), {})[row[0]] = row
    return [row for own in groups.values() for row in sorted(own.values(), key=itemgetter(*along))]


def _setting_columns(experiment: Experiment) -> dict[str, str]:
    return {setting: column_for(setting, experiment.axes) for setting in experiment.swept_settings}


def schema_of(manifest: Mapping[str, Any]) -> Schema:
    return Schema(tuple(manifest["pools"]), tuple(manifest["swept_settings"]))


def _audited(experiment: Experiment) -> Iterator[str]:
    """The audit's warnings on the middle data set of each language."""
    for name, design in (experiment.design.languages or {"": experiment.design}).items():
        own = [data for data in experiment.data_sets if experiment.design.of(data.sizes) is design]
        for finding in audit(make_stimuli(experiment.design, own[len(own) // 2])):
            if finding.warning:
                yield f"languages.{name}: {finding.warning}" if name else finding.warning


def _kept_from_before(variants: Iterable[Variant]) -> Iterator[str]:
    for variant in variants:
        for key, value in variant.resolved.items():
            if value != (native := variant.native[key]):
                yield (
                    f"{variant.name}: this folder was begun with {key} {value} and keeps it, "
                    f"though {native} may be quicker here. "
                    f'To train all its models again, set {key} = "{native}".'
                )


def _cell(value: Any) -> Any:
    """A setting that is not a plain value, such as a list of layer sizes, is shown as text."""
    plain = isinstance(value, bool | int | float | str | None)
    return value if plain else json.dumps(value, ensure_ascii=False, default=str)


def _settings(variants: Sequence[Variant]) -> dict[str, dict[str, Any]]:
    values: dict[str, dict[str, list[Any]]] = {}
    for variant in variants:
        for key, value in variant.settings.items():
            seen = values.setdefault(variant.name, {}).setdefault(key, [])
            seen += [value] * (value not in seen)
        values.setdefault(variant.name, {})
    return {
        name: {key: seen if len(seen) > 1 else seen[0] for key, seen in settings.items()}
        for name, settings in values.items()
    }


def _head(rows: Sequence[dict[str, Any]]) -> list[list[str]]:
    return [list(rows[0]), *(list(map(str, row.values())) for row in rows[:_SAMPLE_ROWS])]


def _unmatched(experiment: Experiment, present: dict[str, tuple[Any, ...]]) -> list[str]:
    return [
        f"people.where.{key} is {value!r} for {result.group}, which no condition of the sweep has."
        for result in experiment.people
        for key, value in result.where.items()
        if value not in present[key]
    ]


def _people(experiment: Experiment, columns: list[str]) -> list[dict[str, Any]]:
    for result in experiment.people:
        for key in result.where:
            if key not in columns:
                raise InputError(
                    f"{experiment.name}: people.where.{key} is not a condition of the sweep. "
                    + choices(key, columns)
                )
    return [result.where | result.model_dump(exclude={"where"}) for result in experiment.people]
