"""Verdicts on series of people's answers, each alone and with its other sizes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from wuglab.analysis.estimates import name_of
from wuglab.analysis.people.individuals import UNCLEAR
from wuglab.analysis.people.sample import UNKNOWN, Sample
from wuglab.analysis.people.verdicts import BY_PROPORTION, Judgement, judge
from wuglab.analysis.quantal import detectable_t, holm
from wuglab.analysis.series import Series, number_groups
from wuglab.analysis.verdicts import sentence, verdict_of
from wuglab.core.errors import listed

COLUMNS = """
    participants lists step_odds contrast contrast_low contrast_high contrast_p contrast_from
    contrast_to mixed_contrast mixed_se mixed_p mixed_scale participant_sd list_sd item_sd
    pooled_verdict boundary boundary_odds
""".split()  # noqa: SIM905
SIZES_COLUMNS = "sizes verdict shape boundary boundary_odds step_odds individuals reason".split()  # noqa: SIM905
FIRM_ODDS = 100
"""With less, one size's step needs the support of the others, since each size is a further try."""
_MOST_SD = 4
"""In log odds. With more, most people answer always or never, and Laplace's approximation fails."""
_MOST_LEVELS = 200
_UNDECIDED = ("two rates", "too few rates", "wide gap", "unclear", "no fall")
_NO_LISTS = (
    "The table does not say who had which list, so the verdicts allow for a small difference "
    "between the conditions' lists. If it does say, name the column with --list."
)

Row = dict[str, Any]


class People(NamedTuple):
    """What `judge_people` adds to the analysis of any series."""

    steps: pd.DataFrame
    """Row i is series i, with the columns of `step_or_slope` and `COLUMNS`."""
    means: pd.DataFrame
    """`series`, `exceptions`, `participants`, and the mean `value` from `low` to `high`."""
    size_keys: pd.DataFrame
    sizes: pd.DataFrame
    """A row of `SIZES_COLUMNS` for each group of series that differ only in their types."""

    @property
    def notes(self) -> list[str]:
        """What the verdicts had to assume."""
        unnamed = (self.steps["lists"] == UNKNOWN) & self.steps["step_odds"].notna()
        return [_NO_LISTS] * bool(unnamed.any())


def judge_people(series: Series, steps: pd.DataFrame) -> People:
    """Replace the verdicts in `steps`, in any series that shows how participants differ."""
    rows = series.rows.assign(types=series.keys["types"].to_numpy()[series.rows["series"]])
    table: list[Row] = [{str(k): v for k, v in row.items()} for row in steps.to_dict("records")]
    means, usable = [], []
    for number, own in enumerate(part for _, part in rows.groupby("series")):
        sample = Sample.of(own, series.bounded)
        table[number]["individuals"] = UNCLEAR if sample.has_trials else None
        if not _can_judge(sample):
            continue
        usable.append(number)
        found = judge(sample)
        table[number] |= _columns(sample, found, table[number])
        means += [{"series": number} | row for row in _means(sample, found)]

    others = [name for name in series.keys.columns if name != "types"]
    groups, keys = number_groups(series.keys, others)
    sizes = {}
    for group, numbers in pd.Series(usable, dtype=int).groupby(groups[usable]):
        if len(numbers) > 1:
            sample = Sample.of(rows[rows["series"].isin(numbers)], series.bounded)
            if _can_judge(sample):
                sizes[group] = _pool(sample, [table[number] for number in numbers])
    judged = pd.DataFrame(table, columns=[*steps.columns, *COLUMNS])
    return People(
        judged.assign(p_holm=holm(judged["p"].to_numpy(float))),
        pd.DataFrame(means),
        keys,
        pd.DataFrame([*sizes.values()], index=[*sizes], columns=SIZES_COLUMNS),
    )


def _can_judge(sample: Sample) -> bool:
    """Whether there are enough participants at the levels to estimate how they differ.

    Otherwise the series keeps the verdict that a learner's would get.
    """
    levels = len(sample.types)
    return levels <= _MOST_LEVELS and len(sample.points.level) >= max(1.5 * levels, levels + 2)


