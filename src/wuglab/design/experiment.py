"""An experiment file, read and checked in full."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from wuglab.core.errors import InputError, blaming
from wuglab.design.contrasts import ContrastSection
from wuglab.design.file_keys import languages_of
from wuglab.design.grid import check_trial_count, counted_out_of
from wuglab.design.languages import joined_design, notes_of, read_language
from wuglab.design.lists_section import ListsSection
from wuglab.design.model import COLUMNS, LANGUAGE, PER_LINE, STREAM_ITEMS, DataSet, Design
from wuglab.design.schema import PeopleSection
from wuglab.design.search_ranges import SearchRange
from wuglab.io.readers.text import read_text

MAX_FILE_BYTES = 16 << 20
_TOML_HINTS = {
    "twice|overwrite": "Each key and table stands once; [[sweep]] and [[people]] may recur.",
    "[“”„‘’]": 'Use straight quotes (").',
    r"\\": "Write paths with /, not with a backslash.",
    r"\b(True|TRUE|False|FALSE)\b": "Write true and false in lower case.",
    "": 'Text needs "quotes", a list [square, brackets], and a half is 0.5.',
}

ExperimentSource = str | Path | Mapping[str, Any]
"""The path of a TOML file, or a dictionary of the same shape."""


@dataclass(frozen=True)
class Experiment:
    """A design, the grid over it, and the learners' tables, which the design does not interpret."""

    name: str
    """What messages call the experiment: the path of its file."""
    folder: Path
    """Where the files that it names are looked for."""
    files: Sequence[Path]
    """The experiment file, and those that it names."""
    text: str
    title: str
    description: str
    design: Design
    data_sets: Sequence[DataSet]
    conditions: Sequence[tuple[DataSet, int]]
    """Each data set with each number of repetitions that it is run at. Of a search, its ends."""
    searches: Sequence[SearchRange]
    swept: Sequence[str]
    """The pools, and the other axes of `DataSet.sizes`, that have several values."""
    learners: Mapping[str, Mapping[str, Sequence[Any]]]
    """Learner → setting → its values."""
    swept_settings: Sequence[str]
    people: Sequence[PeopleSection]
    contrasts: Sequence[ContrastSection]
    lists: ListsSection
    notes: Sequence[str]

    @cached_property
    def axes(self) -> list[str]:
        """The columns of conditions that this experiment has, and others may not."""
        return list(self._axes(self.data_sets[0]))

    @property
    def tests(self) -> list[str]:
        """The test sets of all the languages. `design.of(data.sizes).tests` has one's own."""
        designs = (self.design, *self.design.languages.values())
        return list(dict.fromkeys(name for design in designs for name in design.tests))

    def exception_rate(self, data: DataSet) -> float:
        """The share of the types, or of the tokens if the exceptions are in those."""
        return data.exceptions / counted_out_of(self.design, data.types, data.sizes)

    def columns(self, data: DataSet, repetitions: int) -> dict[str, Any]:
        """What tells a condition's stimuli from the others', as tables name it."""
        counts = {"types": data.types, "exceptions": data.exceptions, "repetitions": repetitions}
        return counts | self._axes(data) | {"seed": data.seed}

    def _axes(self, data: DataSet) -> dict[str, int | str]:
        """A pool or an axis that a language lacks has the value 0."""
        sizes, languages = dict(data.sizes), self.design.languages
        sizes.setdefault(PER_LINE, sizes.get(STREAM_ITEMS, 0))
        values: dict[str, int | str] = {}
        if languages:
            values["language"] = list(languages)[sizes[LANGUAGE]]
        if any(each.exposure.in_tokens for each in (self.design, *languages.values())):
            in_tokens = self.design.of(data.sizes).exposure.in_tokens
            values["exceptions_in"] = "tokens" if in_tokens else "types"
        swept = {COLUMNS.get(name, f"{name}_size"): sizes.get(name, 0) for name in self.swept}
        return values | dict(sorted(swept.items()))


