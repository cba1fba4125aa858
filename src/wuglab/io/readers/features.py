"""Phonological features of segments: from panphon, from spelling, or from a given chart."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from wuglab.core.errors import InputError
from wuglab.core.records import Symbols, Word

Features = dict[str, dict[str, float]]

SIGNS = {"+": 1.0, "-": -1.0, "−": -1.0, "–": -1.0, "0": 0.0, "±": 0.0, "true": 1.0, "false": -1.0}
_PANPHON_SPELLING = str.maketrans(
    {"g": "ɡ", "ɝ": "ɜ˞", "ɚ": "ə˞", "ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʦ": "t͡s", "ʣ": "d͡z", "ʨ": "t͡ɕ"}
    | {"ʥ": "d͡ʑ", "\u035c": "\u0361", "ᵻ": "ɨ", "ᵿ": "ʉ"}
)
_ALPHABETS = ("LATIN", "GREEK", "CYRILLIC", "ARMENIAN", "GEORGIAN")
_VOWELS = set("aeiouæøœıəǝɛɔɪʊʌɑɒɐɘɜɝɚɞɤɨʉɯɵɶʏαεηιουωаеиоуыэюяієәөүұѣѫѧաեէըիոօაეიოუ")
_GLIDES = set("йў")
_SILENT = set("ьъ")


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
            values = (SIGNS[sign] for sign in rows[known].split(","))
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
