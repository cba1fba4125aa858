"""`wuglab compare`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wuglab.cli.options import Device, Encoding, Jobs, Where, values_to_keep
from wuglab.cli.output import JsonFlag, note, print_json, progress_bar
from wuglab.cli.settings import settings_in


def command(
    answers: Annotated[
        Path, Argument(help="A table with a row for each answer, or a folder of such tables.")
    ],
    heard: Annotated[
        Path, Option(metavar="FILE", help="The training items of each condition or participant.")
    ],
    learner: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A learner's name, FILE.py:CLASS, or an experiment file for all its learners. "
            "Repeatable. By default: chance, match-types, match-tokens, majority and tolerance.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="NAME=VALUE",
            help="A setting, such as tolerance.memory=0.75. A list such as [0.5,1] enters the "
            "learner once for each value. Repeatable.",
        ),
    ] = None,
    seeds: Annotated[
        int, Option(help="Models to average for each list, if a learner depends on its seed.")
    ] = 1,
    repetitions: Annotated[int, Option(help="How often a learner hears its list.")] = 1,
    direction: Annotated[
        str,
        Option(help="Whether values are higher or lower for the items that a learner prefers."),
    ] = "either",
    participant: Annotated[
        str | None, Option(metavar="COLUMN", help="The answers' column of participants.")
    ] = None,
    where: Where = None,
    segments: Annotated[
        str | None, Option(help="How items and words are cut: spelling, ipa or spaces.")
    ] = None,
    encoding: Encoding = None,
    jobs: Jobs = None,
    device: Device = "auto",
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write a report, and keep the learners' answers for next time."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Find which learner predicts people's answers, given what they heard."""
    from wuglab.api.compare import compare

    with redirect_stdout(sys.stderr), progress_bar("Learners") as show:
        result = compare(
            answers,
            heard,
            learner,
            out,
            settings=settings_in(settings),
            seeds=seeds,
            repetitions=repetitions,
            direction=direction,
            participant=participant,
            where=values_to_keep(where),
            segments=segments,
            encoding=encoding,
            jobs=jobs,
            device=device,
            progress=show,
        )
    for message in result.notes:
        note(message)
    if out:
        note(f"Wrote {out / 'report.html'}")
    if json:
        print_json(result.records)
    else:
        print(result)
