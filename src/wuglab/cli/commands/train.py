"""`wuglab train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from wuglab.cli.options import Device, Encoding, Threads
from wuglab.cli.output import JsonFlag, note, print_json, progress_bar
from wuglab.cli.settings import SetOption, settings_in


def command(
    corpus: Annotated[Path, Argument(help="A text file with one sentence on each line.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to write.")],
    learner: Annotated[
        Literal["babyberta", "causal"],
        Option(help="babyberta predicts masked pieces, and causal the next piece."),
    ] = "babyberta",
    epochs: Annotated[int, Option(help="Passes over the corpus.")] = 10,
    seed: Annotated[int, Option(help="For the weights, the order, the masks and dropout.")] = 0,
    settings: SetOption = None,
    long_lines: Annotated[
        Literal["refuse", "split", "skip"],
        Option(help="What to do with a line of more than max_pieces, 128 by default."),
    ] = "refuse",
    sentence: Annotated[str | None, Option(metavar="COLUMN", help="A table's sentences.")] = None,
    encoding: Encoding = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace MODEL's model, or a different run.")
    ] = False,
    device: Device = "auto",
    threads: Threads = None,
    checkpoint_seconds: Annotated[float, Option(help="Time between checkpoints.")] = 60,
    json: JsonFlag = False,
) -> None:
    """Train a transformer on a text. The same command again resumes an interrupted run."""
    from wuglab.api.train import train

    chosen = settings_in(settings, besides=train)
    with progress_bar("Training") as show:
        trained = train(
            corpus,
            out,
            learner=learner,
            epochs=epochs,
            seed=seed,
            long_lines=long_lines,
            sentence=sentence,
            encoding=encoding,
            overwrite=overwrite,
            device=device,
            threads=threads,
            checkpoint_seconds=checkpoint_seconds,
            progress=show,
            **chosen,
        )
    for message in trained.notes:
        note(message)
    if json:
        print_json(trained.to_dict())
    else:
        print(trained.summary())
