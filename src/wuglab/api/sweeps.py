"""A sweep's folder, opened for reading."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from wuglab.api.result import Result
from wuglab.core.errors import InputError, count
from wuglab.core.schema import AFTER, TYPES
from wuglab.sweep.files import SweepFiles
from wuglab.sweep.manifest import schema_of
from wuglab.sweep.results import STATES, Results, read_items, read_results
from wuglab.sweep.store import Store

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from wuglab.report.page import Block, Report


class Sweep(Result):
    """The results in a folder, as they stood when it was opened."""

    def __init__(
        self, store: Store, stored: Results, ran: int = 0, inputs: Iterable[Path] = ()
    ) -> None:
        self._store, self._stored, self._inputs = store, stored, list(inputs)
        self.folder: Path = store.folder
        self.title: str = stored.manifest["title"]
        self.results: pd.DataFrame = stored.table
        """The rows of `results.csv`."""
        self.trials: pd.DataFrame = stored.trials
        """Every planned trial, with its `state` and the `cause` of a failure."""
        self.schema = schema_of(stored.manifest)
        """Which of their columns are conditions and settings."""
        self.warnings: list[str] = [*stored.manifest["warnings"], *stored.warnings]
        self._searches = list(stored.manifest.get("searches", {}).values())
        self.searches: dict[str, int] = {
            "total": len(self._searches),
            "unfinished": sum(not search["finished"] for search in self._searches),
            "trials_left": sum(search["trials_left"] for search in self._searches),
        }
        """How many there are, how many go on, and the most trials that they may yet add."""
        self.ran = ran
        """How many trials the call that returned this had to run."""

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many trials are done, running, queued, failed and missing."""
        return {state: int((self.trials["state"] == state).sum()) for state in STATES}

    def fewest_types(self) -> "pd.DataFrame":
        """The rows of `tables/fewest_types.csv`: the answers of `types = { search = N }`.

        `fewest` is the least size tried whose mean reaches the criterion of learning, and `not_at`
        the size tried before it. `low` and `high` widen that bracket by the means' 95% intervals.
        """
        import pandas as pd

        if not any(search["axis"] == TYPES for search in self._searches):
            return pd.DataFrame()
        from wuglab.analysis.search_answers import fewest_types
        from wuglab.analysis.sweep import last_tested

        results = last_tested(self.results) if AFTER in self.schema.settings else self.results
        found = fewest_types(results, self.schema, self._searches)
        return found.rows() if found else pd.DataFrame()

    def items(self, *trials: str) -> "pd.DataFrame":
        """The rows of `items.csv`, for some trials or for all: a result's answer to a test item."""
        if unknown := set(trials).difference(self.results["trial"]):
            raise InputError(f"{self.folder} holds no result of the trial {min(unknown)!r}.")
        rows = self.results[self.results["trial"].isin(trials)] if trials else self.results
        return read_items(self._store, self._stored.manifest, rows)

    def scores(self, trial: str) -> "pd.DataFrame":
        """One trial's score for each test item, numbered as `wuglab.stimuli` numbers them."""
        import pandas as pd

        if (result := self._store.result(trial)) is None:
            raise InputError(f"{self.folder} holds no result of the trial {trial!r}.")
        tables = {test: pd.DataFrame(items) for test, items in result["items"].items()}
        table: pd.DataFrame = pd.concat(tables, names=["test", "number"]).reset_index()
        table["number"] += 1
        if "stem" in table:
            return table[["test", "number", "stem", "form", "correct"]].astype({"correct": bool})
        scores = table[["test", "number", "rule_score", "foil_score"]]
        return scores.rename(columns=lambda name: name.removesuffix("_score"))

    def figures(self) -> "dict[str, Figure]":
        """The report's figures, by name."""
        return self._report().figures

    def write(self, items: bool = False) -> Path:
        """Write `results.csv`, then the report, whose path this returns.

        With `items`, or if the folder has it already, `items.csv` is written too.
        """
        files = SweepFiles(self._store, self._inputs)
        return files.write(
            self.results, self.items if items or files.has_items else None, self._report
        )

    def summary(self) -> str:
        states = ", ".join(f"{n:,} {state}" for state, n in self.counts.items() if n)
        return f"{self.title}: {len(self.trials):,} trials ({states}){self._searching()}"

    def _searching(self) -> str:
        total, unfinished, left = self.searches.values()
        if unfinished:
            more = f"which may add up to {count(left, 'trial')}"
            return f"; searches unfinished: {unfinished:,} of {total:,}, {more}"
        return "; searched" * bool(total)

    def _view(self) -> "list[Block]":
        from wuglab.report.page import Table, Text

        shown = self.results[[*self.schema.identity, "accuracy", "luce"]]
        return [Text(self.summary()), Table(shown)]

    def _report(self) -> "Report":
        import pandas as pd

        from wuglab.report.contents import SweepContents
        from wuglab.report.sweep import sweep_report

        manifest = self._stored.manifest
        contents = SweepContents(
            title=self.title,
            results=self.results,
            schema=self.schema,
            traits=self._stored.traits,
            description=manifest["description"],
            experiment=manifest["experiment"],
            settings=manifest["settings"],
            versions=self._stored.versions,
            rules=self._stored.rules,
            samples=manifest["samples"],
            warnings=self.warnings,
            people=pd.DataFrame(manifest["people"]),
            missing=self.trials[self.trials["state"] != "done"].drop(columns="trial"),
            searches=self._searches,
        )
        return sweep_report(contents)


def load(folder: str | Path) -> Sweep:
    """Open a sweep's folder, finished or not, and change nothing in it."""
    store = Store(folder)
    return Sweep(store, read_results(store, running=store.is_locked("run")))


def publish(store: Store, ran: int = 0, inputs: Iterable[Path] = (), items: bool = False) -> Sweep:
    """Bring a folder's table and report up to date. Processes that end together take turns."""
    store.manifest()
    with store.locked("report"):
        sweep = Sweep(store, read_results(store), ran, inputs)
        sweep.write(items)
    return sweep


def redraw(folder: str | Path, *, items: bool = False) -> Sweep:
    """Write a sweep's `results.csv` and report again from its store; with `items`, `items.csv`."""
    return publish(Store(folder), items=items)
