"""Reading paradigms from a wide table, a long one or a Paralex package."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from wuglab.core.errors import InputError
from wuglab.core.tags import respell, tag_features
from wuglab.io.readers.cells import (
    cell_columns,
    matching_cell,
    named_cell,
    no_such_cell,
    related,
    words_in,
)
from wuglab.io.readers.headers import named
from wuglab.io.readers.layouts import FORM, STEM, TAG, only_as_asked, read_layout
from wuglab.io.readers.paradigms import CellForm, Paradigms
from wuglab.io.readers.paralex import SOUNDS, SPELLING, is_package, read_package, transcription
from wuglab.io.readers.tables import Column, Source, Table, read_table
from wuglab.io.readers.word_rows import doublet_in

_SERIES = ("overabundance_tag", "variants_tag", "analysis_tag")
"""Paralex's labels for forms that belong together, such as those of one stem or dialect."""


def read_paradigms(
    source: Source,
    start: str,
    columns: Sequence[Column],
    *,
    encoding: str | None,
    test: bool = False,
) -> Paradigms | None:
    """A package, a table with a column for the cell `start`, or one with a row for each form.

    A test list that has no such cell is an ordinary list of stems, and gives None.
    """
    stem, form, tag, *extras = columns
    if is_package(source):
        return _long(read_package(source, columns, encoding))
    try:
        table = read_table(source, [], spaces=False, encoding=encoding)
    except InputError:
        if test:
            return None
        raise
    if _heads_a_column(start, table):
        if not test and (chosen := stem.chosen or form.chosen):
            raise InputError(
                f"{table.name} has a column for each cell, so --from and --to name them. "
                f"Leave out the option that names {chosen!r}."
            )
        wanted = [replace(tag, synonyms=("gender",)), *extras]
        start = named_cell(start, table.headings, table.name)
        wanted.append(Column("start", chosen=start))
        table = read_table(source, wanted, spaces=False, encoding=encoding)
        table = table.renamed({"start": start})
        others = sorted([*table.others, start], key=table.positions.__getitem__)
        return _wide(only_as_asked(replace(table, others=others)), start)
    if form.chosen is None and {SOUNDS, SPELLING} <= {*table.others}:
        form = named(form, transcription(table))
    try:
        wanted = [named(STEM, stem.chosen), named(FORM, form.chosen), named(TAG, tag.chosen)]
        long = read_layout(source, [*wanted, *extras], "frequency", spaces=False, encoding=encoding)
    except InputError:
        if test:
            return None
        if cells := cell_columns(table):
            raise no_such_cell(start, cells, table.name) from None
        raise
    if not matching_cell(start, {*words_in(long, "tag")}):
        if test:
            return None
        cells = cell_columns(table)
        if "tag" not in long or (len(cells) > 2 and "cell" not in table):
            raise no_such_cell(start, cells or table.headings, table.name)
    return _long(long.renamed({"tag": "cell"}))


def _heads_a_column(cell: str, table: Table) -> bool:
    """Whether a cell is a column's heading, rather than the first of a column of tags."""
    if (heading := matching_cell(cell, table.others)) is None:
        return False
    below = words_in(table, heading)
    stems = words_in(table, table.others[0])
    tags = ";" in heading and not related(below, stems) and all(";" in tag for tag in below)
    return heading not in below and not tags


def _wide(table: Table, start: str) -> Paradigms:
    columns = {name: words_in(table, name) for name in table.others}
    lexemes = [
        {name: [CellForm(words[row], row)] for name, words in columns.items()}
        for row in range(len(table))
    ]
    for row, (lexeme, cell) in enumerate(zip(lexemes, columns[start], strict=True)):
        lexeme[start] = [CellForm(stem, row) for stem in doublet_in(cell)]
    cells = cell_columns(table, start) or [start]
    return Paradigms(table, cells, lexemes, unread=[n for n in columns if n not in cells])


def _long(table: Table) -> Paradigms:
    forms = words_in(table, "form")
    unused = words_in(table, "defectiveness_tag")
    labels = [words_in(table, name) for name in _SERIES if name in table]
    sets = {cell: frozenset(tag_features(cell)) for column in labels for cell in {*column}}
    lexemes: dict[str, dict[str, list[CellForm]]] = defaultdict(dict)
    spellings = respell(cells := table.text("cell"))
    cells = [spellings[cell] for cell in cells]
    for row, (lexeme, cell) in enumerate(zip(table.text("stem"), cells, strict=True)):
        series = tuple(sets[column[row]] for column in labels)
        entry = CellForm("" if unused[row] else forms[row], row, series)
        lexemes[lexeme].setdefault(cell, []).append(entry)
    heading = table.heading("form")
    if heading == SOUNDS and SPELLING in table.headings:
        table.notes.append(f"{table.name}: read {SOUNDS}. For spelling, give --form {SPELLING}.")
    return Paradigms(table, [*dict.fromkeys(cells)], [*lexemes.values()], heading == SOUNDS)
