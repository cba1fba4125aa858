"""Finding a table's header, and the wanted columns in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import product, zip_longest

from wuglab.core.errors import InputError, choices
from wuglab.io.readers import numbers
from wuglab.io.readers.grids import SAMPLE_ROWS, Row, shown

MAX_TITLE_ROWS = 30
_SUMMARY = re.compile(r"(grand |sub ?)?(totals?|sums?|means?|averages?)|avg|count")


@dataclass(frozen=True)
class Column:
    """A column that a caller wants. Headings match whatever their case, punctuation and units."""

    name: str
    synonyms: tuple[str, ...] = ()
    """Other headings, best first, in lower case with spaces between words; `*` is any text."""
    required: bool = True
    chosen: str | int | None = None
    """The heading or number (from 1) that the user gave, which replaces name and synonyms."""
    everyday: tuple[str, ...] = ()
    """Last synonyms, as likely to be data, like `wug`: alone they do not make a header."""
    option: str = ""
    """The option that names the column, for messages."""

    @property
    def number(self) -> int | None:
        """The column's number, if the user chose it by one."""
        return int(self.chosen or 0) if str(self.chosen).isdecimal() else None


def named(column: Column, choice: str | int | None) -> Column:
    """The column as an option names it, if one does."""
    return column if choice is None else replace(column, chosen=choice, required=True)


def heading_key(heading: str) -> str:
    """A heading without case, punctuation or units: `Accuracy (%)` is `accuracy`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*?\)|\[.*?\]", "", heading.casefold())))


def is_summary(label: str) -> bool:
    """Whether a label marks a spreadsheet's own arithmetic, such as a row of totals."""
    return bool(_SUMMARY.fullmatch(heading_key(label)))


def _match(headings: list[str], columns: Sequence[Column]) -> dict[str, list[int]]:
    """The headings that fit each column best. The user's choices go first, then exact names."""
    keys = [heading_key(heading) for heading in headings]
    wishes: list[tuple[int, str, str]] = []
    for column in columns:
        if column.chosen is None:
            names = [heading_key(column.name), *column.synonyms, *column.everyday]
            wishes += [(rank, column.name, name) for rank, name in enumerate(names)]
        elif column.number is None:
            wishes.append((-1, column.name, str(column.chosen)))
    matches: dict[str, list[int]] = {}
    taken = {number - 1 for column in columns if (number := column.number)}
    for rank, name, wish in sorted(wishes, key=lambda wish: wish[0]):
        pattern = heading_key(wish) if rank < 0 else wish
        fits = [at for at, key in enumerate(keys) if key and fnmatchcase(key, pattern)]
        exact = [at for at, heading in enumerate(headings) if heading.casefold() == wish.casefold()]
        fits = [at for at in exact or fits if rank < 0 or at not in taken]
        if fits and name not in matches:
            matches[name] = fits
            taken.update(fits)
    return matches


def find_header(rows: list[Row], columns: Sequence[Column]) -> tuple[int, int]:
    """How many wanted columns the header names (0 if there is none), and its index."""
    first = first_full_row(rows)
    best = (0, 0)
    unchosen = [replace(column, chosen=None) for column in columns]
    readings = [columns, unchosen] if any(column.number for column in columns) else [columns]
    for (at, (_, cells)), wanted in product(enumerate(rows[:MAX_TITLE_ROWS]), readings):
        # A cell that the first row has in the same place is a value, such as the tag `plural`.
        above = zip_longest(cells, rows[first][1] if at > first else (), fillvalue="")
        matches = _match(["" if cell == top else cell for cell, top in above], wanted)
        plausible = at == first and all(
            c.name in matches for c in columns if c.number and [c.number - 1] in matches.values()
        )
        enough = len(matches) > 1 or (plausible and _names_one(rows[at:], matches, wanted))
        if enough and len(matches) > best[0] and not _is_inflected(cells, matches):
            best = (len(matches), at)
    return best if best[1] <= first or best[0] >= sum(c.required for c in columns) else (0, 0)


def _is_inflected(cells: list[str], matches: dict[str, list[int]]) -> bool:
    """Whether a row with two headings is a word and its form, as `root roots PL` is."""
    stem, form, *_ = [*cells, ""]
    only = len(matches) == 2 and [0] in matches.values() and [1] not in matches.values()
    return only and form.isalpha() and form.startswith(stem)


def _names_one(rows: list[Row], matches: dict[str, list[int]], columns: Sequence[Column]) -> bool:
    """Whether a first row with one known heading is a header.

    `stem stemmed` and `word V;PST` are not, nor is a row with a tag such as `past` or `PL`.
    """
    if any(column.chosen is not None and column.name in matches for column in columns):
        return True
    column = next((c for c in columns if c.name in matches and c.required), None)
    if column is None:
        return False
    (_, cells), at = rows[0], matches[column.name][0]
    recurs = any(below[at : at + 1] == [cells[at]] for _, below in rows[1:SAMPLE_ROWS])
    if at > 1 and (recurs or (cells[0] and cells[0] in cells[1])):
        return False
    start = cells[at][:4].casefold()
    return heading_key(cells[at]) not in column.everyday and not any(
        ";" in cell
        or numbers.parse(cell) is not None
        or (cell.isalpha() and cell.casefold().startswith(start))
        for cell in cells[:at] + cells[at + 1 :]
    )


def first_full_row(rows: list[Row]) -> int:
    """The index of the first row that is neither a comment nor a title of one cell."""
    sample = rows[:SAMPLE_ROWS]
    wide = 2 * sum(len(cells) > 1 for _, cells in sample) > len(sample)
    full = (
        at
        for at, (_, cells) in enumerate(sample)
        if not cells[0].startswith("# ") and (not wide or sum(map(bool, cells)) > 1 or not cells[0])
    )
    return next(full, 0)


def locate(place: str, headings: list[str], columns: Sequence[Column]) -> dict[str, int]:
    """The position of each wanted column that a header has. A required one must be there."""
    matches = _match(headings, columns)
    for column in columns:
        if (number := column.number) is not None and 1 <= number <= len(headings):
            matches[column.name] = [number - 1]
        fits = matches.get(column.name, [])
        otherwise = f", or name one with {column.option}" if column.option else ""
        if len(fits) > 1:
            both = " and ".join(f"{at + 1} ({headings[at]})" for at in fits)
            raise InputError(
                f"{place}: columns {both} could each be {column.name}. "
                f"Rename one{otherwise or ', or choose one by its number'}."
            )
        if not fits and column.required and column.chosen is not None:
            wanted = str(column.chosen)
            raise InputError(
                f"{place}: no column {wanted!r} for {column.name}. {choices(wanted, headings)}"
            )
        if not fits and column.required:
            if taken := _match(headings, [column]).get(column.name):
                raise InputError(
                    f"{place}: the column {headings[taken[0]]!r} is needed for {column.name}, "
                    "and cannot serve for anything else."
                )
            names = [column.name, *(name for name in column.synonyms if "*" not in name)]
            raise InputError(
                f"{place}: the header {shown(headings)} has no {column.name} column. "
                f"Head one with: {', '.join(names[:8])}{otherwise}."
            )
    return {name: fits[0] for name, fits in matches.items()}
