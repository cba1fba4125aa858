"""Marking minimal pairs beside their baselines, group by group."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, Self

from wuglab.analysis.intervals import t_interval, wilson
from wuglab.learners.evaluator import Marks, length_accuracy, mark_pairs
from wuglab.learners.pretrained.sentences import Row, Scored
from wuglab.learners.protocols import Traits

_LEAD = ("bigram_lead", "bigram_lead_low", "bigram_lead_high")


class PairMarks(NamedTuple):
    """A value for each pair."""

    correct: list[float]
    luce: list[float]
    lengths: list[tuple[int, int]]
    baselines: dict[str, list[float]]
    """Whether each n-gram model was correct."""

    @classmethod
    def of(cls, members: Sequence[Scored], baselines: Mapping[str, Sequence[float]]) -> Self:
        own, pieces = _marks([each.surprisal for each in members]), [m.pieces for m in members]
        others = {name: _marks(surprisals).correct for name, surprisals in baselines.items()}
        lengths = list(zip(pieces[::2], pieces[1::2], strict=True))
        return cls(own.correct, own.luce or [], lengths, others)

    def tally(self, pairs: Sequence[int]) -> Row:
        """Of some pairs. The intervals take them to be independent."""
        correct = [self.correct[at] for at in pairs]
        low, high = wilson(accuracy := fmean(correct), len(pairs))
        row = {
            "count": len(pairs),
            "accuracy": accuracy,
            # Rounding may put an end just outside, at an accuracy of 0 or 1.
            "low": min(max(low, 0.0), accuracy),
            "high": max(min(high, 1.0), accuracy),
            "ties": correct.count(0.5),
            "luce": fmean(self.luce[at] for at in pairs),
            "length_accuracy": length_accuracy([n for at in pairs for n in self.lengths[at]]),
        }
        for name, theirs in self.baselines.items():
            row[f"{name}_accuracy"] = fmean(theirs[at] for at in pairs)
        if bigram := self.baselines.get("bigram"):
            leads = [self.correct[at] - bigram[at] for at in pairs]
            row |= zip(_LEAD, t_interval(leads, -1), strict=True)
        return row


def across_groups(groups: Sequence[Row]) -> Row | None:
    """Means over the groups, each of which counts once, with intervals from their spread."""
    if len(groups) < 2:
        return None
    row: Row = {"count": len(groups)}
    accuracies = [group["accuracy"] for group in groups]
    row |= zip(("accuracy", "low", "high"), t_interval(accuracies, 0), strict=True)
    if "bigram_lead" in groups[0]:
        row |= zip(_LEAD, t_interval([group["bigram_lead"] for group in groups], -1), strict=True)
    return row


def in_words(overall: Row, method: str) -> str:
    """The accuracy, and whether it is any better than the baselines', a sentence on each line."""
    across = overall["across_groups"]
    lines = [
        "Accuracy {accuracy:.3f} on {count:,} pair(s) by {method}, with {ties:,} tie(s). "
        "Its 95% interval is {low:.3f} to {high:.3f}.".format(method=method, **overall)
    ]
    if across:
        lines.append(
            "The mean of the {count:,} groups is {accuracy:.3f}, and its interval over groups "
            "{low:.3f} to {high:.3f}.".format(**across)
        )
    lines.append(
        "The mean probability of choosing the good member (luce) is {luce:.3f}.\n"
        "Choosing the member of fewer pieces would score {length_accuracy:.3f}.".format(**overall)
    )
    if "bigram_lead" in overall:
        leads = [_lead(overall, "pairs"), *([_lead(across, "groups")] if across else [])]
        lines.append(
            "From the model's own training text, a unigram scores {unigram_accuracy:.3f} and a "
            "bigram {bigram_accuracy:.3f}.".format(**overall)
        )
        lines += leads
    return "\n".join(lines)


def _lead(row: Row, units: str) -> str:
    lead, low, high = (row[name] for name in _LEAD)
    verdict = "better than" if low > 0 else "worse than" if high < 0 else "not clearly apart from"
    return (
        f"Over {units}, the model is {verdict} the bigram: {lead:+.3f} ({low:+.3f} to {high:+.3f})."
    )


def _marks(surprisals: Sequence[float]) -> Marks:
    scores = [-each for each in surprisals]
    return mark_pairs(scores[::2], scores[1::2], Traits(log_probabilities=True))