def _columns(sample: Sample, found: Judgement, before: Row) -> Row:
    row: Row = {
        "individuals": found.individuals,
        "participants": int(sample.person.max()) + 1,
        "lists": sample.lists,
        "step_odds": found.odds,
    }
    # A level far below chance shows that chance was misjudged, as for productions.
    below_chance = any(mean.value + 3 * mean.se < before["chance"] for mean in found.means)
    if before["shape"] != "ceiling" and (before["shape"] != "chance" or below_chance):
        row |= _verdict(found, before["measure"])
    if found.contrast and found.flanks:
        df, value, se, low, high, p = found.contrast
        row |= {"contrast": value, "contrast_low": low, "contrast_high": high, "contrast_p": p}
        row["contrast_from"], row["contrast_to"] = sample.exceptions[[*found.flanks]]
        row |= _mixed(sample, *found.flanks)
        if np.isnan(before["jump"]) and np.ptp(sample.beyond.astype(int)):
            row |= {"jump": value, "se": se, "df": df, "t": value / se, "p": p}
            row |= {"ci_low": low, "ci_high": high}
            row["detectable_jump"] = se * detectable_t(np.array([df]))[0]
    return row


def _verdict(found: Judgement, measure: str) -> Row:
    reason = sentence(found.reason, name_of(measure))
    return {"verdict": verdict_of(found.shape), "shape": found.shape, "reason": reason}


def _mixed(sample: Sample, first: int, second: int) -> Row:
    """The contrast in the mixed model, with Wald's test, and the model's SDs."""
    if not (fit := sample.fit):
        return {}
    row: Row = {f"{name}_sd": fit.sds.get(name, np.nan) for name in ("participant", "list", "item")}
    (a, b), (_, c) = fit.covariance[np.ix_([first, second], [first, second])]
    # Where every answer is the same, the log odds are infinite.
    infinite = sample.binomial and np.isin(sample.means[[first, second]], (0, 1)).any()
    if infinite or (sample.binomial and row["participant_sd"] > _MOST_SD) or not a - 2 * b + c > 0:
        return row
    value, se = fit.means[second] - fit.means[first], np.sqrt(a - 2 * b + c)
    row |= {"mixed_contrast": value, "mixed_se": se, "mixed_p": 2 * ndtr(-abs(value) / se)}
    return row | {"mixed_scale": "log odds" if sample.binomial else "measure"}


def _means(sample: Sample, found: Judgement) -> list[Row]:
    columns = sample.exceptions, np.bincount(sample.points.level), found.means
    return [
        {"exceptions": e, "participants": n, "value": m.value, "low": m.low, "high": m.high}
        for e, n, m in zip(*columns, strict=True)
    ]


def _pool(sample: Sample, rows: list[Row]) -> Row:
    """Judge the sizes together, and revise each one's row in that light."""
    found, sizes = judge(sample), np.unique(sample.types)
    named = listed(f"{size:,}" for size in sizes)
    pooled = _verdict(found, rows[0]["measure"])
    if len(shapes := {row["shape"] for row in rows}) == 1 and shapes & {"chance", "ceiling"}:
        pooled = {name: rows[0][name] for name in pooled}
    boundary = {"boundary": found.boundary, "boundary_odds": found.boundary_odds}
    together = pooled | {"reason": f"With {named} types pooled: {pooled['reason']}"}
    for row in rows:
        if row["shape"] == "step" and pooled["shape"] != "step":
            if pooled["shape"] == "step elsewhere" and found.boundary == BY_PROPORTION:
                row |= together
            elif not row.get("step_odds", np.nan) >= FIRM_ODDS:
                reason = f"{row['reason']} But {named} types together do not bear that out."
                row |= {"verdict": "inconclusive", "shape": "unclear", "reason": reason}
    # A size that is only tested past its threshold is at chance, and contradicts nothing.
    agreed = {row["verdict"] for row in rows} <= {"inconclusive", "no learning", pooled["verdict"]}
    for row in rows:
        row |= boundary | {"pooled_verdict": pooled["verdict"]}
        if agreed and row["shape"] in _UNDECIDED and pooled["shape"] not in _UNDECIDED:
            row |= together
        if row["individuals"] == UNCLEAR:
            row["individuals"] = found.individuals or UNCLEAR
    own = {"sizes": named, "step_odds": found.odds, "individuals": found.individuals}
    return pooled | boundary | own
