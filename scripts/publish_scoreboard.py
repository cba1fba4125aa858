"""Put a scoreboard's rows into docs/results, and redraw the table of docs/scoreboard.md.

Usage: python scripts/publish_scoreboard.py FOLDER..., where `wuglab scoreboard --out FOLDER` has
run on all studies. The rows of its learners are replaced, and those of other learners are kept.
The published rows, and the README's figure, come from these commands:

    wuglab scoreboard --data human --out quick
    wuglab scoreboard --learner docs/results/scoreboard-calibrated.toml --out calibrated
    wuglab scoreboard --learner docs/results/scoreboard-networks.toml --out networks
    python scripts/publish_scoreboard.py quick calibrated networks
    python scripts/draw_learners_and_people.py

`human` holds the trial-level answers. The three runs take about 1.5, 4 and 9 minutes of one core.
"""

import argparse
import re
from pathlib import Path

import pandas as pd

from wuglab.report.scoreboard import standings
from wuglab.studies.contrasts import STUDIES
from wuglab.studies.scoreboard import totals_of

DOCS = Path(__file__).resolve().parent.parent / "docs"
MERGED = {
    "scoreboard.csv": "scoreboard.csv",
    "contrasts.csv": "scoreboard-contrasts.csv",
    "means.csv": "scoreboard-means.csv",
}
COMPARISONS = DOCS / "results" / "scoreboard-comparisons.csv"


def publish(folder: Path) -> None:
    for source, name in MERGED.items():
        new, target = pd.read_csv(folder / source), DOCS / "results" / name
        old = pd.read_csv(target) if target.exists() else new
        # People's rows have no learner, and are replaced like a learner's.
        rows = pd.concat([new, old[~old["learner"].isin(new["learner"])]])
        rows.sort_values("learner", kind="stable", na_position="first").round(4).to_csv(
            target, index=False
        )
    if (folder / "comparisons.csv").exists():
        pd.read_csv(folder / "comparisons.csv").round(2).to_csv(COMPARISONS, index=False)


def totals_table() -> str:
    scores = pd.read_csv(DOCS / "results" / "scoreboard.csv")
    rows = standings(scores, totals_of(scores)).to_dict("records")
    line = "| `{learner}` | {matched}/{of} | {marks} |\n"
    return "| Learner | Matched | Note |\n|---|--:|---|\n" + "".join(map(line.format_map, rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    for folder in folders:
        scores = pd.read_csv(folder / "scoreboard.csv")
        if set(scores["study"]) != set(STUDIES) or (scores["status"] == "failed").any():
            parser.error(f"{folder} does not have all the studies, finished. Nothing was copied.")
    for folder in folders:
        publish(folder)
    page = DOCS / "scoreboard.md"
    head, marker, rest = page.read_text("utf-8").partition("<!-- totals -->\n")
    page.write_text(head + marker + totals_table() + re.sub(r"\A(\|.*\n)*", "", rest), "utf-8")


if __name__ == "__main__":
    main()
