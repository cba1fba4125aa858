"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from wuglab.core.errors import InputError

Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The encoding of files that are not UTF-8, such as cp1251."),
]
StemColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The stems, by heading or column number.")
]
FormColumn = Annotated[str | None, Option(metavar="COLUMN", help="The inflected forms.")]
TagColumn = Annotated[str | None, Option(metavar="COLUMN", help="The tags, such as V;PST.")]
FrequencyColumn = Annotated[str | None, Option(metavar="COLUMN", help="The token counts.")]
Segments = Annotated[
    Literal["spelling", "ipa", "spaces"], Option(help="How words are cut into segments.")
]
FeatureChart = Annotated[
    Path | None, Option(metavar="CHART", help="Your own segments and their features.")
]
Vowels = Annotated[
    str | None, Option(metavar="LETTERS", help="The vowels, such as aeiou, or 'a ai ou'.")
]
FromCell = Annotated[
    str | None,
    Option("--from", metavar="CELL", help="In a table of paradigms, the cell to start from."),
]
ToCell = Annotated[
    list[str] | None,
    Option("--to", metavar="CELL", help="A cell to make. Repeatable; all the others by default."),
]


Where = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="Keep only such rows, as in task=test. Repeatable."),
]
Jobs = Annotated[int | None, Option(help="Workers: by default one a core.")]
Threads = Annotated[int | None, Option(help="Default: one for each core.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]


def values_to_keep(tests: list[str] | None) -> dict[str, list[str]]:
    """Each column that a `--where COLUMN=VALUE` names, with the values to keep."""
    kept: dict[str, list[str]] = {}
    for test in tests or ():
        column, equals, value = map(str.strip, test.partition("="))
        if not equals:
            raise InputError(f"--where is {test!r}, but should be COLUMN=VALUE, such as task=test.")
        kept.setdefault(column, []).append(value)
    return kept
