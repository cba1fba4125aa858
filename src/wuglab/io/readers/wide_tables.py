"""Reading a training list as pairs of forms, without taking a table of paradigms for one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from wuglab.core.errors import InputError, first_few
from wuglab.io.readers.cells import cell_columns, related, words_in
from wuglab.io.readers.layouts import read_layout
from wuglab.io.readers.paralex import is_package, read_package
from wuglab.io.readers.tables import Column, Source, Table, read_table

_CELL_NAME = re.compile(r"\w+([._;]\w+)+")


def read_pairs_of_forms(
    source: Source, columns: Sequence[Column], spaces: bool, encoding: str | None
) -> Table:
    """The list, or a message that names the cells if it is unclear which of them are meant."""
    if is_package(source):
        cells = [*dict.fromkeys(read_package(source, (), encoding).text("cell"))]
        raise InputError(f"{source} {_holds(cells)}")
    chosen = any(column.chosen is not None for column in columns[:3])
    try:
        table = read_layout(source, columns, "frequency", spaces=spaces, encoding=encoding)
    except InputError as error:
        unnamed = all(column.chosen is None for column in columns)
        if unnamed and (cells := _cells(source, spaces, encoding)):
            raise InputError(f"{error} The table {_holds(cells)}") from None
        raise
    if table.heading("stem") == "lexeme" and "cell" in table.headings:
        table.notes.append(
            f"{table.name}: the lexemes' names are the stems. To start from a cell, give --from."
        )
    if chosen or "form" not in table:
        return table
    rest = _other_cells(table)
    if _misread(table, rest) and (cells := _cells(source, spaces, encoding)):
        raise InputError(f"{table.name} {_holds(cells)} Or name columns with --stem and --form.")
    if rest:
        table.notes.append(
            f"{table.name}: for other cells ({first_few(rest)}), give --from and --to."
        )
    return table


def _other_cells(table: Table) -> list[str]:
    """The unread columns that are like the one which was taken for the forms by its heading."""
    if not table.headings or table.heading("form").lower() == "form":
        return []
    return cell_columns(replace(table, others=["form", *table.others]), "form")[1:]


def _misread(table: Table, other_cells: Sequence[str]) -> bool:
    """Whether the stems are only glosses, the first row names cells, or the tags are words."""
    stems = words_in(table, "stem")
    if table.headings:
        forms = (words_in(table, name) for name in ("form", *other_cells))
        return bool(other_cells) and not any(related(stems, column) for column in forms)
    names = [
        [bool(_CELL_NAME.fullmatch(cell)) for cell in words_in(table, name)[:20]]
        for name in table.positions
    ]
    if sum(first and not any(below) for first, *below in names) > 1:
        return True
    tags = words_in(table, "tag")
    filled = [tag for tag in tags if tag]
    rivals = (words_in(table, name) for name in ("form", "stem", *table.others[:10]))
    return 2 < len(filled) < 2 * len({*filled}) and any(related(tags, words) for words in rivals)


def _cells(source: Source, spaces: bool, encoding: str | None) -> list[str]:
    """The table's cells, if it is one of paradigms when its first row is read as a header."""
    with suppress(InputError):
        table = read_table(source, [], spaces=spaces, encoding=encoding)
        return [*dict.fromkeys(table.text("cell"))] if "cell" in table else cell_columns(table)
    return []


def _holds(cells: Sequence[str]) -> str:
    return (
        f"holds paradigms, with the cells {first_few(cells)}. Say which to start from, as in "
        f'--from "{cells[0]}", and add --to CELL unless you want all the others.'
    )
