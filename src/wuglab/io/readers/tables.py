"""The one table reader: CSV, TSV, workbooks and DataFrames, with or without a header.

>>> columns = [Column("stem", ("lemma",)), Column("count", ("freq*",), required=False)]
>>> table = read_table([["Lemma", "Freq."], ["null", "1,5"]], columns)
>>> table.text("stem"), table.numbers("count")
(['null'], [1.5])
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from wuglab.core.errors import InputError
from wuglab.io.readers import grids, numbers
from wuglab.io.readers.grids import Grid, Row, shown
from wuglab.io.readers.headers import Column, find_header, first_full_row, is_summary, locate
from wuglab.io.readers.positions import (
    by_position,
    name_others,
    rows_under_header,
    rows_without_header,
)

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | PathLike[str] | pd.DataFrame | Mapping[str, Any] | Iterable[Any]"
"""A path, a DataFrame, a dict of columns, or a list of rows, dicts or single cells."""

__all__ = ["Column", "Source", "Table", "read_table"]

_NO_TEXT = re.compile(r"[-‐-―−]*|\?+|\.|NA|NaN|<NA>|#?N/A|n/a|#DEF#|#MISSING#")
_PERCENT = re.compile(r"%|per ?cent|(?<![a-z])pct")


@dataclass(frozen=True)
class Table:
    """Cells as text. A wanted column goes by the caller's name, any other by its heading."""

    name: str
    place: str
    rows: list[Row]
    positions: dict[str, int]
    others: list[str]
    """The columns that nobody asked for, in order; one without a heading is `column N`."""
    headings: list[str]
    """As typed; empty if the table has no header."""
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)
    """What was skipped or assumed, for the user to see."""

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return column in self.positions

    @property
    def width(self) -> int:
        """The number of cells in the longest row."""
        return max(len(cells) for _, cells in self.rows)

    def where(self, index: int) -> str:
        """The place of a data row, such as `verbs.csv, line 4`."""
        return f"{self.place} {self.rows[index][0]}"

    def heading(self, column: str) -> str:
        """A column's heading as it was typed; empty if it has none, or there is no such column."""
        at = self.positions.get(column, len(self.headings))
        return self.headings[at] if at < len(self.headings) else ""

    def with_alias(self, name: str, column: str) -> Self:
        """The table in which a column also goes by another name."""
        return replace(self, positions=self.positions | {name: self.positions[column]})

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The table in which some columns have new names."""
        positions = {names.get(name, name): at for name, at in self.positions.items()}
        others = [names.get(name, name) for name in self.others]
        return replace(self, positions=positions, others=others)

    def text(self, column: str, *, blank: bool = False) -> list[str]:
        """A column's cells. An empty one is refused unless `blank`, which also allows no column."""
        if blank and column not in self:
            return [""] * len(self)
        at = self.positions[column]
        cells = [row[at] if at < len(row) else "" for _, row in self.rows]
        if not blank and "" in cells:
            index = cells.index("")
            raise InputError(
                f"{self.where(index)}: the {column} cell is empty in {shown(self.rows[index][1])}."
            )
        return cells

    def missing(self, column: str) -> list[bool]:
        """Which cells stand for no text: empty, dashes, `?`, `N/A`, or `NA` without quotes."""
        cells = self.text(column, blank=True)
        marks = set(filter(_NO_TEXT.fullmatch, set(cells)))
        return [cell in marks and not isinstance(cell, grids.Quoted) for cell in cells]

    def numbers(
        self, column: str, *, blank: bool = False, whole: bool = False, counts: bool = False
    ) -> list[float]:
        """A column's values. `85%` is 0.85, and so is 85 under a heading with `%` in it.

        With `blank`, an empty cell or `NA` is NaN. With `whole`, a fraction is refused. With
        that or `counts`, `3,000` is a whole number unless the column shows a decimal comma.
        """
        cells = self.text(column, blank=blank)
        mark = self._decimal_mark(column, cells, whole, counts or whole)
        parsed = {cell: numbers.parse(cell, mark) for cell in set(cells)}
        in_percent = _PERCENT.search(self.heading(column).lower())
        scaled = in_percent and any(abs(v or 0) > 1 for c, v in parsed.items() if c[-1:] != "%")
        values = []
        for index, cell in enumerate(cells):
            value = numbers.parse(cell) if isinstance(cell, numbers.Exact) else parsed[cell]
            if blank and cell.lower() in numbers.MISSING:
                value = math.nan
            elif value is None or not math.isfinite(value):
                raise InputError(f"{self.where(index)}: {column} is {cell!r}, not a number.")
            elif whole and (in_percent or cell.endswith("%")):
                raise InputError(f"{self.where(index)}: {column} is a percentage, not a count.")
            elif whole and abs(value - round(value)) > 1e-6:
                raise InputError(f"{self.where(index)}: {column} is {cell}, not a whole number.")
            elif whole:
                value = float(round(value))
            values.append(value / 100 if scaled and not cell.endswith("%") else value)
        return values

    def counts(self, column: str, *, blank: bool = False, whole: bool = False) -> list[float]:
        """A column's `numbers`, where they count something and so cannot be below 0."""
        values = self.numbers(column, blank=blank, whole=whole, counts=True)
        for index, value in enumerate(values):
            if value < 0:
                raise InputError(
                    f"{self.where(index)}: {column} is {value:g}, but must be 0 or more."
                )
        return values

    def without_summaries(self, column: str, unless: str = "") -> Self:
        """The table less the rows that a column labels `Total`, `Mean` or the like, with a note.

        A row stays if its cell in the column `unless` is filled.
        """
        labels = self.text(column, blank=True)
        summaries = set(filter(is_summary, set(labels)))
        gaps = zip(labels, self.missing(unless), strict=True)
        sums = [gap and label in summaries for label, gap in gaps]
        rows = [row for row, is_sum in zip(self.rows, sums, strict=True) if not is_sum]
        if len(rows) in (0, len(self)):
            return self
        first = sums.index(True)
        note = (
            f"Left out {len(self) - len(rows):,} row(s) that sum up the others, "
            f"first {labels[first]!r} in {self.where(first)}."
        )
        return replace(self, rows=rows, notes=[*self.notes, note])

    def is_numeric(self, column: str) -> bool:
        """Whether a column holds numbers, and otherwise only missing values."""
        cells = {
            cell for cell in self.text(column, blank=True) if cell.lower() not in numbers.MISSING
        }
        return bool(cells) and all(numbers.parse(cell) is not None for cell in cells)

    def _decimal_mark(self, column: str, cells: list[str], whole: bool, counts: bool) -> str:
        """The mark that the column shows, else the one that the rest of the table shows."""
        doubtful = next((i for i, cell in enumerate(cells) if numbers.is_ambiguous(cell)), None)
        if doubtful is None:
            return "."
        cell = cells[doubtful]
        marks = numbers.decimal_marks(cells)
        if not marks and counts and "," in cell and self.delimiter != ";":
            return "."
        marks = marks or numbers.decimal_marks(cell for _, row in self.rows for cell in row)
        if len(marks) == 1:
            return marks.pop()
        # Beside 750, a count of 3.000 may well be thousands.
        whole = whole or (counts and cell.endswith("0") and any(map(str.isdecimal, cells)))
        if not marks and "." in cell and self.delimiter != ";" and not whole:
            return "."
        raise InputError(
            f"{self.where(doubtful)}: {column} is {cell}, which could mean "
            f"{re.sub('[.,]', '', cell)} or {numbers.parse(cell.replace(',', '.')):g}. "
            "Save the column without thousands separators, or with another number of decimals."
        )


