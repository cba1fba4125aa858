"""When a speaker first overregularises, and how often.

The rate is that of Marcus et al. (1992): overregularised tokens over the sum of those and the
correct irregular tokens. Words whose correct pasts cannot be counted are left out of both.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from wuglab.io.readers.chat import Use
from wuglab.io.readers.english import PAST, adult_forms
from wuglab.learners.tolerance.transcript_counts import SpeakerRule, by_speaker_and_age
from wuglab.learners.tolerance.wordlist_counts import Record

_UNRATED_VERBS = {
    **dict.fromkeys(("be", "do", "have"), "the verb is also an auxiliary"),
    "get": "got is also a present",
}


@dataclass
class Overregularisation:
    """The tables of every speaker's errors."""

    onsets: list[Record] = field(default_factory=list)
    errors: list[Record] = field(default_factory=list)
    """Every overregularised token, with a `remark` if it is left out of onsets or rates."""
    by_age: list[Record] = field(default_factory=list)
    by_word: list[Record] = field(default_factory=list)


def overregularisation(uses: Iterable[Use]) -> Overregularisation:
    """Find each speaker's errors with each rule, the first of them, and their rates."""
    found = Overregularisation()
    for whose, months in by_speaker_and_age(uses):
        errors = [use for month in months for use in month if use.word.overregularised]
        found.errors += [_error(whose, use) | {"remark": _remark(use)} for use in errors]
        found.onsets += [_error(whose, use) for use in errors if not _doubt(use)][:1]
        words: dict[str, list[Use]] = defaultdict(list)
        for month in months:
            if rated := [use for use in month if _is_rated(use)]:
                found.by_age.append(whose.labels(rated[0].utterance) | _rate(rated))
            for use in rated:
                words[use.word.lemma].append(use)
        if words:
            found.by_age.append(whose.labels() | _rate([u for w in words.values() for u in w]))
        who: Record = {"child": whose.child, "speaker": whose.speaker, "rule": whose.rule}
        rows: list[Record] = [
            who | {"stem": lemma} | _rate(rated) for lemma, rated in sorted(words.items())
        ]
        found.by_word += sorted(rows, key=lambda row: (-row["overregularised"], -row["correct"]))
    return found


def _error(whose: SpeakerRule, use: Use) -> Record:
    said, word = use.utterance, use.word
    where = {"place": said.place, "utterance": said.text}
    return whose.labels(said) | {"stem": word.lemma, "form": word.form} | where


def _remark(use: Use) -> str:
    if doubt := _doubt(use):
        return f"Left out: {doubt}."
    return f"In no rate: {reason}." if (reason := _unrated(use)) else ""


def _doubt(use: Use) -> str:
    """Why an overregularised form is no evidence of the speaker's own rule, if it is none."""
    if use.utterance.imitation:
        return "an imitation"
    if use.word.regular and not adult_forms(use.word.rule, use.word.lemma).only:
        return "adults also use this form"
    return "it may be a possessive" if use.maybe_possessive else ""


def _unrated(use: Use) -> str:
    """Why a word has no rate, if it has none."""
    rule, lemma = use.word.rule, use.word.lemma
    adult = adult_forms(rule, lemma)
    if not adult.only:
        return "adults also use a regular form"
    if lemma in adult.forms:
        return "the correct form is the stem"
    return _UNRATED_VERBS.get(lemma, "") if rule == PAST else ""


def _is_rated(use: Use) -> bool:
    """Other errors, such as `brang`, are neither correct nor overregularised."""
    word = use.word
    if word.overregularised:
        return not (_doubt(use) or _unrated(use))
    correct = not word.regular and word.form in adult_forms(word.rule, word.lemma).forms
    return correct and not (use.utterance.imitation or _unrated(use))


def _rate(uses: Sequence[Use]) -> Record:
    errors = sum(use.word.overregularised for use in uses)
    return {"overregularised": errors, "correct": len(uses) - errors, "rate": errors / len(uses)}
