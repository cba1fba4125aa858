"""`wuglab quantal`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wuglab.cli.options import Encoding, Where, values_to_keep
from wuglab.cli.output import JsonFlag, note, print_json


def command(
    file: Annotated[
        Path,
        Argument(
            help="A table of types, exceptions and results, or a folder: a sweep, or such tables."
        ),
    ],
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMNS",
            help="The columns that make a series, besides types, with commas between them. "
            "By default: learner, group, test, repetitions and a sweep's other settings.",
        ),
    ] = None,
    replicate: Annotated[
        str | None,
        Option(
            "--participant",
            "--replicate",
            metavar="COLUMN",
            help="The column of participants or data sets.",
        ),
    ] = None,
    chance: Annotated[
        float | None,
        Option(help="The measure with no learning: 0.5, or give 0 for productions."),
    ] = None,
    measure: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="What to analyse: a proportion, or a continuous measure such as a looking time. "
            "By default luce, or else accuracy.",
        ),
    ] = None,
    types: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of the number of types.")
    ] = None,
    exceptions: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of the number of exceptions.")
    ] = None,
    lists: Annotated[
        str | None,
        Option("--list", metavar="COLUMN", help="The column of people's stimulus lists."),
    ] = None,
    items: Annotated[
        str | None, Option("--item", metavar="COLUMN", help="The column of test items.")
    ] = None,
    where: Where = None,
    encoding: Encoding = None,
    tokens: Annotated[
        bool, Option("--tokens", help="With --json, print the types-or-tokens analysis.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write a page, tables and figures.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Test whether learning falls in a step at N / ln N or on a slope."""
    from wuglab.api.quantal import quantal

    columns = [name.strip() for names in by for name in names.split(",")] if by else None
    result = quantal(
        file,
        by=columns,
        replicate=replicate,
        chance=chance,
        measure=measure,
        types=types,
        exceptions=exceptions,
        lists=lists,
        items=items,
        where=values_to_keep(where),
        encoding=encoding,
    )
    for message in result.notes:
        note(message)
    if out:
        note(f"Wrote {result.save(out)}")
    if json:
        print_json((result.types_or_tokens if tokens else result.table).to_dict("records"))
    else:
        print(result.summary())
