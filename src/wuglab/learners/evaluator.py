"""Asking a fitted learner, checking what it gives back, and marking it. Every job marks here."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

from wuglab.core.errors import InputError
from wuglab.core.measures import forced_choice, luce, win
from wuglab.core.records import Item, Word
from wuglab.learners.protocols import Describes, Inflector, Rates, Scorer, Splits, Traits

ROUNDING_NATS = 1e-3
"""Log probabilities this close may differ by rounding alone."""
NO_OPINION_NATS = 0.04
"""Those this close give a choice within 0.01 of a half, as a collapsed network's do."""
_RULE_KEYS = {"rule", "count", "examples"}


class Form(NamedTuple):
    """An inflector's guess as text, so that it does not matter how it was cut into segments."""

    form: str
    score: float
    rule: str


class Marks(NamedTuple):
    """How a learner did on each item of a test."""

    correct: list[float]
    """1 or 0, and a half for a pair whose members tie."""
    luce: list[float] | None
    """The probability of the rule's answer; None if the learner's scores give none."""
    ties: int
    no_opinion: int
    """Items on which it prefers nothing: both members impossible or alike, or no form scored."""

    def measures(self) -> dict[str, Any]:
        """The test's columns of a table of results."""
        count = len(self.correct)
        columns = {"accuracy": sum(self.correct) / count, "ties": self.ties}
        if self.luce is not None:
            mean = columns["luce"] = math.fsum(self.luce) / count
            columns["luce_sd"] = math.dist(self.luce, [mean] * count) / max(count - 1, 1) ** 0.5
        return columns | {"no_opinion": self.no_opinion}


def ask_scorer(scorer: Scorer, items: Sequence[Item]) -> list[float]:
    """A number for each item, or an error that says what was wrong with the learner's answer."""
    answers = _one_each(scorer.score(list(items)), len(items), "score", "a number")
    return checked_scores(answers, getattr(scorer, "log_probabilities", False))


def checked_scores(scores: Iterable[Any], log_probabilities: bool = False) -> list[float]:
    """Scores as floats. NaN would lose every pair in silence, so it is an error."""
    try:
        numbers = list(map(float, scores))
    except (TypeError, ValueError) as error:
        raise InputError(f"The learner gave a score that is not a number: {error}.") from None
    if any(map(math.isnan, numbers)):
        raise InputError("The learner gave a score that is not a number (NaN).")
    if log_probabilities and math.inf in numbers:
        raise InputError("The learner gave a log probability of +inf.")
    return numbers


def mark_pairs(rule: Sequence[float], foil: Sequence[float], traits: Traits) -> Marks:
    """Mark the scores of each pair's members.

    >>> mark_pairs([-1.0, -5.0], [-3.0, -5.0], Traits(log_probabilities=True)).correct
    [1.0, 0.5]
    """
    correct = [win(ours, theirs) for ours, theirs in zip(rule, foil, strict=True)]
    ties = correct.count(0.5)
    if traits.states_probabilities:
        return Marks(
            correct, [(1 + a - b) / 2 for a, b in zip(rule, foil, strict=True)], ties, ties
        )
    if not traits.log_probabilities:
        return Marks(correct, correct if traits.deterministic_choice else None, ties, ties)
    faint = sum(a == b or abs(a - b) < NO_OPINION_NATS for a, b in zip(rule, foil, strict=True))
    return Marks(correct, list(map(luce, rule, foil)), ties, faint)


def length_accuracy(lengths: Sequence[int]) -> float:
    """What preferring the shorter member would score, given each rule's length then its foil's."""
    return forced_choice(lengths[1::2], lengths[::2]).accuracy


def lengths_of(scorer: Scorer, items: Sequence[Item]) -> list[int]:
    """Each item's pieces if the learner cuts it into any, or else its symbols."""
    if isinstance(scorer, Splits) and callable(scorer.pieces):
        return list(scorer.pieces(items))
    return [len(item.symbols) for item in items]


def written(form: str | Sequence[str] | None, separator: str) -> str:
    """A form as it is compared: text in NFC, with single spaces if its segments are spaced."""
    text = form if isinstance(form, str) else separator.join(form or ())
    return unicodedata.normalize("NFC", " ".join(text.split()) if separator else text)


