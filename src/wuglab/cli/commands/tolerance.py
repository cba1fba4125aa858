"""`wuglab tolerance`."""

from typing import Annotated, Literal

import typer

from wuglab.cli.output import JsonFlag, print_json


def command(
    types: Annotated[int, typer.Option(help="N: the types that the rule could apply to.")],
    exceptions: Annotated[int, typer.Option(help="e: those of them that do not follow it.")],
    formula: Annotated[
        Literal["log", "harmonic"], typer.Option(help="The threshold: N / ln N or N / H(N).")
    ] = "log",
    json: JsonFlag = False,
) -> None:
    """Say whether a rule is productive, by the Tolerance Principle."""
    from wuglab.api.tolerance import tolerance

    verdict = tolerance(types, exceptions, formula)
    if json:
        print_json({"threshold": verdict.threshold, "productive": verdict.productive})
    else:
        print(verdict)
