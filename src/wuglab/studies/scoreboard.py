"""Scoring learners on the contrasts that people showed in published studies."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from wuglab.analysis.contrasts import best_without, judge
from wuglab.analysis.estimates import estimate
from wuglab.api.learner_tables import Learners
from wuglab.api.result import Record, Reported
from wuglab.core.errors import InputError, choices
from wuglab.core.progress import quiet
from wuglab.io.output import Output
from wuglab.learners.protocols import check_device
from wuglab.report import scoreboard as page
from wuglab.report.page import Block, Report
from wuglab.report.verdict import UNEXPOSED
from wuglab.studies.contrasts import STUDIES, ContrastStudy, load_studies
from wuglab.studies.entries import CANNOT_TAKE, FAILED, SCORED, Entry, Place, enter, kind_of
from wuglab.studies.lineup import Entrant, line_up
from wuglab.studies.trial_data import find_sets
from wuglab.studies.trial_ranks import ranks
from wuglab.sweep.engines.local import Workers

SEEDS = 20
"""About as many data sets as the studies had people in a group."""
IN_SAMPLE = "in sample"


@dataclass(frozen=True, repr=False)
class Scoreboard(Reported):
    """The result of `wuglab.scoreboard`."""

    records: list[Record]
    """For each learner and study, its `contrasts` and those `matched`: what `--json` prints."""
    totals: pd.DataFrame
    """A row for each learner, best first."""
    contrasts: pd.DataFrame
    """A row for each learner and contrast: people's difference, the learner's, and the verdict."""
    means: pd.DataFrame
    """People's result, and each learner's mean with its 95% interval, in each condition."""
    comparisons: pd.DataFrame
    """With `data`: the rows of `wuglab.compare` for each set of answers."""
    ran: int
    """How many trials of the studies this call had to run."""
    notes: Sequence[str]
    """What was left out of `data`."""
    _studies: Sequence[page.StudyText]
    _inputs: Sequence[object]

    @property
    def table(self) -> pd.DataFrame:
        """`records` as a table."""
        return pd.DataFrame(self.records)

    @property
    def failures(self) -> list[Record]:
        """The records whose trials did not all finish."""
        return [record for record in self.records if record["status"] == FAILED]

    def _view(self) -> list[Block]:
        return page.overview(self.table, self.totals)

    def _report(self) -> Report:
        tables = self.table, self.totals, self.contrasts, self.means, self.comparisons
        return page.scoreboard_report(page.Tables(*tables), self._studies, self.notes)


def scoreboard(
    learners: Learners = (),
    out: str | Path = "scoreboard",
    *,
    studies: str | Path | Sequence[str | Path] = (),
    settings: Mapping[str, Any] | None = None,
    seeds: int = SEEDS,
    data: str | Path | None = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: Callable[[str, float, str], None] | None = None,
) -> Scoreboard:
    """Count the contrasts of each study that each learner matches, and write a report in `out`.

    `learners` are names, classes, `"file.py:Class"`, or TOML files of `[learners.NAME]` tables;
    or such tables as a dictionary. By default they are the quick built-in ones. `settings` has keys
    such as `bayes.memory`, or `memory` for all learners that have it. A setting with several values
    is calibrated: each study is scored with the values that do best on the others. `studies` are
    built-in names, `"all"`, or experiment files with `[[contrasts]]`. `data` is a folder of
    trial-level answers, which go through `wuglab.compare`. Fits are kept in `out`, so a second call
    trains only what is missing. A pretrained learner has a second line, `NAME (unexposed)`, for
    its prior alone.

    A learner matches a difference d of people's if its own is at least d / 2, with a 95% interval
    over `seeds` data sets that excludes 0. It matches a lack of one if it matches the difference
    which that lack is set against, and shows less than half as much.

        board = wuglab.scoreboard(["ngram", "chunks"], "board", studies=["marcus", "gomez"])
        board.totals
    """
    check_device(device)
    folder = Path(out)
    entrants, chosen = line_up(learners, settings or {}, seeds), load_studies(studies)
    _check_calibration(entrants, [study.name for study in chosen])
    sets, notes = find_sets(Path(data)) if data is not None else ([], [])
    inputs = [file for study in chosen for file in study.experiment.files]
    Output(folder, "scoreboard", inputs).check([Report.page, *page.FILES])

    def place(part: str, name: str) -> Place:
        return Place(folder / part / name, jobs, device, partial(progress or quiet, name))

    entries, ran = {}, 0
    with closing(Workers()) as workers:
        for study in chosen:
            where = place("studies", study.name)
            entries[study.name], count = enter(study, entrants, where, workers)
            ran += count
    counts = {entrant.name: _matched(entrant, chosen, entries) for entrant in entrants}
    records, contrasts, means = [], [], [_people(study) for study in chosen]
    lines = [(e, unexposed) for e in entrants for unexposed in range(1 + e.has_prior)]
    for (entrant, unexposed), study in product(lines, chosen):
        label = best_without(study.name, counts[entrant.name])
        entry = entries[study.name][label].unexposed() if unexposed else entries[study.name][label]
        who = {"learner": entrant.name + UNEXPOSED * unexposed, "study": study.name}
        rows = _contrasts(study, entry, entrant.seeds)
        score = {"contrasts": len(rows), "matched": sum(row["matched"] for row in rows)}
        records.append(who | score | _marks(entrant, label, study, entry))
        contrasts += [who | row for row in rows]
        means.append(_means(study, entry).assign(**who))
    comparisons: list[Record] = []
    for each in sets:
        variants = [(e, best_without(each.study, counts[e.name])) for e in entrants]
        if rows := ranks(each, variants, chosen, entries, place("data", each.name)):
            comparisons += rows
        else:
            notes.append(f"Left out {each.name}, as its study or a learner for it was not run.")
    board = Scoreboard(
        records,
        totals_of(pd.DataFrame(records)),
        pd.DataFrame(contrasts),
        pd.concat(means, ignore_index=True).reindex(columns=page.MEANS),
        pd.DataFrame(comparisons),
        ran,
        notes,
        [_text(study) for study in chosen],
        inputs,
    )
    board.save(folder)
    return board


def _check_calibration(entrants: Sequence[Entrant], studies: Sequence[str]) -> None:
    known = list(dict.fromkeys([*STUDIES, *studies]))
    for entrant in entrants:
        if len(entrant.variants) > 1 and len(studies) < 2:
            raise InputError(
                f"{entrant.name} has several values of a setting. They are chosen on other studies "
                "than the one that is scored, so give two studies or more."
            )
        for name in entrant.calibrated:
            if name not in known:
                raise InputError(f"{entrant.name}: calibrated has {name!r}. {choices(name, known)}")


def _matched(
    entrant: Entrant, studies: Sequence[ContrastStudy], entries: Mapping[str, Mapping[str, Entry]]
) -> dict[str, dict[str, int]]:
    """Variant → study → the contrasts that it matches."""

    def count(study: ContrastStudy, label: str) -> int:
        rows = _contrasts(study, entries[study.name][label], entrant.seeds)
        return sum(row["matched"] for row in rows)

    return {label: {s.name: count(s, label) for s in studies} for label in entrant.variants}


def _contrasts(study: ContrastStudy, entry: Entry, seeds: int) -> list[Record]:
    verdicts = judge(study.contrasts, entry.by_seed(seeds))
    return [
        {"contrast": each.name, "kind": "lack" if each.unlike else "difference"}
        | {"people": each.people, **verdict}
        for each, verdict in zip(study.contrasts, verdicts, strict=True)
    ]


def _marks(entrant: Entrant, label: str, study: ContrastStudy, entry: Entry) -> Record:
    in_sample = entry.status == SCORED and study.name in entrant.calibrated
    note = "Designed or set with this study in view." if in_sample else entry.note
    return {
        "status": IN_SAMPLE if in_sample else entry.status,
        "told_the_rule": entrant.told_the_rule(kind_of(study)),
        "calibrated": len(entrant.variants) > 1 or in_sample,
        "measure": entry.rows["measure"].iloc[0] if len(entry.rows) else None,
        "seeds": entrant.seeds,
        "settings": entrant.variants[label],
        "note": note,
    }


def totals_of(table: pd.DataFrame) -> pd.DataFrame:
    """Each learner's total over the studies.

    A study that it cannot take counts as unmatched. One that it was designed for is left out.
    """
    counted = table["status"] != IN_SAMPLE
    parts = table.assign(
        matched=table["matched"] * counted,
        contrasts=table["contrasts"] * counted,
        taken=table["contrasts"] * (counted & (table["status"] != CANNOT_TAKE)),
        failed=table["status"] == FAILED,
    ).groupby("learner", sort=False)
    totals = parts[["matched", "contrasts", "taken"]].sum()
    totals.insert(2, "share", totals["matched"] / totals["contrasts"])
    totals = totals.join(parts[["seeds", "told_the_rule", "calibrated", "failed"]].max())
    return totals.sort_values("share", ascending=False, kind="stable").reset_index()


def _people(study: ContrastStudy) -> pd.DataFrame:
    return pd.DataFrame(
        {"study": study.name, "condition": study.labels[number], "group": result.group}
        | {"mean": result.accuracy, "learned": result.learned, "n": result.n}
        | {"source": result.source, "note": result.note}
        for result, conditions in study.people
        for number in sorted(conditions)
    )


def _means(study: ContrastStudy, entry: Entry) -> pd.DataFrame:
    if entry.rows.empty:
        return pd.DataFrame()
    means = estimate(entry.rows, ["condition"]).rename(columns={"value": "mean", "seeds": "n"})
    return means.assign(condition=[study.labels[number] for number in means["condition"]])


def _text(study: ContrastStudy) -> page.StudyText:
    return page.StudyText(
        study.name, study.experiment.title, study.experiment.description, study.labels
    )