def ask_inflector(inflector: Inflector, words: Sequence[Word], separator: str) -> list[list[Form]]:
    """Each stem's forms, the answer first. The learner is never shown a test word's own form."""
    answers = inflector.inflect([Word(word.stem, None, word.tag) for word in words])
    ranked = []
    for guesses in _one_each(answers, len(words), "inflect", "a list of wuglab.Guess"):
        try:
            scores = checked_scores(guess.score for guess in guesses)
            texts = [(written(guess.form, separator), str(guess.rule)) for guess in guesses]
        except (AttributeError, TypeError):
            raise InputError(
                f"inflect() should give a list of wuglab.Guess for each stem, but gave "
                f"{guesses!r:.80}."
            ) from None
        ranked.append([Form(f, score, r) for (f, r), score in zip(texts, scores, strict=True)])
    return ranked


def ask_rater(inflector: Inflector, words: Sequence[Word]) -> list[float] | None:
    """How acceptable each word's own form is; None if the inflector cannot rate."""
    if not (isinstance(inflector, Rates) and callable(inflector.rate)):
        return None
    return checked_scores(_one_each(inflector.rate(list(words)), len(words), "rate", "a number"))


def mark_forms(ranked: Sequence[Sequence[Form]], expected: Sequence[str]) -> Marks:
    """Mark each stem's forms against the rule's form.

    By Luce's rule, a form's probability is its share of the scores. Where no form has a score,
    the learner has no opinion, and gives its answer for want of another.
    """
    correct, chances, ties, no_opinion = [], [], 0, 0
    for forms, right in zip(ranked, expected, strict=True):
        correct.append(float(bool(forms) and forms[0].form == right))
        total = math.fsum(form.score for form in forms)
        share = math.fsum(form.score for form in forms if form.form == right)
        chances.append(share / total if total else correct[-1])
        ties += len(forms) > 1 and math.isclose(forms[0].score, forms[1].score)
        no_opinion += not total
    # Scores below 0 rank the forms, but are no weights.
    weights = all(0 <= form.score < math.inf for forms in ranked for form in forms)
    return Marks(correct, chances if weights else None, ties, no_opinion)


def mark_words(
    inflector: Inflector, words: Sequence[Word], ranked: Sequence[Sequence[Form]], separator: str
) -> Marks:
    """Mark an inflector's forms against the words' own, as `mark_forms` does.

    With `form_probabilities`, a form's score is its probability as it stands. One that was not
    proposed has none, unless the inflector has a method `probability` to say what it has.
    """
    expected = [written(word.form, separator) for word in words]
    marks = mark_forms(ranked, expected)
    if not Traits.of(type(inflector)).form_probabilities:
        return marks
    if callable(ask := getattr(inflector, "probability", None)):
        chances = _one_each(ask(list(words)), len(words), "probability", "a number")
        return marks._replace(luce=checked_scores(chances))
    scores = zip(ranked, expected, strict=True)
    return marks._replace(
        luce=[sum(f.score for f in own if f.form == text) for own, text in scores]
    )


def description_of(learner: Any) -> dict[str, Any]:
    """What a learner says that it learned, checked, since reports read it long afterwards."""
    if not (isinstance(learner, Describes) and callable(learner.describe)):
        return {}
    if not isinstance(described := learner.describe(), Mapping):
        raise InputError(f"describe() should give a dictionary, but gave {described!r:.80}.")
    rules, warnings = described.get("rules", []), described.get("warnings", [])
    if not _all(rules, lambda rule: isinstance(rule, dict) and rule.keys() >= _RULE_KEYS):
        raise InputError("describe(): rules should list dictionaries of rule, count and examples.")
    if not _all(warnings, lambda warning: isinstance(warning, str)):
        raise InputError("describe(): warnings should be a list of sentences.")
    return dict(described)


def _all(values: Any, valid: Callable[[Any], bool]) -> bool:
    return isinstance(values, list | tuple) and all(map(valid, values))


def _one_each(answers: Any, count: int, method: str, each: str) -> list[Any]:
    """A learner's answers as a list of the right length.

    A dictionary or a table would be read as its keys, and a set has no order, so those are refused.
    """
    misshapen = isinstance(answers, Mapping | Set | str | bytes) or hasattr(answers, "columns")
    if misshapen or not isinstance(answers, Iterable):
        raise InputError(
            f"{method}() should give a list with {each} for each item, but gave a "
            f"{type(answers).__name__}."
        )
    if len(listed := list(answers)) != count:
        raise InputError(f"{method}() gave {len(listed):,} answers for {count:,} items.")
    return listed
