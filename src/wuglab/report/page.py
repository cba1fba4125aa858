"""One offline HTML page, built from sections of plain blocks. All text in them is escaped."""

import base64
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from wuglab.io.writers import copy_name, table_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_CELL_CHARACTERS = 400
_PIXELS_PER_INCH = 125
_SHOWN_CHARACTERS = 12


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Link:
    """A link to a file, by its path from the page's folder."""

    text: str
    href: str


@dataclass(frozen=True)
class Bullets:
    """A list, in a box of its own if `tone` is `findings` or `warnings`."""

    items: Sequence[str | tuple[str, str]]
    """Each is a text, or a few bold words and a text. A line break in one is kept."""
    tone: str = ""


@dataclass(frozen=True)
class Listing:
    """Text shown as typed, folded under its title."""

    title: str
    text: str


@dataclass(frozen=True)
class Table:
    """The first `limit` rows of a table. `file` names a CSV beside the page that holds them all."""

    frame: pd.DataFrame
    caption: str = ""
    limit: int = 30
    file: str = ""
    folded: bool = False
    shares: Collection[str] = ()
    """The columns, such as accuracies, that always show three decimals."""

    @property
    def columns(self) -> list[tuple[str, bool]]:
        """Each column's name, and whether it holds numbers."""
        kinds = self.frame.dtypes.items()
        return [(str(name), kind.kind in "iuf") for name, kind in kinds]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        shown = self.frame.head(self.limit)
        columns = (_cells(column, name in self.shares) for name, column in shown.items())
        return list(zip(*columns, strict=True))


@dataclass(frozen=True)
class Picture:
    """A figure, embedded in the page and saved as `figures/<name>.svg` and `.pdf` beside it."""

    name: str
    figure: "Figure"
    caption: str


Block = Text | Link | Bullets | Listing | Table | Picture


@dataclass(frozen=True)
class Section:
    """Blocks under a heading. A section with no blocks is left out."""

    title: str
    blocks: Sequence[Block]


def notes_section(notes: Sequence[str], title: str = "Notes") -> Section:
    """Notes in a box; an empty section if there are none."""
    return Section(title, [Bullets(notes, "warnings")] if notes else [])


def cell(value: Any) -> str:
    """A value as a table shows it: three significant digits, and nothing for a missing one."""
    if value is None or value is pd.NA or value != value:
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, Real):
        number = float(value)
        return f"{number:,.0f}" if abs(number) >= 100 else f"{number:z.3g}"
    text = str(value)
    return text if len(text) <= MAX_CELL_CHARACTERS else text[:MAX_CELL_CHARACTERS] + "…"


def _cells(column: "pd.Series[Any]", share: bool) -> list[str]:
    """A column's cells. Numbers of like size share their decimals, so that they line up."""
    if column.dtype.kind == "f":
        sizes = column.dropna().abs()
        if share or (sizes.between(0.01, 1000) | (sizes == 0)).all():
            digits = (
                3 if share else next((n for n in range(5) if (sizes.round(n) == sizes).all()), 3)
            )
            return ["" if pd.isna(value) else f"{value:z,.{digits}f}" for value in column]
    return [cell(value) for value in column]


@dataclass(frozen=True)
class Report:
    """A page, and the tables that are saved beside it."""

    title: str
    lead: str
    sections: Sequence[Section]
    tables: Mapping[str, pd.DataFrame]
    """By their paths within the folder."""
    page: str = "report.html"

    @property
    def figures(self) -> dict[str, "Figure"]:
        """The page's figures, by the names of their files."""
        blocks = (block for section in self.sections for block in section.blocks)
        return {block.name: block.figure for block in blocks if isinstance(block, Picture)}

    def files(self) -> dict[str, bytes]:
        """The tables, each figure as SVG and PDF, and last the page that links to them."""
        from wuglab.report.fonts import add_fonts
        from wuglab.report.style import render

        files = table_files(self.tables)
        lacking = {name: add_fonts(figure).missing for name, figure in self.figures.items()}
        if characters := "".join(dict.fromkeys("".join(lacking.values()))):
            logging.getLogger("wuglab").warning(f"Warning: {_no_font(characters)}")

        def embed(picture: Picture) -> dict[str, Any]:
            for kind in ("pdf", "svg"):
                drawn = files[f"figures/{picture.name}.{kind}"] = render(picture.figure, kind)
            width, height = map(int, picture.figure.get_size_inches() * _PIXELS_PER_INCH)
            note = _no_font(lacking[picture.name]) if lacking[picture.name] else ""
            data = base64.b64encode(drawn).decode()
            return {"data": data, "width": width, "height": height, "note": note}

        filled = [section for section in self.sections if section.blocks]
        copies = {name: copy_name(name) for name in self.tables if copy_name(name) in files}
        template = _template("page.html")
        page = template.render(report=self, sections=filled, embed=embed, copies=copies)
        return files | {self.page: page.encode()}


def _no_font(characters: str) -> str:
    shown = characters[:_SHOWN_CHARACTERS] + "…" * (len(characters) > _SHOWN_CHARACTERS)
    return (
        f"No font was found for {shown}, so the PDF figures show boxes there. Use the SVG "
        "figures, or install a font for that script, such as one of Noto's, and draw them again."
    )


def as_html(blocks: Sequence[Block]) -> str:
    """Blocks other than pictures as bare HTML, for a notebook."""
    return _template("blocks.html").render(blocks=blocks, copies={})


def as_text(blocks: Sequence[Block]) -> str:
    """Paragraphs, lists and tables as a terminal shows them."""
    lines = []
    for block in blocks:
        if isinstance(block, Text):
            lines.append(block.text)
        elif isinstance(block, Bullets):
            items = (item if isinstance(item, str) else " ".join(item) for item in block.items)
            lines += [item.replace(" \n", "\n") for item in items]
        elif isinstance(block, Table):
            shown = pd.DataFrame(block.rows, columns=block.frame.columns)
            lines += [*filter(None, [block.caption]), shown.to_string(index=False)]
            if (rest := len(block.frame) - len(shown)) > 0:
                lines.append(f"and {rest:,} more")
    return "\n".join(lines)


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("wuglab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template(name)