def read_table(
    source: Source,
    columns: Sequence[Column],
    positional: Sequence[str] = (),
    *,
    spaces: bool = True,
    encoding: str | None = None,
) -> Table:
    """Read a table, or raise an `InputError` that names the row and the cause.

    `positional` names the columns, in order, of a table that has no header; if it is empty, a
    header is required. `spaces=False` says that cells may hold spaces (sentences, spaced
    segments), so that spaces never separate the columns of a file without a header.
    """
    notes: list[str] = []
    found = _grids(source, columns, spaces, encoding, notes)
    if not found or not found[0].rows:
        raise InputError(f"{source if grids.is_path(source) else 'The table'} is empty.")
    grid = max(found, key=lambda grid: find_header(grid.rows, columns)[0])
    notes += [f"Read {grid.name}, and none of the other sheets."] if len(found) > 1 else []
    named, at = find_header(grid.rows, columns)
    labelled = grid.rows[0][0] == 0
    if labelled or not (named or positional):
        at = 0 if labelled else first_full_row(grid.rows)
    if named or labelled or not positional:
        headings, rows = rows_under_header(grid, at)
        positions = locate(f"{grid.place} {grid.rows[at][0]}", headings, columns)
    else:
        headings, rows = [], rows_without_header(grid, notes)
        positions = by_position(grid, rows, columns, positional)
    if not rows:
        raise InputError(f"{grid.name} has a header but no rows.")
    others = name_others(headings, rows, positions)
    return Table(
        grid.name, grid.place, rows, positions | others, [*others], headings, grid.delimiter, notes
    )


def _grids(
    source: Any, columns: Sequence[Column], spaces: bool, encoding: str | None, notes: list[str]
) -> list[Grid]:
    if not grids.is_path(source):
        return [grids.in_memory(source)]
    if grids.is_workbook(source):
        return grids.sheets(source)
    file = grids.Delimited(source, encoding, notes)
    marks = file.delimiters(spaces)
    named = {mark: find_header(file.sample(mark), columns)[0] for mark in marks}
    best = max(named, key=lambda mark: named[mark])
    enough = max(2, sum(column.required for column in columns))
    return [file.grid(best if named[best] >= enough else marks[0])]
