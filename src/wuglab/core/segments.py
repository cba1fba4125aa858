"""Cutting words into segments. No symbol is dropped or rewritten."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, get_args

import regex

from wuglab.core.errors import InputError, choices
from wuglab.core.records import Lexicon, Symbols

Segments = Literal["spelling", "ipa", "spaces", "spaced-ipa"]

_TIE = r"[\u035c\u0361]"
_STRESS = r"[ˈˌ]"
_TONES = r"[˥-˩]+|[⁰¹²³⁴-⁹]+"
# Modifier letters such as ʰ, ʷ and ː, and the rhotic hook; stress marks stand alone.
_MODIFIER = rf"(?:(?!{_STRESS})[\p{{Lm}}˞˔˕])"
_LETTER = rf"(?:.\p{{M}}*(?:(?<={_TIE}\p{{M}}*)\S\p{{M}}*)*)"
_BEFORE_MARK = regex.compile(rf"(?<=.)(?!{_TIE})(?=\p{{M}})")
_SOUND = (
    rf"{_STRESS}|{_TONES}|\s"
    rf"|{_MODIFIER}*(?!{_STRESS}|\s){_LETTER}(?:{_MODIFIER}|\p{{M}}|(?<={_TIE})\S)*"
)


class Segmenter:
    """Splits words into letters, sounds or a chart's own segments, longest first.

    `spelling` gives letters with their combining marks. `ipa` also keeps length marks and
    modifier letters with their sound. Both keep tied letters together. `spaces` and
    `spaced-ipa` split at spaces.

    >>> Segmenter("ipa").split("ˈt͡ʃʰiːp")
    ('ˈ', 't͡ʃʰ', 'iː', 'p')
    """

    def __init__(self, segments: str = "spelling", inventory: Collection[str] = ()) -> None:
        if segments not in get_args(Segments):
            raise InputError(
                f"Unknown segments {segments!r}. {choices(segments, get_args(Segments))}"
            )
        self.separator = " " if segments in ("spaces", "spaced-ipa") else ""
        self._by_letter = segments == "spelling" and not inventory
        if self.separator:
            pattern = r"\S+"
        else:
            listed = sorted(inventory, key=len, reverse=True)
            whole = rf"(?!\p{{M}}|{_MODIFIER})" if segments == "ipa" else r"(?!\p{M})"
            known = [regex.escape(segment) + whole for segment in listed]
            pattern = "|".join([*known, _SOUND if segments == "ipa" else _LETTER])
        self._pattern = regex.compile(pattern, regex.DOTALL)

    def split(self, word: str) -> Symbols:
        """The word's segments, in Unicode's composed form (NFC)."""
        if self._by_letter and word.isascii():
            return tuple(word)
        word = unicodedata.normalize("NFC", word)
        # No mark counts as alphabetic. Equal segments are one object, which makes lookups quick.
        plain = self._by_letter and word.isalpha()
        return tuple(map(sys.intern, word if plain else self._pattern.findall(word)))

    def join(self, segments: Iterable[str]) -> str:
        """The word as the user would write it."""
        return self.separator.join(segments)


def is_spaced(words: Sequence[str]) -> bool:
    """Whether most words have spaces, and most of what stands between them is one sound.

    >>> is_spaced(["w ɔː k", "t aɪ"]), is_spaced(["will walk", "will go"])
    (True, False)
    """
    if 2 * sum(" " in word for word in words) <= sum(map(bool, words)):
        return False
    sounds, pieces = Segmenter("ipa"), Counter(piece for word in words for piece in word.split())
    single = sum(n for piece, n in pieces.items() if len(sounds.split(piece.strip("ˈˌ012"))) < 2)
    return 2 * single > pieces.total()


def spaced_kind(segments: str) -> str:
    """The value of `segments` for the same words, once they turn out to be spaced."""
    return "spaced-ipa" if segments.endswith("ipa") else "spaces"


def split_marks(word: Symbols, lexicon: Lexicon) -> Symbols:
    """Part each spelled letter from its marks, which are the vowels of Arabic or Hindi.

    A segment stays whole if the user spaced it or if it has phonological features.
    """
    if lexicon.separator or len("".join(word)) == len(word):
        return word
    parts: list[str] = []
    for segment in word:
        described = len(lexicon.features.get(segment, ())) > 1
        parts += [segment] if described else _BEFORE_MARK.split(segment)
    return tuple(parts)


def join_marks(word: Symbols, lexicon: Lexicon) -> Symbols:
    """Put each mark back on the letter before it, as a reader would have."""
    if lexicon.separator:
        return word
    segments: list[str] = []
    for part in word:
        if segments and unicodedata.category(part[0]).startswith("M"):
            part = unicodedata.normalize("NFC", segments.pop() + part)
        segments.append(part)
    return tuple(segments)


def pair_text(stem: Iterable[str], form: Iterable[str] | None, separator: str = "") -> str:
    """Such as `go → went`, or the stem alone if there is no form. Each is segments or a text."""
    return " → ".join(separator.join(part) for part in (stem, form) if part)
