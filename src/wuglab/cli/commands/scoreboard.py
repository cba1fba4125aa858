"""`wuglab scoreboard`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import wuglab
from wuglab.cli.options import Device, Jobs
from wuglab.cli.output import JsonFlag, note, print_json
from wuglab.cli.settings import settings_in
from wuglab.cli.sweeps import study_bars

_STUDIES = (
    "By default all: marcus, gerken, gomez, shi-emond, meulemans, mccoy, frank-2010, linzen, "
    "schuler, schuler-chen, hernandez and jarosz. Or your own experiment file, with [[contrasts]]."
)
_LEARNER = (
    "A built-in learner, FILE.py:Class, or a TOML file of [learners.NAME] tables. Repeatable. "
    "By default the quick built-in ones."
)
_SET = (
    "A setting, such as bayes.memory=0.9. Of a list of values, each study is scored with the one "
    "that does best on the others. Repeatable."
)


def command(
    out: Annotated[Path, Option(help="The folder of the results.", metavar="DIR")],
    studies: Annotated[list[str] | None, Argument(help=_STUDIES, metavar="STUDY")] = None,
    learner: Annotated[list[str] | None, Option(help=_LEARNER, metavar="NAME")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help=_SET)
    ] = None,
    seeds: Annotated[int, Option(help="Data sets in each condition.")] = 20,
    data: Annotated[
        Path | None, Option(help="A folder of trial-level answers, for compare.", metavar="DIR")
    ] = None,
    jobs: Jobs = None,
    device: Device = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Count how many of the differences that people showed each learner shows too.

    Running again trains only the models that are missing. The exit status is 1 if a trial failed.
    """
    with redirect_stdout(sys.stderr), study_bars() as show:
        board = wuglab.scoreboard(
            learner or (),
            out,
            studies=studies or (),
            settings=settings_in(assignments),
            seeds=seeds,
            data=data,
            jobs=jobs,
            device=device,
            progress=show,
        )
    if as_json:
        print_json(board.records)
    else:
        print(f"{board!r}\n{out / 'scoreboard.csv'}\n{out / 'report.html'}")
    for message in board.notes:
        note(message)
    for record in board.failures:
        note("Failed, until it is run again: {learner} on {study}. {note}".format(**record))
    if board.failures:
        raise Exit(1)
