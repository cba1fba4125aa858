"""From the key, button or text that a tool saved beside a list's columns, to the answer given."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

from wuglab.core.errors import InputError, count
from wuglab.io.readers.exports import headed, lacking, squashed
from wuglab.io.readers.text import spaced_once

if TYPE_CHECKING:
    from wuglab.io.readers.answers import Answers

_CHOSEN = "responses?|resp|choice|chosen|key(press)?|buttonpressed|.+(keys|clickedname|response)"
_TYPED = "responses?|resp|typed.*|.*(box|resp|response|answer|input).*text"
_MARKS = {"1": True, "true": True, "0": False, "false": False}
_NUMBERED = {"1": 0, "2": 1, "num_1": 0, "num_2": 1, "first": 0, "second": 1}
_BUTTONS = {"0": 0, "1": 1}
_SIDES = {"left": 0, "right": 1, "arrowleft": 0, "arrowright": 1, "f": 0, "j": 1}


def with_answers(table: "Answers") -> "Answers":
    """The trials of a test list that were answered, with `answer` and `accuracy` filled in.

    A table with no responses, or with neither pairs nor stems, is returned unchanged.
    """
    names = {squashed(name): name for name in reversed(table.positions)}
    pair = next((p for p in (("first", "second"), ("rule", "foil")) if names.keys() >= {*p}), None)
    if not pair and not names.keys() >= {"stem", "form"}:
        return table
    items = [names[name] for name in pair or ("stem",)]
    # Familiarisation has stems too, but belongs to no test.
    keys = [items[0], *filter(None, [names.get("test")])]
    cells = [table.text(key, blank=True) for key in keys]
    tested = list(map(all, zip(*filter(any, cells), strict=True)))
    found = [*headed(list(table.positions), "answer"), *_responses(table, bool(pair))]
    filled = [name for name in found if not all(compress(_blank(table, name, items), tested))]
    if not filled:
        return table
    response = _the_response(table, filled, tested)
    unanswered = _blank(table, response, items)
    kept = table.without([("of no test", [not t for t in tested]), ("with no answer", unanswered)])
    kept = replace(kept, notes=[*kept.notes, *_repeats(kept, names)])
    given = [_unwrapped(cell) for cell in kept.text(response)]
    rule = names.get("rule" if pair else "form")
    expected = kept.text(rule, blank=True) if rule else []
    if pair:
        return _with_choices(kept, response, given, items, expected)
    forms = list(map(_as_listed, given, expected))
    # If nobody gave a listed form, the responses are judgements of those forms.
    return _with_columns(kept, forms, expected) if set(forms) & set(expected) else table


def _responses(table: "Answers", chooses: bool) -> list[str]:
    names = headed(list(table.positions), _CHOSEN if chooses else _TYPED)
    return [name for name in names if "prac" not in name.lower()]


def _blank(table: "Answers", response: str, items: Sequence[str]) -> list[bool]:
    """Which rows have no response. An item may be spelt like a missing value."""
    columns = [table.text(name, blank=True) for name in (response, *items)]
    return [
        not _unwrapped(cell) or (none and cell not in shown)
        for none, cell, *shown in zip(lacking(table, response), *columns, strict=True)
    ]


def _the_response(table: "Answers", names: Sequence[str], tested: Sequence[bool]) -> str:
    """The one column whose cells vary. PsychoPy may save it twice, and keys that end pauses."""
    if squashed(names[0]) == "answer":
        return names[0]
    distinct = {tuple(compress(table.text(n, blank=True), tested)): n for n in reversed(names)}
    varying = [name for cells, name in distinct.items() if len(set(cells) - {""}) > 1]
    if len(varying) > 1:
        raise InputError(
            f"{table.name}: {' and '.join(sorted(varying))} could each be the response. "
            "Head the right one `answer`."
        )
    return (varying or names)[0]


def _unwrapped(cell: str) -> str:
    """The one value in jsPsych's `{"Q0": "wugs"}`, or in PsychoPy's `['left']`."""
    if cell[:1] + cell[-1:] == "{}":
        with suppress(ValueError, RecursionError):
            (value,) = json.loads(cell).values()
            return str(value or "").strip()
    if cell.startswith("['") and cell.endswith("']") and "," not in cell:
        return cell[2:-2]
    return "" if cell == "[]" else cell.removesuffix("\\n").strip()


def _as_listed(typed: str, form: str) -> str:
    """The list's own spelling of the rule's form, whatever spaces and capitals were typed."""
    plain = "".join(form.split())
    return form if "".join(typed.split()) in (plain, plain.capitalize(), plain.upper()) else typed


def _with_choices(
    table: "Answers", response: str, given: list[str], items: Sequence[str], rules: list[str]
) -> "Answers":
    rules, *members = (spaced_once(cells) for cells in (rules, *map(table.text, items)))
    pairs = list(zip(*members, strict=True))
    places, shown = _positions(table), squashed(items[0]) == "first"
    positions = bool(places)
    if places and not shown:
        pairs = [pair if at == "1" else pair[::-1] for pair, at in zip(pairs, places, strict=True)]
    if places:
        _check_rules(table, pairs, rules)
    spelt = [{_plain(item): item for item in pair} for pair in pairs]
    named = [
        cell if cell in pair else options.get(_plain(cell), "")
        for cell, pair, options in zip(given, pairs, spelt, strict=True)
    ]
    if any(named):
        _check(table, response, given, list(map(bool, named)))
        return _with_columns(table, named, rules, positions)
    if rules and (marks := _marks(table, positions)):
        others = [pair[pair[0] == rule] for pair, rule in zip(pairs, rules, strict=True)]
        answers = [r if mark else o for r, o, mark in zip(rules, others, marks, strict=True)]
        return _with_columns(table, answers, rules, positions)
    if not (shown or places):
        return table
    keys = [cell.lower().removesuffix(".0") for cell in given]
    code, meaning = _code(table, set(keys))
    _check(table, response, given, [key in code for key in keys])
    table = replace(table, notes=[*table.notes, f"In {response}, took {meaning}."])
    answers = [pair[code[key]] for pair, key in zip(pairs, keys, strict=True)]
    return _with_columns(table, answers, rules, positions)


def _code(table: "Answers", keys: set[str]) -> tuple[Mapping[str, int], str]:
    """How the responses name the two positions. jsPsych counts its buttons from 0."""
    if keys & _SIDES.keys():
        return _SIDES, "the left key for the first item"
    plugins = (
        c for name in headed(table.others, "trialtype") for c in table.text(name, blank=True)
    )
    if any("button" in plugin for plugin in plugins) or ("0" in keys and "2" not in keys):
        return _BUTTONS, "0 for the first item and 1 for the second"
    return _NUMBERED, "1 for the first item and 2 for the second"


def _check(table: "Answers", response: str, given: Sequence[str], known: Sequence[bool]) -> None:
    """Refuse the first response that names neither item."""
    if not all(known):
        index = known.index(False)
        raise InputError(
            f"{table.where(index)}: {response} is {given[index]!r}, which names neither item. Save "
            "the item's text, 1 or 2, left or right, f or j, or whether the answer was correct."
        )


def _positions(table: "Answers") -> list[str]:
    """The column `correct`, if it says where the rule's member stood, as a list's does."""
    for name in table.positions:
        if squashed(table.heading(name)) == "correct":
            cells = [cell.removesuffix(".0") for cell in table.text(name, blank=True)]
            if {"2"} <= set(cells) <= {"1", "2"}:
                return cells
    return []


def _check_rules(table: "Answers", pairs: Sequence[Sequence[str]], rules: Sequence[str]) -> None:
    for index, (pair, rule) in enumerate(zip(pairs, rules, strict=False)):
        if rule and rule not in pair:
            raise InputError(
                f"{table.where(index)}: rule is {rule!r}, but the items shown are {pair[0]!r} and "
                f"{pair[1]!r}."
            )


def _plain(item: str) -> str:
    return "".join(item.split()).casefold()


def _repeats(table: "Answers", names: Mapping[str, str]) -> list[str]:
    """A note on trial numbers that recur, as when a participant was run twice."""
    if not names.keys() >= {"participant", "listnumber", "number"}:
        return []
    keys = (names[key] for key in ("group", "participant", "number") if key in names)
    extra = len(table) - len(set(zip(*(table.text(key, blank=True) for key in keys), strict=True)))
    return bool(extra) * [
        f"{count(extra, 'row')} repeat a participant's trial number, and each counts as an answer. "
        "If they are other screens' responses, keep the right ones with --where."
    ]


def _marks(table: "Answers", positions: bool) -> list[bool]:
    """Whether each answer was the rule's, if the tool marked them. A column of 0s is ignored."""
    for name in table.positions:
        heading = table.heading(name).lower()
        own = heading in ("accuracy", "is_correct") or (heading == "correct" and not positions)
        if own or (heading.endswith((".corr", "_corr")) and "prac" not in heading):
            cells = [cell.lower().removesuffix(".0") for cell in table.text(name, blank=True)]
            if set(cells) <= _MARKS.keys() and any(marks := [_MARKS[cell] for cell in cells]):
                return marks
    return []


def _with_columns(
    table: "Answers", answers: Sequence[str], rules: Sequence[str], positions: bool = False
) -> "Answers":
    """Add `answer`, and `accuracy` unless the table has its own."""
    added = {"answer": answers}
    # With `positions`, the table's `correct` says where the rule stood, and is not accuracy.
    if rules and all(rules) and (positions or "accuracy" not in table):
        added["accuracy"] = [str(int(a == rule)) for a, rule in zip(answers, rules, strict=True)]
    width = max(table.width, len(table.headings))
    rows = [
        (number, [*cells, *[""] * (width - len(cells)), *new])
        for (number, cells), *new in zip(table.rows, *added.values(), strict=True)
    ]
    # The familiarisation's columns, such as `item`, are empty now.
    empty = {name for name in table.others if not any(table.text(name, blank=True))}
    kept = {name: at for name, at in table.positions.items() if name not in empty}
    return replace(
        table,
        rows=rows,
        positions=kept | {name: width + at for at, name in enumerate(added)},
        others=[name for name in table.others if name not in {*added, *empty}],
        headings=[*table.headings, *[""] * (width - len(table.headings)), *added],
    )
