"""What learners expect people to answer, after hearing the very lists that those people heard."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from wuglab.analysis.arrays import Floats, Ints
from wuglab.analysis.responses import OTHER, Prediction
from wuglab.core.progress import Progress, quiet
from wuglab.io.readers.trials import Task
from wuglab.learners import evaluator
from wuglab.learners.protocols import Traits
from wuglab.sweep.asking import ask
from wuglab.sweep.questions import Option, Questions
from wuglab.sweep.store import Store
from wuglab.sweep.variants import Variant

_ROUNDING = 1e-9


@dataclass(frozen=True)
class LearnerAnswers:
    """A learner's answers, as (seeds, items). A last column of zeros serves the place -1."""

    traits: Traits
    inflects: bool
    score: Floats
    unsure: Floats

    def prediction(self, task: Task, places: Ints, lists: Ints) -> Prediction:
        """In the mean over seeds. `places` is (cells, options), and `lists` is each cell's list."""
        scores, traits = self.score[:, places], self.traits
        if task == "choice" and not self.inflects:
            return _of_pairs(scores[..., 0], scores[..., 1], traits)
        graded, unsure = not traits.states_probabilities, self.unsure[:, places[:, 0]].mean(axis=0)
        if task in ("choice", "production"):
            chances = scores.mean(axis=0)
            if task == "production":
                rest = 1 - chances.sum(axis=1) - unsure
                chances[:, OTHER] = rest * (rest > _ROUNDING)
            else:
                unsure = unsure / np.maximum(unsure + chances.sum(axis=1), _ROUNDING)
            with np.errstate(divide="ignore"):
                return Prediction(np.log(chances), graded, unsure)
        own = scores[..., 0].mean(axis=0) + unsure / 2
        if not graded and traits.told_the_rule and not self.inflects:
            # Such a learner accepts an item as often as it prefers its template to the other.
            own = np.exp(_of_pairs(scores[..., 0], scores[..., 1], traits).evidence[:, 0])
        elif graded and traits.log_probabilities:
            own = _log_mean(scores[..., 0])
        if task == "judgement" and not graded:
            return Prediction.of_probabilities(own)
        finite = np.isfinite(own)
        counts, sums = (np.bincount(lists, np.where(finite, each, 0)) for each in (1, own))
        level = np.where(
            counts > 0, sums / np.maximum(counts, 1), sums.sum() / max(counts.sum(), 1)
        )
        return Prediction(own[:, None], graded, level=level[lists] if graded else None)


def _of_pairs(first: Floats, second: Floats, traits: Traits) -> Prediction:
    if traits.states_probabilities or (
        traits.deterministic_choice and not traits.log_probabilities
    ):
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        marked = [evaluator.mark_pairs(ours, theirs, traits).luce for ours, theirs in pairs]
        return Prediction.of_probabilities(np.mean(np.array(marked), axis=0))
    alike = np.isclose(first, second, _ROUNDING, evaluator.ROUNDING_NATS * traits.log_probabilities)
    lead = np.subtract(first, second, out=np.zeros_like(first), where=~alike)
    if traits.log_probabilities:
        logs = [_log_mean(-np.logaddexp(0, sign * lead)) for sign in (-1, 1)]
        return Prediction(np.column_stack(logs), graded=True)
    lead = lead.clip(-1e300, 1e300).mean(axis=0)
    return Prediction(np.column_stack([np.minimum(lead, 0), np.minimum(-lead, 0)]), graded=True)


def _log_mean(logs: Floats) -> Floats:
    mean: Floats = np.logaddexp.reduce(logs, axis=0) - np.log(len(logs))
    return mean


class Examined:
    """Learners that have heard each list, and answered each question that followed it."""

    def __init__(
        self,
        posed: Questions,
        variants: Mapping[str, Variant],
        inflects: bool,
        repetitions: int,
        out: str | Path | None,
        jobs: int | None,
        device: str,
        progress: Progress | None,
    ) -> None:
        with ExitStack() as cleanup:
            store = Store(out or cleanup.enter_context(TemporaryDirectory(prefix="wuglab-")))
            learners = list(variants.values())
            answered = ask(
                posed.given, learners, repetitions, store, jobs, device, progress or quiet
            )
        sizes = [len(stimuli.asked) for stimuli in posed.stimuli.values()]
        starts = dict(zip(posed.stimuli, np.cumsum([0, *sizes]).tolist(), strict=False))
        self._starts = {at: starts[data] for at, data in posed.data.items()}
        self.scores: dict[str, LearnerAnswers] = {}
        for name, variant in variants.items():
            seeds = list(zip(*(answered[variant][data] for data in posed.stimuli), strict=True))
            columns = (
                [
                    [v for own in lists for v in own.get(key) or [0] * len(own["score"])] + [0]
                    for lists in seeds
                ]
                for key in ("score", "unsure")
            )
            self.scores[name] = LearnerAnswers(
                variant.traits, inflects, *(np.array(c, float) for c in columns)
            )

    def places(self, lists: Sequence[int], options: Sequence[Sequence[Option | None]]) -> Ints:
        """(cells, options): where `LearnerAnswers` has each option, or -1."""
        places = np.full((len(lists), max(map(len, options))), -1)
        for row, (at, own) in enumerate(zip(lists, options, strict=True)):
            places[row, : len(own)] = [self._starts[at] + o.place if o else -1 for o in own]
        return places
