"""Cutting words into segments. No symbol is dropped or rewritten."""

import unicodedata
from collections.abc import Iterable
from typing import Literal, get_args

import regex

from wuglab.errors import InputError, choices
from wuglab.records import Symbols

Segments = Literal["spelling", "ipa", "spaces"]

_TIE = r"[\u035c\u0361]"
_STRESS = r"[ˈˌ]"
_TONES = r"[˥-˩]+|[⁰¹²³⁴-⁹]+"
# Modifier letters such as ʰ, ʷ and ː, and the rhotic hook; stress marks stand alone.
_MODIFIER = rf"(?:(?!{_STRESS})[\p{{Lm}}˞˔˕])"
_LETTER = rf"(?:.\p{{M}}*(?:(?<={_TIE}\p{{M}}*)\S\p{{M}}*)*)"
_SOUND = (
    rf"{_STRESS}|{_TONES}|\s"
    rf"|{_MODIFIER}*(?!{_STRESS}|\s){_LETTER}(?:{_MODIFIER}|\p{{M}}|(?<={_TIE})\S)*"
)


class Segmenter:
    """Splits words in one of three ways, or into a chart's own segments, longest first.

    `spelling` gives letters with their combining marks. `ipa` also keeps length marks and
    modifier letters with their sound. Both keep tied letters together. `spaces` splits at spaces.

    >>> Segmenter("ipa").split("ˈt͡ʃʰiːp")
    ('ˈ', 't͡ʃʰ', 'iː', 'p')
    """

    def __init__(self, segments: str = "spelling", inventory: Iterable[str] = ()) -> None:
        if segments not in get_args(Segments):
            raise InputError(
                f"Unknown segments {segments!r}. {choices(segments, get_args(Segments))}"
            )
        self.separator = " " if segments == "spaces" else ""
        if segments == "spaces":
            pattern = r"\S+"
        else:
            listed = sorted(inventory, key=len, reverse=True)
            whole = rf"(?!\p{{M}}|{_MODIFIER})" if segments == "ipa" else r"(?!\p{M})"
            known = [regex.escape(segment) + whole for segment in listed]
            pattern = "|".join([*known, _SOUND if segments == "ipa" else _LETTER])
        self._pattern = regex.compile(pattern, regex.DOTALL)

    def split(self, word: str) -> Symbols:
        """The word's segments, in Unicode's composed form (NFC)."""
        return tuple(self._pattern.findall(unicodedata.normalize("NFC", word)))

    def join(self, segments: Iterable[str]) -> str:
        """The word as the user would write it."""
        return self.separator.join(segments)
