"""Which rows of a grid are data, and where each column stands, with a header or without."""

from collections import Counter
from collections.abc import Sequence

from wuglab.core.errors import InputError
from wuglab.io.readers.grids import Grid, Row, shown
from wuglab.io.readers.headers import Column, first_full_row


def rows_under_header(grid: Grid, at: int) -> tuple[list[str], list[Row]]:
    """The headings in row `at`, and the data rows. A row with too many cells is refused."""
    headings = grid.rows[at][1]
    rows = [row for row in grid.rows[at + 1 :] if row[1] != headings]
    if rows and all(len(cells) == len(headings) + 1 for _, cells in rows):
        # R's write.table gives row names no heading.
        labels = {cells[0] for _, cells in rows}
        if len(labels) == len(rows) and all(label.isdecimal() for label in labels):
            headings = ["", *headings]
    for number, cells in rows if grid.delimiter else ():
        if len(cells) > len(headings) or (grid.delimiter == " " and len(cells) < len(headings)):
            raise InputError(
                f"{grid.place} {number} has {len(cells)} cells, but the header has "
                f"{len(headings)}: {shown(cells)}. Give every column a heading, and put quotes "
                f"around a cell that holds {grid.delimiter!r}."
            )
    return headings, rows


def rows_without_header(grid: Grid, notes: list[str]) -> list[Row]:
    """The data rows. Comments are skipped, and so is a title that a blank row sets apart."""
    first = first_full_row(grid.rows)
    above = [number for number, cells in grid.rows[:first] if not cells[0].startswith("# ")]
    if above and grid.rows[first][0] - above[-1] == 1:
        first = next(at for at, (number, _) in enumerate(grid.rows) if number == above[0])
    elif above:
        notes.append(f"{grid.place} {above[0]} was taken for a title and skipped.")
    rows = grid.rows[first:]
    if grid.delimiter == " ":
        usual = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
        for number, cells in rows:
            if len(cells) != usual:
                raise InputError(
                    f"{grid.place} {number} has {len(cells)} words where most lines have {usual}. "
                    "Separate the columns with tabs or commas."
                )
    return rows


def by_position(
    grid: Grid, rows: list[Row], columns: Sequence[Column], positional: Sequence[str]
) -> dict[str, int]:
    """With no header: the user's column numbers, then `positional` after any row numbers."""
    width = max(len(cells) for _, cells in rows)
    margin = min(next(at for at, cell in enumerate(cells) if cell) for _, cells in rows)
    margin += _counts_rows([cells[margin] for _, cells in rows]) and width > margin + 1
    positions = {c.name: n - 1 for c in columns if (n := c.number) and n <= width}
    chosen = {column.name for column in columns if column.chosen is not None}
    slots = dict(zip(positional, range(margin, margin + len(positional)), strict=True))
    moved = {positions[name] for name in slots if name in positions}
    if moved <= set(slots.values()):
        # Columns that the user reorders leave the other places to the rest, in order.
        rest = (name for name in slots if name not in chosen)
        slots = dict(zip(rest, sorted(set(slots.values()) - moved), strict=False))
    for name, at in slots.items():
        if at < width and at not in positions.values() and name not in chosen:
            positions[name] = at
    for column in columns:
        if column.required and column.name not in positions:
            advice = (
                f"Without a header the columns are {', '.join(positional)}, "
                "separated by tabs, commas or semicolons."
                if column.chosen is None
                else f"It has no header, so give a number from 1 to {width}."
            )
            wanted = column.name if column.chosen is None else repr(column.chosen)
            raise InputError(
                f"{grid.name} has no column {wanted}: it begins {shown(rows[0][1])}. {advice}"
            )
    return positions


def _counts_rows(cells: list[str]) -> bool:
    """Whether a column only numbers the rows, from 0 or 1."""
    numberings = ([str(n) for n in range(start, start + len(cells))] for start in (0, 1))
    return len(cells) > 2 and cells[0] in "01" and cells in numberings


def name_others(headings: list[str], rows: list[Row], positions: dict[str, int]) -> dict[str, int]:
    """The columns that nobody asked for, each under its heading or as `column N`."""
    others: dict[str, int] = {}
    for at in range(max(len(headings), *(len(cells) for _, cells in rows))):
        heading = headings[at] if at < len(headings) else ""
        filled = heading or any(at < len(cells) and cells[at] for _, cells in rows)
        if filled and at not in positions.values():
            usable = heading and heading not in positions and heading not in others
            others[heading if usable else f"column {at + 1}"] = at
    return others
