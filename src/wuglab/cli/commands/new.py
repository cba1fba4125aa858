"""`wuglab new`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wuglab.cli.output import JsonFlag, note, print_json, print_table
from wuglab.studies.catalogue import experiments, new


def command(
    name: Annotated[str, Argument(help="A built-in experiment; see --list.")] = "demo",
    out: Annotated[Path | None, Option(help="The new file; NAME.toml by default.")] = None,
    show_list: Annotated[bool, Option("--list", help="Only list the experiments.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Start an experiment file from a built-in one."""
    if show_list:
        _list(as_json)
        return
    path = new(name, out)
    if as_json:
        print_json({"file": str(path)})
    else:
        print(path)
        note(f"Edit it, then: wuglab run {path} --out {path.stem}-results")


def _list(as_json: bool) -> None:
    import tomllib

    titles = {
        n: tomllib.loads(path.read_text("utf-8"))["title"] for n, path in experiments().items()
    }
    if as_json:
        print_json(titles)
    else:
        print_table(["name", "title"], titles.items())
