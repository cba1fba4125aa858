"""The default inflector: a grammar, Bayesian rules and an edit transducer, weighed together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, ClassVar

from wuglab.core.records import Guess, Lexicon, Symbols, Word
from wuglab.learners.morphology.bayes import ClusterSettings
from wuglab.learners.morphology.changes import change_between
from wuglab.learners.morphology.grammar.grammar import Grammar
from wuglab.learners.morphology.inflection_rules import unchanged
from wuglab.learners.morphology.islands import Islands
from wuglab.learners.morphology.training_data import TrainingData

if TYPE_CHECKING:
    from wuglab.learners.morphology.experts import Candidate, Experts
    from wuglab.learners.morphology.ranker import RankedForms

SOFTENING = 0.2
"""People rate unlikely forms well above 0, so a rating takes the probability to this power."""


class Hybrid(ClusterSettings):
    """Combines a grammar, Bayesian rules and a model of edits. A form's score is its probability.

    Scores fall short of 1 by the chance that the right form was not proposed. It takes no seed.
    """

    form_probabilities: ClassVar[bool] = True
    seed_independent: ClassVar[bool] = True

    _fit: "_Fit"

    def fit(self, lexicon: Lexicon) -> None:
        self._fit = _Fit(replace(lexicon, seed=0), self)

    def inflect(self, words: Sequence[Word]) -> list[list[Guess]]:
        training, name = self._fit.training, self._fit.name
        split = training.split(words)
        return [
            [
                Guess(training.joined(form, word), chance, name(stem, own.candidates[form]))
                for form, chance in own.chances.items()
            ]
            or [unchanged(word)]
            for word, (stem, *_), own in zip(words, split, self._fit.rankings(split), strict=True)
        ]

    def probability(self, words: Sequence[Word]) -> list[float]:
        """Of each word's own form. Those not proposed share the rest as the transducer would."""
        return self._fit.probabilities(self._fit.training.split(words))

    def rate(self, words: Sequence[Word]) -> list[float]:
        """How acceptable each word's own form is, from 0 to 1, whether or not it is proposed.

        It is the mean of the form's softened probability and the reliability of its island.
        """
        words = self._fit.training.split(words)
        both = zip(self._fit.probabilities(words), self._fit.islands(words), strict=True)
        return [(chance**SOFTENING + island) / 2 for chance, island in both]

    def derive(self, words: Sequence[Word]) -> list[list[Symbols]]:
        """The stem, the word after each of the answer's rules, and the answer; or nothing."""
        training, found = self._fit.training, []
        split = training.split(words)
        for word, (stem, *_), own in zip(words, split, self._fit.rankings(split), strict=True):
            form = next(iter(own.chances), None)
            derivation = form and own.candidates[form].derivation
            stages = [stem, *derivation.stages(stem), form] if form and derivation else []
            found.append([training.joined(stage, word) for stage, _ in groupby(stages)])
        return found

    def describe(self) -> dict[str, Any]:
        return self._fit.grammar.describe()

    @property
    def vowels(self) -> set[str]:
        """The segments that it took for vowels."""
        return self._fit.training.vowels


class _Fit:
    """What is learned. Printing the grammar needs no other expert, so those are fitted on use."""

    def __init__(self, lexicon: Lexicon, settings: ClusterSettings) -> None:
        self.training, self._settings = TrainingData(lexicon), settings
        self.grammar = Grammar(self.training)
        self._recent: dict[Word, RankedForms] = {}
        self._unproposed: dict[Word, float] = {}

    @cached_property
    def experts(self) -> "Experts":
        from wuglab.learners.morphology.experts import Experts

        return Experts(self.training, self._settings.rules_of(self.training), self.grammar)

    @cached_property
    def _islands(self) -> Islands:
        return Islands(self.training, self.grammar.rules)

    def rankings(self, words: Sequence[Word]) -> "list[RankedForms]":
        """Each word's forms. The last list's are cached, since a test asks about it repeatedly."""
        from wuglab.learners.morphology.ranker import FormRanker, RankedForms

        if not self.training.words:
            return [RankedForms({}, {}, {}) for _ in words]
        asked = [Word(word.stem, None, word.tag) for word in words]
        if new := list(dict.fromkeys(word for word in asked if word not in self._recent)):
            ranker = FormRanker(self.training, self.experts, self.grammar.exceptional)
            kept = {word: self._recent[word] for word in asked if word in self._recent}
            self._recent = kept | dict(zip(new, ranker.rank(new), strict=True))
        return [self._recent[word] for word in asked]

    def probabilities(self, words: Sequence[Word]) -> list[float]:
        """Of each word's own form. The transducer's for the last list are cached too."""
        rankings = self.rankings(words)
        chances = [r.chances.get(w.form or (), 0.0) for w, r in zip(words, rankings, strict=True)]
        unproposed = {
            row: word._replace(tag=next(iter(rankings[row].tags)))
            for row, word in enumerate(words)
            if word.form and not chances[row] and rankings[row].tags
        }
        if not self._unproposed.keys() >= set(asked := list(unproposed.values())):
            logs = self.experts.transducer.log_probabilities(asked)
            self._unproposed = dict(zip(asked, logs, strict=True))
        for row, word in unproposed.items():
            left = max(0.0, 1 - sum(rankings[row].chances.values()))
            chances[row] = left * math.exp(self._unproposed[word])
        return chances

    def islands(self, words: Sequence[Word]) -> Iterator[float]:
        """The reliability of the rules that derive each word's own form; 0 if none do."""
        rows = zip(words, self.grammar.applicable(words), self.rankings(words), strict=True)
        for word, rules, ranking in rows:
            # A candidate for a word without a tag was derived under a guessed one.
            if word.form in ranking.candidates and word.tag in ranking.tags:
                derivation = ranking.candidates[word.form].derivation
            else:
                derivation = self.grammar.parser(word, rules).derive(word.form or ())
            ways = [derivation.rules] if derivation else []
            yield sum(
                chance * sum(self._islands.confidences(word._replace(tag=tag), ways))
                for tag, chance in ranking.tags.items()
            )

    def name(self, stem: Symbols, candidate: "Candidate") -> str:
        """The printed rules that derive a form, in order, or else its change."""
        if derivation := candidate.derivation:
            return " | ".join(map(self.grammar.name, derivation.rules))
        change = change_between(stem, candidate.form).text(self.training.lexicon.separator)
        return f"{change} ({'like a listed word' if candidate.evidence.head else 'composed'})"
