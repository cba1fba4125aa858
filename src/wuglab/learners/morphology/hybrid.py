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
from wuglab.learners.morphology.survey import Survey

if TYPE_CHECKING:
    from wuglab.learners.morphology.experts import Candidate, Experts
    from wuglab.learners.morphology.ranker import Ranking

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
        survey = self._fit.survey
        if not survey.words:
            return [[unchanged(word)] for word in words]
        split = survey.split(words)
        return [
            [
                Guess(survey.joined(form, word), chance, self._fit.name(stem, own.candidates[form]))
                for form, chance in own.chances.items()
            ]
            for word, (stem, *_), own in zip(words, split, self._fit.rankings(split), strict=True)
        ]

    def probability(self, words: Sequence[Word]) -> list[float]:
        """Of each word's own form. Those not proposed share the rest as the transducer would."""
        if not self._fit.survey.words:
            return [0.0] * len(words)
        words = self._fit.survey.split(words)
        rankings = self._fit.rankings(words)
        chances = [
            own.chances.get(w.form or (), 0.0) for w, own in zip(words, rankings, strict=True)
        ]
        if others := [row for row, chance in enumerate(chances) if not chance and words[row].form]:
            likeliest = [words[row]._replace(tag=next(iter(rankings[row].tags))) for row in others]
            logs = self._fit.experts.log_probabilities(likeliest)
            for row, log in zip(others, logs, strict=True):
                chances[row] = max(0.0, 1 - sum(rankings[row].chances.values())) * math.exp(log)
        return chances

    def rate(self, words: Sequence[Word]) -> list[float]:
        """How acceptable each word's own form is, from 0 to 1, whether or not it is proposed.

        It is the mean of the form's softened probability and the reliability of its island.
        """
        if not self._fit.survey.words:
            return [0.0] * len(words)
        islands = self._fit.islands(self._fit.survey.split(words))
        both = zip(self.probability(words), islands, strict=True)
        return [(chance**SOFTENING + island) / 2 for chance, island in both]

    def derive(self, words: Sequence[Word]) -> list[list[Symbols]]:
        """The stem, the word after each of the answer's rules, and the answer; or nothing."""
        survey, found = self._fit.survey, []
        if not survey.words:
            return [[] for _ in words]
        split = survey.split(words)
        for word, (stem, *_), own in zip(words, split, self._fit.rankings(split), strict=True):
            form, _, derivation, _ = own.candidates[next(iter(own.chances))]
            stages = [stem, *derivation.stages(stem), form] if derivation else []
            found.append([survey.joined(stage, word) for stage, _ in groupby(stages)])
        return found

    def describe(self) -> dict[str, Any]:
        return self._fit.grammar.describe()

    @property
    def vowels(self) -> set[str]:
        """The segments that it took for vowels."""
        return self._fit.survey.vowels


class _Fit:
    """Printing the grammar needs none of the other experts, so they are fitted on first use."""

    def __init__(self, lexicon: Lexicon, settings: ClusterSettings) -> None:
        self.survey, self._settings = Survey(lexicon), settings
        self.grammar = Grammar(self.survey)
        self._recent: dict[Word, Ranking] = {}

    @cached_property
    def experts(self) -> "Experts":
        from wuglab.learners.morphology.experts import Experts

        return Experts(self.survey, self._settings.rules_of(self.survey), self.grammar)

    @cached_property
    def _islands(self) -> Islands:
        return Islands(self.survey, self.grammar.rules)

    def rankings(self, words: Sequence[Word]) -> "list[Ranking]":
        """The last list's are kept, as a test asks in turn for forms, probabilities and ratings."""
        from wuglab.learners.morphology.ranker import FormRanker

        asked = [Word(word.stem, None, word.tag) for word in words]
        if new := list(dict.fromkeys(word for word in asked if word not in self._recent)):
            ranker = FormRanker(self.survey, self.experts, self.grammar.exceptional)
            kept = {word: self._recent[word] for word in asked if word in self._recent}
            self._recent = kept | dict(zip(new, ranker.rank(new), strict=True))
        return [self._recent[word] for word in asked]

    def islands(self, words: Sequence[Word]) -> Iterator[float]:
        """The reliability of the rules that derive each word's own form; 0 if none do."""
        rows = zip(words, self.grammar.applicable(words), self.rankings(words), strict=True)
        for word, rules, ranking in rows:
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
        change = change_between(stem, candidate.form).text(self.survey.lexicon.separator)
        return f"{change} ({'like a listed word' if candidate.evidence.head else 'composed'})"
