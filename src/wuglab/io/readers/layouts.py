"""Which column of a word list holds what: by an option, by its heading, or by most of its cells.

Without a header, the first column is the stem. A column of numbers is the frequency, or in a test
file the rating. One whose cells are mostly like `V;PST`, or are shared by several stems, is the
tag. Any other is the form, and after that the tag.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wuglab.core.errors import InputError
from wuglab.core.records import Template
from wuglab.io.readers.grids import SAMPLE_ROWS, is_path, shown
from wuglab.io.readers.numbers import MISSING, parse
from wuglab.io.readers.tables import Column, Source, Table, read_table

STEM = Column(
    "stem",
    (
        *("stems", "lemma", "lemmas", "lexeme", "base form", "citation form", "infinitive"),
        *("singular", "singular form", "sg", "present tense", "verb", "noun", "word"),
    ),
    everyday=("base", "root", "present", "input", "source", "wug"),
    option="--stem",
)
FORM = Column(
    "form",
    (
        *("forms", "inflected", "inflected form", "inflection", "wordform", "past", "past tense"),
        *("plural", "pl", "* form", "participle", "past participle"),
    ),
    everyday=("output", "target"),
    option="--form",
)
TAG = Column(
    "tag",
    ("tags", "features", "feats", "msd", "gender", "tense", "cell"),
    required=False,
    option="--tag",
)
FREQUENCY = Column(
    "frequency",
    ("freq", "count", "tokens", "token frequency", "token count", "frequencies"),
    required=False,
    option="--frequency",
)
RATING = Column(
    "rating", ("ratings", "mean rating", "human rating"), required=False, option="--rating"
)

OPTIONAL_ROLES = ("tag", "class", "rating", "count")
"""A column with such a heading has that role only if it was asked for."""

TEMPLATE_NAMES: dict[str, Template] = {
    **dict.fromkeys(("rule", "regular"), "rule"),
    **dict.fromkeys(("exception", "irregular"), "exception"),
}
"""What a table may call the two kinds of training type."""
_BUNDLE = re.compile(r"\w[;=]\w")


def only_as_asked(table: Table) -> Table:
    """Rename any column that nobody asked for but that has a role's name, such as `class`."""
    names = {
        n: f"{n} (column {table.positions[n] + 1})" for n in OPTIONAL_ROLES if n in table.others
    }
    return table.renamed(names)


def read_layout(
    source: Source,
    columns: Sequence[Column],
    numeric: str,
    *,
    spaces: bool,
    encoding: str | None,
    tags: Collection[str] = (),
) -> Table:
    """Read a list, with a note of its layout unless the headings say it.

    `numeric` is what an unnamed column of numbers holds, and `tags` are known to be tags.
    """
    table = read_table(source, columns, ("stem", "form", "tag"), spaces=spaces, encoding=encoding)
    if not table.headings:
        if _has_unknown_header(table) or _most(table.text("stem", blank=True), _BUNDLE.search):
            raise InputError(
                f"{table.where(0)}: cannot tell the columns from {shown(table.rows[0][1])}. "
                "Head them stem, form and tag, or name them with --stem, --form and --tag."
            )
        table = replace(table, positions=_by_cells(table, columns, numeric, tags))
    roles = {c.name: table.positions[c.name] for c in columns if c.name in table}
    if table.headings:
        guessed = any(
            c.chosen is None and table.heading(c.name).lower() != c.name
            for c in columns
            if c.name in roles
        )
        if guessed and table.others:
            table.notes.append(f"{table.name}: {_statement(roles, table.headings)}.")
    elif table.width > 1 and (is_path(source) or [*roles.values()] != [*range(len(roles))]):
        first = _statement(roles, [*table.rows[0][1], *[""] * table.width][: table.width])
        table.notes.append(f"{table.where(0)} was read as data, with no header: {first}.")
    return only_as_asked(table)


def _most(values: Sequence[Any], test: Callable[[Any], object]) -> bool:
    return 2 * sum(1 for value in values if test(value)) > len(values)


def _statement(roles: Mapping[str, int], cells: Sequence[str]) -> str:
    names = sorted(roles, key=roles.__getitem__)
    said = ", ".join(f"{name} is {cells[roles[name]]!r}" for name in names)
    rest = [cell for at, cell in enumerate(cells) if cell and at not in roles.values()]
    return f"{said}; not read: {shown(rest)}" if rest else said


def _by_cells(
    table: Table, columns: Sequence[Column], numeric: str, tags: Collection[str]
) -> dict[str, int]:
    """Tell the two columns after the stem apart: numbers, tags, and else forms."""
    chosen = {column.name for column in columns if column.chosen is not None}
    free = [name for name in ("form", "tag") if name in table and name not in chosen]
    positions = {name: at for name, at in table.positions.items() if name not in free}
    stems = table.text("stem", blank=True)
    for name in free[::-1]:
        if numeric not in positions and table.is_numeric(name) and not table.is_numeric("stem"):
            positions[numeric] = table.positions[name]
            free.remove(name)
    # A training list's only other column is its forms. Of two equals, the later is the tag.
    rivals = free[::-1] if len(free) > 1 or numeric == "rating" or "form" in chosen else []
    shares = {name: _tag_share(table.text(name, blank=True), stems, tags) for name in rivals}
    tag = max(shares, key=shares.__getitem__, default="")
    roles = [role for role in ("form", "tag") if role not in chosen]
    if shares.get(tag, 0) > 0.5 and "tag" in roles:
        positions[roles.pop()] = table.positions[tag]
        free.remove(tag)
    elif "form" in chosen:
        return positions
    return positions | {
        role: table.positions[name] for role, name in zip(roles, free, strict=False)
    }


def _tag_share(cells: Sequence[str], stems: Sequence[str], tags: Collection[str]) -> float:
    """The share of filled cells that are known tags, look like tags, or go with several stems."""
    rows = zip(cells, stems, strict=True)
    pairs = {(cell, stem) for cell, stem in rows if cell not in MISSING}
    stems_of = Counter(cell for cell, _ in pairs)
    marks = [cell in tags or stems_of[cell] > 1 or _is_code(cell, stem) for cell, stem in pairs]
    return sum(marks) / max(len(marks), 1)


def _is_code(cell: str, stem: str) -> bool:
    """Such as `V;PST`, `tense=past` or, beside a stem that is not in capitals, `PL`."""
    capitals = cell.isupper() and cell.isascii() and not stem.isupper()
    return (capitals or bool(_BUNDLE.search(cell))) and not cell.startswith(stem[:3])


def holds_tags(table: Table, column: str) -> bool:
    """Whether most cells of a column are bundles of features, such as `V;PST`."""
    rows = zip(table.text(column, blank=True), table.text("stem", blank=True), strict=True)
    return _most([*rows][:SAMPLE_ROWS], lambda row: _BUNDLE.search(row[0]) and _is_code(*row))


def _has_unknown_header(table: Table) -> bool:
    """Whether the first row has a word above numbers or tags, or alone is capitalised."""
    first, *rest = (cells for _, cells in table.rows[:SAMPLE_ROWS])
    for at, cell in enumerate(first[1:], 1):
        below = ("".join(cells[at : at + 1]) for cells in rest)
        coded = rest and all((c.isupper() and ";" in c) or parse(c) is not None for c in below)
        if coded and cell[1:].islower() and cell.lower() not in MISSING:
            return True
    unrelated = len(first) > 1 and first[0][:2] != first[1][:2]
    capitalised = all(cell.istitle() for cell in first)
    return unrelated and capitalised and len(rest) > 3 and all(c[0].islower() for c in rest)
