"""People's answers as a table: a row for each answer, and the column that says whose it is."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

from wuglab.core.errors import InputError, blaming, choices, count
from wuglab.io.readers import exports, grids
from wuglab.io.readers.exports import Reasons, headed, lacking, squashed
from wuglab.io.readers.responses import with_answers
from wuglab.io.readers.tables import Column, Source, Table, read_table
from wuglab.io.readers.text import read_text

ACCURACY = Column(
    "accuracy",
    ("acc", "mean accuracy", "proportion correct", "prop correct", "is correct", "correct"),
    required=False,
)
"""If this column is wanted, PsychoPy's own marks come before one that is headed `correct`."""

_NUMBER = "(id|no|nr|num|number|code)?"
_PARTICIPANTS = (
    f"participant(private)?{_NUMBER}",
    "prolificp?id|(mturk)?workerid|participantpublicid",
    f"(subject|subj|ppt|respondent){_NUMBER}|pid|sid",
    f"(child|infant|baby|person|user){_NUMBER}",
)
"""Headings of the participants' column, best first."""
_NOBODY = {"", "NA", "NaN", "None", "null", "undefined"}
_LOGICALS = {
    word: value
    for value, words in [
        ("1", "true wahr vrai verdadero waar yes correct"),
        ("0", "false falsch faux falso onwaar no incorrect wrong"),
    ]
    for word in words.split()
} | {"T": "1", "F": "0"}


@dataclass(frozen=True)
class Answers(Table):
    """The rows of one table, or of all those in a folder."""

    participant: str | None = None
    """The column that tells people apart, if there is one."""
    places: Sequence[str] = ()
    """For a folder, the place of each row, by its number."""

    def where(self, index: int) -> str:
        return self.places[self.rows[index][0]] if self.places else super().where(index)

    def column(self, wish: str | int) -> str:
        """The column that a user means by a heading, a number from 1, or our name for it."""
        names = {
            name: (name, self.heading(name), str(at + 1)) for name, at in self.positions.items()
        }
        for fold in (str, str.casefold, squashed):
            for name, known in names.items():
                if fold(str(wish)) in filter(None, map(fold, known)):
                    return name
        raise InputError(f"{self.name} has no column {wish!r}. {choices(str(wish), names)}")

    def without(self, reasons: Reasons) -> Self:
        """The table less some kinds of rows, with a note that counts each."""
        why = [""] * len(self)
        for reason, marked in reasons:
            why = [old or reason * new for old, new in zip(why, marked, strict=True)]
        if not any(why):
            return self
        kinds = "; ".join(f"{n:,} {reason}" for reason, n in Counter(filter(None, why)).items())
        note = f"Left out {sum(map(bool, why)):,} of {count(len(self), 'row')}: {kinds}."
        if all(why):
            raise InputError(f"{self.name} has no answers. {note}")
        kept = [row for row, reason in zip(self.rows, why, strict=True) if not reason]
        return replace(self, rows=kept, notes=[*self.notes, note])

    def check_participants(self) -> None:
        """Refuse an answer that is nobody's, in a table that says whose the others are."""
        for index, cell in enumerate(self.text(self.participant) if self.participant else ()):
            if cell in _NOBODY:
                raise InputError(f"{self.where(index)}: {self.participant} is {cell!r}.")

    def values(self, column: str) -> list[float]:
        """A column's numbers, with 1 and 0 for logicals such as `TRUE`, and NaN for no value."""
        cells = self.text(column, blank=True)
        plain = dict.fromkeys(compress(cells, lacking(self, column)), "")
        plain |= {cell: value for cell in set(cells) if (value := _logical(cell))}
        if not plain:
            return self.numbers(column, blank=True)
        at = self.positions[column]
        rows = [
            (number, [*row[:at], plain[cell], *row[at + 1 :]] if cell and cell in plain else row)
            for (number, row), cell in zip(self.rows, cells, strict=True)
        ]
        return replace(self, rows=rows).numbers(column, blank=True)


def read_answers(
    source: Source,
    columns: Sequence[Column],
    *,
    participant: str | int | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
) -> Answers:
    """Read a table, or a folder of them, less the rows that are no answers.

    `where` keeps the rows that have, in each column that it names, a value or one of a list.
    """
    wanted = [exports.as_exported(column) for column in columns]
    is_folder = grids.is_path(source) and Path(str(source)).is_dir()
    read = _read_folder if is_folder else _read_one
    table = read(source, wanted, encoding)
    table = table.without(exports.not_trials(table, [c.name for c in columns if c.required]))
    table = table.without(_unwanted(table, where or {}))
    table = table.without(exports.practice(table))
    table = with_answers(table)
    if ACCURACY in columns:
        table = _with_accuracy(table)
    found = table.column(participant) if participant else _find_participant(table)
    return replace(table, participant=found)


