"""`wuglab reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import wuglab
from wuglab.cli.options import Device, Jobs
from wuglab.cli.output import JsonFlag, note, print_json
from wuglab.cli.sweeps import study_bars
from wuglab.core.errors import InputError

_STUDIES = (
    "By default all: friedman-1, friedman-2, frank-1 to frank-4, shi-emond, schuler and "
    "tokenizers. friedman, frank and people each name a group. friedman-1-search and "
    "friedman-2-search choose their own exception rates, and run only if they are named."
)


def command(
    out: Annotated[Path, Option(help="The folder of the results.", metavar="DIR")],
    studies: Annotated[list[str] | None, Argument(help=_STUDIES, metavar="STUDY")] = None,
    standard: Annotated[
        bool, Option("--standard", help="Run enough to test most claims: an hour or more.")
    ] = False,
    full: Annotated[
        bool, Option("--full", help="Run the papers' whole grids: seven core-hours or more.")
    ] = False,
    data: Annotated[
        Path | None, Option(help="Hayes's 2,181 verbs, for frank-4.", metavar="VERBS")
    ] = None,
    jobs: Jobs = None,
    device: Device = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Rerun the papers, and set each claim beside the value obtained.

    The default preset takes under ten minutes on two cores. Running again trains only the models
    that are missing. The exit status is 1 if a trial failed, and 0 whatever the verdicts.
    """
    if standard and full:
        raise InputError("Give --standard or --full, not both.")
    preset = "full" if full else "standard" if standard else "default"
    with study_bars() as show:
        result = wuglab.reproduce(
            studies or (), out, preset=preset, data=data, jobs=jobs, device=device, progress=show
        )
    if as_json:
        print_json(result.claims.to_dict("records"))
    else:
        print(f"{result!r}\n{out / 'claims.csv'}\n{out / 'report.html'}")
    for study, cause in result.failures.items():
        note(f"Failed: {study}. {cause} Running again retries them.")
    if result.failures:
        raise Exit(1)
