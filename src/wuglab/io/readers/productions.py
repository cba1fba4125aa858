"""A test list that says how many people gave each form, or each suffix."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from wuglab.core.errors import InputError, first_few
from wuglab.io.readers.cells import related, words_in
from wuglab.io.readers.grids import Row
from wuglab.io.readers.tables import Table

OTHER = "other"
"""The row of all the answers that have none of their own."""

_OTHERS = {"other", "others", "misc"}
_NO_SUFFIX = {"", "zero", "null", "none", "0", "∅", "ø", "umlaut", "ablaut"}


class Counts(NamedTuple):
    """What people gave, with an entry for each test row."""

    values: list[float]
    """NaN where a row has none, or is of people who gave no answer."""
    others: set[int]
    """The rows of other answers, which have no form."""
    by_suffix: bool
    """Whether a form stands for all those with its suffix."""


def read_counts(table: Table, trained: Sequence[str], separator: str) -> tuple[Table, Counts]:
    """The counts, and the table with a form for each class that names a suffix.

    `trained` are the training forms, in which a class must be found to count as a suffix.
    """
    if "form" not in table:
        raise InputError(
            f"{table.name} has counts, but no column of the forms that they count. Name one with "
            "--test-form. It may hold suffixes, such as e, en, zero and other."
            + (f" Its other columns: {first_few(table.others)}." if table.others else "")
        )
    stems, forms = table.text("stem"), words_in(table, "form")
    values = table.counts("count", blank=True)
    others = {
        row
        for row, (stem, form) in enumerate(zip(stems, forms, strict=True))
        if form.lower() in _OTHERS and stem[:3] != form[:3]
    }
    if lost := [r for r, v in enumerate(values) if math.isnan(v) or not forms[r]]:
        table.notes.append(
            f"{len(lost):,} row(s) lack a form or a count and are not compared, first "
            f"{table.where(lost[0])}."
        )
    values = [value if form else math.nan for value, form in zip(values, forms, strict=True)]
    forms = ["" if row in others else form for row, form in enumerate(forms)]
    stems_of = Counter(form for form, _ in {*zip(forms, stems, strict=True)} if form)
    shared = sum(n for n in stems_of.values() if n > 1)
    marked = all(form[0] in "+-" or form.lower() in _NO_SUFFIX for form in stems_of)
    rows, at = [*table.rows], table.positions["form"]
    if by_suffix := marked or (2 * shared > stems_of.total() and not related(stems, forms)):
        suffixes = {label: _suffix(label, trained, table.name) for label in stems_of}
        read = [
            f"{label} as {'+' + own if own else '∅'}" for label, own in sorted(suffixes.items())
        ]
        table.notes.append(
            f"{table.name} has classes for forms, so each is a suffix, whatever happens inside the "
            f"stem: {first_few(read)}. A class that a stem lacks counts as 0."
        )
        endings = [suffixes.get(form) for form in forms]
        for row, ending in _absent(table, endings, others):
            others |= {len(rows)} if ending is None else set()
            rows.append(rows[row])
            stems.append(stems[row])
            endings.append(ending)
            values.append(0.0)
        forms = [
            "" if ending is None else f"{stem}{separator}{ending}".strip()
            for stem, ending in zip(stems, endings, strict=True)
        ]
    rows = [_with(row, at, form) for row, form in zip(rows, forms, strict=True)]
    return replace(table, rows=rows), Counts(values, others, by_suffix)


def _with(row: Row, at: int, cell: str) -> Row:
    number, cells = row
    return number, [*[*cells, *[""] * at][:at], cell, *cells[at + 1 :]]


def _suffix(label: str, trained: Sequence[str], name: str) -> str:
    """The suffix of `en`, `-en`, `+en` or `umlaut_en`."""
    suffix = re.split(r"[_+-]", label)[-1].strip()
    if suffix.lower() in _NO_SUFFIX:
        return ""
    if label[0] not in "+-" and not any(form.endswith(suffix) for form in trained):
        raise InputError(
            f"{name} has classes where its forms should be, and no training form ends in "
            f"{suffix!r}. Give the forms, or write each class as its suffix: +en, zero or other."
        )
    return suffix


def _absent(
    table: Table, endings: Sequence[str | None], others: set[int]
) -> list[tuple[int, str | None]]:
    """The pairs of a stem and a suffix that nobody gave.

    Each is one of the stem's rows, with the suffix. A suffix of None stands for other answers.
    """
    columns = (table.text(name, blank=True) for name in ("stem", "tag", "class"))
    items = [*zip(*columns, strict=True)]
    rows = [row for row, ending in enumerate(endings) if ending is not None or row in others]
    given = {(items[row], endings[row]) for row in rows}
    if len({(item[:2], ending) for item, ending in given}) == len(given):
        # The classes are of forms or of stems, and not of the people who answered.
        items = [item[:2] for item in items]
        given = {(items[row], endings[row]) for row in rows}
    every = dict.fromkeys(endings[row] for row in rows)
    first = {items[row]: row for row in rows}
    return [(row, end) for item, row in first.items() for end in every if (item, end) not in given]
