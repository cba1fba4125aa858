"""Paradigms as word lists, from one cell to others."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from wuglab.core.errors import InputError, first_few
from wuglab.core.tags import tag_features
from wuglab.io.readers.cells import (
    matching_cell,
    named_cell,
    tags_of,
    words_in,
)
from wuglab.io.readers.numbers import Exact
from wuglab.io.readers.tables import Table


class CellForm(NamedTuple):
    """A form, which is empty in a gap, and its row of the table."""

    form: str
    row: int
    series: tuple[frozenset[str], ...] = ()


@dataclass(frozen=True)
class Paradigms:
    """Each lexeme's forms by cell."""

    table: Table
    cells: list[str]
    lexemes: Sequence[Mapping[str, list[CellForm]]]
    phonemic: bool = False
    unread: Sequence[str] = ()
    """The columns of a wide table that do not look like cells, though they may be named as such."""

    def targets(self, source: str, wishes: Sequence[str]) -> dict[str, str]:
        """The cells to make, each with its tag. One alone needs none."""
        name, known = self.table.name, [*self.cells, *self.unread]
        start = named_cell(source, known, name)
        cells = [*dict.fromkeys(named_cell(wish, known, name) for wish in wishes)]
        if start in cells:
            raise InputError(f"--from and --to both name the cell {start!r}.")
        if not (cells := cells or [cell for cell in self.cells if cell != start]):
            raise InputError(f"{name} shows no cell besides {start!r}. Name one with --to.")
        skipped = "" if wishes else first_few([n for n in self.unread if n != start])
        self.table.notes.append(
            f"{name}: from {start} to {first_few(cells)}."
            + (f" Not taken for cells: {skipped}." if skipped else "")
        )
        return tags_of(cells) if cells[1:] else {cells[0]: ""}

    def word_list(self, source: str, targets: Mapping[str, str], *, test: bool = False) -> Table:
        """A row for each form of the source with each form of a target.

        A test row holds all the forms of its cell, or none where the learner is to fill a gap.
        """
        table, known = self.table, [*self.cells, *self.unread]
        start = named_cell(source, known, table.name)
        own = {matching_cell(cell, known): tag for cell, tag in targets.items()}
        carried = [n for n in ("class", "frequency", "rating", "count") if n in table]
        extras = {name: table.text(name, blank=True) for name in carried}
        counts = (
            table.numbers("frequency", blank=True, counts=True) if "frequency" in extras else []
        )
        lexical = words_in(table, "tag")
        apart = not test or "rating" in extras or "count" in extras
        rows, sourceless = [], 0
        for lexeme in self.lexemes:
            stems = [entry for entry in lexeme.get(start, ()) if entry.form]
            sourceless += not stems
            wanted = [(lexeme[cell], tag) for cell, tag in own.items() if cell and cell in lexeme]
            if test and not wanted:
                wanted = [([], tag) for tag in targets.values()]
            for forms, tag in wanted:
                pairs = [*_pairs(stems, forms, apart)]
                sources = Counter(form for _, form in pairs)
                for stem, form in pairs:
                    cells = {name: column[form.row] for name, column in extras.items()}
                    if counts and counts[form.row] > 0:
                        cells["frequency"] = Exact(counts[form.row] / sources[form])
                    tags = ";".join(filter(None, (tag, lexical[form.row])))
                    rows.append(
                        (table.rows[form.row][0], [stem.form, form.form, tags, *cells.values()])
                    )
        if not rows:
            raise InputError(f"{table.name}: no lexeme has both {start} and {first_few(targets)}.")
        if sourceless:
            table.notes.append(f"{table.name}: left out {sourceless:,} lexeme(s) with no {start}.")
        names = ["stem", "form", "tag", *carried]
        positions = {name: at for at, name in enumerate(names)}
        headings = ["stem", "form", *(table.heading(name) or name for name in names[2:])]
        return replace(table, rows=rows, positions=positions, others=[], headings=headings)


def _pairs(
    stems: list[CellForm], forms: list[CellForm], apart: bool
) -> Iterator[tuple[CellForm, CellForm]]:
    """Each stem with the forms of its own series, or with all if none is."""
    filled = [form for form in forms if form.form]
    for stem in stems:
        mates = [form for form in filled if _go_together(stem, form)] or filled
        mates = mates or forms[:1] or [stem._replace(form="")]
        if not apart and mates[1:]:
            mates = [mates[0]._replace(form=" / ".join(dict.fromkeys(m.form for m in mates)))]
        yield from ((stem, mate) for mate in mates)


def _go_together(stem: CellForm, form: CellForm) -> bool:
    return all(a & b or not (a and b) for a, b in zip(stem.series, form.series, strict=True))


def with_cells(table: Table, targets: Mapping[str, str]) -> Table:
    """An ordinary test list, with the training's tags for the cells that it names.

    A row with neither a cell nor a form is repeated for every cell.
    """
    tags, forms = words_in(table, "tag"), words_in(table, "form")
    cells = {tag: matching_cell(tag, targets) for tag in {*tags}}
    trained = {f for tag in targets.values() for f in tag_features(tag)}
    rows, width = [], table.width
    for (number, row), tag, form in zip(table.rows, tags, forms, strict=True):
        if (cell := cells[tag]) is not None:
            own = [targets[cell]]
        elif trained.intersection(tag_features(tag)):
            own = [tag]
        elif form and trained:
            raise InputError(
                f"{table.place} {number}: which cell is {form!r}? Name one of {first_few(targets)} "
                "with --to or in a column of tags, or head the columns with their cells."
            )
        else:
            own = [";".join(filter(None, (target, tag))) for target in targets.values()]
        rows += [(number, [*row, *[""] * (width - len(row)), each]) for each in own]
    return replace(table, rows=rows, positions=table.positions | {"tag": width})
