"""How the forms proposed for a stem compete: each one's probability is a product of experts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wuglab.learners.inflection.alignment import Span
from wuglab.learners.inflection.changes import Change
from wuglab.learners.inflection.composer import Composer
from wuglab.learners.inflection.coverage import Coverage
from wuglab.learners.inflection.rules import Rule, applications
from wuglab.learners.inflection.schemas import Index, needs
from wuglab.records import Guess, Lexicon, Symbols, Word

WEIGHTS = {
    "composer": 1.1,
    "coverage": 0.12,
    "unheard": -1.5,
    "precedence": 0.6,
    "support": 0.3,
    "head": 1.5,
}
"""Each expert's exponent: one set for all languages, calibrated on development data."""

_PRIOR_WORDS = 2
_SHORTEST_HEAD = 3
_BATCH = 1000

Proposals = dict[Symbols, Rule | None]
"""Forms for one stem, each with the most reliable rule that makes it, if any does."""


class Contest:
    """Ranks the forms that rules, the composer and listed words propose."""

    def __init__(
        self,
        rules: Sequence[Rule],
        index: Index,
        alignments: Sequence[Sequence[Span]],
        classes: Mapping[str, frozenset[str]],
        lexicon: Lexicon,
    ) -> None:
        self._rules = sorted(rules, key=_reliability, reverse=True)
        self._index, self._lexicon = index, lexicon
        self._alignments, self._classes = alignments, classes
        self._duels: dict[tuple[Rule, Rule], float] = {}

        self._changes = {word: rule.change for rule in rules for word in rule.members}
        self._listed: dict[tuple[Symbols, str], list[Symbols]] = defaultdict(list)
        for number in sorted(self._changes, key=lambda n: (-lexicon.words[n].frequency, n)):
            word = index.words[number]
            self._listed[word.stem, word.tag].append(word.form or ())
        uses = Counter((index.words[n].tag, change) for n, change in self._changes.items())
        once = Counter(tag for (tag, _), count in uses.items() if count == 1)
        # Good and Turing's estimate of the chance that a tag's next word has a new change.
        self._novelty = {
            tag: (once[tag] + 1) / (len(words) + 2) for tag, words in index.groups("tag").items()
        }

    @cached_property
    def _composer(self) -> Composer:
        rng = np.random.default_rng(self._lexicon.seed)
        return Composer(self._index.words, self._alignments, self._index.vowels, self._classes, rng)

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self._index.words, self._index.vowels)

    def rank(self, words: Sequence[Word]) -> Iterator[list[Guess]]:
        """For each stem and tag, its forms from the likeliest down."""
        for start in range(0, len(words), _BATCH):
            batch = words[start : start + _BATCH]
            proposals = self.propose(batch)
            logs = (self.evidence(batch, proposals) * [*WEIGHTS.values()]).sum(axis=1)
            parts = np.split(logs, np.cumsum([len(forms) for forms in proposals])[:-1])
            for word, forms, part in zip(batch, proposals, parts, strict=True):
                yield self._guesses(word, forms, np.exp(part - part.max()).tolist())

    def propose(self, words: Sequence[Word]) -> list[Proposals]:
        """The forms that are worth weighing for each word."""
        proposals: list[Proposals] = [{} for _ in words]
        for number, rule, form in applications(self._rules, Index(words, self._index.vowels)):
            proposals[number].setdefault(form, rule)
        for word, forms, new in zip(words, proposals, self._composer.propose(words), strict=True):
            for form in (*new, *self._by_head(word), *self._listed.get((word.stem, word.tag), ())):
                forms.setdefault(form, None)
            if not forms:
                forms[word.stem] = None
        return proposals

    def evidence(
        self, words: Sequence[Word], proposals: Sequence[Proposals]
    ) -> NDArray[np.float64]:
        """A row for each proposed form, and a column for each of `WEIGHTS`."""
        candidates, rows = [], []
        for word, forms in zip(words, proposals, strict=True):
            rules = [rule for rule in forms.values() if rule]
            floor, by_head = self._novelty.get(word.tag, 0.5) ** 2 / 4, self._by_head(word)
            for form, rule in forms.items():
                precedence = min(self._duel(rule, rival) for rival in rules) if rule else 0.0
                support = len(rule.members) if rule else 0
                candidates.append(Word(word.stem, form, word.tag))
                rows.append((math.log(floor + precedence), math.log1p(support), form in by_head))
        composed = np.maximum(self._composer.log_odds(candidates)[0], -60)
        return np.column_stack([composed, self._coverage.judge(candidates), rows])

    def _duel(self, rule: Rule, rival: Rule) -> float:
        """The chance that a rule beats a rival, from the training words that both cover."""
        if rule is rival:
            return 1.0
        if (rule, rival) not in self._duels:
            conditions = (*rule.schema, *needs(rule.change), *rival.schema, *needs(rival.change))
            both = self._index.meeting(conditions)
            wins, losses = ((both & self._takers[r.change]).bit_count() for r in (rule, rival))
            prior = _reliability(rule) / (_reliability(rule) + _reliability(rival))
            chance = (wins + _PRIOR_WORDS * prior) / (wins + losses + _PRIOR_WORDS)
            self._duels[rule, rival], self._duels[rival, rule] = chance, 1 - chance
        return self._duels[rule, rival]

    @cached_property
    def _takers(self) -> dict[Change, int]:
        """The training words that take each change."""
        takers: dict[Change, int] = defaultdict(int)
        for number, change in self._changes.items():
            takers[change] |= 1 << number
        return takers

    def _by_head(self, word: Word) -> list[Symbols]:
        """Forms that follow the longest listed word in which the stem ends, as in *with-stood*."""
        for start in range(1, len(word.stem) - _SHORTEST_HEAD + 1):
            if forms := self._listed.get((word.stem[start:], word.tag)):
                return [word.stem[:start] + form for form in forms]
        return []

    def _guesses(self, word: Word, forms: Proposals, odds: list[float]) -> list[Guess]:
        """A word of the training list keeps its own forms, which share all the probability."""
        listed = self._listed.get((word.stem, word.tag))
        shares = dict.fromkeys(listed, 1.0) if listed else dict(zip(forms, odds, strict=True))
        total = sum(shares.values())
        guesses = []
        for form in sorted(shares, key=shares.__getitem__, reverse=True):
            rule = forms[form]
            guesses.append(Guess(form, shares[form] / total, rule.text if rule else "new"))
        return guesses


def _reliability(rule: Rule) -> float:
    return len(rule.members) / (rule.scope + _PRIOR_WORDS)
