"""What the commands that end with a sweep print about it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from wuglab.cli.output import note, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from wuglab.api.sweeps import Sweep

STOPPED = "Stopped. Finished trials are kept, and the same command goes on from them."
_SHOWN_CAUSES = 5


def summary(sweep: "Sweep") -> dict[str, Any]:
    """The JSON that `run`, `status` and `report` print."""
    failed = sweep.trials[sweep.trials["state"] == "failed"].drop(columns="state")
    totals: dict[str, Any] = {
        "folder": str(sweep.folder),
        "trials": len(sweep.trials),
        **sweep.counts,
    }
    if sweep.searches["total"]:
        totals["searches"] = sweep.searches
        totals |= {"fewest_types": rows} if (rows := _fewest(sweep)) else {}
    return totals | {"failures": failed.to_dict("records")}


def _fewest(sweep: "Sweep") -> list[dict[Any, Any]]:
    table = sweep.fewest_types().astype(object)
    return table.where(table.notna(), None).to_dict("records")


def _print_fewest(sweep: "Sweep") -> None:
    if rows := _fewest(sweep):
        print_table(list(rows[0]), (list(row.values()) for row in rows))


def print_states(sweep: "Sweep") -> None:
    """A line for each learner, with the number of its trials in each state."""
    by_learner = sweep.trials.groupby("learner", sort=False)["state"]
    rows = [[name, *((s == state).sum() for state in sweep.counts)] for name, s in by_learner]
    print_table(["learner", *sweep.counts], [*rows, ["all", *sweep.counts.values()]])
    if sweep.searches["total"]:
        print(sweep.summary())


def note_failures(sweep: "Sweep") -> None:
    failed = sweep.trials[sweep.trials["state"] == "failed"]
    causes = failed.groupby(["learner", "cause"], sort=False).size().reset_index()
    for learner, cause, count in causes.head(_SHOWN_CAUSES).itertuples(index=False):
        note(f"Failed: {count:,} trial(s) of {learner}. {cause}")
    if len(failed):
        note(f"Details are in {sweep.folder / 'store' / 'failures'}. Running again retries them.")


def print_outputs(sweep: "Sweep", as_json: bool, items: bool = False) -> None:
    """Say what was written, and what the user should look into."""
    names = ["results.csv", "report.html", *["items.csv"] * items]
    files = {name.partition(".")[0]: str(sweep.folder / name) for name in names}
    for warning in sweep.warnings:
        note(f"Warning: {warning}")
    note_failures(sweep)
    if as_json:
        print_json(summary(sweep) | {"ran": sweep.ran} | files)
    else:
        _print_fewest(sweep)
        print(sweep.summary(), *files.values(), sep="\n")


@contextmanager
def study_bars() -> Iterator[Callable[[str, float, str], None]]:
    """Yield a function that shows progress, with a new bar for each sweep that begins."""
    with ExitStack() as stack:
        bars: list[Callable[[float, str], None]] = []

        def show(study: str, share: float, remark: str) -> None:
            if share == 0:
                stack.close()
                bars.append(stack.enter_context(progress_bar(study)))
            bars[-1](share, remark)

        try:
            yield show
        except KeyboardInterrupt:
            stack.close()
            note(STOPPED)
            raise
