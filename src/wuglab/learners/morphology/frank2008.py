"""The inflectional model of Frank, Ichinco & Tenenbaum (2008), Experiments 3 and 4."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pydantic import Field

from wuglab.core.records import Guess, Lexicon, Symbols, Word
from wuglab.core.settings import Settings
from wuglab.learners.morphology.changes import Change, Edit, most_shared, reduplications
from wuglab.learners.morphology.inflection_rules import (
    InflectionRule,
    applications,
    describe,
    each_value,
    make_rule,
    pairs_of,
    unchanged,
)
from wuglab.learners.morphology.ordering import in_canonical_order
from wuglab.learners.morphology.schemas import EDGE, Index
from wuglab.learners.morphology.sounds import find_vowels

_POSITIONS = 10


class Frank2008(Settings):
    """Follows Frank et al. (2008): each rule is one change, for stems that end alike."""

    alpha: float = Field(1.0, gt=0, description="A higher value favours more rules.")
    rule_cost: float = Field(
        6.0,
        ge=0,
        description="The prior cost of each rule, in nats. The default was chosen to match the "
        "paper's Table 3.",
    )

    _lexicon: Lexicon
    _vowels: set[str]
    _rules: list[InflectionRule]

    def fit(self, lexicon: Lexicon) -> None:
        from wuglab.learners.morphology.clusters import Prior, find_clusters

        self._lexicon = lexicon = in_canonical_order(lexicon)
        pairs = pairs_of(lexicon.words)
        self._vowels = vowels = find_vowels((word for pair in pairs for word in pair), lexicon)
        changes = most_shared([list(_readings(stem, form, vowels)) for stem, form in pairs])
        index = Index(lexicon.words, vowels)
        places = [
            [condition for condition in each_value(index, -n) if EDGE not in condition.values]
            for n in range(1, _POSITIONS + 1)
        ]
        prior = Prior([each_value(index, "tag"), *places], [], self.rule_cost)
        kinds = [(change, word.tag) for change, word in zip(changes, lexicon.words, strict=True)]
        clusters = find_clusters(index, kinds, [()] * len(kinds), prior, self.alpha, lexicon.seed)
        rules = [
            make_rule(c, changes[c.members[0]], index.meeting(c.schema), lexicon) for c in clusters
        ]
        self._rules = sorted(rules, key=lambda rule: rule.support, reverse=True)

    def inflect(self, words: Sequence[Word]) -> list[list[Guess]]:
        """The narrowest schema wins. A tie goes to the rule with more types, then more tokens."""
        found: list[dict[Symbols, InflectionRule]] = [{} for _ in words]
        rules = sorted(self._rules, key=lambda rule: rule.scope)
        for number, rule, form in applications(rules, Index(words, set())):
            found[number].setdefault(form, rule)
        answers = []
        for word, forms in zip(words, found, strict=True):
            total = sum(1 / rule.scope for rule in forms.values())
            guesses = [
                Guess(form, 1 / rule.scope / total, rule.text) for form, rule in forms.items()
            ]
            answers.append(guesses or [self._fall_back(word)])
        return answers

    @property
    def vowels(self) -> set[str]:
        """The segments that it took for vowels."""
        return self._vowels

    def describe(self) -> dict[str, Any]:
        return describe(self._rules, self._lexicon)

    def _fall_back(self, word: Word) -> Guess:
        """Apply the change of the largest cluster that has the word's tag and can apply."""
        words = self._lexicon.words
        for rule in self._rules:
            if word.tag in ("", words[rule.members[0]].tag) and (
                form := rule.change.apply(word.stem)
            ):
                return Guess(form, 0.0, f"{rule.text} (no schema fits)")
        return unchanged(word)


def _readings(stem: Symbols, form: Symbols, vowels: set[str]) -> Iterator[Change]:
    """The ways to make a form by a suffix, a repeated ending and a new vowel, simplest first."""
    found = False
    for change in _vowel_changes(stem, form, vowels):
        base = change.apply(stem)
        if base and form[: len(base)] == base:
            old, new = change.ending
            suffixed = change._replace(ending=(old, new + form[len(base) :]))
            for reading in (suffixed, *reduplications(suffixed, stem, form)):
                if reading.apply(stem) == form:
                    found = True
                    yield reading
            if found:
                return
    yield Change((stem, form), whole=True)


def _vowel_changes(stem: Symbols, form: Symbols, vowels: set[str]) -> Iterator[Change]:
    """No change; then each run of vowels, replaced by the run that stands there in the form."""
    yield Change()
    start = 0
    for is_vowel, run in groupby(stem, vowels.__contains__):
        old = tuple(run)
        if is_vowel and start < len(form) and form[start] in vowels:
            new = tuple(next(groupby(form[start:], vowels.__contains__))[1])
            if start + len(old) == len(stem):
                yield Change(ending=(old, new))
            else:
                yield Change(inner=(Edit(old, new),))
        start += len(old)
