"""Pairing the words of a CHAT utterance with their analyses on its `%mor` tier.

PyLangAcq's tokens cannot serve here. They keep the transcriber's correction in place of what was
said, fill in the sounds that were left out, and drop the error codes.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_PIECE = re.compile(r"\[[^\]]*\]|\+<|[<>]|[^\s<>\[\],„‡]+")
_NO_WORD = re.compile(r"[^\w(]*&|\([\d:.]*\)\W*$")
_NOT_SAID = re.compile(r"\([^)]*\)|-\*?0\w+")
# Unicode calls these letters. In CHAT they mark stress, length, laughter and yawning.
_PROSODY = "ˈˌːˑἩΫ"
_UNINTELLIGIBLE = {"xxx", "yyy", "www", "xx", "yy"}
_PUNCTUATION = {"cm", "bq", "eq", "bq2", "eq2", "beg", "end", "punct"}
_CACHED = 1 << 15


class SpokenWord(NamedTuple):
    """A word as it was said, as it was meant, and as the `%mor` tier analyses it."""

    form: str
    """What was heard: `goed` in `goed [: went]`, and `walk` in `walk(ed)`."""
    target: str
    """What the transcriber takes it for: `went` and `walked`. Otherwise the form."""
    errors: tuple[str, ...]
    """The error codes, such as `m:=ed`."""
    marker: str
    """The special form marker: `n` in `goed@n`."""
    lemma: str
    category: str
    tag: str
    """The features as written, without those of clitics: `&PAST`, or `-Fin-Ind-Past-S1`."""
    clitics: tuple[str, ...]
    """Their analyses as written: `aux|be&3S` in `n|dog~aux|be&3S`."""


_Analysis = tuple[str, str, str, tuple[str, ...]]


class _Said(NamedTuple):
    form: str
    target: str
    marker: str = ""
    errors: tuple[str, ...] = ()
    optional: bool = False
    """Whether corpora differ on giving it an analysis, as they do for an omitted word."""


def aligned(main: str, mor: str) -> list[SpokenWord] | None:
    """The words that were said and not retraced, or None if the tiers do not match.

    Punctuation, omitted words and unintelligible ones are left out of both tiers.
    """
    analyses = [analysis for item in mor.split() if (analysis := _analysis(item))]
    everything = _main_tier(main)
    for words in ([word for word in everything if not word.optional], everything):
        if len(words) == len(analyses):
            pairs = zip(words, analyses, strict=True)
            return [_word(said, analysis) for said, analysis in pairs if not said.optional]
    return None


def has_words(main: str) -> bool:
    """Whether a main tier has anything for a `%mor` tier to analyse."""
    return not all(word.optional for word in _main_tier(main))


def _main_tier(tier: str) -> list[_Said]:
    words: list[_Said] = []
    groups: list[int] = []
    # A bracketed code applies to words[scope:], which is the last word or <group of words>.
    scope, explanation = 0, ""
    for piece in _PIECE.findall(tier):
        if piece == "<":
            groups.append(len(words))
        elif piece == ">":
            scope = groups.pop() if groups else scope
        elif piece[0] != "[":
            scope, explanation = len(words), ""
            if word := _said(piece):
                words.append(word)
        elif piece[1] == "/" or piece == "[e]":
            del words[scope:]
        elif piece.startswith("[::"):
            words[scope:] = _meant(words[scope:], piece[3:-1])
        elif piece[1] == ":":
            words[scope:] = _replaced(words[scope:], piece[2:-1])
        elif piece.startswith("[= "):
            explanation = piece[2:-1]
        elif piece[1] == "*":
            # Before an error code, `[= went]` is the newer way to write `[:: went]`.
            codes = tuple(piece[2:-1].split())
            scoped = _meant(words[scope:], explanation)
            words[scope:] = [word._replace(errors=word.errors + codes) for word in scoped]
    return words


def _replaced(words: list[_Said], text: str) -> list[_Said]:
    """After `[: text]`, the `%mor` tier analyses the words of the text."""
    targets = [word for piece in text.split() if (word := _said(piece))]
    if len(words) != len(targets):
        whole = _Said("_".join(word.form for word in words), "")
        words = [words[0] if len(words) == 1 else whole] * len(targets)
    return [
        word._replace(target=target.target, optional=word.optional or target.optional)
        for word, target in zip(words, targets, strict=True)
    ]


def _meant(words: list[_Said], text: str) -> list[_Said]:
    """After `[:: text]`, the `%mor` tier still analyses the words that were said."""
    targets = _replaced(words, text)
    return targets if len(targets) == len(words) else words


@lru_cache(_CACHED)
def _said(piece: str) -> _Said | None:
    """None for a pause, filler, fragment, event or punctuation mark."""
    if _NO_WORD.match(piece):
        return None
    text, _, marker = re.sub(r"↫.*?↫|\$.*", "", piece).replace("’", "'").partition("@")
    target = _letters(text.replace("-0", "-"))
    if not any(map(str.isalnum, target)) or target == "0":
        return None
    marker = re.sub(r"[^\w:].*", "", marker)
    optional = target[0] == "0" or target in _UNINTELLIGIBLE or marker == "x"
    return _Said(_letters(_NOT_SAID.sub("", text)), target, marker, optional=optional)


def _letters(text: str) -> str:
    kept = (c for c in text if unicodedata.category(c)[0] in "LMN" or c in "'+_-")
    return "".join(c for c in kept if c not in _PROSODY)


@lru_cache(_CACHED)
def _analysis(item: str) -> _Analysis | None:
    """The lemma, category, tag and clitics in `un#v|tie-PAST` or `n|+n|ice+n|cream~aux|be`."""
    first, *after = item.split("~")
    *before, host = first.split("$")
    head, _, rest = host.partition("|")
    *prefixes, category = head.split("#")
    if not rest or category in _PUNCTUATION or category.lstrip("*").startswith("0"):
        return None
    if rest in _UNINTELLIGIBLE and category != "L2":
        return None
    *parts, last = re.split(r"\+[\w:#]+\|", rest)
    stems = [re.split("[-&=]", part)[0] for part in (*parts, last)]
    return "".join(prefixes + stems), category, last[len(stems[-1]) :], (*before, *after)


@lru_cache(_CACHED)
def _word(said: _Said, analysis: _Analysis) -> SpokenWord:
    return SpokenWord(said.form, said.target, said.errors, said.marker, *analysis)
