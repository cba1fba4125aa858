"""Numbers as people write them: decimal commas, grouped thousands and percentages.

`1,234` and `1.234` are read with the decimal mark that their column, or else the rest of the table,
uses. If no cell shows it, `1.234` is a decimal, and `1,234` in a column of counts is a whole
number. `Table.numbers` refuses other doubtful cases.
"""

import re
from collections.abc import Iterable

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".", "?"}

_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ \xa0\u2009\u202f'’](?=\d{3}(?!\d))")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    ".": re.compile(r"[+-]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?|,\d+)([eE][+-]?\d+)?"),
}


class Exact(str):
    """The text of a cell that was stored as a number, so that its point is a decimal point."""


def _digits(cell: str) -> str:
    return _SPACED_THOUSANDS.sub(
        "", cell.removesuffix("%").rstrip().replace("−", "-").replace("．", ".")
    )


def is_ambiguous(cell: str) -> bool:
    """Whether, like `1,234`, a cell is one number with a decimal point and another with a comma."""
    return not isinstance(cell, Exact) and bool(_EITHER.fullmatch(_digits(cell)))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell cannot be read without."""
    marks: set[str] = set()
    for cell in cells:
        if ("." in cell or "," in cell) and not isinstance(cell, Exact):
            digits = _digits(cell)
            fitting = [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(digits)]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks


def parse(cell: str, decimal_mark: str = ".") -> float | None:
    """A cell's value, or None. The mark settles ambiguous cells only, and `85%` is 0.85."""
    digits = _digits(cell)
    for mark in "." if isinstance(cell, Exact) else (decimal_mark, ".", ","):
        if _WRITTEN_WITH[mark].fullmatch(digits):
            value = float(digits.replace("," if mark == "." else ".", "").replace(",", "."))
            return value / 100 if cell.endswith("%") else value
    return None
