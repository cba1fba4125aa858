"""What people were asked and what they answered, each trial joined to the list that was heard."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from wuglab.core.errors import InputError
from wuglab.io.readers.answers import Answers, read_answers
from wuglab.io.readers.exports import headed, lacking, not_trials
from wuglab.io.readers.heard import (
    CONDITION,
    GROUP,
    ITEM,
    TAG,
    TEMPLATE,
    Heard,
    templates,
)
from wuglab.io.readers.tables import Column, Source
from wuglab.io.readers.text import label_key, spaced_once
from wuglab.io.readers.whose_list import keys_heard

Task = Literal["choice", "judgement", "production", "value"]

_PAIRS = (("rule", "foil"), ("first", "second"))
_COLUMNS = [
    *(GROUP, CONDITION, replace(ITEM, synonyms=("string", "sentence")), TAG, TEMPLATE),
    *(Column(name, required=False) for name in (*_PAIRS[0], *_PAIRS[1], "stem", "form", "answer")),
    Column("value", ("rating", "looking time", "listening time"), required=False),
]
_RESPONSES = "responses?|resp|.+(keys|response)"
_YES = {"yes", "y", "true", "1", "1.0", "ja", "oui", "sí", "si", "wahr", "vrai"}
_NO = {"no", "n", "false", "0", "0.0", "nein", "non", "nee", "falsch", "faux"}
_TASKS = (
    "A choice has rule and foil, or first and second, and answer. A judgement has item and answer. "
    "A production has stem and answer. A rating or a looking time has item and value."
)


class Question(NamedTuple):
    """What a trial asks, wherever its items stood."""

    items: tuple[str, ...]
    """Two strings or forms to choose between, one to judge, or none if a form is to be made."""
    stem: str = ""
    tag: str = ""
    template: str = ""
    """That of the first item, if the table tells."""


@dataclass(frozen=True)
class Trials:
    """Each list has an entry for each row of the table."""

    table: Answers
    task: Task
    group: list[str]
    condition: list[str]
    participant: list[str]
    heard: list[int]
    """A place in `Heard.lists`."""
    question: list[Question]

    def sides(self) -> list[int]:
        """1 where a choice's first item stood first, -1 where second, and 0 if that is unknown."""
        if self.task != "choice" or not _has(self.table, *_PAIRS[1]):
            return [int(self.task == "judgement")] * len(self.table)
        firsts = spaced_once(self.table.text("first"))
        return [
            1 - 2 * (q.items[0] != first) for q, first in zip(self.question, firsts, strict=True)
        ]

    def answers(self) -> list[Any]:
        """A value, a form, or the option given: 0 for the first item or for yes, and else 1."""
        table = self.table
        if self.task == "value":
            return table.values("value")
        given = spaced_once(table.text("answer"))
        if self.task == "production":
            return given
        if self.task == "judgement":
            if {"0", "0.0"} & {*given} and (heading := table.heading("answer")).lower() != "answer":
                raise InputError(
                    f"{table.name}: {heading} has numbers, which may count buttons, so that 0 "
                    "could be yes. Add a column answer, with yes or no."
                )
            options = [_yes_or_no(answer) for answer in given]
        else:
            options = list(map(_chosen, given, self.question))
        if None in options:
            row = options.index(None)
            wanted = self.question[row].items if self.task == "choice" else ("yes", "no")
            advice = " Head ratings or times value." * (self.task == "judgement")
            raise InputError(
                f"{table.where(row)}: answer is {given[row]!r}, but should be "
                f"{' or '.join(map(repr, wanted))}. Leave it empty if there was none.{advice}"
            )
        return options


def read_trials(
    source: Source,
    heard: Heard,
    *,
    participant: str | int | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
) -> Trials:
    """Read people's answers, and find the list that was heard before each."""
    table = read_answers(source, _COLUMNS, participant=participant, where=where, encoding=encoding)
    if not _has(table, "answer") and len(names := headed(table.others, _RESPONSES)) == 1:
        table = table.with_alias("answer", names[0])
    shown = [name for name in ("stem", "item", "rule", "first") if _has(table, name)]
    table = table.without(not_trials(table, shown[:1]))
    task = _task(table, heard)
    table = _answered(table, task)
    who = table.text(table.participant, blank=True) if table.participant else [""] * len(table)
    owners = {name: _labels(table, name) for name in ("group", "condition")} | {"participant": who}
    owners["group"] = _spelt_alike(owners["group"])
    keys = keys_heard(table, heard, owners)
    for at, name in enumerate(heard.keys):
        owners[name] = [key[at] or own for key, own in zip(keys, owners[name], strict=True)]
    lists = [heard.list_of[key[-1]] for key in keys]
    questions = _questions(table, task, heard)
    return Trials(table, task, heard=lists, question=questions, **owners)


