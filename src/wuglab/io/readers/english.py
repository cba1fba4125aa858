"""Telling whether a transcribed English past or plural follows its rule.

The transcriber heard the word and the tagger did not, so a target or an error code outweighs the
`%mor` tier, and a tag alone never makes an exception of a word that shows no inflection.
"""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from wuglab.io.readers.chat_tiers import SpokenWord
from wuglab.io.readers.english_irregulars import (
    NOUNS,
    VERBS,
    Irregular,
    irregular_past,
    irregular_plural,
)

PAST, PLURAL = "past -ed", "plural -s"

_VERBS = {"v", "verb", "aux", "cop", "mod", "v:cop", "v:aux"}
_NOUNS = {"n", "noun", "n:gerund"}
_AUXILIARIES = {"aux", "mod", "mod:aux", "v:aux"}
_UNANALYSED = {"?", "x", "unk", "neo", "chi", "fam"}
_MODALS = {"can", "could", "may", "might", "must", "ought", "shall", "should", "will", "would"}
_DERIVED = {"dim", "agt", "dv", "dn", "dadj", "presp"}
_CLITIC = re.compile(r"n't$|'(s|d|re|ve|ll)?$")
# `sawed` and `founded` are regular pasts in their own right.
_ALSO_LEMMAS = {"bore", "bound", "fell", "found", "ground", "lay", "saw", "smelt", "wound"}


class Inflected(NamedTuple):
    """A form as spoken, and whether it follows the rule for its lemma."""

    rule: str
    lemma: str
    form: str
    regular: bool
    overregularised: bool
    """Whether an irregular word has the regular ending: `goed`, and also the irregular `wented`."""


def _regular_pasts(lemma: str) -> set[str]:
    forms = {f"{lemma}ed", f"{lemma}{lemma[-1:]}ed"}
    forms |= {re.sub(old, new, lemma) for old, new in (("e$", "ed"), ("y$", "ied"), ("c$", "cked"))}
    # Only the spelling of `paid` and `laid` is irregular.
    return {*forms, re.sub(r"(?<=[pl])ay$", "aid", lemma)} - {lemma}


def _regular_plurals(lemma: str) -> set[str]:
    forms = {f"{lemma}s", f"{lemma}es", f"{lemma}{lemma[-1:]}es", re.sub("y$", "ies", lemma)}
    return forms - {lemma}


class _Rule:
    """A regular ending, and the listed words that resist it."""

    def __init__(
        self,
        name: str,
        suffix: str,
        regular: Callable[[str], set[str]],
        irregular: Callable[[str], Irregular],
        listed: dict[str, Irregular],
    ) -> None:
        self.name, self.suffix, self.regular, self.irregular = name, suffix, regular, irregular
        self.lemma_of = {form: lemma for lemma, entry in listed.items() for form in entry.forms}
        self.lemma_of_error = {
            error: lemma
            for lemma, entry in listed.items()
            for stem in {lemma, *entry.forms} - _ALSO_LEMMAS
            for error in regular(stem)
            if entry.only and error != "bed"
        }

    def coded(self, word: SpokenWord, signs: str) -> bool:
        """Whether an error code has this ending after one of the signs: `m:=ed`, `+ed-sup`."""
        code = re.compile(rf"(m:)?({signs})e?{self.suffix}($|:|-(?!pos))")
        return any(map(code.match, word.errors))


_PAST = _Rule(PAST, "ed", _regular_pasts, irregular_past, VERBS)
_PLURAL = _Rule(PLURAL, "s", _regular_plurals, irregular_plural, NOUNS)
_ADDED = r"=|\+\+?"


@lru_cache(1 << 15)
def inflected(word: SpokenWord) -> Inflected | None:
    """Read a word with a classic analysis (`v|go&PAST`) or a UD one (`verb|go-Fin-Ind-Past-S1`).

    None for any other word, and for participles, modals, clitics and an ending that was left off.
    """
    form, target = _plain(word.form), _plain(word.target)
    omitted = any(re.match("(m:)?(0|base)", code) for code in word.errors)
    if not form or omitted or re.match("s($|:)", word.marker):
        return None
    found = _by_tag(word, form, target) or _by_transcriber(word, form, target)
    return _judge(word, form, target, *found) if found else None


@lru_cache(1 << 15)
def stem_of(word: SpokenWord) -> tuple[str, str] | None:
    """The rule that could apply to a main verb or a common noun in any form, and its lemma.

    `be` is never a main verb here, since UD tiers call the copula an auxiliary.
    """
    category, lemma = word.category.lower(), _plain(word.lemma)
    if category in _AUXILIARIES or re.match("s($|:)", word.marker):
        return None
    if found := inflected(word):
        rule, lemma = found.rule, found.lemma
    # A classic `part` is a participle, and has a tag. In UD it is a particle, such as `to`.
    elif category in {*_VERBS, "n:gerund"} or (
        category == "part" and re.search("PRESP|PASTP|PROG|PERF", word.tag)
    ):
        rule = PAST
    elif category in _NOUNS:
        rule = PLURAL
        if _DERIVED.intersection(re.findall(r"\w+", word.tag.lower())):
            lemma = re.sub("(?<!s)s$", "", _plain(word.target))
    else:
        return None
    return None if not lemma or (rule == PAST and lemma in {"be", *_MODALS}) else (rule, lemma)


