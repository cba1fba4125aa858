"""Minimal pairs: a table, BLiMP's JSON Lines, or Zorro's paired lines."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wuglab.core.errors import InputError, choices, first_few
from wuglab.core.records import Item, Pair
from wuglab.io.readers import grids
from wuglab.io.readers.corpus import SENTENCE, is_table, numbered_lines, other_columns, unheaded
from wuglab.io.readers.headers import named
from wuglab.io.readers.tables import Column, Source, read_table
from wuglab.io.readers.text import clean

Format = Literal["sentences", "table", "blimp", "zorro"]
JSON_LINES = (".jsonl", ".json", ".ndjson")


def _member(name: str, *others: str) -> Column:
    forms = ("{}", "sentence {}", "{} sentence", "{} item", "{} string")
    return Column(name, tuple(form.format(word) for word in (name, *others) for form in forms))


GOOD = _member("good", "rule", "grammatical", "acceptable", "correct", "consistent", "legal")
BAD = _member(
    "bad", "foil", "ungrammatical", "unacceptable", "incorrect", "inconsistent", "illegal"
)
GROUP = Column("group", ("uid", "paradigm", "phenomenon", "condition"), required=False)


class MinimalPairs(NamedTuple):
    """Pairs in order, with the group of each, which may be empty."""

    pairs: list[Pair]
    groups: list[str]
    notes: list[str]
    columns: dict[str, list[Any]]
    """The source's other columns or fields."""


class PairColumns(NamedTuple):
    """The columns that the user named, by heading or by number."""

    good: str | None = None
    bad: str | None = None
    group: str | None = None


def read_pairs(source: Source) -> list[Pair]:
    """An experiment's test pairs from a table. A pair of equal members is refused."""
    pairs = read_minimal_pairs(source, "table").pairs
    for rule, foil in pairs:
        if rule.symbols == foil.symbols:
            raise InputError(f"{rule.source}: both members are {' '.join(rule.symbols)!r}.")
    return pairs


def read_minimal_pairs(
    source: Source, format: Format, encoding: str | None = None, chosen: PairColumns | None = None
) -> MinimalPairs:
    """Pairs in one format. Equal members are kept and noted, as some published sets have them."""
    chosen = chosen or PairColumns()
    if format == "table":
        read = _from_table(source, encoding, chosen)
    elif format == "blimp":
        read = _from_blimp(source, encoding, chosen.group)
    else:
        read = _from_zorro(source, encoding)
    if equal := [rule.source for rule, foil in read.pairs if rule.symbols == foil.symbols]:
        read.notes.append(f"Both members are the same, a tie, in {first_few(equal, 5, '; ')}.")
    return read


def find_format(source: Any, encoding: str | None = None) -> Format:
    """What a source holds. Zorro's lines look like any sentences, so they are never guessed."""
    if grids.is_path(source) and Path(source).suffix.lower() in JSON_LINES:
        return "blimp"
    return "table" if is_table(source) or _has_tabs(source, encoding) else "sentences"


def holds_pairs(table: Source, encoding: str | None = None) -> bool:
    """Whether a table has good and bad members, rather than single sentences."""
    columns = [replace(column, required=False) for column in (GOOD, BAD, SENTENCE)]
    positional = _positional(table) or ["sentence"]
    found = read_table(table, columns, positional, spaces=False, encoding=encoding)
    return "good" in found and "bad" in found


def _has_tabs(source: Any, encoding: str | None) -> bool:
    lines = (
        numbered_lines(source, encoding, [])[1][: grids.SAMPLE_ROWS]
        if grids.is_path(source)
        else []
    )
    return 2 * sum("\t" in line for _, line in lines) > len(lines)


def _positional(source: Any) -> list[str]:
    """The columns of a source with no header. Only tuples have any: (good, bad).

    Published files come in either order, so a file needs a header.
    """
    is_pairs = isinstance(source, list | tuple) and all(len(row) == 2 for row in source)
    return ["good", "bad"] if is_pairs else []


def _from_table(source: Source, encoding: str | None, chosen: PairColumns) -> MinimalPairs:
    columns = [*map(named, (GOOD, BAD, GROUP), (wish or None for wish in chosen))]
    numbered = columns[0].number and columns[1].number
    positional = ["good", "bad"] if numbered else _positional(source)
    table = read_table(source, columns, positional, spaces=False, encoding=encoding)
    pairs = [
        _pair(good, table.where(index), bad, table.where(index))
        for index, (good, bad) in enumerate(zip(table.text("good"), table.text("bad"), strict=True))
    ]
    groups, others = table.text("group", blank=True), other_columns(table)
    if "group" in table and table.headings:
        others[table.heading("group")] = groups
    return MinimalPairs(pairs, groups, [*table.notes, *unheaded(table, "pair")], others)


def _from_blimp(source: Source, encoding: str | None, group: str | None) -> MinimalPairs:
    read, records = MinimalPairs([], [], [], {}), []
    place, lines = numbered_lines(source, encoding, read.notes)
    for number, line in lines:
        where = f"{place} {number}"
        try:
            record = json.loads(line)
            good, bad = map(_unicode, (record.pop("sentence_good"), record.pop("sentence_bad")))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(
                f"{where} should be one JSON object with the texts sentence_good and sentence_bad."
            ) from None
        if not good.strip() or not bad.strip():
            raise InputError(f"{where} has an empty sentence.")
        read.pairs.append(_pair(good, where, bad, where))
        if group and group not in record:
            raise InputError(f"{where} has no field {group!r}. {choices(group, record)}")
        read.groups.append(str(record.get(group or "UID", "")))
        records.append(record)
    for name in dict.fromkeys(name for record in records for name in record):
        read.columns[name] = [record.get(name) for record in records]
    return read


def _unicode(text: str) -> str:
    """A JSON text, cleaned. An escape that is half a character raises a `ValueError`."""
    return clean(text).encode().decode()


def _from_zorro(source: Source, encoding: str | None) -> MinimalPairs:
    notes: list[str] = []
    place, lines = numbered_lines(source, encoding, notes)
    if len(lines) % 2:
        raise InputError(
            f"{place} {lines[-1][0]} has no partner. Zorro's format is an ungrammatical sentence, "
            "then its grammatical one on the next line."
        )
    pairs = [
        _pair(good, f"{place} {second}", bad, f"{place} {first}")
        for (first, bad), (second, good) in zip(lines[::2], lines[1::2], strict=True)
    ]
    return MinimalPairs(pairs, [""] * len(pairs), notes, {})


def _pair(good: str, good_source: str, bad: str, bad_source: str) -> Pair:
    rule = Item(tuple(good.split()), "rule", good_source)
    return Pair(rule, Item(tuple(bad.split()), "foil", bad_source))
