"""The recursive Tolerance Principle learner."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from wuglab.core.records import Guess, Lexicon, Symbols, Word
from wuglab.core.segments import join_marks, pair_text, split_marks
from wuglab.core.settings import Settings
from wuglab.core.tags import tag_features
from wuglab.core.threshold import Formula, threshold
from wuglab.learners.morphology.ordering import in_canonical_order
from wuglab.learners.tolerance.analogy import Analogy
from wuglab.learners.tolerance.chance import MAX_P, SMALLEST_P
from wuglab.learners.tolerance.decision_list import DecisionList
from wuglab.learners.tolerance.memory import NO_RULE, Memory, is_fallback, vocabularies
from wuglab.learners.tolerance.word_types import Types

_EXAMPLES = 4
_VOCABULARIES = 200


class RecursiveTolerance(Settings):
    """Recalls known forms. A new stem gets the first productive rule that fits, or a guess.

    A rule for an ending, a natural class or a vowel must also beat chance, with a p of at most
    `max_p`. A stem that no rule fits is in a gap. The guess at it is by analogy, and without an
    analogue it stays as it is, with a score of 0.

    `memory` is the chance that a token is retained. Below 1, a form's score is its mean probability
    over 200 vocabularies, each of the types of which some token is retained. One with no rule for a
    stem leaves it as it is. The rules that the learner describes remain those of the whole list.
    """

    states_probabilities: ClassVar[bool] = True
    seed_independent: ClassVar[bool] = True

    formula: Formula = Field(
        "log", description="The threshold: log is N / ln N, and harmonic is N / H(N)."
    )
    memory: Memory = Field(1.0, description="The chance that a token is retained.")
    max_p: float = Field(
        MAX_P,
        ge=SMALLEST_P,
        le=MAX_P,
        description="The largest p at which a rule found by search is kept.",
    )

    _grammar: "_Grammar"
    _retained: list[tuple["_Grammar", int]]

    def fit(self, lexicon: Lexicon) -> None:
        lexicon = in_canonical_order(lexicon)
        self._grammar = _Grammar(lexicon, self.formula, self.max_p)
        drawn = vocabularies(lexicon.words, self.memory, _VOCABULARIES) if self.memory < 1 else {}
        whole = self._grammar.rules
        self._retained = [
            (_Grammar(replace(lexicon, words=words), self.formula, self.max_p, whole), n)
            for words, n in drawn.items()
        ]

    def inflect(self, words: Sequence[Word]) -> list[list[Guess]]:
        grammar, grammars = self._grammar, self._retained
        return [_averaged(grammars, word) if grammars else grammar.guesses(word) for word in words]

    def describe(self) -> dict[str, Any]:
        lexicon, found = self._grammar.lexicon, self._grammar.rules
        words, separator = lexicon.words, lexicon.separator
        rules = [
            {
                "rule": found.name(rule),
                "count": len(rule.followers),
                "types": rule.types,
                "exceptions": len(rule.exceptions),
                "threshold": threshold(rule.types, self.formula),
                "p": rule.p,
                "order": rule.order,
                "examples": [
                    pair_text(words[i].stem, words[i].form, separator)
                    for i in rule.followers[:_EXAMPLES]
                ],
            }
            for rule in found.rules
        ]
        described = {"rules": rules, "productive_rules": len(rules)}
        if found.gaps and lexicon.repetitions is None:
            unruled = sum(map(len, found.gaps.values()))
            gap = (
                f"No default: {unruled:,} of the {len(found.types.variants):,} training types fall "
                "under no productive rule. An answer for a stem in such a gap is only a guess."
            )
            return described | {"warnings": [gap]}
        return described

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        lists = 1 if self.memory == 1 else _VOCABULARIES
        return lists * (1e-3 + 3e-5 * tokens + 1e-5 * test_items)


class _Grammar:
    """A list's words and rules. If it is the retained part of a `whole` list, it never guesses."""

    def __init__(
        self, lexicon: Lexicon, formula: Formula, max_p: float, whole: DecisionList | None = None
    ) -> None:
        self.lexicon, self.rules = lexicon, DecisionList.of(lexicon, formula, max_p, whole)
        self._guessing = whole is None
        self._known: dict[tuple[Symbols, str], list[Guess]] = defaultdict(list)
        for word in lexicon.words:
            self._known[word.stem, word.tag].append(Guess(word.form or (), 1.0, "remembered"))
        self._tags = {word.tag for word in lexicon.words}
        self._untagged: dict[frozenset[str], DecisionList] = {}
        self._analogies: dict[DecisionList, Analogy] = {}

    def guesses(self, word: Word) -> list[Guess]:
        if known := self._known.get((word.stem, word.tag)):
            return list(known)
        stem = split_marks(word.stem, self.lexicon)
        if word.tag in self._tags:
            guesses = self._generalise(Word(stem, tag=word.tag), self.rules)
        else:
            guesses = self._generalise(Word(stem), self._rules_for(word.tag))
            if len(self._tags) > 1 and guesses[0].score:
                guesses = [g._replace(rule=f"{g.rule}, with tags pooled") for g in guesses]
        return [guess._replace(form=join_marks(guess.form, self.lexicon)) for guess in guesses]

    def _generalise(self, word: Word, rules: DecisionList) -> list[Guess]:
        separator = self.lexicon.separator
        for rule in rules.fitting(word):
            if form := rule.change.apply(word.stem):
                return [Guess(form, len(rule.followers) / rule.types, rules.name(rule))]
        if self._guessing and rules not in self._analogies:
            self._analogies[rules] = Analogy(rules)
        guesses = self._analogies[rules].guesses(word, separator) if self._guessing else []
        return guesses or [Guess(word.stem, 0.0, NO_RULE)]

    def _rules_for(self, tag: str) -> DecisionList:
        """For a new tag: the rules of all the tags that have its features, taken as one."""
        features = set(tag_features(tag))
        tags = frozenset(t for t in self._tags if features <= set(tag_features(t)))
        if (tags := tags or frozenset(self._tags)) not in self._untagged:
            types = self.rules.types
            rows = [i for i, word in enumerate(types.words) if word.tag in tags]
            pooled = Types(
                [types.words[i] for i in rows], [types.changes[i] for i in rows], ignore_tags=True
            )
            self._untagged[tags] = DecisionList(
                pooled, self.lexicon, self.rules.formula, self.rules.max_p, self.rules
            )
        return self._untagged[tags]


def _averaged(grammars: Sequence[tuple[_Grammar, int]], word: Word) -> list[Guess]:
    shares: dict[Symbols, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for grammar, times in grammars:
        guesses = grammar.guesses(word)
        if is_fallback(guesses[0].rule):
            guesses = [Guess(word.stem, 1.0, NO_RULE)]
        total = sum(guess.score for guess in guesses)
        for guess in guesses:
            shares[guess.form][guess.rule] += times * guess.score / total
    averaged = [
        Guess(
            form, min(1.0, sum(rules.values()) / _VOCABULARIES), max(rules, key=rules.__getitem__)
        )
        for form, rules in shares.items()
    ]
    return sorted(averaged, key=lambda guess: -guess.score)
