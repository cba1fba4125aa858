"""`wuglab inflect`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wuglab.cli.options import (
    Encoding,
    FeatureChart,
    FormColumn,
    FrequencyColumn,
    FromCell,
    Segments,
    StemColumn,
    TagColumn,
    ToCell,
    Vowels,
)
from wuglab.cli.output import JsonFlag, note, print_json, print_table
from wuglab.cli.settings import SetOption, settings_in
from wuglab.core.schema import RECALL

_SHOWN = 25
_TestColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="For a test file that is laid out otherwise.")
]


def command(
    train: Annotated[
        Path, Argument(help="A word list, a table of paradigms, or a Paralex package.")
    ],
    test: Annotated[
        Path | None, Option(metavar="FILE", help="Stems to inflect, with or without forms.")
    ] = None,
    learner: Annotated[
        str, Option(metavar="NAME", help="hybrid, bayes, tolerance, seq2seq, file.py:Class, …")
    ] = "hybrid",
    stem: StemColumn = None,
    form: FormColumn = None,
    tag: TagColumn = None,
    from_cell: FromCell = None,
    to_cell: ToCell = None,
    test_stem: _TestColumn = None,
    test_form: _TestColumn = None,
    test_tag: _TestColumn = None,
    encoding: Encoding = None,
    segments: Segments = "spelling",
    features: FeatureChart = None,
    vowels: Vowels = None,
    frequency: FrequencyColumn = None,
    first: Annotated[
        int | None, Option(metavar="N", help="Train on the N most frequent, or first, types.")
    ] = None,
    rating: Annotated[
        str | None, Option(metavar="COLUMN", help="People's ratings of the test forms.")
    ] = None,
    count: Annotated[
        str | None,
        Option(metavar="COLUMN", help="How many people gave each test form, or what share."),
    ] = None,
    classes: Annotated[
        str | None,
        Option(
            "--class", metavar="COLUMN", help="Also correlate within this test column's classes."
        ),
    ] = None,
    forms: Annotated[int, Option(metavar="N", help="Ranked forms to keep for each stem.")] = 5,
    curve: Annotated[
        Literal["vocabulary", "training"] | None,
        Option(help="Test regular and irregular words apart as this grows."),
    ] = None,
    train_class: Annotated[
        str | None, Option(metavar="COLUMN", help="Says regular or irregular, for --curve.")
    ] = None,
    assignments: SetOption = None,
    alpha: Annotated[float | None, Option(help="The Bayesian learners' concentration.")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same rules.")] = 0,
    every: Annotated[bool, Option("--all", help="Print every rule and prediction.")] = False,
    out: Annotated[Path | None, Option(help="A folder for CSV tables and a report.")] = None,
    json: JsonFlag = False,
) -> None:
    """Learn rules from a word list, and inflect new stems."""
    from wuglab.api.inflect import inflect

    settings = settings_in(assignments, besides=inflect) | (
        {} if alpha is None else {"alpha": alpha}
    )
    with redirect_stdout(sys.stderr):
        result = inflect(
            train,
            test,
            learner=learner,
            stem=stem,
            form=form,
            tag=tag,
            from_cell=from_cell,
            to_cell=to_cell,
            test_stem=test_stem,
            test_form=test_form,
            test_tag=test_tag,
            encoding=encoding,
            segments=segments,
            vowels=vowels,
            features=features,
            frequency=frequency,
            rating=rating,
            count=count,
            classes=classes,
            first=first,
            forms=forms,
            curve=curve,
            train_class=train_class,
            seed=seed,
            **settings,
        )
    for line in result.notes:
        note(line)
    if out:
        note(f"Wrote {result.save(out)}")
    elif result.correlation_records or curve or count:
        plotted = "curve" if curve else "counts" if count else "ratings"
        note(f"Add --out FOLDER for a plot of the {plotted}.")
    if json:
        print_json(
            {
                "rules": result.rule_records,
                "exceptions": result.exception_records,
                "accuracy": result.accuracy,
                "new": result.new,
                "seen": result.seen,
                "luce": result.luce,
                "predictions": result.prediction_records,
                "correlation": result.correlation,
                "correlations": result.correlation_records,
                "counts": result.productions and vars(result.productions),
                "unexposed": result.unexposed,
                "curve": result.curve_records,
                "notes": result.notes,
            }
        )
        return
    rules = [rule | {"examples": ", ".join(rule["examples"])} for rule in result.rule_records]
    _print(rules, ["count", "scope", "rule", "examples"], every)
    alone = [{"exception": e["rule"], "word": e["examples"][0]} for e in result.exception_records]
    _print(alone, ["exception", "word"], every)
    predictions = [row | {"others": _others(row["forms"])} for row in result.prediction_records]
    for row in predictions:
        row["rule"] = (
            row["derivation"]
            if " | " in (row["rule"] or "") and "derivation" in row
            else row["rule"]
        )
    shown = ["stem", "tag", "form", "unexposed_form", "given", "score", "luce", "rule", "others"]
    _print(predictions, shown, every)
    _print(result.correlation_records, ["class", "n", "r", "ci_low", "ci_high", "p"], every)
    if counts := result.productions:
        interval = ["r", "ci_low", "ci_high", "p"]
        _print(counts.changes, ["change", "stems", "people", "learner", *interval], every)
        _print(
            counts.agreement, ["class", "over", "stems", "forms", *interval, "difference"], every
        )
    _print(result.curve_records, ["types", "epochs", *RECALL, "test_accuracy"], every)
    print(result.summary())


def _others(forms: list[dict[str, Any]]) -> str:
    return ", ".join(f"{form['form']} {form['score']:.2f}" for form in forms[1:3])


def _print(records: list[dict[str, Any]], columns: list[str], every: bool) -> None:
    """The first records, in those of the columns that hold anything."""
    if not records:
        return
    shown = records if every else records[:_SHOWN]
    names = [name for name in columns if any(row.get(name) not in (None, "") for row in shown)]
    print_table(names, ([row.get(name) for name in names] for row in shown))
    rest = len(records) - len(shown)
    print(f"and {rest:,} more (--all, or --out FOLDER)\n" if rest else "")