def adult_forms(rule: str, lemma: str) -> Irregular:
    """The irregular past or plural that adults give a lemma, if they give it any."""
    return (_PAST if rule == PAST else _PLURAL).irregular(lemma)


def maybe_possessive(word: SpokenWord, following: Sequence[SpokenWord]) -> bool:
    """Whether an -s on which the transcriber made no remark stands before a noun."""
    unremarked = word.form == word.target and not word.errors and word.form.endswith("s")
    return unremarked and any(after.category.lower() in ("n", "noun") for after in following)


def _by_tag(word: SpokenWord, form: str, target: str) -> tuple[_Rule, str] | None:
    """The rule and the lemma, if the `%mor` tier says that this is a past or a plural."""
    category, lemma = word.category.lower(), _plain(word.lemma)
    marks = set(re.findall(r"\w+", word.tag.lower()))
    if category in _NOUNS and marks & {"pl", "plur"}:
        rule = _PLURAL
        if marks & _DERIVED:
            lemma = re.sub(r"(?<=ss)es$|s$", "", target)
    elif category in _VERBS and "past" in marks and "part" not in marks:
        rule = _PAST
        if lemma in _MODALS and form != f"{lemma}ed":
            return None
    else:
        return None
    # Taggers leave some words as their own lemmas: `people`, `goed`, and the `took` of `tooked`.
    if lemma == target or (lemma not in _ALSO_LEMMAS and form in rule.regular(lemma)):
        lemma = rule.lemma_of.get(lemma, lemma)
    return rule, rule.lemma_of_error.get(lemma, lemma) if lemma == form else lemma


def _by_transcriber(word: SpokenWord, form: str, target: str) -> tuple[_Rule, str] | None:
    """The same for an overregularisation that the tagger missed: `feeled [: felt]` as `n|felt`."""
    category = word.category.lower()
    participle = category == "part" or "-Part" in word.tag
    for rule in (_PAST, _PLURAL):
        coded = rule.coded(word, _ADDED)
        if form == target:
            lemma = rule.lemma_of_error.get(form) if coded or category in _UNANALYSED else None
        elif lemma := rule.lemma_of.get(target):
            spelt = form in rule.regular(lemma) | rule.regular(target)
            lemma = lemma if coded or (spelt and not participle) else None
        if lemma and not (rule is _PLURAL and category in _VERBS):
            return rule, lemma
    return None


def _judge(word: SpokenWord, form: str, target: str, rule: _Rule, lemma: str) -> Inflected | None:
    """By the spelling where it is one of the lemma's known forms, else by target and codes."""
    regular, adult = rule.regular(lemma), rule.irregular(lemma)
    kinds = {code.partition(":")[0] for code in word.errors}

    def verdict(follows: bool, overregularised: bool = False) -> Inflected:
        # A shortened word, such as `slep(t)`, is listed in full.
        letters = iter(target)
        shown = target if all(letter in letters for letter in form) else form
        return Inflected(rule.name, lemma, shown, follows, overregularised)

    if form == lemma or (lemma.startswith(form) and form not in adult.forms):
        # `sheep` and `put` are forms. `walk(ed)` is none, and nor is `dog's` tagged as a plural.
        unchanged = form == target and lemma in adult.forms and not word.form.endswith("'s")
        return verdict(False) if unchanged else None
    coded = rule.coded(word, _ADDED)
    if "p" in kinds and not coded:
        form = target
    wrong = adult.only or rule.coded(word, "=")
    if form in regular:
        corrected = target in adult.forms or (coded and lemma in rule.lemma_of.values())
        return verdict(True, wrong or corrected)
    if form in adult.forms and target not in regular:
        return verdict(False)
    if "s" in kinds:
        return None  # Another word was said than the one that is analysed.
    if any(form in rule.regular(irregular) for irregular in adult.forms):
        return verdict(False, True)
    fused = re.search("&(PAST|PL)|-irr", word.tag) is not None
    if target in regular or not (fused or adult.only or target in adult.forms):
        if _has_ending(form, lemma, rule):
            return verdict(True, wrong)
        return verdict(False) if "m" in kinds or "virr" in kinds else None
    if coded:
        return verdict(not rule.coded(word, r"\+\+"), True)
    if form != target and rule is _PAST and re.search("[aeiouy].*ed$", form):
        # `frowed [: threw]` is `throwed` mispronounced, but `jumped [: ran]` is another verb.
        alike = SequenceMatcher(None, form, f"{lemma}ed").ratio() > 0.6
        return verdict(True, True) if alike else None
    return None if form.endswith("ing") or word.form == "ain't" else verdict(False)


def _has_ending(form: str, lemma: str, rule: _Rule) -> bool:
    """Whether the ending was heard, however the word is spelt: `kickt`, `dogz`, `wantid`."""
    sounds, like = ("dt", "[dt]e?$") if rule is _PAST else ("sz", "([sxz]e?|[cs]h|[cg]e)$")
    # After a like sound the ending is a syllable, so the `t` of `pait [: painted]` is not it.
    before = "[^aeiou][eiuəɪɨ]" if re.search(like, lemma) else ""
    return re.search(f"{before}[{sounds}]$", form) is not None


def _plain(word: str) -> str:
    return re.sub(r"[-+_–'*]", "", _CLITIC.sub("", word.lower()))