def _read_one(source: Any, columns: Sequence[Column], encoding: str | None) -> Answers:
    if grids.is_path(source) and Path(source).suffix.lower() == ".json":
        table = _read_json(source, columns, encoding)
    else:
        table = exports.under_all_headers(read_table(source, columns, encoding=encoding))
    if not table.rows:
        raise InputError(f"{table.name} has a header but no rows.")
    return Answers(**vars(table))


def _read_json(path: Any, columns: Sequence[Column], encoding: str | None) -> Table:
    """Read jsPsych's JSON: a list with an object for each trial."""
    notes: list[str] = []
    text = read_text(path, grids.MAX_TABLE_BYTES, encoding=encoding, notes=notes)
    try:
        trials = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None
    if not isinstance(trials, list) or not all(isinstance(trial, dict) for trial in trials):
        raise InputError(f"{path} should hold a list, with an object for each trial.")
    with blaming(str(path)):
        table = read_table(trials, columns)
    return replace(table, name=str(path), place=f"{path}, trial", notes=notes)


def _read_folder(folder: Any, columns: Sequence[Column], encoding: str | None) -> Answers:
    """One table of a file for each participant. The added column `file` names each."""
    files = sorted(Path(folder).glob("[!.]*"))
    paths = [path for path in files if path.suffix.lower() in (".csv", ".tsv")]
    paths = paths or [path for path in files if path.suffix.lower() == ".json"]
    if not paths:
        raise InputError(f"{folder} holds no .csv, .tsv or .json file.")
    tables = [_read_one(path, columns, encoding) for path in paths]
    headings = {name: table.heading(name) for table in tables for name in table.positions}
    headings.setdefault("file", "file")
    rows: list[grids.Row] = []
    for path, table in zip(paths, tables, strict=True):
        cells = {name: table.text(name, blank=True) for name in headings}
        if "file" not in table:
            cells["file"] = [path.name] * len(table)
        rows += enumerate(map(list, zip(*cells.values(), strict=True)), len(rows))
    return replace(
        tables[0],
        name=str(folder),
        rows=rows,
        positions={name: at for at, name in enumerate(headings)},
        others=[name for name in headings if name not in {column.name for column in columns}],
        headings=list(headings.values()),
        notes=[f"Read {count(len(paths), 'file')}.", *(n for table in tables for n in table.notes)],
        places=[table.where(index) for table in tables for index in range(len(table))],
    )


def _unwanted(table: Answers, where: Mapping[str, Any]) -> Reasons:
    for wish, values in where.items():
        name = table.column(wish)
        listed = values if isinstance(values, list | tuple | set | range) else [values]
        wanted = {str(value).casefold() for value in listed}
        cells = [cell.casefold() for cell in table.text(name, blank=True)]
        if absent := wanted.difference(cells):
            some = sorted(set(filter(None, cells)))[:20]
            allowed = choices(min(absent), some)
            raise InputError(f"{table.name}: no answer has {min(absent)!r} in {name}. {allowed}")
        yield f"with another {name}", [cell not in wanted for cell in cells]


def _with_accuracy(table: Answers) -> Answers:
    """Choose the column of accuracy.

    One headed `correct` may hold the right answer rather than whether it was given, so PsychoPy's
    own marks come first.
    """
    if "accuracy" in table and squashed(table.heading("accuracy")) != "correct":
        return table
    if name := exports.psychopy_score(table):
        positions = {key: at for key, at in table.positions.items() if key != name}
        return replace(
            table,
            positions=positions | {"accuracy": table.positions[name]},
            others=[other for other in table.others if other != name],
            notes=[*table.notes, f"Took the column {name!r} for accuracy."],
        )
    if {"yes", "no"} & {cell.lower() for cell in table.text("accuracy", blank=True)}:
        heading = table.heading("accuracy")
        raise InputError(
            f"{table.name}: {heading!r} holds yes and no, which may be the right answers. If it "
            f"says whether each answer was right, give --measure {heading}."
        )
    return table


def _logical(cell: str) -> str | None:
    return _LOGICALS.get(cell) or _LOGICALS.get(cell.lower())


def _find_participant(table: Answers) -> str | None:
    """The first likely column that varies and has no gaps. A true-or-false `child` is skipped."""
    names = [name for pattern in _PARTICIPANTS for name in headed(table.others, pattern)]
    names += [name for name in table.others if name in ("ResponseId", "ResponseID")]
    merits = {}
    for name in names:
        cells = set(table.text(name, blank=True))
        values = cells - _NOBODY
        if not all(map(_logical, values)) and values != {"0", "1"}:
            merits[name] = (len(values) > 1, values == cells)
    return max(merits, key=lambda name: merits[name], default=None)
