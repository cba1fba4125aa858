"""`wuglab plan`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wuglab
from wuglab.cli.options import Device, Jobs
from wuglab.cli.output import JsonFlag, note, print_json, progress_bar


def command(
    file: Annotated[Path, Argument(help="An experiment file, with two learners or more.")],
    participants: Annotated[
        int | None, Option(help="The people in the whole study.", metavar="N")
    ] = None,
    power: Annotated[
        float | None,
        Option(
            help="In their place: the chance, such as 0.8, of finding each learner if it is true."
        ),
    ] = None,
    trials: Annotated[int | None, Option(help="Test trials for each person.", metavar="T")] = None,
    lapse: Annotated[float, Option(help="The share of answers that are guesses.")] = 0.3,
    spread: Annotated[float, Option(help="The SD between people, in log odds.")] = 0.7,
    as_is: Annotated[
        bool, Option("--as-is", help="Choose nothing: judge the file's conditions and shares.")
    ] = False,
    simulations: Annotated[int, Option(help="Simulated studies for each learner.")] = 300,
    seed: Annotated[int, Option(help="Of the simulations.")] = 1,
    out: Annotated[
        Path | None,
        Option(help="A folder for the chosen experiment and its preregistration.", metavar="DIR"),
    ] = None,
    jobs: Jobs = None,
    device: Device = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Choose the conditions that tell an experiment's learners apart, and size the study."""
    with redirect_stdout(sys.stderr), progress_bar(file.name) as show:
        planned = wuglab.plan(
            file,
            out,
            participants=participants,
            power=power,
            trials=trials,
            lapse=lapse,
            spread=spread,
            as_is=as_is,
            simulations=simulations,
            seed=seed,
            jobs=jobs,
            device=device,
            progress=show,
        )
    if as_json:
        print_json(planned.record)
    else:
        print(planned.summary())
    for warning in planned.notes:
        note(f"Warning: {warning}")
    if out is not None:
        note(f"Wrote experiment.toml, preregistration.md and plan.html to {out}.")
