"""Running the studies, and setting each published claim beside what the run obtained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd

from wuglab.api.result import Result
from wuglab.core.errors import InputError, choices
from wuglab.core.progress import quiet
from wuglab.io.output import Output
from wuglab.io.unlisted import unlisted_files
from wuglab.report.page import Block, Bullets, Report, Table
from wuglab.studies import (
    frank_1,
    frank_2,
    frank_3,
    frank_4,
    friedman_1,
    friedman_2,
    friedman_search,
    schuler,
    shi_emond,
    tokenizer_controls,
)
from wuglab.studies.claims import NOT_RUN, Study
from wuglab.studies.summary import LEAD, TITLE, Judged, sections, tallies, tally
from wuglab.studies.workspace import Preset, TrialsFailed, Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from wuglab.io.readers.tables import Source

_MODULES = (friedman_1, friedman_2, frank_1, frank_2, frank_3, frank_4, shi_emond, schuler)
STUDIES: dict[str, Study[Any]] = {
    module.STUDY.name: module.STUDY for module in (*_MODULES, tokenizer_controls)
}
GROUPS = {
    "all": list(STUDIES),
    **{paper: [n for n in STUDIES if n.startswith(paper)] for paper in ("friedman", "frank")},
    "people": [shi_emond.NAME, schuler.NAME],
}
_CLAIMS = "claims.csv"
_ALIASES = {"friedman2026": "friedman", "frank2008": "frank", "gomez": frank_2.NAME} | (
    dict.fromkeys(("marcus", "gerken"), frank_1.NAME)
)


@dataclass(frozen=True, repr=False)
class Reproduction(Result):
    """The result of `wuglab.reproduce`."""

    folder: Path
    preset: Preset
    claims: pd.DataFrame
    """The rows of `claims.csv`."""
    figures: dict[str, "Figure"]
    tables: dict[str, pd.DataFrame]
    """The page's tables, by the paths of their files within the folder."""
    failures: dict[str, str]
    """Study → why its trials did not finish. Such a study's claims are `not run`."""

    def _view(self) -> list[Block]:
        lines: list[str | tuple[str, str]] = []
        for study, claims in self.claims.groupby("study", sort=False):
            details = (
                f"\n  {claim.verdict:<10}  {claim.claim}{' (calibrated)' * bool(claim.calibrated)}"
                f"\n{'':14}published: {claim.published}\n{'':14}obtained:  {claim.obtained}"
                for claim in claims.itertuples()
            )
            lines.append((f"{study}: {tally(claims)}", "".join(details)))
        return [Bullets([*lines, *tallies(self.claims, self.preset)])]


def reproduce(
    studies: str | Sequence[str] = (),
    out: str | Path = "reproduction",
    *,
    preset: Preset = "default",
    data: "Source | None" = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: Callable[[str, float, str], None] | None = None,
) -> Reproduction:
    """Run some studies, by default all, and write `claims.csv` and `report.html` in `out`.

    `friedman-1-search` and `friedman-2-search` take long, and run only if they are named.
    `data` is Hayes's list of verbs, for `frank-4`. Each study's sweep is kept in a folder of its
    name, so a second call trains only what is missing, and a larger preset builds on a smaller.
    `progress` is given a study's name, the share of its current sweep that is done, and a remark.
    """
    chosen, folder = find_studies(studies), Path(out)
    if preset not in get_args(Preset):
        raise InputError(f"There is no preset {preset!r}. {choices(preset, get_args(Preset))}")
    if data is not None and frank_4.STUDY not in chosen:
        raise InputError(f"--data applies only to {frank_4.NAME}, which is not among the studies.")
    verbs = None if data is None else frank_4.read_verbs(data)
    _output(folder, data).check([_CLAIMS, Report.page])

    judged = []
    for study in chosen:
        show = partial(progress or quiet, study.name)
        judged.append(
            judge(study, Workspace(folder / study.name, preset, verbs, jobs, device, show))
        )
    claims = pd.concat([each.claims for each in judged], ignore_index=True)
    blocks = [block for each in judged for block in each.blocks]
    tables = {b.file: b.frame for b in blocks if isinstance(b, Table) and b.file}
    report = Report(TITLE, LEAD, sections(judged, folder, preset), {_CLAIMS: claims} | tables)
    _output(folder, data).write(report.files())
    failures = {each.study.name: each.failure for each in judged if each.failure}
    return Reproduction(folder, preset, claims, report.figures, tables, failures)


def _output(folder: Path, data: object) -> Output:
    output = Output(folder, "reproduction", [data])
    if earlier := unlisted_files(folder / Report.page, TITLE):
        output.adopt([_CLAIMS, *earlier])
    return output


def judge(study: Study[Any], workspace: Workspace) -> Judged:
    """Run one study, and give each of its claims a verdict."""
    try:
        evidence = study.gather(workspace)
    except TrialsFailed as failure:
        rows = [claim.row("trials did not finish", NOT_RUN) for claim in study.claims]
        blocks, cause = [], str(failure)
    else:
        rows = [claim.judge(evidence) for claim in study.claims]
        blocks, cause = list(study.show(evidence)), ""
    claims = pd.DataFrame([{"study": study.name} | row for row in rows])
    return Judged(study, claims, blocks, workspace.reports, cause)


def find_studies(names: str | Sequence[str]) -> list[Study[Any]]:
    """The studies that some names stand for, in the report's order. Case and hyphens are free."""
    known = STUDIES | friedman_search.STUDIES
    meanings = {name: [name] for name in known} | GROUPS
    by_key = {_key(name): meant for name, meant in meanings.items()}
    by_key |= {alias: meanings[name] for alias, name in _ALIASES.items()}
    wanted = set()
    for name in [names] if isinstance(names, str) else names or ["all"]:
        if _key(name) not in by_key:
            raise InputError(f"There is no study {name!r}. {choices(name, meanings)}")
        wanted.update(by_key[_key(name)])
    return [study for name, study in known.items() if name in wanted]


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
