"""Strings of symbols: a file with one a line and spaces between the symbols, a table or a list."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from wuglab.core.errors import InputError
from wuglab.core.records import Item, Template
from wuglab.io.readers.corpus import is_table, unheaded
from wuglab.io.readers.grids import Delimited, is_workbook, shown
from wuglab.io.readers.tables import Column, Table, read_table
from wuglab.io.readers.text import clean, read_lines

Strings = str | PathLike[str] | Iterable[str | Iterable[Any]]
"""A path, or strings that are each a text or a sequence of symbols."""

MAX_FILE_BYTES = 64 << 20
MAX_LINES = 2_000_000

_STRING = Column("string", ("strings", "sentence", "stimulus", "stimuli", "text", "item", "items"))
_R_HEADER = re.compile(r"[xX]|V1( V\d+)*")
"""What R calls a vector's one column, and the columns of a matrix."""


def read_strings(
    source: Strings,
    template: Template = "rule",
    *,
    characters: bool = False,
    name: str = "strings",
    column: str | None = None,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> list[Item]:
    """Every string that is not blank, in order and with repeats, each with its `source`.

    With `characters`, each character and its marks is a symbol. Messages call a list by `name`.
    `column` is the one that holds a table's strings. What was assumed goes in `notes`.
    """
    split = _character_splitter() if characters else str.split
    if isinstance(source, str | PathLike):
        place, lines = _from_file(Path(source), column, encoding, notes)
        if len(lines) > MAX_LINES:
            raise InputError(f"{source} has {len(lines):,} lines; the limit is {MAX_LINES:,}.")
        rows = ((f"{place} {number}", split(line)) for number, line in lines)
    else:
        # A DataFrame yields whole strings if it has one column, and else a symbol from each.
        entries: Any = source
        if hasattr(source, "columns") and column:
            entries = read_table(source, [replace(_STRING, chosen=column)]).text("string")
        elif hasattr(source, "columns"):
            entries = entries.squeeze(axis=1).to_numpy()
        places = ((f"{name}[{index}]", entry) for index, entry in enumerate(entries))
        rows = ((place, _symbols(entry, split, place)) for place, entry in places)
    # Equal symbols share one object, which keeps a long file small in memory.
    shared: dict[str, str] = {}
    return [
        Item(tuple([shared.setdefault(symbol, symbol) for symbol in symbols]), template, place)
        for place, symbols in rows
        if symbols
    ]


def _from_file(
    path: Path, column: str | None, encoding: str | None, notes: list[str] | None
) -> tuple[str, list[tuple[int, str]]]:
    """The lines of a file, or a table's strings, and what messages call one.

    A file is a table by its suffix, or if each line is in quotes, as R writes them.
    """
    lines = (
        []
        if is_workbook(path)
        else read_lines(path, MAX_FILE_BYTES, encoding=encoding, notes=notes)
    )
    quoted = all(len(line) > 2 and line[0] == line[-1] == '"' for _, line in lines)
    if not (column or quoted or is_table(path)):
        return f"{path}, line", lines
    if not column and lines and (saved := _from_r(Delimited(path, encoding, []), quoted)):
        return f"{path}, line", saved
    wanted = [replace(_STRING, chosen=column)]
    table = read_table(path, wanted, ["string"], spaces=quoted, encoding=encoding)
    said = [note for note in table.notes if note not in (notes or ())]
    if table.headings or column:
        texts = table.text("string")
        said += unheaded(table, "string")
    else:
        texts = [" ".join(cells) for _, cells in table.rows]
        said += _check_no_header(table)
    if notes is not None:
        notes += said
    return table.place, [(n, text) for (n, _), text in zip(table.rows, texts, strict=True)]


def _from_r(file: Delimited, spaces: bool) -> list[tuple[int, str]]:
    """The strings under one of R's headers; none if the file has no such header."""
    delimiter = file.delimiters(spaces)[0]
    headings = next(([*filter(None, cells)] for _, cells in file.sample(delimiter)), [])
    if not _R_HEADER.fullmatch(" ".join(headings)):
        return []
    header, *rows = file.grid(delimiter).rows
    if not rows:
        raise InputError(f"{file.name} has a header but no rows.")
    # Any cell before those that have a heading is the row's name.
    start = max(len(cells) for _, cells in [header, *rows]) - len(headings)
    if start > 1 or (start and delimiter != " " and header[1][0] and not spaces):
        return []
    return [(number, " ".join(cells[start:])) for number, cells in rows]


def _check_no_header(table: Table) -> list[str]:
    """Refuse a table with no header unless each row is one string, whole or a symbol a cell."""
    first, *rest = (" ".join(cells).split() for _, cells in table.rows)
    spaced = table.others and any(" " in cell for _, cells in table.rows for cell in cells)
    if spaced or (len(first) == 1 and rest and all(len(row) > 1 for row in rest)):
        raise InputError(
            f"{table.where(0)} is {shown(table.rows[0][1])}, and no column is headed string. Name "
            "the column of strings with --string or, if each whole line is one, save it as .txt."
        )
    is_odd = set(first).isdisjoint(symbol for row in rest for symbol in row)
    return unheaded(table, "string") if is_odd else []


def _character_splitter() -> Callable[[str], list[str]]:
    import regex

    return regex.compile(r"(?!\s)\X").findall


def _symbols(entry: Any, split: Callable[[str], list[str]], place: str) -> list[str]:
    if isinstance(entry, str):
        return split(clean(entry))
    if isinstance(entry, Iterable) and not isinstance(entry, bytes):
        symbols = list(entry)
        if all(isinstance(symbol, str) or hasattr(symbol, "__index__") for symbol in symbols):
            return [clean(str(symbol)) for symbol in symbols]
    raise InputError(
        f"{place} is {entry!r}, but should be a text, or a sequence of texts or whole numbers."
    )
