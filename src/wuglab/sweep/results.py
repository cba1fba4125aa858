"""Reading a store: the state of each trial, the table of results, and the table of items."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wuglab.core.errors import InputError
from wuglab.core.schema import MEASURES, PROVENANCE, SEARCHED, column_for
from wuglab.sweep import format1
from wuglab.sweep.engines.slurm import active_jobs
from wuglab.sweep.manifest import schema_of
from wuglab.sweep.store import Store

if TYPE_CHECKING:
    import pandas as pd

STATES = ("done", "running", "queued", "failed", "missing")
MAX_ITEM_ROWS = 20_000_000
_REPORTED_RULES = 10


@dataclass(frozen=True)
class Results:
    """Everything in a store but the scores of single items."""

    manifest: Mapping[str, Any]
    table: "pd.DataFrame"
    trials: "pd.DataFrame"
    """Every planned trial, with its `state` and, if it failed, the `cause`."""
    versions: Mapping[str, list[str]]
    rules: Mapping[str, list[Mapping[str, Any]]]
    traits: Mapping[str, list[str]]
    """Learner → the names of its `Traits` that hold."""
    warnings: list[str]


def read_results(store: Store, running: bool = False) -> Results:
    """With `running`, a run on this machine is at work on whatever has not ended."""
    import pandas as pd

    manifest = store.manifest()
    # Ask Slurm first: a job that ends after that has stored its results before they are read.
    claimed = {trial: state for state, trials in active_jobs(store).values() for trial in trials}
    searched: dict[str, str] = {}
    for name, search in manifest.get("searches", {}).items():
        searched |= dict.fromkeys(search["trials"], search["axis"])
        claimed |= dict.fromkeys(search["trials"], claimed[name]) if name in claimed else {}
    failures = store.failures()
    rows, states, rules, traits = [], [], {}, {}
    versions: defaultdict[str, dict[str, None]] = defaultdict(dict)
    warned: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for trial, *values in manifest["trials"]:
        condition = dict(zip(manifest["columns"], values, strict=True))
        result = store.result(trial, items=False)
        if result is None:
            waiting = claimed.get(trial, "running" if running else "missing")
            states.append(("failed", failures[trial]) if trial in failures else (waiting, ""))
            continue
        states.append(("done", ""))
        rows += _rows(condition | ({SEARCHED: searched.get(trial)} if searched else {}), result)
        for program, version in result["versions"].items():
            versions[program][version] = None
        description, traits[condition["learner"]] = result["description"], result["traits"]
        for warning in (*description.get("warnings", ()), *_no_opinion(result)):
            # Warnings that differ only in their numbers are one warning.
            warned[condition["learner"], re.sub(r"[\d.,]+", "", warning)].append(warning)
        if "rules" in description and condition["seed"] == condition["initialisation"] == 1:
            rules[trial] = description["rules"][:_REPORTED_RULES]
    trials = pd.DataFrame(manifest["trials"], columns=["trial", *manifest["columns"]])
    trials[["state", "cause"]] = states
    return Results(
        manifest,
        _table(rows, schema_of(manifest).identity),
        trials,
        {program: list(seen) for program, seen in versions.items()},
        rules,
        traits,
        [_warning(learner, alike) for (learner, _), alike in warned.items()],
    )


def read_items(store: Store, manifest: Mapping[str, Any], table: "pd.DataFrame") -> "pd.DataFrame":
    """A row for each result of a table and each test item: the result's identity, then the item."""
    import pandas as pd

    if (count := int(table.filter(["pairs", "stems"]).sum().sum())) > MAX_ITEM_ROWS:
        raise InputError(
            f"The sweep has {count:,} answers; the limit of one table is {MAX_ITEM_ROWS:,}. "
            "Read them a trial at a time, with wuglab.load(FOLDER).items(TRIAL)."
        )
    restored = format1.text_restorer(manifest, store.folder) if manifest["format"] == 1 else dict
    columns: defaultdict[str, list[Any]] = defaultdict(list)
    rows: list[int] = []
    for trial, own in table.groupby("trial", sort=False):
        if (result := store.result(str(trial))) is None:
            raise InputError(f"{store.folder} no longer holds the trial {trial}. Open it again.")
        tests = restored(result)["items"]
        for row, test in own["test"].items():
            size = len(tests[test]["correct"])
            for name, values in {"number": range(1, size + 1), **tests[test]}.items():
                columns[name] += [None] * (len(rows) - len(columns[name])) + list(values)
            rows += [row] * size  # type: ignore[list-item]
    identity = table[[*schema_of(manifest).identity, "trial", "fit"]]
    clashes = {name: f"learner_{name}" for name in columns}
    own_columns = pd.DataFrame({name: pd.Series(values) for name, values in columns.items()})
    return identity.rename(columns=clashes).loc[rows].reset_index(drop=True).join(own_columns)


def _no_opinion(result: Mapping[str, Any]) -> Iterator[str]:
    """A learner that is meant to tie, or has heard nothing yet, needs no warning."""
    if "deterministic_choice" in result["traits"] or result.get("after") == 0:
        return
    for test, columns in result["tests"].items():
        if "states_probabilities" in result["traits"] and "pairs" in columns:
            continue
        count = columns.get("pairs") or columns["stems"]
        if 2 * (none := columns.get("no_opinion", 0)) > count:
            cause = (
                "both members are impossible or score alike"
                if "pairs" in columns
                else ("no form has a score")
            )
            yield (
                f"It had no opinion on {none:,} of the {count:,} items of the test set {test!r}: "
                f"{cause}. Its accuracy there is no preference."
            )


def _warning(learner: str, alike: list[str]) -> str:
    example = ", for example" if len(set(alike)) > 1 else ""
    return f"{learner}, in {len(alike):,} trial(s){example}: {alike[0]}"


def _rows(condition: Mapping[str, Any], result: Mapping[str, Any]) -> list[dict[str, Any]]:
    own = {
        column_for(key): value
        for key, value in result["description"].items()
        if isinstance(value, int | float | str)
    }
    shared = own | {"seconds": round(result["seconds"], 6), "trial": result["trial"]}
    shared["fit"] = result["fit"]
    shared |= result["runtime"] | condition
    return [shared | {"test": test} | measures for test, measures in result["tests"].items()]


def _table(rows: list[dict[str, Any]], identity: list[str]) -> "pd.DataFrame":
    import pandas as pd

    present = dict.fromkeys(key for row in rows for key in row)
    always = ("accuracy", "ties", "luce", "seconds", "trial", "fit")
    measures = [name for name in MEASURES + PROVENANCE if name in present or name in always]
    columns = dict.fromkeys([*identity, *measures, *present])
    return pd.DataFrame(rows, columns=list(columns))
