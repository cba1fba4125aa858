"""The rules that the Bayesian learner finds in a user's own strings."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from wuglab.api.result import Record, Result, frame
from wuglab.api.symbol_chart import SymbolChart, symbol_features
from wuglab.core.errors import InputError, count
from wuglab.core.records import Training
from wuglab.io.readers.corpus import is_table
from wuglab.io.readers.strings import Strings, read_strings
from wuglab.learners.bayes import corpus
from wuglab.learners.bayes.corpus import Prior
from wuglab.learners.bayes.learner import BayesianRules
from wuglab.learners.bayes.new_strings import check_foils, misreadings, score_records

if TYPE_CHECKING:
    import pandas as pd

    from wuglab.report.page import Block

SHOWN_RULES = 20
_EXAMPLES = 3
_SHOWN_COUNTS = 5


@dataclass(frozen=True, repr=False)
class Rules(Result):
    """The best partition of some strings into rules, and how sure the model is of it."""

    log_joint: float
    """The log probability of the strings and the best partition together."""
    log_evidence: float | None
    """The log probability of the strings, over all partitions; None unless exact."""
    alpha: float
    vocabulary: int
    prior: Prior
    memory: float
    count: Literal["types", "tokens"]
    anchored: bool
    seed: int
    draws: int
    """The sampled partitions on which probabilities rest; 0 if exact."""
    chains_agree: bool
    rule_counts: dict[int, float]
    """The posterior probability of each number of rules."""
    noise: list[str]
    """The strings that follow no rule, and are put down to faults of memory."""
    warnings: list[str]
    _rules: list[Record]
    _scores: list[Record]

    @property
    def exact(self) -> bool:
        """Whether every partition was counted, and nothing sampled."""
        return self.log_evidence is not None

    @property
    def probability(self) -> float | None:
        """The best partition's posterior probability; None unless exact."""
        return None if self.log_evidence is None else math.exp(self.log_joint - self.log_evidence)

    @property
    def rules(self) -> "pd.DataFrame":
        """Each `rule`, largest first, with the `count` and the list of its `strings`."""
        return frame(self._rules)

    @property
    def scores(self) -> "pd.DataFrame":
        """Each scored `string` and its `log_probability`.

        With foils also `foil`, `foil_log_probability`, and `luce`, the chance of choosing the
        string over its foil.
        """
        return frame(self._scores, ["string", "log_probability"])

    def to_dict(self) -> Record:
        """Everything, as `wuglab rules --json` prints it."""
        names = ["noise", "alpha", "vocabulary", "prior", "memory", "count", "anchored", "seed"]
        names += ["exact", "probability", "log_evidence"]
        return {
            "log_joint": self.log_joint,
            "rules": self._rules,
            "rule_counts": [{"rules": k, "probability": p} for k, p in self.rule_counts.items()],
            **{name: getattr(self, name) for name in [*names, "draws", "chains_agree", "warnings"]},
            "scores": self._scores,
        }

    def summary(self) -> list[str]:
        """A few sentences on the fit."""
        types = sum(rule["count"] for rule in self._rules) + len(self.noise)
        memory = f", memory = {self.memory:g}" if self.memory < 1 else ""
        if self.probability is not None:
            method = f"exact; this partition has probability {self.probability:.4g}"
        else:
            method = (
                f"{self.draws:,} draws; the chains {'agree' if self.chains_agree else 'disagree'}"
            )
        likeliest = sorted(self.rule_counts, key=lambda k: -self.rule_counts[k])[:_SHOWN_COUNTS]
        counts = (f"{k:,} (p = {self.rule_counts[k]:.3g})" for k in sorted(likeliest))
        return [
            f"{count(len(self._rules), 'rule')} for {count(types, self.count[:-1])}, "
            f"with alpha = {self.alpha:g}{memory} and a vocabulary of {self.vocabulary:,}.",
            f"Log joint: {self.log_joint:.4f} ({method}).",
            f"Number of rules: {', '.join(counts)}.",
        ]

    @property
    def overview_columns(self) -> tuple[str, str, str]:
        """The headings of `overview`."""
        return "rule", self.count, "strings"

    def overview(self, limit: int | None = SHOWN_RULES) -> list[tuple[str, str, str]]:
        """The largest rules as text, each with its count and first strings, and then the rest."""
        rows = [
            (rule["rule"], f"{rule['count']:,}", _examples(rule["strings"]))
            for rule in self._rules[:limit]
        ]
        if rest := self._rules[len(rows) :]:
            rows.append((f"({len(rest):,} more)", f"{sum(rule['count'] for rule in rest):,}", ""))
        if self.noise:
            rows.append(("(noise)", f"{len(self.noise):,}", _examples(self.noise)))
        return rows

    def _view(self) -> "list[Block]":
        from wuglab.report.page import Table, Text

        rows = [dict(zip(self.overview_columns, row, strict=True)) for row in self.overview()]
        tables = [Table(table) for table in (frame(rows), self.scores) if len(table)]
        return [*map(Text, self.summary()), *tables, *map(Text, self.warnings)]