def _has(table: Answers, *columns: str) -> bool:
    return all(any(table.text(column, blank=True)) for column in columns)


def _labels(table: Answers, column: str) -> list[str]:
    return table.text(column, blank=not _has(table, column))


def _spelt_alike(groups: Sequence[str]) -> list[str]:
    """`Adult` and `adult.` are one group, under its commonest spelling."""
    keys = {name: label_key(name) for name in set(groups)}
    spellings = {keys[name]: name for name, _ in reversed(Counter(groups).most_common())}
    return [spellings[keys[name]] for name in groups]


def _task(table: Answers, heard: Heard) -> Task:
    if heard.inflects and not _has(table, "stem"):
        raise InputError(f"{table.name} needs a column stem, since {heard.name} has stems.")
    given = set(table.text("answer", blank=True)) - {""}
    judged = _has(table, "item") or (heard.inflects and _has(table, "form"))
    if any(_has(table, *pair) for pair in _PAIRS) and given:
        return "choice"
    if judged and _has(table, "value"):
        if given:
            raise InputError(f"{table.name} has both answer and value. Keep the one to compare.")
        return "value"
    if heard.inflects and given:
        said = [_yes_or_no(answer) is not None for answer in given]
        return "judgement" if judged and 2 * sum(said) > len(said) else "production"
    if judged and given:
        return "judgement"
    if _has(table, "stem") and not heard.inflects:
        raise InputError(
            f"{table.name} has stems, so {heard.name} needs the columns stem and form."
        )
    headings = ", ".join(filter(None, table.headings[:30]))
    raise InputError(f"{table.name} has the columns {headings}, which make no task. {_TASKS}")


def _answered(table: Answers, task: Task) -> Answers:
    if table.participant is None:
        raise InputError(
            f"{table.name} has no column participant. Participants are the units of the "
            "comparison, so head their column so, or name it with --participant."
        )
    if task == "value":
        missing = list(map(math.isnan, table.values("value")))
    else:
        # An item or a form may be spelt like a missing value.
        shown = [table.text(name, blank=True) for name in ("answer", *_PAIRS[0], *_PAIRS[1])]
        rows = zip(lacking(table, "answer"), *shown, strict=True)
        missing = [none and not (answer and answer in items) for none, answer, *items in rows]
    table = table.without([("with no answer", missing)])
    table.check_participants()
    return table


def _yes_or_no(answer: str) -> int | None:
    return 0 if answer.lower() in _YES else 1 if answer.lower() in _NO else None


def _chosen(answer: str, question: Question) -> int | None:
    names = question.items + (_PAIRS[0] if question.template else ())
    return names.index(answer) % 2 if answer in names else None


def _questions(table: Answers, task: Task, heard: Heard) -> list[Question]:
    blank = [""] * len(table)
    stems = spaced_once(table.text("stem")) if heard.inflects else blank
    tags = table.text("tag", blank=True) if heard.inflects else blank
    told, items = blank, [tuple[str, ...]()] * len(table)
    if task == "choice":
        labelled = _has(table, *_PAIRS[0])
        items = list(zip(*(spaced_once(table.text(n)) for n in _PAIRS[not labelled]), strict=True))
        told = ["rule"] * len(table) if labelled else blank
        items = items if labelled else [tuple(sorted(pair)) for pair in items]
        for row, (first, second) in enumerate(items):
            if first == second:
                raise InputError(f"{table.where(row)}: both items of the choice are {first!r}.")
    elif task != "production":
        items = list(zip(spaced_once(table.text("item" if _has(table, "item") else "form"))))
        told = blank if heard.inflects else templates(table, ("rule", "exception", "foil"))
    return list(map(Question, items, stems, tags, told))
