"""Paralex packages (paralex-standard.org): their tables, joined into one long table of forms.

It follows version 2.3 of the standard, and reads the tables of forms, lexemes and frequencies, each
of which may be in several files. `orth_form` is read if most forms lack a `phon_form`. `#DEF#`,
`#MISSING#` and a form with a `defectiveness_tag` are gaps. A form is paired with those that share
its `overabundance_tag`, `variants_tag` and `analysis_tag`, or with all if none does. Frequencies
come from the forms, else from the table of frequencies, summed over its sources, else from the
lexemes.
"""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from wuglab.core.errors import InputError, choices
from wuglab.io.readers.grids import MAX_TABLE_BYTES, is_path
from wuglab.io.readers.layouts import OPTIONAL_ROLES
from wuglab.io.readers.numbers import Exact
from wuglab.io.readers.tables import Column, Table, read_table
from wuglab.io.readers.text import read_text

SOUNDS, SPELLING = "phon_form", "orth_form"
_KEYS = {
    "forms": ("lexeme", "cell"),
    "lexemes": ("lexeme_id",),
    "frequencies": ("freq_id",),
}


def is_package(source: Any) -> bool:
    """Whether a source names a package's metadata, or a folder that holds it."""
    if not is_path(source):
        return False
    return Path(source).suffix.lower() == ".json" or any(Path(source).glob("*package.json"))


def read_package(source: Any, columns: Sequence[Column], encoding: str | None) -> Table:
    """The forms, with the lexeme as `stem` and the cell as `cell`, and the `columns` it has.

    A column that the user names may be one of the forms or of the lexemes.
    """
    package = _Package(Path(source), encoding)
    if (forms := package.table("forms")) is None:
        raise InputError(f"{package.path} lists no table named forms, as a Paralex package must.")
    lexemes = package.table("lexemes")
    joined = {name: forms.text(name, blank=True) for name in forms.positions}
    if lexemes is not None:
        rows = {key: row for row, key in enumerate(lexemes.text("lexeme_id"))}
        for name in lexemes.others:
            cells = lexemes.text(name, blank=True)
            # A lexeme that is tagged as defective still has most of its forms.
            if name not in joined and not name.endswith("_tag"):
                joined[name] = [cells[rows[k]] if k in rows else "" for k in joined["lexeme"]]
    if "frequency" not in forms and (counts := package.table("frequencies")) is not None:
        joined |= _frequencies(counts, joined, forms.notes)
    headings = [*joined]
    positions = {name: at for at, name in enumerate(headings)}
    positions["stem"] = positions["lexeme"]
    positions["form"] = headings.index(transcription(forms))
    for column in columns:
        if column.chosen is not None:
            if (wish := str(column.chosen)) not in joined:
                raise InputError(
                    f"{package.path}: no column {wish!r} for {column.name}. "
                    f"{choices(wish, headings)} Cells are named with --from and --to."
                )
            positions[column.name] = headings.index(wish)
    asked = {column.name for column in columns if column.chosen is not None}
    positions = {n: at for n, at in positions.items() if n in asked or n not in OPTIONAL_ROLES}
    lines = zip(forms.rows, zip(*joined.values(), strict=True), strict=True)
    rows_of_forms = [(number, [*cells]) for (number, _), cells in lines]
    return replace(forms, rows=rows_of_forms, positions=positions, others=[], headings=headings)


def transcription(forms: Table) -> str:
    """The sounds, unless they are missing for most of the forms that are spelled."""
    filled = {name: forms.missing(name).count(False) for name in (SOUNDS, SPELLING)}
    if not any(filled.values()):
        raise InputError(f"{forms.name} has no form under {SOUNDS} or {SPELLING}.")
    return SOUNDS if 2 * filled[SOUNDS] > filled[SPELLING] else SPELLING


class _Package:
    def __init__(self, path: Path, encoding: str | None) -> None:
        found = sorted(path.glob("*package.json")) if path.is_dir() else [path]
        if found[1:]:
            raise InputError(f"{path} holds {' and '.join(p.name for p in found)}. Name one.")
        self.path, self.encoding = found[0], encoding
        text = read_text(self.path, MAX_TABLE_BYTES, encoding=encoding)
        try:
            resources = json.loads(text)["resources"]
            self.files = {each["name"]: each for each in resources if each["name"] in _KEYS}
        except (ValueError, KeyError, TypeError) as error:
            cause = error if isinstance(error, ValueError) else "it lists no named resources"
            raise InputError(f"{self.path} is not a Paralex package: {cause}.") from None

    def table(self, name: str) -> Table | None:
        """A table, which may be divided among several files."""
        if name not in self.files:
            return None
        files = self.files[name].get("path")
        columns = [Column(key, chosen=key) for key in _KEYS[name]]
        first, *rest = (
            read_table(self._inside(file), columns, spaces=False, encoding=self.encoding)
            for file in (files if isinstance(files, list) and files else [files])
        )
        if other := next((part for part in rest if part.headings != first.headings), None):
            raise InputError(f"{other.name} continues {first.name}, but has other headings.")
        if not rest:
            return first
        rows = [cells for part in (first, *rest) for _, cells in part.rows]
        whole = f"{self.path}, table {name}"
        return replace(first, name=whole, place=f"{whole}, row", rows=[*enumerate(rows, 1)])

    def _inside(self, file: object) -> Path:
        path = PureWindowsPath(str(file))
        if not isinstance(file, str) or "://" in file or path.anchor or ".." in path.parts:
            raise InputError(
                f"{self.path} gives the path {file!r}, but its tables must be files in its folder."
            )
        return self.path.parent / file


def _frequencies(
    counts: Table, forms: dict[str, list[str]], notes: list[str]
) -> dict[str, list[str]]:
    """Each form's frequency over all sources: its own, else its cell's, else its lexeme's."""
    column = next((name for name in ("frequency", "value") if name in counts), None)
    if column is None:
        return {}
    links = zip(*(counts.text(n, blank=True) for n in ("form", "lexeme", "cell")), strict=True)
    levels: list[dict[object, float]] = [{}, {}, {}]
    values = counts.numbers(column, blank=True, counts=True)
    for (form, lexeme, cell), value in zip(links, values, strict=True):
        if (form or lexeme) and not math.isnan(value):
            level, key = (0, form) if form else (1, (lexeme, cell)) if cell else (2, lexeme)
            levels[level][key] = levels[level].get(key, 0) + value
    slots = [*zip(forms["lexeme"], forms["cell"], strict=True)]
    keyed: list[Sequence[object]] = [forms.get("form_id", []), slots, forms["lexeme"]]
    units = ("form", "lexeme and cell", "lexeme")
    for totals, keys, unit in zip(levels, keyed, units, strict=True):
        if totals and keys:
            notes.append(f"{counts.name} gives the frequency of each {unit}, over all its sources.")
            rivals = Counter[object](slots if keys is slots else ())
            shares = (totals[k] / rivals.get(k, 1) if k in totals else "" for k in keys)
            return {"frequency": [Exact(share) for share in shares]}
    return {}
