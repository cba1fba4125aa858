"""`wuglab rules`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from wuglab.cli.options import Encoding
from wuglab.cli.output import JsonFlag, note, print_json, print_table


def command(
    file: Annotated[Path, Argument(help="One string a line, with spaces between symbols.")],
    alpha: Annotated[float, Option(help="Above 0. A larger value gives more rules.")] = 1.0,
    vocabulary: Annotated[
        int | None,
        Option(metavar="SIZE", help="How many symbols there are. Default: those seen."),
    ] = None,
    score: Annotated[
        Path | None, Option(metavar="FILE", help="New strings to give log probabilities.")
    ] = None,
    foils: Annotated[
        Path | None,
        Option(metavar="FILE", help="A rival for each scored string, for the Luce choice."),
    ] = None,
    characters: Annotated[
        bool, Option("--characters", help="Read each character as a symbol, as in 10110.")
    ] = False,
    string: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of strings, in a table.")
    ] = None,
    encoding: Encoding = None,
    prior: Annotated[
        Literal["extensions", "table2"],
        Option(help="Uniform over distinct rules, or as in the paper's Table 2."),
    ] = "extensions",
    memory: Annotated[
        float, Option(help="The chance that a token is remembered. Below 1 allows noise.")
    ] = 1.0,
    count: Annotated[
        Literal["types", "tokens"],
        Option(help="With tokens, each repetition of a string is new evidence."),
    ] = "types",
    features: Annotated[
        str | None,
        Option(metavar="CHART", help="A table of symbols and their features, or ipa."),
    ] = None,
    ordered: Annotated[
        list[str] | None,
        Option(metavar="FEATURE", help="A feature that can rise and fall. Repeatable."),
    ] = None,
    anchored: Annotated[
        bool, Option("--anchored", help="Allow rules on the edges of strings of any length.")
    ] = False,
    seed: Annotated[int, Option(help="For the search, where it is not exact.")] = 0,
    chains: Annotated[int, Option(help="Independent searches.")] = 4,
    sweeps: Annotated[
        int | None, Option(help="Each chain's length. Default: fewer for more strings.")
    ] = None,
    every: Annotated[
        bool, Option("--all", help="Show every rule, not only the 20 largest.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Find the rules behind a file of strings, with the Bayesian learner."""
    from wuglab.api.rules import rules

    result = rules(
        file,
        alpha=alpha,
        vocabulary=vocabulary,
        score=score,
        foils=foils,
        characters=characters,
        string=string,
        encoding=encoding,
        prior=prior,
        memory=memory,
        count=count,
        features=features,
        ordered=ordered or (),
        anchored=anchored,
        seed=seed,
        chains=chains,
        sweeps=sweeps,
    )
    values = result.to_dict()
    if json:
        print_json(values)
    else:
        print(*result.summary(), "", sep="\n")
        print_table(result.overview_columns, result.overview(None) if every else result.overview())
        if scores := values["scores"]:
            print()
            print_table(list(scores[0]), (list(row.values()) for row in scores))
    for warning in result.warnings:
        note(warning)
