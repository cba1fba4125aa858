"""`wuglab score`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wuglab.cli.options import Device, Encoding, Threads
from wuglab.cli.output import JsonFlag, note, print_json, print_table, progress_bar
from wuglab.core.errors import InputError


def command(
    model: Annotated[
        str,
        Argument(
            help="A causal or masked model: a folder, such as one from `wuglab train`, or a name "
            "on the Hugging Face hub."
        ),
    ],
    files: Annotated[
        list[Path],
        Argument(
            help="One sentence a line; a table with a sentence column, or with good and bad "
            "columns; BLiMP's .jsonl; or a folder of such files, or of Zorro's."
        ),
    ],
    method: Annotated[
        Literal["auto", "causal", "holistic", "pll", "pll-word"],
        Option(
            help="For a masked model: mask nothing (holistic), each piece in turn (pll, the "
            "default), or each piece and the rest of its word (pll-word)."
        ),
    ] = "auto",
    average: Annotated[
        bool, Option("--average", "--mean", help="Take the mean over pieces, not the sum.")
    ] = False,
    revision: Annotated[str | None, Option(help="The hub's branch, tag or commit.")] = None,
    format: Annotated[
        Literal["auto", "sentences", "table", "blimp", "zorro"],
        Option(help="Give zorro for paired lines, the ungrammatical one first."),
    ] = "auto",
    sentence: Annotated[str | None, Option(metavar="COLUMN", help="A table's sentences.")] = None,
    good: Annotated[str | None, Option(metavar="COLUMN", help="Each pair's good member.")] = None,
    bad: Annotated[str | None, Option(metavar="COLUMN", help="Each pair's bad member.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="Each pair's group.")] = None,
    encoding: Encoding = None,
    words: Annotated[bool, Option("--words", help="Give each word's surprisal.")] = False,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write every word, pair or sentence, as .csv or .xlsx."),
    ] = None,
    device: Device = "auto",
    threads: Threads = None,
    json: JsonFlag = False,
) -> None:
    """Give the surprisal of sentences in nats, or the accuracy on minimal pairs."""
    from wuglab.api.score import inputs_of, score
    from wuglab.api.score_result import scores_output
    from wuglab.io.readers.sentence_files import list_sources

    if out and (out.is_dir() or out.resolve() in [file.resolve() for file in files]):
        raise InputError(f"--out is {out}, but should be a file other than the one to score.")
    if out:
        scores_output(out, inputs_of(model, list_sources(files, [])))
    with progress_bar("Scoring") as show:
        scores = score(
            model,
            *files,
            method=method,
            average=average,
            revision=revision,
            format=format,
            sentence=sentence,
            good=good,
            bad=bad,
            group=group,
            encoding=encoding,
            device=device,
            threads=threads,
            progress=show,
        )
    for message in scores.notes:
        note(message)
    if out:
        note(f"Wrote {scores.save(out, words)}")
    if json:
        print_json(scores.to_json(words))
        return
    print(scores.summary())
    if any(scores.pair_groups):
        _print_rows([_brief(row) for row in scores.group_rows()])
    if not out and words:
        _print_rows(scores.word_rows())
    elif not out and not scores.pair_groups:
        _print_rows([each.row() for each in scores.scored])


def _print_rows(rows: list[dict[str, Any]]) -> None:
    print()
    print_table(list(rows[0]), (list(row.values()) for row in rows))


def _brief(group: dict[str, Any]) -> dict[str, Any]:
    """A group's figures to three places, without those that only --json has room for."""
    return {
        name.removesuffix("_accuracy"): f"{value:.3f}" if isinstance(value, float) else value
        for name, value in group.items()
        if not name.startswith("bigram_lead")
    }