def load_experiment(
    source: ExperimentSource, pronounceable: bool = False, may_search: bool = False
) -> Experiment:
    """Read an experiment, or raise an `InputError` that names the key at fault.

    With `pronounceable`, every invented pool takes that style; the items keep their structure.
    Only a caller that trains learners `may_search`, since only their results give the conditions.
    """
    experiment = _read(source, pronounceable)
    if experiment.searches and not may_search:
        raise InputError(
            f"{experiment.name}: sweep.{experiment.searches[0].axis} is searched, so its values "
            "are chosen only as `wuglab run` gets results. Here the conditions must be known: "
            "list the values, such as those in that run's results.csv."
        )
    return experiment


def _read(source: ExperimentSource, pronounceable: bool) -> Experiment:
    if isinstance(source, Mapping):
        data = _as_in_a_file(source)
        text = json.dumps(data, indent=2, ensure_ascii=False, default=str)
        return _build(data, "experiment", Path(), text, pronounceable)
    path = Path(source)
    notes: list[str] = []
    text = read_text(path, MAX_FILE_BYTES, notes=notes)
    with blaming(str(path)):
        experiment = _build(_parse_toml(text), str(path), path.parent, text, pronounceable)
    return replace(experiment, notes=[*notes, *experiment.notes])


def read_tables(path: Path) -> dict[str, Any]:
    """A TOML file's tables, unchecked."""
    text = read_text(path, MAX_FILE_BYTES)
    with blaming(str(path)):
        return _parse_toml(text)


def experiment_from_text(text: str, folder: Path) -> Experiment:
    """The experiment whose `text` this is."""
    data = json.loads(text) if text.startswith("{") else _parse_toml(text)
    return _build(data, "experiment", folder, text, pronounceable=False)


def _as_in_a_file(value: Any) -> Any:
    """Python's tuples, ranges, arrays and paths as the lists, numbers and text of TOML."""
    if isinstance(value, Mapping):
        return {_as_in_a_file(key): _as_in_a_file(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_as_in_a_file, value))
    if isinstance(value, str | Path):
        return unicodedata.normalize("NFC", str(value))
    return _as_in_a_file(value.tolist()) if hasattr(value, "tolist") else value


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        hints = (hint for sign, hint in _TOML_HINTS.items() if re.search(sign, f"{error} {line}"))
        raise InputError(f"not valid TOML: {error}. {next(hints)}") from None


def _build(
    data: dict[str, Any], name: str, folder: Path, text: str, pronounceable: bool
) -> Experiment:
    languages = []
    for number, (language, tables) in enumerate(languages_of(data).items()):
        with blaming(f"languages.{language}") if language else nullcontext():
            languages.append(read_language(language, number, tables, folder, pronounceable))
        check_trial_count(sum(len(each.conditions) for each in languages))
    file = languages[0].file
    grid = [condition for each in languages for condition in each.conditions]
    axes = (axis for each in languages for axis, own in each.axes.items() if len(own) > 1)
    swept = (
        name
        for learner, settings in file.learners.items()
        for key, own in settings.items()
        if isinstance(data["learners"][learner][key], list | dict)
        and key not in ("class", "initialisations", "test_after")
        for name in _names_of(key, own)
    )
    return Experiment(
        name=name,
        folder=folder,
        files=[Path(name), *dict.fromkeys(path for each in languages for path in each.files)],
        text=text,
        title=file.title or Path(name).stem,
        description=file.description,
        design=joined_design(languages),
        data_sets=list(dict.fromkeys(data for data, _ in grid)),
        conditions=grid,
        searches=[search for each in languages for search in each.searches],
        swept=list(dict.fromkeys(axes)),
        learners=file.learners,
        swept_settings=list(dict.fromkeys(swept)),
        people=file.people,
        contrasts=file.contrasts,
        lists=file.lists,
        notes=notes_of(languages),
    )


def _names_of(key: str, values: Sequence[Any]) -> list[str]:
    """The settings that a key of a learner's table varies: for `together`, those of its tables."""
    if key != "together":
        return [key]
    return [name for table in values if isinstance(table, dict) for name in table]
