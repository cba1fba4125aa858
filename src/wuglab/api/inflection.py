"""What `inflect` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wuglab.analysis.productions import Productions
from wuglab.analysis.ratings import correlate
from wuglab.api.result import Record, Reported, frame
from wuglab.core.errors import InputError, count
from wuglab.learners.evaluator import description_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from wuglab.report.page import Block, Report

_SHOWN_ROWS = 15


@dataclass(frozen=True, repr=False)
class Inflection(Reported):
    """Rules, and the forms that they give. The records are the tables as plain values."""

    learner: Any
    """The fitted inflector."""
    rule_records: list[Record]
    exception_records: list[Record]
    prediction_records: list[Record]
    """As in `predictions`, each with its ranked `forms`."""
    curve_records: list[Record]
    notes: list[str]
    _inputs: Sequence[object] = field(compare=False)
    productions: Productions | None = None
    """With `count`, the comparison with people's answers."""
    unexposed_productions: Productions | None = None
    """The same before any exposure, for a learner that comes with knowledge of its own."""

    @property
    def accuracy(self) -> float | None:
        """The share of test rows with a form in which the answer is that form.

        None if no row has a form, or if the forms are candidates that people judged.
        """
        return self._mean("correct")

    @property
    def new(self) -> Record:
        """`rows`, `right` and `accuracy` of the marked rows whose stem and tag training lacks."""
        return self._tally(seen=False)

    @property
    def seen(self) -> Record:
        """The same for the rows whose stem and tag are in training, which test only recall."""
        return self._tally(seen=True)

    @property
    def luce(self) -> float | None:
        """The mean probability that the learner gives a test row's form; None as for accuracy.

        That is the learner's own probability if it gives one, and otherwise, by Luce's rule, the
        form's share of the scores of all the forms for its stem.
        """
        return None if self.accuracy is None else self._mean("luce")

    @cached_property
    def correlation_records(self) -> list[Record]:
        """The rows of `correlations`; none without ratings."""
        if not self.prediction_records or "rating" not in self.prediction_records[0]:
            return []
        return correlate(self.prediction_records)

    @property
    def correlation(self) -> float | None:
        """With `count`, the r of probabilities with people's shares, within changes.

        Otherwise Pearson's r between scores and ratings over all rated rows, or None without them.
        """
        return _headline(self.productions, self.correlation_records)

    @cached_property
    def unexposed(self) -> Record | None:
        """`accuracy`, `luce` and `correlation` before any exposure, for a pretrained learner."""
        rows = self.prediction_records
        if not rows or "unexposed_score" not in rows[0]:
            return None
        before = [row | {"score": row["unexposed_score"]} for row in rows]
        ratings = correlate(before) if self.correlation_records else []
        return {
            "accuracy": self._mean("unexposed_correct"),
            "luce": None if self.accuracy is None else self._mean("unexposed_luce"),
            "correlation": _headline(self.unexposed_productions, ratings),
        }

    @cached_property
    def rules(self) -> "pd.DataFrame":
        """A row for each rule, most used first, with its `count` of types and `examples`."""
        return _rule_table(self.rule_records)

    @cached_property
    def exceptions(self) -> "pd.DataFrame":
        """The patterns that only one word has, if the learner lists them apart from its rules."""
        return _rule_table(self.exception_records)

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """A row for each test row: the answer (`form`), its `rule`, and the `given` form's `score`.

        Where the row gives no form, `score` is the answer's. `luce` is the probability that the
        learner produces the given form, and `seen` says whether training has the stem and tag.
        `hybrid` adds the answer's `derivation`, which is empty if its printed rules give none.
        """
        names = ["stem", "tag", "form", "rule", "score", "given", "correct", "luce"]
        return frame(self.prediction_records, [*names, "seen", "forms"]).drop(columns="forms")

    @cached_property
    def forms(self) -> "pd.DataFrame":
        """Each test `row`'s best forms by `rank`, both counted from 1."""
        rows = [
            {"row": row, "stem": test["stem"], "tag": test["tag"], "rank": rank, **form}
            for row, test in enumerate(self.prediction_records, 1)
            for rank, form in enumerate(test["forms"], 1)
        ]
        return frame(rows, ["row", "stem", "tag", "rank", "form", "score", "rule"])

    @cached_property
    def correlations(self) -> "pd.DataFrame":
        """Scores against ratings, over all rows and in each class: Pearson's r and its interval."""
        return frame(self.correlation_records, ["class", "n", "r", "ci_low", "ci_high", "p"])

    @cached_property
    def shares(self) -> "pd.DataFrame":
        """With `count`, a row for each form: its `change`, people's `share`, its `probability`."""
        rows = self.productions.forms if self.productions else []
        return frame(rows, ["stem", "tag", "form", "change", "count", "share", "probability"])

    @cached_property
    def changes(self) -> "pd.DataFrame":
        """With `count`, a row for each suffix or other change: its means, and r over its stems."""
        rows = self.productions.changes if self.productions else []
        return frame(rows, ["change", "stems", "people", "learner", "r", "ci_low", "ci_high", "p"])

    @cached_property
    def agreement(self) -> "pd.DataFrame":
        """With `count`, r `over` all forms and within changes, in all rows and in each class."""
        rows = self.productions.agreement if self.productions else []
        return frame(rows, ["class", "over", "stems", "forms", "r", "ci_low", "ci_high", "p"])

    @cached_property
    def curve(self) -> "pd.DataFrame":
        """With `curve`, a row for each number of `types` or of `epochs` at which it was tested.

        The accuracies on regular and on irregular words are over those that it had heard.
        `overregularisation` is the regular forms of irregular words, over these and the right ones.
        """
        return frame(self.curve_records)

    def curve_figure(self) -> "Figure":
        """Regular and irregular words, and overregularisation, as vocabulary or training grows."""
        from wuglab.report.recall import growth_figure

        if not self.curve_records:
            raise InputError('There is no curve without curve="vocabulary" or curve="training".')
        return growth_figure(self.curve)

    def figure(self) -> "Figure":
        """People's shares against the learner's probabilities, or else ratings against scores."""
        from wuglab.report.productions import productions_figure
        from wuglab.report.ratings import ratings_figure

        if self.productions:
            return productions_figure(self.productions)
        if not self.correlation_records:
            raise InputError("There is no figure without a column of ratings or counts.")
        return ratings_figure(self.prediction_records)

    def summary(self) -> str:
        """The number of rules, the accuracy, `luce` and the correlation, in a sentence each."""
        listed = "rules" in description_of(self.learner)
        sentences = [
            f"Found {count(len(self.rule_records), 'rule')}." if listed else "It lists no rules."
        ]
        if self.exception_records:
            sentences.append(
                f"It lists {count(len(self.exception_records), 'one-word pattern')} apart."
            )
        share = "{accuracy:.1%} ({right:,} of {rows:,} test rows)".format_map
        if self.seen["rows"]:
            new = share(self.new) if self.new["rows"] else "none was tested"
            sentences.append(f"New words: {new}. Words seen in training: {share(self.seen)}.")
        elif self.new["rows"]:
            sentences.append(f"Accuracy {share(self.new)}.")
        if (last := (self.curve_records or [{}])[-1]).get("irregular_words"):
            sentences.append(
                f"Of {last['irregular_words']:,} irregular words that it heard, it ends with "
                f"{last['irregular_accuracy']:.0%} right and {last['overregularised']:,} "
                "overregularised."
            )
        if self.luce is not None:
            sentences.append(f"Mean probability of the given form (luce) {self.luce:.3f}.")
        if not math.isnan(r := (self.correlation_records or [{"r": math.nan}])[0]["r"]):
            sentences.append(f"Scores correlate with ratings at r = {r:.3f}.")
        if self.productions:
            sentences.append(self.productions.summary())
        if (before := self.unexposed) and before["luce"] is not None:
            sentences.append(
                f"With no exposure, accuracy is {before['accuracy']:.1%} and luce "
                f"{before['luce']:.3f}."
            )
        if before and before["correlation"] is not None and not math.isnan(before["correlation"]):
            sentences.append(f"With no exposure, r = {before['correlation']:.3f}.")
        return " ".join(sentences)

    def _tally(self, seen: bool) -> Record:
        marks = [row["correct"] for row in self.prediction_records if row["seen"] == seen]
        right, rows = marks.count(True), len(marks) - marks.count(None)
        return {"rows": rows, "right": right, "accuracy": right / rows if rows else None}

    def _mean(self, column: str) -> float | None:
        marks = [row[column] for row in self.prediction_records if row[column] is not None]
        return math.fsum(marks) / len(marks) if marks else None

    def _view(self) -> "list[Block]":
        from wuglab.report.page import Bullets, Table, Text

        tables = (self.rules, self.predictions, self.correlations, self.changes, self.curve)
        shown = [Table(table, limit=_SHOWN_ROWS) for table in tables if len(table)]
        return [Text(self.summary()), *shown, *([Bullets(self.notes)] if self.notes else [])]

    def _report(self) -> "Report":
        from wuglab.report.ratings import inflection_report

        tables = {n: getattr(self, n) for n in ("rules", "predictions", "forms", "correlations")}
        optional = ("exceptions", "curve", "shares", "changes", "agreement")
        tables |= {n: getattr(self, n) for n in optional if len(getattr(self, n))}
        rated = self.prediction_records if self.correlation_records else []
        return inflection_report(self.summary(), tables, rated, self.productions, self.notes)


def _headline(productions: Productions | None, ratings: Sequence[Record]) -> float | None:
    records = productions.agreement if productions else ratings
    return records[0]["r"] if records else None


def _rule_table(records: Sequence[Record]) -> "pd.DataFrame":
    rows = [
        {name: "; ".join(map(str, v)) if isinstance(v, list) else v for name, v in rule.items()}
        for rule in records
    ]
    return frame(rows, ["rule", "count", "examples"])
