"""Draw the README's figure from the scoreboard's tables in docs/results. It trains nothing.

Usage: python scripts/draw_learners_and_people.py

On the left is the one study of the scoreboard in which children and adults heard the same lists.
On the right is every learner's total, so that one study does not stand for all twelve.
"""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from wuglab.analysis.estimates import t_margin
from wuglab.report.style import COLOURS, FAINT, INK, MARKERS, Chart, styled
from wuglab.studies.contrasts import load_studies
from wuglab.studies.scoreboard import totals_of

DOCS = Path(__file__).resolve().parent.parent / "docs"
PEOPLE = {"children": "Children", "adults": "Adults"}
LEARNERS = {
    "tolerance": "Tolerance Principle†",
    "match-tokens": "Frequency matching",
    "bayes": "Bayesian rules",
    "seq2seq": "Neural network",
}
LANGUAGES = {
    "commonest": "Regular nouns most frequent",
    "spread": "Of mixed frequency",
}
NOTES = (
    "Learners show their probability of the regular plural. Error bars are 95% intervals.   "
    "* Is told which strings follow the rule.\n"
    "† Calibrated: some choice was made with these studies in view. "
    "The Tolerance Principle's total leaves out the study on the left."
)


def schuler_means() -> pd.DataFrame:
    """A mean and its interval for each group or learner (`who`), language and exception count."""
    [study] = load_studies("schuler")
    people = pd.DataFrame(
        {"who": result.group, "mean": result.accuracy, "sd": result.sd, "n": result.n}
        | result.where
        for result, _ in study.people
    )
    margin = t_margin(people["sd"], people["n"])
    people = people.assign(low=people["mean"] - margin, high=people["mean"] + margin)
    means = pd.read_csv(DOCS / "results" / "scoreboard-means.csv")
    learners = means[(means["study"] == "schuler") & means["learner"].notna()]
    conditions = learners["condition"].str.extract(r"(?P<language>\w+), exceptions = (?P<count>\d)")
    learners = learners.assign(
        who=learners["learner"],
        language=conditions["language"],
        exceptions=conditions["count"].astype(int),
    )
    return pd.concat([people, learners])


def draw_means(panel: Axes, means: pd.DataFrame, colour: str) -> None:
    for index, (language, label) in enumerate(LANGUAGES.items()):
        rows = means[means["language"] == language]
        places = rows["exceptions"] + 0.24 * index - 0.12
        panel.vlines(places, rows["low"].clip(0), rows["high"].clip(upper=1), colour, linewidth=0.6)
        panel.plot(
            places,
            rows["mean"],
            color=colour,
            marker=MARKERS[index],
            linestyle=("-", "--")[index],
            markerfacecolor=(colour, "white")[index],
            label=label,
        )
    panel.set(xlim=(3.3, 6.7), ylim=(-0.06, 1.06), xticks=[4, 6])
    panel.set_yticks([0, 0.5, 1], ["0", "50%", "100%"])


def draw_totals(panel: Axes, totals: pd.DataFrame) -> None:
    names = [
        row.learner + "*" * row.told_the_rule + "†" * row.calibrated for row in totals.itertuples()
    ]
    taken = totals["taken"] / totals["contrasts"]
    panel.barh(names, taken, 0.72, color=FAINT, alpha=0.25, label="Could be tested")
    bars = panel.barh(names, totals["share"], 0.72, color=COLOURS[0], label="Matched")
    counts = [f"{row.matched} of {row.contrasts}" for row in totals.itertuples()]
    panel.bar_label(bars, counts, padding=2, fontsize=7)
    panel.set(xlim=(0, 1), ylim=(len(names) - 0.4, -0.6), xlabel="Share of the findings")
    panel.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
    panel.tick_params(left=False)


@styled()
def main() -> None:
    means = schuler_means()
    totals = totals_of(pd.read_csv(DOCS / "results" / "scoreboard.csv"))
    figure = Chart(figsize=(7.4, 3.9))
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    figure.subplots_adjust(left=0.085, right=0.57, bottom=0.19, top=0.8, wspace=0.25, hspace=0.3)
    for panel, (who, title) in zip(panels.T.flat, (PEOPLE | LEARNERS).items(), strict=True):
        draw_means(panel, means[means["who"] == who], INK if who in PEOPLE else COLOURS[0])
        panel.set_title(title, fontweight="bold" if who in PEOPLE else "normal", pad=4)
        if who in LEARNERS:
            panel.text(0.05, 0.04, who, transform=panel.transAxes, fontsize=7, color=COLOURS[0])
    panels[1, 1].set_xlabel("Exceptions among nine nouns (the Principle tolerates 4.1)")
    figure.supylabel("New nouns given the regular plural", x=0.01, y=0.49, fontsize=8)
    board = figure.add_axes((0.755, 0.19, 0.215, 0.66))
    draw_totals(board, totals)

    headings = {
        0.01: "One study: Schuler, Yang & Newport (2021)",
        0.62: "All twelve studies, and every learner",
    }
    for (x, heading), panel in zip(headings.items(), (panels[0, 0], board), strict=True):
        figure.text(x, 0.95, heading, fontsize=9, fontweight="bold")
        handles = panel.get_legend_handles_labels()[0]
        figure.legend(handles=handles, loc="lower left", bbox_to_anchor=(x - 0.01, 0.865), ncols=2)
    figure.text(0.01, 0.015, NOTES, fontsize=7)
    figure.savefig(DOCS / "figures" / "learners-and-people.png")


if __name__ == "__main__":
    main()
