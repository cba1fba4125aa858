"""What a ranking of learners shows, in plain words."""

from collections.abc import Mapping

from wuglab.analysis.ranking import LEAST_PARTICIPANTS, Ranking, Standing
from wuglab.core.errors import listed

UNEXPOSED = " (unexposed)"
"""Ends the name under which a table lists a pretrained learner's prior."""


def verdict_sentences(ranking: Ranking, names: Mapping[str, str] | None = None) -> list[str]:
    """The verdict first. `names` may reword the learners'."""
    called = {each.learner: each.learner for each in ranking.learners} | dict(names or {})
    best, *rest = ranking.learners
    name = called[best.learner]
    lead = f"{_nats(best.over_chance, best.over_chance_se)} ahead of guessing"
    if rest and -rest[0].difference < best.over_chance:
        lead = f"{_nats(-rest[0].difference, rest[0].se)} ahead of {called[rest[0].learner]}"
    match ranking.verdict:
        case "winner":
            sentences = [f"{name} fits best, {lead}."]
        case "misfit":
            sentences = [
                f"No winner. {name} is {lead}, but people depart from it: corrected by the other "
                f"participants' means, it predicts them {ranking.misfit:.1f} nats better."
            ]
        case "chance":
            sentences = [
                f"No learner clearly beats guessing. The best, {name}, {_against_guessing(best)}."
            ]
        case "too few":
            sentences = [f"No verdict: that takes {LEAST_PARTICIPANTS} participants or more."]
        case "tie":
            sentences = [f"A tie between {listed([called[each] for each in ranking.leaders])}."]
            if behind := [called[s.learner] for s in rest if s.learner not in ranking.leaders]:
                sentences.append(f"Clearly behind: {listed(behind)}.")
    sentences += [
        f"{listed([called[each] for each in alike])} predict the same for every answer, so no "
        "number of participants can separate them."
        for alike in ranking.alike
    ]
    if best.parameters.get("slope", 0) < 0 and ranking.verdict in ("winner", "tie", "misfit"):
        sentences.append(f"Values are lower for the items that {name} prefers.")
    return sentences


def _nats(lead: float, se: float) -> str:
    return f"{abs(lead):.1f} ± {se:.1f} nats"


def _against_guessing(best: Standing) -> str:
    if abs(best.over_chance) < 0.05:
        return "does just as well"
    side = "ahead" if best.over_chance > 0 else "behind"
    return f"is {_nats(best.over_chance, best.over_chance_se)} {side}"