def rules(
    strings: Strings,
    *,
    alpha: float = 1.0,
    vocabulary: int | None = None,
    score: Strings | None = None,
    foils: Strings | None = None,
    characters: bool = False,
    string: str | None = None,
    encoding: str | None = None,
    prior: Prior = "extensions",
    memory: float = 1.0,
    count: Literal["types", "tokens"] = "types",
    features: SymbolChart | None = None,
    ordered: str | Sequence[str] = (),
    anchored: bool = False,
    seed: int = 0,
    chains: int = 4,
    sweeps: int | None = None,
) -> Rules:
    """Cluster strings under rules of values and identities (Frank, Ichinco & Tenenbaum 2008).

    `strings`, `score` and `foils` are each a path or a list. `score` holds new strings to rate,
    and `foils` one rival for each of them. The vocabulary defaults to the symbols of all three.
    With `characters`, symbols need no spaces between them. `string` names the column of strings,
    if they are in tables. `features` is a chart of the symbols: a file, a dictionary or `"ipa"`.
    `ordered` names those of its features that can rise and fall. The rest is as in `BayesianRules`.

    >>> rules(["le di le", "wi je wi", "de li de"]).rules.rule.tolist()
    ['A B A']
    >>> rules(["a b c d", "a e d", "a f f b d", "a d"], anchored=True).rules.rule.tolist()
    ['a … d']
    """
    learner = BayesianRules(
        alpha=alpha,
        vocabulary=vocabulary,
        prior=prior,
        memory=memory,
        count=count,
        anchored=anchored,
        chains=chains,
        sweeps=sweeps,
    )
    if seed < 0:
        raise InputError(f"seed is {seed}, but must be at least 0.")
    notes: list[str] = []
    read = partial(read_strings, characters=characters, encoding=encoding, notes=notes)
    items = read(strings, column=string)
    new, rivals = (
        []
        if source is None
        else read(source, name=name, column=string if is_table(source) else None)
        for source, name in ((score, "score"), (foils, "foils"))
    )
    if foils is not None:
        check_foils(new, rivals)
    corpus.check_not_empty(items)
    symbols = corpus.symbols_of(item.symbols for item in [*items, *new, *rivals])
    ordered = [ordered] if isinstance(ordered, str) else list(ordered)
    chart = symbol_features(symbols, features, ordered, notes)
    training = Training(items, symbols, seed=seed, features=chart, ordered=ordered)
    learner.check(training, [*new, *rivals])
    learner.fit(training)

    fit = learner.fitted
    return Rules(
        fit.posterior.log_joint,
        fit.posterior.log_evidence,
        learner.alpha,
        fit.model.vocabulary,
        prior,
        learner.memory,
        count,
        anchored,
        seed,
        fit.posterior.draws,
        fit.posterior.agree,
        fit.posterior.cluster_counts,
        list(map(" ".join, fit.noise)),
        [*notes, *fit.warnings(), *misreadings(items, [*new, *rivals], fit.model.lengths)],
        [
            {"rule": rule, "count": len(members), "strings": list(map(" ".join, members))}
            for rule, members in fit.rules
        ],
        score_records(learner, new, rivals),
    )


def log_joint(
    clusters: Iterable[Strings],
    *,
    alpha: float = 1.0,
    vocabulary: int | None = None,
    prior: Prior = "extensions",
) -> float:
    """The log probability of some strings together with a partition of them that you choose.

    This is the paper's Equation 1, which its Table 2 and Figure 2 show. Each cluster is a list
    of strings or a path.

    >>> round(log_joint([["a b c", "a b d", "a b e"], ["m n p", "m n q", "m n r"]]), 4)
    -33.4423
    """
    settings = BayesianRules(alpha=alpha, vocabulary=vocabulary, prior=prior)
    groups = [read_strings(group, name=f"clusters[{k}]") for k, group in enumerate(clusters)]
    types, partition = corpus.partition_of(groups)

    from wuglab.learners.bayes.posterior import Model

    size = vocabulary or len(corpus.symbols_of(types))
    return Model(types, settings.alpha, size, prior).log_joint(partition)


def _examples(strings: list[str]) -> str:
    strings = list(dict.fromkeys(strings))
    return " | ".join(strings[:_EXAMPLES]) + (" | …" if len(strings) > _EXAMPLES else "")
