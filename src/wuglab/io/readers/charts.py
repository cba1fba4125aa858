"""A user's chart of features: for the segments of words, or the symbols of an experiment."""

from statistics import median

from wuglab.core.errors import InputError
from wuglab.io.readers import numbers
from wuglab.io.readers.features import SIGNS, Features
from wuglab.io.readers.headers import is_summary
from wuglab.io.readers.tables import Column, Source, Table, read_table
from wuglab.io.readers.text import label_key

_SEGMENT = Column(
    "segment", ("seg", "segments", "symbol", "phoneme", "phone", "sound", "ipa"), required=False
)
_SYLLABIC = ("syl", "syll", "syllabic", "vowel", "vocalic")
_CODES = {"ascii", "unicode", "code", "id"}
_REMARKS = {"note", "remark", "comment", "example", "description", "gloss", *_CODES}


def read_chart(source: Source, encoding: str | None = None) -> tuple[Features, list[str]]:
    """A chart of segments by features, either way round, and notes on how it was read.

    Values are `+`, `-`, `0` or numbers; an empty cell leaves the feature out. Segments are in
    the column headed `segment` (or the like), else in the first. The feature that marks vowels
    is renamed `syl`, as in panphon.
    """
    table = read_table(source, [_SEGMENT], encoding=encoding)
    names = [name for name in table.others if name.lower().strip(".") not in _CODES]
    table, key, names = _with_labels(table, names)
    columns = {name: table.text(name, blank=True) for name in names}
    remarks = [
        name
        for name, cells in columns.items()
        if is_summary(name) or all(_value(c) is None for c in cells if c)
    ]
    names = [name for name in names if name not in remarks]
    if not names:
        raise InputError(f"{table.name} needs a column of segments and a column for each feature.")
    labels = table.text(key, blank=True)
    sideways = median(map(len, names)) <= 2 < median(map(len, labels))
    chart: Features = {name: {} for name in names} if sideways else {}
    for index, label in enumerate(labels):
        if not label and index == 0:
            continue  # A second header row, of short names.
        row = _row(table, index, label, {name: columns[name][index] for name in names})
        if sideways:
            for segment, value in row.items():
                chart[segment][label] = value
        elif chart.setdefault(label, row) != row:
            raise InputError(f"{table.where(index)}: {label!r} is listed above with other values.")
    notes = [f"{table.name}: ignored {name}, which holds no feature values." for name in remarks]
    return with_syl(chart), table.notes + notes


def read_symbol_chart(source: Source) -> tuple[dict[str, dict[str, float | str]], list[str]]:
    """A chart with a row for each symbol of an experiment, and notes on how it was read.

    It is read as `read_chart` reads one, but a column may hold words, such as `labial`.
    """
    table = read_table(source, [_SEGMENT])
    table, key, names = _with_labels(table, table.others)
    remarks = [n for n in names if is_summary(n) or n.lower().strip(".").rstrip("s") in _REMARKS]
    columns = {name: _symbol_column(table, name) for name in names if name not in remarks}
    if not any(columns.values()):
        raise InputError(f"{table.name} needs a column of symbols and a column for each feature.")
    chart: dict[str, dict[str, float | str]] = {}
    for index, label in enumerate(table.text(key)):
        row = {name: column[index] for name, column in columns.items() if index in column}
        if len(label.split()) > 1:
            raise InputError(f"{table.where(index)}: {label!r} should be one symbol.")
        if chart.setdefault(label, row) != row:
            raise InputError(f"{table.where(index)}: {label!r} is listed above with other values.")
    return chart, table.notes + [
        f"{table.name}: {name} is not read as a feature." for name in remarks
    ]


def _with_labels(table: Table, names: list[str]) -> tuple[Table, str, list[str]]:
    """The table less any totals, its column of labels, and the other `names`."""
    key, *rest = ["segment", *names] if "segment" in table or not names else names
    return table.without_summaries(key), key, rest


def _symbol_column(table: Table, name: str) -> dict[int, float | str]:
    cells = dict(enumerate(table.text(name, blank=True)))
    values = {index: _value(cell) for index, cell in cells.items()}
    words = {
        i: c for i, c in cells.items() if values[i] is None and c.lower() not in numbers.MISSING
    }
    counted = {index: value for index, value in values.items() if value is not None}
    if words and counted:
        index = min(words if len(words) <= len(counted) else counted)
        raise InputError(
            f"{table.where(index)}: {name} is {cells[index]!r}, unlike the rest of its column. "
            "A feature's values are all words, or all +, -, 0 and numbers."
        )
    if counted and not any(cells[i].lower() in SIGNS.keys() - {"0"} for i in counted):
        # Whether 1.349 is over a thousand depends on the rest of its column.
        column = table.numbers(name, blank=True)
        counted = {index: column[index] for index in counted}
    spelt: dict[str, str] = {}
    for index, word in words.items():
        plain = label_key(word).lstrip(".")
        if spelt.setdefault(plain, word) != word:
            raise InputError(
                f"{table.where(index)}: {name} is {word!r}, but {spelt[plain]!r} above. Spell one "
                "value one way, and two values differently."
            )
    return {**words, **counted}


def _row(table: Table, index: int, label: str, cells: dict[str, str]) -> dict[str, float]:
    if not label:
        raise InputError(f"{table.where(index)}: the segment cell is empty.")
    row = {}
    for name, cell in cells.items():
        if (value := _value(cell)) is not None:
            row[name] = value
        elif cell.lower() not in numbers.MISSING:
            raise InputError(
                f"{table.where(index)}: {name} is {cell!r}, but must be +, -, 0 or a number."
            )
    return row


def _value(cell: str) -> float | None:
    return SIGNS.get(cell.lower(), numbers.parse(cell))


def with_syl(chart: Features) -> Features:
    """With the feature that marks vowels under panphon's name for it."""
    names = {name.lower(): name for row in chart.values() for name in row}
    syllabic = next((names[name] for name in _SYLLABIC if name in names), None)
    return {
        segment: {"syl" if name == syllabic else name: value for name, value in row.items()}
        for segment, row in chart.items()
    }
