"""Training the learners of some fits, and measuring each whenever one of its trials asks."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from wuglab.core.records import Lexicon, Pair, Training
from wuglab.core.seeds import stream
from wuglab.design.heard import on_heard_words
from wuglab.design.stimuli import Stimuli, StringStimuli, WordStimuli
from wuglab.learners import evaluator
from wuglab.learners.protocols import HasPrior, Traits
from wuglab.sweep.examples import examples_of
from wuglab.sweep.fits import Trial
from wuglab.sweep.given import ASKED, AskedStrings, AskedWords, unsure_of

if TYPE_CHECKING:
    from wuglab.learners.morphology.recall import Recall

STORED_RULES = 50

Measurement = tuple[dict[str, Any], dict[str, list[Any]]]
"""A test set's columns of the results, and its items' texts and scores."""


class Learning:
    """One fit's learner, its stimuli, and the results of its trials so far."""

    def __init__(self, trials: Sequence[Trial], stimuli: Stimuli) -> None:
        self.first, self.stimuli = trials[0], stimuli
        self.learner = self.first.variant.build()
        self.results: dict[str, dict[str, Any]] = {}
        """Trial → its `description`, `tests` and `items`."""
        self._due = defaultdict(list)
        for trial in trials:
            self._due[trial.after].append(trial)

    def examples(self) -> Training | Lexicon:
        return examples_of(self.stimuli, self.first.repetitions, self.first.learner_seed)

    def test_after(self) -> dict[int, Callable[[], None]]:
        """What a learner calls to be measured before its training ends."""
        early = sorted(after for after in self._due if after < self.first.repetitions)
        return {after: partial(self.measure, after) for after in early}

    def measure(self, after: int) -> None:
        """Measure the trials that are due after so many repetitions."""
        for trial in self._due.pop(after, ()):
            for name, value in trial.variant.test_settings.items():
                setattr(self.learner, name, value)
            measured = {name: self._measurement(name) for name in self.stimuli.tests}
            if isinstance(self.stimuli, AskedStrings | AskedWords):
                measured[ASKED] = {}, self.stimuli.answers(self.learner, trial.variant.traits)
            elif self._recall:
                recalled = self._recall.measures(self.learner)
                measured = {
                    name: (own | recalled, items) for name, (own, items) in measured.items()
                }
            description = evaluator.description_of(self.learner)
            if "rules" in description:
                description["rules"] = description["rules"][:STORED_RULES]
            self.results[trial.id] = {
                "description": description,
                "tests": {name: columns for name, (columns, _) in measured.items()},
                "items": {name: items for name, (_, items) in measured.items()},
            }

    def finish(self) -> None:
        self.measure(self.first.repetitions)
        if self._due:
            raise ValueError(f"fit() never called test_after[{min(self._due)}].")

    def _measurement(self, name: str) -> Measurement:
        columns, items = self._tested(self.learner, name)
        if isinstance(self.learner, HasPrior):
            prior, each = self._tested(self.learner.unexposed(), name)
            shown = ("accuracy", "luce", "luce_sd")
            columns |= {f"unexposed_{key}": prior[key] for key in shown if key in prior}
            items |= {f"unexposed_{key}": each[key] for key in ("correct", "luce") if key in each}
        return columns, items

    def _tested(self, learner: Any, name: str) -> Measurement:
        if isinstance(self.stimuli, WordStimuli):
            return _on_stems(learner, self.stimuli, name)
        traits = self.first.variant.traits
        columns, items = _on_pairs(learner, self.stimuli.tests[name], traits)
        if control := self._controls.get(name):
            heard, _ = _on_pairs(learner, control, traits)
            shown = ("accuracy", "pairs", "luce", "luce_sd")
            columns |= {f"heard_{key}": heard[key] for key in shown if key in heard}
        return columns, self.stimuli.texts[name] | items

    @cached_property
    def _recall(self) -> "Recall | None":
        trial, stimuli = self.first, self.stimuli
        if not (
            isinstance(stimuli, WordStimuli) and trial.variant.traits.neural and trial.repetitions
        ):
            return None
        from wuglab.learners.morphology.recall import Recall

        return Recall(stimuli.lexicon, [template == "rule" for template in stimuli.templates])

    @cached_property
    def _controls(self) -> dict[str, list[Pair]]:
        trial, stimuli = self.first, self.stimuli
        if not (trial.variant.traits.neural and trial.repetitions):
            return {}
        assert isinstance(stimuli, StringStimuli)
        return {
            name: on_heard_words(stimuli.training, pairs, stream("heard", name, trial.data))
            for name, pairs in stimuli.tests.items()
        }


def train(stack: Sequence[Learning], device: str, threads: int) -> Mapping[str, Any]:
    """Fit learners of one variant, and say on what device, at what precision and threads.

    Each of them is then to be told to `finish`.
    """
    learners, examples = [each.learner for each in stack], [each.examples() for each in stack]
    calls = [each.test_after() for each in stack]
    runtime: Mapping[str, Any] = {"device": "cpu", "precision": "native", "threads": 1}
    if stack[0].first.variant.stacks:
        early = {"test_after": calls} if any(calls) else {}
        runtime = learners[0].fit_stack(learners, examples, device, threads, **early)
    else:
        for learner, given, own in zip(learners, examples, calls, strict=True):
            learner.fit(given, **({"test_after": own} if own else {}))
    return runtime


def of_pair_scores(rule: list[float], foil: list[float], traits: Traits) -> Measurement:
    """The measurement that some pairs' scores amount to."""
    marks = evaluator.mark_pairs(rule, foil, traits)
    return _measurement(marks, {"pairs": len(rule)}, {"rule_score": rule, "foil_score": foil})


def _on_pairs(scorer: Any, pairs: Sequence[Pair], traits: Traits) -> Measurement:
    members = [item for pair in pairs for item in pair]
    scores = evaluator.ask_scorer(scorer, members)
    columns, items = of_pair_scores(scores[::2], scores[1::2], traits)
    lengths = evaluator.lengths_of(scorer, members)
    if lengths[::2] != lengths[1::2]:
        columns["length_accuracy"] = evaluator.length_accuracy(lengths)
    return columns, items


def _on_stems(inflector: Any, stimuli: WordStimuli, name: str) -> Measurement:
    texts, separator = dict(stimuli.texts[name]), stimuli.lexicon.separator
    expected = texts["rule_form"] = texts.pop("form")
    ranked = evaluator.ask_inflector(inflector, stimuli.tests[name], separator)
    answers: dict[str, list[Any]] = {
        "form": [forms[0].form if forms else "" for forms in ranked],
        "rule_score": [
            next((form.score for form in forms if form.form == right), 0.0)
            for forms, right in zip(ranked, expected, strict=True)
        ],
    }
    traits = Traits.of(type(inflector))
    if any(unsure := [unsure_of(forms, traits) for forms in ranked]):
        answers["unsure"] = unsure
    marks = evaluator.mark_words(inflector, stimuli.tests[name], ranked, separator)
    return _measurement(marks, {"stems": len(ranked)}, texts | answers)


def _measurement(
    marks: evaluator.Marks, count: dict[str, int], items: dict[str, Any]
) -> Measurement:
    chances = {} if marks.luce is None else {"luce": marks.luce}
    return marks.measures() | count, items | {"correct": marks.correct} | chances
