"""What PsychoPy, jsPsych, Gorilla and Qualtrics save besides people's answers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from wuglab.core.errors import InputError
from wuglab.io.readers.numbers import MISSING
from wuglab.io.readers.tables import Column, Table

NO_VALUE = {*MISSING, "undefined"}

_SOURCES = ("spreadsheet", "manipulation", "store")
"""Gorilla heads the experimenter's own columns like `Spreadsheet: types`."""
_GORILLA = "eventindex|participantprivateid"
_QUALTRICS = "responseid"
_ANY_TOOL = f"{_GORILLA}|{_QUALTRICS}|trialindex|.*this(trial|rep)?n|psychopyversion"
_TRYOUTS = re.compile(r"1|2|9|17|.*Survey (Preview|Test).*")
"""The statuses that Qualtrics gives to the experimenter's own runs, as numbers and as text."""
_PHASE = "(trial|test|exp|experiment|block)?(task|phase|part|block|display|type)"

Reasons = Iterable[tuple[str, list[bool]]]
"""Kinds of rows, each in words that follow "rows", and which rows are of that kind."""


def squashed(heading: str) -> str:
    """A heading's own letters and digits: `PROLIFIC_PID` is `prolificpid`."""
    own = re.sub(rf"^({'|'.join(_SOURCES)})(:|\.\.)", "", heading.casefold())
    return re.sub(r"[\W_]+", "", own)


def headed(names: Sequence[str], pattern: str) -> list[str]:
    """The names that fit a pattern once they are squashed."""
    return [name for name in names if re.fullmatch(pattern, squashed(name))]


def as_exported(column: Column) -> Column:
    """A column that also goes by the headings that Gorilla would give it."""
    others = (f"{source} {name}" for name in (column.name, *column.synonyms) for source in _SOURCES)
    return replace(column, everyday=(*column.everyday, *others))


def under_all_headers(table: Table) -> Table:
    """The table less Qualtrics' further header rows: labels such as `Start Date`, then ids."""

    def is_header(cells: list[str]) -> bool:
        same = (a and squashed(a) == squashed(b) for a, b in zip(cells, table.headings))  # noqa: B905
        return sum(map(bool, same)) > 1 or any('{"ImportId"' in cell for cell in cells)

    skipped = max(
        (n for n, (_, cells) in enumerate(table.rows[:2], 1) if is_header(cells)), default=0
    )
    return replace(table, rows=table.rows[skipped:])


def lacking(table: Table, column: str) -> list[bool]:
    """Which rows have no value in a column."""
    return [cell.lower() in NO_VALUE for cell in table.text(column, blank=True)]


def not_trials(table: Table, needed: Sequence[str]) -> Reasons:
    """The rows that a tool saves among the trials. A table from no such tool has none."""
    if not headed(table.others, _ANY_TOOL):
        return
    if headed(table.others, _GORILLA):
        yield from _not_responses(table)
    if headed(table.others, _QUALTRICS):
        yield (
            "of previews and tests",
            [bool(_TRYOUTS.fullmatch(c)) for c in _cells(table, "status")],
        )
    for name in needed:
        yield f"with no {name}", lacking(table, name)


def practice(table: Table) -> Reasons:
    """The rows that a column such as `task`, `phase` or `display` labels as practice."""
    for name in headed(table.others, _PHASE):
        marked = [cell.lower().startswith("practi") for cell in table.text(name, blank=True)]
        if not all(marked):
            yield f"of practice, by {name}", marked


def _cells(table: Table, pattern: str) -> list[str]:
    """The first such column that holds anything."""
    columns = (table.text(name, blank=True) for name in headed(table.others, pattern))
    return next(filter(any, columns), [""] * len(table))


def _not_responses(table: Table) -> Reasons:
    """Gorilla's rows for other events. It saves each, and marks even a fixation `Correct`."""
    if any(kinds := _cells(table, "zonetype")) or any(kinds := _cells(table, "responsetype")):
        for kind in dict.fromkeys(kinds):
            if kind and not kind.lower().startswith("response"):
                yield f"of the type {kind}", [each == kind for each in kinds]
        yield "of markers", [not kind for kind in kinds]
    attempts = _cells(table, "attempt")
    yield "of later attempts", [cell.isdecimal() and int(cell) > 1 for cell in attempts]
    # A response that Gorilla does not score, such as a rating of confidence, counts as wrong.
    parts = ("display", "screen(name)?", "zonetype|componentname")
    screens = list(zip(*(_cells(table, part) for part in parts), strict=True))
    marks = table.text("accuracy", blank=True)
    scored = {screen for screen, mark in zip(screens, marks, strict=True) if mark == "1"}
    if scored and set(marks) <= {"", "0", "1"}:
        yield "of screens where no answer is correct", [screen not in scored for screen in screens]


def psychopy_score(table: Table) -> str | None:
    """The column, such as `key_resp.corr`, in which PsychoPy marked these trials."""
    scores: dict[tuple[str, ...], str] = {}
    for name in table.others:
        if re.search(r"[._]corr$", name, re.IGNORECASE) and not all(lacking(table, name)):
            # Some releases save each column twice, once after the name of its loop.
            scores.setdefault(tuple(table.text(name, blank=True)), name)
    names = [name for name in scores.values() if "prac" not in name.lower()]
    if len(names) > 1:
        raise InputError(
            f"{table.name}: {' and '.join(names)} could each be accuracy. Choose with --measure."
        )
    return next(iter(names), None)
