"""Copy a reproduction's small tables, and the figures that the docs show, into docs/results.

Usage: python scripts/publish_results.py FOLDER, where `wuglab reproduce --out FOLDER` has run.
With `--search STUDY`, FOLDER is the sweep of a searched study, such as OUT/friedman-1-search.
"""

import argparse
from pathlib import Path

import pandas as pd

import wuglab
from wuglab.report.style import render
from wuglab.studies import friedman_search
from wuglab.sweep.store import Store

DOCS = Path(__file__).resolve().parent.parent / "docs" / "results"
TABLES = (
    "claims.csv",
    "friedman-1/cells.csv",
    "friedman-1/series.csv",
    "friedman-2/cells.csv",
    "friedman-2/series.csv",
    "frank-1/table-2.csv",
    "frank-2/figure-2.csv",
    "frank-3/rules.csv",
    "frank-4/accuracy.csv",
    "frank-4/table-3.csv",
    "shi-emond/choices.csv",
    "schuler/choices.csv",
    "tokenizers/accuracy.csv",
)
FIGURES = (
    "friedman-figure-1",
    "friedman-figure-4",
    "friedman-figure-5",
    "friedman-figure-6",
    "frank-figure-2",
    "tokenizers",
)
OF_THE_GRID = ["points", "verdict", "fall_rate", "fall_low", "fall_high"]


def reproduction_files(folder: Path) -> dict[str, bytes]:
    names = {table: table.replace("/", "-") for table in TABLES}
    names |= {f"figures/{figure}.svg": f"{figure}.svg" for figure in FIGURES}
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise wuglab.InputError(f"{folder} lacks {', '.join(missing)}.")
    return {target: (folder / source).read_bytes() for source, target in names.items()}


def search_files(name: str, folder: Path) -> dict[str, bytes]:
    """The figure and both tables. A series says whether its search has finished."""
    sweep = wuglab.load(folder)
    print(sweep.summary())
    results, sizes = sweep.results, friedman_search.SIZES[name.removesuffix("-search")]
    searched = sweep.searches["total"] and len(results) and results["searched"].notna().all()
    if not searched or not set(results["types"]) <= set(sizes):
        raise wuglab.InputError(f"{folder} holds no results of {name}.")
    picture, series, cells = friedman_search.show(name, results)
    searches = Store(folder).manifest()["searches"].values()
    ended = [trial for search in searches if search["finished"] for trial in search["trials"]]
    table = series.frame.copy()
    table.insert(3, "finished", table["types"].isin(results["types"][results["trial"].isin(ended)]))
    if name == "friedman-2-search":
        table = table.merge(grid_series(), "left", on=["types", "measure"])
    return {
        f"{name}.svg": render(picture.figure, "svg"),
        f"{name}-series.csv": table.to_csv(index=False).encode(),
        f"{name}-cells.csv": cells.frame.assign(searched=True).to_csv(index=False).encode(),
    }


def grid_series() -> pd.DataFrame:
    """The same analysis of Experiment 2's published grid."""
    cells = pd.read_csv(DOCS / "friedman-2-cells.csv").query("repetitions == 10").assign(seed=1)
    tables = (friedman_search.analysed(cells, measure).table for measure in ("luce", "accuracy"))
    table = pd.concat(tables).set_index(["types", "measure"])
    return table[OF_THE_GRID].round(4).add_prefix("grid_").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a run of all studies, --standard or --full")
    parser.add_argument("--search", choices=friedman_search.STUDIES, help="publish only this")
    parser.add_argument("--to", type=Path, default=DOCS, help="by default docs/results")
    arguments = parser.parse_args()
    try:
        if arguments.search:
            files = search_files(arguments.search, arguments.folder)
        else:
            files = reproduction_files(arguments.folder)
    except wuglab.InputError as error:
        parser.error(f"{error} Nothing was copied.")
    arguments.to.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (arguments.to / name).write_bytes(content)
        print(arguments.to / name)


if __name__ == "__main__":
    main()
