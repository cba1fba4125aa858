"""What people heard: a list of strings, or of stems and forms, for each condition or person."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from wuglab.core.errors import InputError, choices, count
from wuglab.io.readers.exports import headed
from wuglab.io.readers.layouts import FORM, FREQUENCY, STEM, TEMPLATE_NAMES
from wuglab.io.readers.tables import Column, Source, Table, read_table
from wuglab.io.readers.text import spaced_once

MAX_TOKENS = 10_000_000
"""In one list."""

GROUP = Column("group", ("age group",), required=False)
CONDITION = Column("condition", ("cond",), required=False)
ITEM = Column("item", ("string", "stimulus", "sentence"), required=False)
TAG = Column("tag", required=False)
TEMPLATE = Column("template", required=False)
KEYS = ("group", "condition", "participant")
"""The columns that may say who heard a list."""

_PARTICIPANT = Column("participant", ("participant id", "subject", "subject id"), required=False)
_COLUMNS = [
    *(GROUP, CONDITION, _PARTICIPANT, ITEM, TAG, TEMPLATE),
    *(replace(column, required=False, everyday=(), option="") for column in (STEM, FORM)),
    replace(FREQUENCY, name="tokens", synonyms=("frequency", *FREQUENCY.synonyms), option=""),
]


class HeardType(NamedTuple):
    """A string, or a stem with its form and tag."""

    text: str
    form: str
    tag: str
    template: str
    tokens: float


@dataclass(frozen=True)
class Heard:
    """The distinct lists of a table. The order of its rows makes no difference to them."""

    name: str
    inflects: bool
    told: bool
    """Whether the table says which types are exceptions."""
    keys: Sequence[str]
    """Those of `KEYS` that the table has."""
    lists: Sequence[tuple[HeardType, ...]]
    list_of: Mapping[tuple[str, ...], int]
    """Values of the `keys` → a place in `lists`."""
    others: Sequence[str]
    """The columns that were not read."""
    notes: Sequence[str]


def read_heard(source: Source, encoding: str | None = None) -> Heard:
    """Rows that repeat a type add up its tokens. A type of no tokens was not heard."""
    table = read_table(source, _COLUMNS, encoding=encoding, spaces=False)
    inflects = "stem" in table and "form" in table
    if not inflects and "item" not in table:
        raise InputError(
            f"{table.name} should have a column item, or the columns stem and form. "
            f"Its header is: {', '.join(table.headings)}."
        )
    for name in headed(table.others, "number|tense") if inflects and "tag" not in table else ():
        if not table.is_numeric(name):
            table = table.with_alias("tag", name)
    keys = [key for key in KEYS if key in table and any(table.text(key, blank=True))]
    owners = list(zip(*map(table.text, keys), strict=True)) or [()] * len(table)
    blank = [""] * len(table)
    types = zip(
        spaced_once(table.text("stem" if inflects else "item")),
        spaced_once(table.text("form")) if inflects else blank,
        table.text("tag", blank=True) if inflects else blank,
        blank if inflects else templates(table, ("rule", "exception")),
        strict=True,
    )
    counts = table.counts("tokens", whole=not inflects) if "tokens" in table else [1.0] * len(table)
    totals: dict[tuple[str, ...], dict[tuple[str, str, str, str], float]] = defaultdict(dict)
    for owner, kind, tokens in zip(owners, types, counts, strict=True):
        totals[owner][kind] = totals[owner].get(kind, 0) + tokens
    listed = {
        owner: tuple(sorted(HeardType(*kind, n) for kind, n in own.items() if n))
        for owner, own in totals.items()
    }
    places = {each: at for at, each in enumerate(sorted(set(listed.values())))}
    for each in () if inflects else places:
        _check_strings(table.name, each)
    repeats = len(table) - sum(map(len, totals.values()))
    notes = [*table.notes, *_notes(table, list(places), repeats)]
    told = inflects or any(table.text("template", blank=True))
    list_of = {owner: places[each] for owner, each in listed.items()}
    return Heard(table.name, inflects, told, keys, list(places), list_of, table.others, notes)


def templates(table: Table, allowed: Sequence[str]) -> list[str]:
    """The column `template`, or empty texts if the table has none."""
    if not any(cells := table.text("template", blank=True)):
        return cells
    known = {cell: TEMPLATE_NAMES.get(cell.lower(), cell.lower()) for cell in dict.fromkeys(cells)}
    for cell, template in known.items():
        if template not in allowed:
            place = table.where(cells.index(cell))
            raise InputError(f"{place}: template is {cell!r}. {choices(cell, allowed)}")
    return [known[cell] for cell in cells]


def _check_strings(name: str, types: Sequence[HeardType]) -> None:
    if (tokens := sum(each.tokens for each in types)) > MAX_TOKENS:
        raise InputError(f"{name} has a list of {tokens:,.0f} tokens; the limit is {MAX_TOKENS:,}.")
    for first, second in pairwise(types):
        if first.text == second.text:
            raise InputError(
                f"{name}: one list has {first.text!r} both as the rule's and as an exception. "
                "If people heard different lists, tell them apart by condition or participant."
            )


def _notes(table: Table, lists: Sequence[Sequence[HeardType]], repeats: int) -> list[str]:
    others = f" It ignores {', '.join(table.others[:8])}." if table.others else ""
    notes = []
    if repeats and ("tokens" in table or others):
        notes.append(
            f"{table.name}: {count(repeats, 'row')} repeat a type within one list, and add to its "
            f"tokens. Only group, condition and participant tell lists apart.{others}"
        )
    if doublets := sum(len(own) - len({(t.text, t.tag) for t in own}) for own in lists):
        notes.append(
            f"{table.name}: {count(doublets, 'row')} give a stem a second form, and each counts as "
            "a type. If a column, such as singular or plural, tells them apart, head it tag."
        )
    return notes
