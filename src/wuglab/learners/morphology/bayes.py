"""The model of Frank, Ichinco & Tenenbaum (2008) with a richer space of hypotheses."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from wuglab.core.records import Guess, Lexicon, Symbols, Word
from wuglab.core.settings import Settings
from wuglab.learners.morphology.inflection_rules import (
    InflectionRule,
    applications,
    describe,
    make_rule,
    unchanged,
)
from wuglab.learners.morphology.schemas import Index, needs
from wuglab.learners.morphology.training_data import TrainingData
from wuglab.learners.tolerance.memory import Memory, vocabularies

_VOCABULARIES = 50


class ClusterSettings(Settings):
    """The prior over rules."""

    alpha: float = Field(1.0, gt=0, description="A higher value favours more rules.")
    rule_cost: float = Field(
        4.0,
        ge=0,
        description="The prior cost of each rule, in nats, apart from its conditions on the stem.",
    )

    def rules_of(self, training: TrainingData) -> list[InflectionRule]:
        """The best partition found, as rules, the best supported first."""
        from wuglab.learners.morphology.clusters import Prior, find_clusters

        changes, index, lexicon = training.changes, training.index, training.lexicon
        needed = {change: tuple(needs(change)) for change in dict.fromkeys(changes)}
        prior = Prior(
            training.tag_conditions, training.stem_conditions, self.rule_cost, _price(training)
        )
        clusters = find_clusters(
            index, changes, [needed[c] for c in changes], prior, self.alpha, lexicon.seed
        )
        rules = []
        for cluster in clusters:
            change = changes[cluster.members[0]]
            scope = index.meeting((*cluster.schema, *needed[change]))
            rules.append(make_rule(cluster, change, scope, lexicon))
        return sorted(rules, key=lambda rule: rule.support, reverse=True)


class BayesianInflector(ClusterSettings):
    """Divides words among rules by Bayesian inference. A form's score is its probability.

    Scores fall short of 1 by the chance that the stem starts a rule of its own.
    """

    form_probabilities: ClassVar[bool] = True

    memory: Memory = Field(
        1.0,
        description="The chance that a token is retained. Below 1, results are averaged over "
        f"{_VOCABULARIES} simulated memories.",
    )

    _whole: "_Posterior"
    _retained: list[tuple["_Posterior", float]]

    def fit(self, lexicon: Lexicon) -> None:
        self._whole = _Posterior(lexicon, self)
        self._retained = [(self._whole, 1.0)]
        if self.memory < 1:
            drawn = vocabularies(self._whole.training.lexicon.words, self.memory, _VOCABULARIES)
            self._retained = [
                (_Posterior(replace(lexicon, words=words), self), times / _VOCABULARIES)
                for words, times in drawn.items()
            ]

    def inflect(self, words: Sequence[Word]) -> list[list[Guess]]:
        found: list[dict[Symbols, dict[str, float]]] = [defaultdict(dict) for _ in words]
        for posterior, share in self._retained:
            for number, (form, chance, rule) in posterior.predictive(words):
                found[number][form][rule] = found[number][form].get(rule, 0) + share * chance
        ranked = []
        for word, forms in zip(words, found, strict=True):
            guesses = [
                Guess(form, min(1.0, sum(rules.values())), max(rules, key=rules.__getitem__))
                for form, rules in forms.items()
            ]
            ranked.append(sorted(guesses, key=lambda guess: -guess.score) or [unchanged(word)])
        return ranked

    @property
    def vowels(self) -> set[str]:
        """The segments that it took for vowels."""
        return self._whole.training.vowels

    def describe(self) -> dict[str, Any]:
        return describe(self._whole.rules, self._whole.training.lexicon)


class _Posterior:
    """The best partition, with each cluster's schema left uncertain."""

    def __init__(self, lexicon: Lexicon, settings: ClusterSettings) -> None:
        self.training, self._alpha = TrainingData(lexicon), settings.alpha
        self.rules = settings.rules_of(self.training)

    def predictive(self, words: Sequence[Word]) -> Iterator[tuple[int, Guess]]:
        """Each word's number, with each rule's form and the chance that the word joins that rule.

        The odds of joining are the cluster's size over its schema's. Those of a new cluster are
        alpha over the size of the list.
        """
        training = self.training
        odds = dict(reading for rule in self.rules for reading in self._readings(rule))
        joined = list(applications(list(odds), Index(training.split(words), training.vowels)))
        totals = [self._alpha / max(1, len(training.words))] * len(words)
        for number, rule, _ in joined:
            totals[number] += odds[rule]
        for number, rule, form in joined:
            yield (
                number,
                Guess(training.joined(form, words[number]), odds[rule] / totals[number], rule.text),
            )

    def _readings(self, rule: InflectionRule) -> Iterator[tuple[InflectionRule, float]]:
        """The rule with its conditions dropped one by one, each with the odds of joining it."""
        free = tuple(condition for condition in rule.schema if condition.is_about_tag)
        priced, size = rule.schema[len(free) :], len(rule.members)
        schemas = {(*free, *priced[:n]): n for n in range(len(priced) + 1)}
        schemas.setdefault(tuple(condition for condition in free if condition.slot != "tag"), 0)
        scopes = [
            self.training.index.meeting((*s, *needs(rule.change))).bit_count() for s in schemas
        ]
        logs = [
            -n * _price(self.training) - size * math.log(scope)
            for n, scope in zip(schemas.values(), scopes, strict=True)
        ]
        weights = [math.exp(log - max(logs)) for log in logs]
        for schema, scope, weight in zip(schemas, scopes, weights, strict=True):
            if weight:
                yield replace(rule, schema=schema), weight / sum(weights) * size / scope


def _price(training: TrainingData) -> float:
    """A condition on the tag costs nothing, and one on the stem the log of their number."""
    return math.log(1 + sum(map(len, training.stem_conditions)))
