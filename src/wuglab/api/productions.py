"""Setting a learner's probabilities beside the numbers of people who gave each form."""

import math
from collections import defaultdict
from collections.abc import Sequence

from wuglab.analysis.productions import Productions, compare_shares
from wuglab.api.result import Record
from wuglab.core.errors import InputError, count
from wuglab.core.records import Symbols
from wuglab.io.readers.productions import OTHER, Counts
from wuglab.io.readers.wordlists import WordList
from wuglab.learners.evaluator import Form, ask_inflector
from wuglab.learners.morphology.changes import NO_SWAP, change_between
from wuglab.learners.protocols import Inflector, Traits

_ROUNDING = 0.03
"""How far from 1 the published shares of all a stem's forms may add up to."""

Item = dict[str, Record]
"""The forms that one group of people gave for one stem and tag."""


def compare_counts(
    model: Inflector,
    test: WordList | None,
    predictions: Sequence[Record],
    separator: str,
    notes: list[str],
) -> Productions | None:
    """The comparison, if the test has counts. What it assumes is added to `notes`.

    Where people chose among a fixed number of forms, the learner does so too. Otherwise its
    probabilities stay as given: to divide them among the forms that people happened to give
    would hand it their answers.
    """
    if test is None or (counts := test.counts) is None:
        return None
    if any(row["given"] and row["luce"] is None for row in predictions):
        raise InputError("This learner's scores are no probabilities, so counts cannot test it.")
    chances = [row["luce"] or 0.0 for row in predictions]
    if counts.by_suffix:
        stated = Traits.of(type(model)).form_probabilities
        for row, forms in enumerate(ask_inflector(model, test.words, separator)):
            chances[row] += _with_stem_changes(predictions[row], forms, separator, stated)
    items = _items(predictions, counts, chances, separator)
    values = [form["count"] for item in items for form in item.values()]
    are_shares = max(values, default=0) <= 1 and not all(map(float.is_integer, values))
    totals = [math.fsum(form["count"] for form in item.values()) for item in items]
    if not any(totals):
        raise InputError(f"{test.places[0]}: no form has a count above 0, here or in any row.")
    if are_shares and (most := max(totals)) > 1 + _ROUNDING:
        stem = next(iter(items[totals.index(most)].values()))["stem"]
        raise InputError(
            f"The counts look like shares, but those of {stem!r} add up to {most:.2f}. If each "
            "form was judged on its own, use --rating. If groups answered, name them with --class."
        )
    short = bool(counts.others) or (are_shares and min(totals) < 1 - _ROUNDING)
    sizes = {len(item) for item in items}
    forced = len(sizes) == 1 and sizes != {1} and not (short or counts.by_suffix)
    if not are_shares and (unanswered := totals.count(0)):
        notes.append(f"Left out {count(unanswered, 'stem')} with no count above 0.")
    kept = [
        (item, 1 if are_shares else n)
        for item, n in zip(items, totals, strict=True)
        if n or are_shares
    ]
    covered = []
    for item, total in kept:
        covered.append(listed := math.fsum(form["probability"] for form in item.values()))
        for given, form in item.items():
            form["share"] = form["count"] / total
            if not given:
                form["probability"] = max(0.0, 1 - listed)
            elif listed and forced:
                form["probability"] /= listed
    notes += _assumptions([item for item, _ in kept], covered, forced, 0 in values)
    return compare_shares([form for item, _ in kept for form in item.values()])


def _items(
    predictions: Sequence[Record], counts: Counts, chances: Sequence[float], separator: str
) -> list[Item]:
    """The forms of each stem, with the counts of repeated rows added up.

    If the same stem and form occur in two classes, the classes are taken for groups of people, and
    each group's answers are compared on their own.
    """
    rows = [row for row, value in enumerate(counts.values) if not math.isnan(value)]
    keys = {(*map(predictions[row].get, ("stem", "tag", "given", "class")),) for row in rows}
    of_people = len({key[:3] for key in keys}) < len(keys)
    items: dict[object, Item] = defaultdict(dict)
    for row in rows:
        asked = predictions[row]
        stem, tag, given = asked["stem"], asked["tag"], asked["given"] or ""
        item = items[stem, tag, asked["class"] if of_people else None]
        if given not in item:
            change = change_between(_cut(stem, separator), _cut(given, separator)).text(separator)
            item[given] = (
                {"stem": stem, "tag": tag}
                | ({"class": asked["class"]} if "class" in asked else {})
                | {"form": given or None, "change": change if given else OTHER}
                | {"count": 0.0, "share": 0.0, "probability": chances[row]}
            )
        item[given]["count"] += counts.values[row]
    return [*items.values()]


def _cut(word: str, separator: str) -> Symbols:
    return tuple(word.split() if separator else word)


def _with_stem_changes(asked: Record, forms: Sequence[Form], separator: str, stated: bool) -> float:
    """The probability of the forms that have the row's suffix and a change inside the stem too."""
    if not asked["given"]:
        return 0.0
    stem = _cut(asked["stem"], separator)
    ending = (), _cut(asked["given"], separator)[len(stem) :]
    changes = (change_between(stem, _cut(form.form, separator)) for form in forms)
    alike = math.fsum(
        form.score
        for form, change in zip(forms, changes, strict=True)
        if change.inner and (change.beginning, change.ending) == (NO_SWAP, ending)
    )
    return alike if stated or not alike else alike / math.fsum(form.score for form in forms)


def _assumptions(
    items: Sequence[Item], covered: Sequence[float], forced: bool, has_zeros: bool
) -> list[str]:
    mean = f"{math.fsum(covered) / len(covered):.0%} of its probability"
    notes = [
        f"Taken for a forced choice: the learner must give a listed form. These have {mean}."
        if forced
        else f"Taken for free answers: the learner may give any form. Those listed have {mean}."
    ]
    if none := covered.count(0):
        notes.append(
            f"For {count(none, 'stem')}, the learner gives no listed form any probability."
        )
    if lone := [form["stem"] for item in items if len(item) == 1 for form in item.values()]:
        notes.append(f"Only one form is listed for {count(len(lone), 'stem')}, first {lone[0]!r}.")
    kinds = {frozenset(form["change"] for form in item.values()) for item in items}
    if len(kinds) > 1 and not has_zeros:
        notes.append(
            "A change is compared only on the stems that list it, and no count is 0. If nobody "
            "gave a form that they could have, add its row with a count of 0."
        )
    return notes
