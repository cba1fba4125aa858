"""Tables as files, from which programs read the very text and spreadsheets compute nothing.

A workbook of text cells does both. A CSV file has no way to mark `+ed` as text without changing
it, so a table with such text is written both ways.
"""

import io
import math
import re
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from wuglab.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MAX_COPIED_ROWS = 100_000
"""A longer table gets no workbook beside it, which would take many times as long as the CSV."""
MAX_SHEET_ROWS = 1_048_575
MAX_CELL_LENGTH = 32_767

_SIGNS = ("=", "+", "-", "@", "\t", "\r")
_FORMULA = re.compile(
    r"""[=\t\r]
    | [-+@] .* (?: \w \s* \( (?: \s* \) | .* [\d":] )  # a call: +NOW(), @SUM(A1:A9); not -e(n)
                 | ![\w$] | \| .* ! )                  # a link to another file or program
    | [-+] [-+\s(.]* \d [\d\s.)%]* [-+*/^&] [-+*/^&\d\s.()%]* $  # arithmetic: -2+3
    """,
    re.VERBOSE | re.DOTALL,
)
"""What a spreadsheet could run. Other text after a sign, such as `+ed`, is only a name to it."""


def table_files(tables: Mapping[str, "pd.DataFrame"]) -> dict[str, bytes]:
    """Each table under its name, `NAME.csv`, and also as `NAME.xlsx` if it `has_copy`."""
    files = {}
    for name, table in tables.items():
        files[name] = csv_bytes(table)
        if has_copy(table):
            files[copy_name(name)] = workbook_bytes(table)
    return files


def copy_name(name: str) -> str:
    return name.removesuffix(".csv") + ".xlsx"


def has_copy(table: "pd.DataFrame") -> bool:
    """Whether a table needs a workbook beside its CSV file, and fits one."""
    fits = len(table) <= MAX_COPIED_ROWS
    return fits and needs_workbook(table) and max(map(len, texts_of(table))) <= MAX_CELL_LENGTH


def needs_workbook(table: "pd.DataFrame") -> bool:
    """Whether a spreadsheet would take some of a table's text for a formula, if it were CSV."""
    return any(text.startswith(_SIGNS) for text in texts_of(table))


def texts_of(table: "pd.DataFrame") -> set[str]:
    """The headings, and the cells that hold text."""
    columns = (column.tolist() for _, column in table.items() if column.dtype.kind not in "biuf")
    cells = (cell for column in columns for cell in column if isinstance(cell, str))
    return {*map(str, table.columns), *cells}


def csv_bytes(table: "pd.DataFrame") -> bytes:
    """UTF-8 CSV. Text is unchanged, except that a formula which could run gets an apostrophe."""
    texts = texts_of(table)
    if guarded := {text: f"'{text}" for text in texts if _FORMULA.match(text)}:

        def guard(cell: Any) -> Any:
            return guarded.get(cell, cell) if isinstance(cell, str) else cell

        table = table.rename(columns=guard)
        for at, kind in enumerate(table.dtypes):
            if kind.kind not in "biuf":
                table.isetitem(at, table.iloc[:, at].map(guard).array)
    # A carriage return in a cell is quoted only if it is part of the line's ending.
    ending = "\r\n" if "\r" in "".join(texts) else "\n"
    text = table.to_csv(index=False, lineterminator=ending)
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII does not need.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def workbook_bytes(table: "pd.DataFrame") -> bytes:
    """An `.xlsx` file in which all text is a text cell. The same table gives the same bytes."""
    import xlsxwriter

    if len(table) > MAX_SHEET_ROWS or max(map(len, texts_of(table))) > MAX_CELL_LENGTH:
        raise InputError(
            f"A workbook holds at most {MAX_SHEET_ROWS:,} rows, and {MAX_CELL_LENGTH:,} "
            "characters in a cell."
        )
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        # The format keeps a cell text when someone edits it.
        sheet, as_text = book.add_worksheet(), book.add_format({"num_format": "@"})
        for at, (name, column) in enumerate(table.items()):
            cells = column.astype(object).where(column.notna(), "").tolist()
            for row, cell in enumerate([str(name), *cells]):
                if isinstance(cell, int | float) and math.isfinite(cell):
                    sheet.write(row, at, cell)
                elif (text := str(cell)).startswith("<r>"):  # XlsxWriter would take it for XML.
                    sheet.write_rich_string(row, at, text[0], as_text, text[1:], as_text)
                elif text:
                    sheet.write_string(row, at, text, as_text)
    return file.getvalue()
