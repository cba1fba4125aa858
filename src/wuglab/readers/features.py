"""Phonological features of segments: from panphon, from a user's chart, or from spelling."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from wuglab.errors import InputError
from wuglab.readers import numbers
from wuglab.readers.tables import Column, Source, Table, read_table
from wuglab.records import Symbols

Features = dict[str, dict[str, float]]

_SIGNS = {"+": 1.0, "-": -1.0, "−": -1.0, "–": -1.0, "0": 0.0, "±": 0.0, "true": 1.0, "false": -1.0}
_SEGMENT = Column(
    "segment", ("seg", "segments", "symbol", "phoneme", "phone", "sound", "ipa"), required=False
)
_SYLLABIC = ("syl", "syll", "syllabic", "vowel", "vocalic")
_CODES = {"ascii", "unicode", "code", "id"}
_PANPHON_SPELLING = str.maketrans(
    {"g": "ɡ", "ɝ": "ɜ˞", "ɚ": "ə˞", "ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʦ": "t͡s", "ʣ": "d͡z", "ʨ": "t͡ɕ"}
    | {"ʥ": "d͡ʑ", "\u035c": "\u0361", "ᵻ": "ɨ", "ᵿ": "ʉ"}
)
_ALPHABETS = ("LATIN", "GREEK", "CYRILLIC", "ARMENIAN", "GEORGIAN")
_VOWELS = set("aeiouæøœıəǝɛɔɪʊʌɑɒɐɘɜɝɚɞɤɨʉɯɵɶʏαεηιουωаеиоуыэюяієәөүұѣѫѧաեէըիոօაეიოუ")
_GLIDES = set("йў")
_SILENT = set("ьъ")


def read_chart(source: Source) -> Features:
    """A chart with a row for each segment and a column for each feature.

    Values are `+`, `-`, `0` or numbers; an empty cell leaves the feature out. Segments are in
    the column headed `segment` (or the like), else in the first. The feature that marks vowels
    is renamed `syl`, as in panphon.
    """
    table = read_table(source, [_SEGMENT])
    names = [name for name in table.others if name.lower().strip(".") not in _CODES]
    column = "segment" if "segment" in table or not names else names.pop(0)
    if not names:
        raise InputError(f"{table.name} needs a column of segments and a column for each feature.")
    syllabic = next((name for s in _SYLLABIC for name in names if name.lower() == s), None)
    values = {"syl" if name == syllabic else name: table.text(name, blank=True) for name in names}
    chart: Features = {}
    for index, segment in enumerate(table.text(column, blank=True)):
        if not segment and index == 0:
            continue  # A second header row, of short names.
        if not segment:
            raise InputError(f"{table.where(index)}: the segment cell is empty.")
        filled = {name: cells[index] for name, cells in values.items() if cells[index]}
        row = {name: _value(table, index, name, cell) for name, cell in filled.items()}
        row = {name: value for name, value in row.items() if not math.isnan(value)}
        if chart.setdefault(segment, row) != row:
            raise InputError(
                f"{table.where(index)}: {segment!r} is listed with other values above."
            )
    return chart


def _value(table: Table, index: int, feature: str, cell: str) -> float:
    value = _SIGNS.get(cell.lower(), numbers.parse(cell))
    if value is None and cell.lower() not in numbers.MISSING:
        raise InputError(
            f"{table.where(index)}: {feature} is {cell!r}, but must be +, -, 0 or a number."
        )
    return math.nan if value is None else value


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
    """Read panphon's data file directly: importing the package takes about a second."""
    spec = find_spec("panphon")
    assert spec is not None
    path = Path(str(spec.origin)).parent / "data" / "ipa_all.csv"
    header, *lines = unicodedata.normalize("NFD", path.read_text("utf-8")).splitlines()
    return header.split(",")[1:], dict(line.split(",", 1) for line in lines)


def letter_features(words: Iterable[Symbols]) -> Features:
    """`syl` (1 for a vowel, else -1) of Latin, Greek, Cyrillic, Armenian and Georgian letters.

    `y` is a vowel if it mostly stands next to consonants, as in Finnish but not in Turkish.
    """
    words = list(words)
    bases = {segment: _base(segment) for segment in sorted({s for word in words for s in word})}
    vowel = {segment: base in _VOWELS for segment, base in bases.items() if base}
    beside_y = Counter(
        vowel[neighbour]
        for word in words
        for at, segment in enumerate(word)
        if bases[segment] == "y"
        for neighbour in word[max(at - 1, 0) : at + 2]
        if bases[neighbour] not in ("", "y")
    )
    vowel |= {s: beside_y[False] > beside_y[True] for s, base in bases.items() if base == "y"}
    return {segment: {"syl": 1.0 if is_vowel else -1.0} for segment, is_vowel in vowel.items()}


def _base(segment: str) -> str:
    """The plain letter with which a segment begins; empty if its script does not show vowels."""
    letter = segment[0].lower()[0]
    if letter not in _GLIDES:
        letter = unicodedata.normalize("NFD", letter)[0]
    alphabetic = letter.isalpha() and unicodedata.name(letter, "").startswith(_ALPHABETS)
    return letter if alphabetic and letter not in _SILENT else ""
