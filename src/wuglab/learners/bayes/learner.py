"""The learner `bayes` for designs whose items are strings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field, PrivateAttr

from wuglab.core.errors import InputError
from wuglab.core.records import Item, Symbols, Training
from wuglab.core.settings import Settings
from wuglab.learners.bayes import corpus
from wuglab.learners.bayes.features import SymbolFeatures
from wuglab.learners.tolerance.memory import Memory

if TYPE_CHECKING:
    from wuglab.learners.bayes.posterior import RulePosterior

_DESCRIBED_RULES = 50
_EXAMPLES = 3


class BayesianRules(Settings):
    """Divides types among rules that fix a symbol or repeat one (Frank et al. 2008).

    If symbols have features, rules may also speak of their classes and their order. With `memory`
    below 1, a string may be a fault of memory that follows no rule (Frank & Tenenbaum 2011).

    A score is a log posterior predictive probability. Unless rules are `anchored`, it is -inf for
    a string of a length that no training string has. With no training strings, it is the log prior
    predictive probability, given the string's length.
    """

    log_probabilities: ClassVar[bool] = True
    seed_independent: ClassVar[bool] = True

    alpha: float = Field(default=1.0, gt=0, description="A higher value favours more rules.")
    vocabulary: int | None = Field(
        default=None,
        ge=1,
        description="How many symbols there are; by default, those of the design.",
    )
    prior: corpus.Prior = Field(
        default="extensions",
        description="The prior over rules. extensions makes all distinct rules equally likely, and"
        " table2 matches the paper's Table 2.",
    )
    memory: Memory = Field(
        default=1.0,
        description="The chance that a token is remembered, and not replaced by a random string.",
    )
    count: Literal["types", "tokens"] = Field(
        default="types", description="Whether the evidence is types or tokens."
    )
    features: bool = Field(
        default=True, description="Whether rules may use the symbols' features, if they have any."
    )
    anchored: bool = Field(
        default=False,
        description="Whether rules may also hold at the edges of strings of any length.",
    )
    chains: int = Field(
        default=4, ge=2, le=64, description="The number of independent random searches."
    )
    sweeps: int | None = Field(
        default=None,
        ge=1,
        le=100_000,
        description="The length of each search. By default it depends on the number of types.",
    )

    _fitted: "RulePosterior | None" = PrivateAttr(None)
    """None if there were no training strings."""
    _features: SymbolFeatures | None = PrivateAttr(None)
    """None before `fit`."""

    @property
    def fitted(self) -> "RulePosterior":
        """The posterior found by the last `fit`."""
        if self._fitted is None:
            raise RuntimeError("Call fit, with at least one string, before reading the posterior.")
        return self._fitted

    def check(self, training: Training, test_items: Sequence[Item]) -> None:
        """Refuse strings that are too long, too many, or richer than the vocabulary."""
        types = corpus.types_of(training.items, self.anchored)
        corpus.check_lengths(test_items, self.anchored and bool(types))
        symbols = corpus.symbols_of([*types, *(item.symbols for item in test_items)])
        corpus.check_vocabulary(self.vocabulary or len(training.vocabulary), symbols)
        self._data(training, types, self._features_of(training))

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        """Rough seconds on one core. Tokens overstate the types, which are what it clusters."""
        return (0.3 + 2e-7 * length * self.chains * (tokens + test_items)) * (1 + 4 * self.anchored)

    def fit(self, training: Training) -> None:
        """Find the posterior over partitions of the strings."""
        types, features = (
            corpus.types_of(training.items, self.anchored),
            self._features_of(training),
        )
        strings, tokens = self._data(training, types, features)

        from wuglab.learners.bayes.extended_model import ExtendedModel
        from wuglab.learners.bayes.posterior import Model, RulePosterior

        self._fitted, self._features = None, features
        if not strings:
            return
        model: Model | ExtendedModel
        if self.memory < 1 or self.anchored or features:
            model = ExtendedModel(strings, tokens, self.alpha, self.memory, features, self.anchored)
        else:
            model = Model(strings, self.alpha, features.vocabulary, self.prior)
        self._fitted = RulePosterior(model, training.seed, self.chains, self.sweeps)

    def score(self, items: Sequence[Item]) -> list[float]:
        """Each string's log probability of being the next one heard."""
        if self._fitted is not None or self._features is None:
            return list(map(float, self.fitted.log_predictive(items)))
        strings, features = [item.symbols for item in items], self._features
        corpus.check_lengths(items)
        for string in strings:
            corpus.check_vocabulary(features.vocabulary, {*string, *features.bit_of})
        if self.memory < 1 or features:
            from wuglab.learners.bayes import extended_model

            return extended_model.log_prior_predictive(strings, self.memory, features)

        from wuglab.learners.bayes.prior import log_prior_predictive

        return log_prior_predictive(strings, self.prior, features.vocabulary)

    def describe(self) -> dict[str, Any]:
        """The best partition's largest rules, its score, and how far the search can be trusted."""
        if self._fitted is None and self._features is not None:
            settings = {"alpha": self.alpha, "vocabulary": self._features.vocabulary}
            certain = {"exact": True, "chains_agree": True, "warnings": []}
            noise = {"noise_count": 0} if self.memory < 1 else {}
            return {"rules": [], "rule_count": 0, **noise, "log_joint": 0.0, **settings, **certain}
        fit = self.fitted
        rules = [(rule, list(dict.fromkeys(strings))) for rule, strings in fit.rules]
        return {
            "rules": [
                {
                    "rule": rule,
                    "count": len(strings),
                    "examples": [" ".join(string) for string in strings[:_EXAMPLES]],
                }
                for rule, strings in rules[:_DESCRIBED_RULES]
            ],
            "rule_count": len(rules),
            **({"noise_count": len(set(fit.noise))} if self.memory < 1 else {}),
            "log_joint": fit.posterior.log_joint,
            "alpha": self.alpha,
            "vocabulary": fit.model.vocabulary,
            "exact": fit.posterior.exact,
            "chains_agree": fit.posterior.agree,
            "warnings": fit.warnings(),
        }

    def _features_of(self, training: Training) -> SymbolFeatures:
        vocabulary = self.vocabulary or len(training.vocabulary)
        symbols = training.vocabulary if self.features else ()
        chart = {symbol: row for symbol in symbols if (row := training.features.get(symbol))}
        corpus.check_vocabulary(vocabulary, chart)
        features = SymbolFeatures(chart, training.ordered, vocabulary)
        if self.prior == "table2" and (self.memory < 1 or self.anchored or features):
            raise InputError(
                "The prior table2 is only for the paper's own model, with memory = 1, no anchored "
                "rules and no features."
            )
        return features

    def _data(
        self, training: Training, types: list[Symbols], features: SymbolFeatures
    ) -> tuple[list[Symbols], list[int]]:
        """The strings to cluster, and how often each was heard."""
        heard = dict.fromkeys(types, 0)
        if self.memory < 1 or self.count == "tokens":
            for item, count in zip(training.items, training.counts(), strict=False):
                heard[item.symbols] += count * training.repetitions
            heard = {string: count for string, count in heard.items() if count}
        longest, width = max(map(len, types), default=1), features.width
        if self.count == "types":
            corpus.check_size(len(heard), "distinct strings", longest, width)
            return list(heard), list(heard.values())
        corpus.check_size(total := sum(heard.values()), "tokens", longest, width)
        return [string for string, count in heard.items() for _ in range(count)], [1] * total
