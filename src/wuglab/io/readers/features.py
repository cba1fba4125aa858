"""Phonological features of segments: from panphon, from a user's chart, or from spelling."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from statistics import median

from wuglab.core.errors import InputError
from wuglab.core.records import Symbols, Word
from wuglab.io.readers import numbers
from wuglab.io.readers.headers import is_summary
from wuglab.io.readers.tables import Column, Source, Table, read_table
from wuglab.io.readers.text import label_key

Features = dict[str, dict[str, float]]

_SIGNS = {"+": 1.0, "-": -1.0, "−": -1.0, "–": -1.0, "0": 0.0, "±": 0.0, "true": 1.0, "false": -1.0}
_SEGMENT = Column(
    "segment", ("seg", "segments", "symbol", "phoneme", "phone", "sound", "ipa"), required=False
)
_SYLLABIC = ("syl", "syll", "syllabic", "vowel", "vocalic")
_CODES = {"ascii", "unicode", "code", "id"}
_REMARKS = {"note", "remark", "comment", "example", "description", "gloss", *_CODES}
_PANPHON_SPELLING = str.maketrans(
    {"g": "ɡ", "ɝ": "ɜ˞", "ɚ": "ə˞", "ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʦ": "t͡s", "ʣ": "d͡z", "ʨ": "t͡ɕ"}
    | {"ʥ": "d͡ʑ", "\u035c": "\u0361", "ᵻ": "ɨ", "ᵿ": "ʉ"}
)
_ALPHABETS = ("LATIN", "GREEK", "CYRILLIC", "ARMENIAN", "GEORGIAN")
_VOWELS = set("aeiouæøœıəǝɛɔɪʊʌɑɒɐɘɜɝɚɞɤɨʉɯɵɶʏαεηιουωаеиоуыэюяієәөүұѣѫѧաեէըիոօაეიოუ")
_GLIDES = set("йў")
_SILENT = set("ьъ")


def read_chart(source: Source, encoding: str | None = None) -> tuple[Features, list[str]]:
    """A chart of segments by features, either way round, and notes on how it was read.

    Values are `+`, `-`, `0` or numbers; an empty cell leaves the feature out. Segments are in
    the column headed `segment` (or the like), else in the first. The feature that marks vowels
    is renamed `syl`, as in panphon.
    """
    table = read_table(source, [_SEGMENT], encoding=encoding)
    names = [name for name in table.others if name.lower().strip(".") not in _CODES]
    key = "segment" if "segment" in table or not names else names.pop(0)
    table = table.without_summaries(key)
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
    names = list(table.others)
    key = "segment" if "segment" in table or not names else names.pop(0)
    table = table.without_summaries(key)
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
    if counted and not any(cells[i].lower() in _SIGNS.keys() - {"0"} for i in counted):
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
    return _SIGNS.get(cell.lower(), numbers.parse(cell))


def with_syl(chart: Features) -> Features:
    """With the feature that marks vowels under panphon's name for it."""
    names = {name.lower(): name for row in chart.values() for name in row}
    syllabic = next((names[name] for name in _SYLLABIC if name in names), None)
    return {
        segment: {"syl" if name == syllabic else name: value for name, value in row.items()}
        for segment, row in chart.items()
    }


def features_of(
    trained: Sequence[Word], tested: Sequence[Word], segments: str, chart: Features | None = None
) -> Features:
    """Features of the segments in use. Test words add segments but never decide a value."""
    used = segments_in([*trained, *tested])
    if chart is not None:
        return {segment: chart[segment] for segment in used if segment in chart}
    if segments.endswith("ipa"):
        return ipa_features(used)
    parts = [part for word in trained for part in (word.stem, word.form or ())]
    return letter_features([*parts, *((segment,) for segment in used)])


def with_vowels(features: Features, used: Sequence[str], vowels: Sequence[str]) -> Features:
    """The features with `syl` as the user says. A letter covers its capital and accented forms."""
    syllabic = {segment: segment in vowels or _base(segment) in vowels for segment in used}
    if not any(syllabic.values()):
        raise InputError(f"The list has none of the vowels given: {' '.join(vowels)!r}.")
    return {
        s: features.get(s, {}) | {"syl": 1.0 if syllabic[s] else -1.0} for s in used if s != " "
    }


def segments_in(words: Iterable[Word]) -> list[str]:
    return sorted({*chain.from_iterable(word.stem + (word.form or ()) for word in words)})


def ipa_features(segments: Iterable[str]) -> Features:
    """panphon's features, as 1, -1 and 0, of each segment that it knows.

    A segment with a diacritic that panphon lacks takes the features of the rest of it.
    """
    names, rows = _panphon_table()
    features = {}
    for segment in segments:
        symbols = unicodedata.normalize("NFD", segment.translate(_PANPHON_SPELLING))
        spans = ((i, j) for i in range(len(symbols)) for j in range(len(symbols), i, -1))
        known = next((symbols[i:j] for i, j in spans if symbols[i:j] in rows), None)
        if known:
            values = (_SIGNS[sign] for sign in rows[known].split(","))
            features[segment] = dict(zip(names, values, strict=True))
            if "ː" in segment:
                features[segment]["long"] = 1.0
    return features


@cache
def _panphon_table() -> tuple[list[str], dict[str, str]]:
    """PanPhon's table (Mortensen et al., 2016), which ships beside this file with its licence."""
    path = Path(__file__).with_name("ipa_all.csv")
    header, *lines = unicodedata.normalize("NFD", path.read_text("utf-8")).splitlines()
    return header.split(",")[1:], dict(line.split(",", 1) for line in lines)


def letter_features(words: Iterable[Symbols]) -> Features:
    """`syl` (1 for a vowel, else -1) of Latin, Greek, Cyrillic, Armenian and Georgian letters.

    `y` is a vowel if it mostly stands next to consonants, as in Finnish but not in Turkish.
    """
    words = list(words)
    bases = {segment: _base(segment) for segment in sorted({*chain.from_iterable(words)})}
    vowel = {segment: base in _VOWELS for segment, base in bases.items() if base}
    ys = {segment for segment, base in bases.items() if base == "y"}
    beside_y = Counter(
        vowel[neighbour]
        for word in words
        if not ys.isdisjoint(word)
        for at, segment in enumerate(word)
        if segment in ys
        for neighbour in word[max(at - 1, 0) : at + 2]
        if bases[neighbour] not in ("", "y")
    )
    vowel |= dict.fromkeys(ys, beside_y[False] > beside_y[True])
    return {segment: {"syl": 1.0 if is_vowel else -1.0} for segment, is_vowel in vowel.items()}


def _base(segment: str) -> str:
    """The plain letter with which a segment begins; empty if its script does not show vowels."""
    letter = segment[0].lower()[0]
    if letter not in _GLIDES:
        letter = unicodedata.normalize("NFD", letter)[0]
    alphabetic = letter.isalpha() and unicodedata.name(letter, "").startswith(_ALPHABETS)
    return letter if alphabetic and letter not in _SILENT else ""
