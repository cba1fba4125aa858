"""`wuglab status`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import wuglab
from wuglab.cli.output import JsonFlag, print_json
from wuglab.cli.sweeps import note_failures, print_states, summary


def command(
    folder: Annotated[Path, Argument(help="A sweep's folder.")], as_json: JsonFlag = False
) -> None:
    """Show what is done, running, queued, failed and missing."""
    sweep = wuglab.load(folder)
    if as_json:
        print_json(summary(sweep))
    else:
        print_states(sweep)
        note_failures(sweep)
