"""Fonts for labels in scripts that matplotlib's own font lacks, such as Chinese.

A label outside Latin, Greek, Cyrillic and IPA takes a font from the machine, and its PDF then has
Type 3 fonts. Before matplotlib 3.11, a PDF does not join or order Arabic, Hebrew and Indic letters;
the SVG is right.
"""

from contextlib import suppress
from functools import cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

FONT = "DejaVu Sans"
"""It comes with matplotlib, and covers Latin, Greek, Cyrillic and IPA."""


class Fonts(NamedTuple):
    """The machine's fonts that some labels need, and the characters that none of them has."""

    families: tuple[str, ...] = ()
    missing: str = ""


def add_fonts(figure: Figure) -> Fonts:
    """Let a figure's labels fall back on the fonts that they need."""
    labels = [label for label in figure.findobj(Text) if not label.get_text().isascii()]
    fonts = _fonts_for(frozenset("".join(label.get_text() for label in labels)))
    for label in labels if fonts.families else ():
        label.set_fontfamily(["sans-serif", *fonts.families])
    return fonts


@cache
def _fonts_for(characters: frozenset[str]) -> Fonts:
    missing = {each for each in characters if each.isprintable()}
    missing -= _covered(font_manager.findfont(FONT), missing)
    if not missing:
        return Fonts()
    has = {name: _covered(path, missing) for name, path in _installed().items()}
    families = []
    while has and missing & has[best := max(has, key=lambda name: len(has[name] & missing))]:
        families.append(best)
        missing -= has[best]
    return Fonts(tuple(families), "".join(sorted(missing)))


def _covered(path: str, characters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):
        return set()
    return {each for each in characters if font.get_char_index(ord(each))}


@cache
def _installed() -> dict[str, str]:
    """The file of each family's upright face, those without serifs first."""
    manager = font_manager.fontManager
    # Matplotlib lists the fonts once, and would never see one that was installed later.
    for path in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in manager.ttflist}):
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    # A "last resort" font has a box for every character.
    faces = (f for f in manager.ttflist if "lastresort" not in f.name.replace(" ", "").lower())
    upright = (f for f in faces if f.style == "normal" and f.weight in (400, "normal"))
    return {f.name: f.fname for f in sorted(upright, key=lambda f: ("Sans" not in f.name, f.name))}
