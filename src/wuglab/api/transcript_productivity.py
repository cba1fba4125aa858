"""Which rules are productive in what each speaker of some transcripts said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wuglab.api.productivity_result import Productivity
from wuglab.api.result import Record, frame
from wuglab.api.tolerance import Verdict
from wuglab.core.errors import InputError, choices
from wuglab.core.threshold import Formula
from wuglab.io.readers.chat import Transcripts, Use, uses_in
from wuglab.io.readers.chat_tokens import COLUMNS, token_rows
from wuglab.learners.tolerance.overregularisation import Overregularisation, overregularisation
from wuglab.learners.tolerance.stem_counts import StemCounter
from wuglab.learners.tolerance.transcript_counts import speaker_records

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from wuglab.report.page import Block, Report

_COUNTS = ("forms", "stems")
_LABELS = ("child", "speaker", "age", "months", "rule")
_VERDICT = ("types", "exceptions", "threshold", "productive")
_ERROR = (*_LABELS, "stem", "form", "place", "utterance")
_RATE = ("overregularised", "correct", "rate")
_whose = itemgetter("child", "speaker", "rule")


@dataclass(frozen=True, repr=False)
class TranscriptProductivity(Productivity):
    """The English past and plural by speaker and age, target children first."""

    count: str
    """What N counts: `forms` or `stems`."""
    errors: Overregularisation
    stem_records: list[Record]
    leads: set[tuple[str, str]]
    """The child and code of each target child, or of every speaker if there is none."""
    _open: Callable[[], Transcripts] = field(compare=False)

    @cached_property
    def rules(self) -> "pd.DataFrame":
        """A row for each speaker, rule and age: `types` (N), `exceptions` (e) and the verdict."""
        table = _frame(self.rule_records, (*_LABELS, *_VERDICT, "exception_list"))
        return table.drop(columns="exception_list")

    @cached_property
    def onsets(self) -> "pd.DataFrame":
        """Each speaker's first overregularisation with each rule, and any count up to that age."""
        return _frame(self.errors.onsets, _ERROR)

    @cached_property
    def overregularisations(self) -> "pd.DataFrame":
        """Every overregularised token, with a `remark` if it was left out."""
        return _frame(self.errors.errors, (*_ERROR, "remark"))

    @cached_property
    def rates_by_age(self) -> "pd.DataFrame":
        """Marcus's rate, overregularised / (overregularised + correct), in each month and all."""
        return _frame(self.errors.by_age, (*_LABELS, *_RATE))

    @cached_property
    def rates_by_word(self) -> "pd.DataFrame":
        """The same rate for each irregular verb and noun."""
        return _frame(self.errors.by_word, ("child", "speaker", "rule", "stem", *_RATE))

    @cached_property
    def stems(self) -> "pd.DataFrame":
        """With `count="stems"`, each stem in N with the age and place of its first use."""
        if self.count != "stems":
            raise InputError('Only count="stems" lists the stems.')
        return _frame(self.stem_records, (*_LABELS, "stem", "exception", "tokens", "doubtful"))

    @cached_property
    def tokens(self) -> "pd.DataFrame":
        """Every analysed word in any language, as a word list for `inflect` and `productivity`."""
        import pandas as pd

        table = pd.DataFrame(list(token_rows(self._open())), columns=list(COLUMNS))
        return table.astype({"months": "Int64"})

    @cached_property
    def summary(self) -> list[str]:
        """For each target child and rule: the onset, the count by then, and the overall rate."""
        if not self.rule_records:
            return [
                "Found no English past tense or plural. The words of any language are in "
                "tokens.csv, which --out writes; give that file as a word list."
            ]
        onsets = {_whose(onset): onset for onset in self.errors.onsets}
        rates = {_whose(rate): rate for rate in self.errors.by_age if rate["age"] == "all"}
        return [
            _finding(whose, onsets.get(whose), rates.get(whose), self.count)
            for whose in dict.fromkeys(map(_whose, self.leading(self.rule_records)))
        ]

    def leading(self, records: Sequence[Record]) -> list[Record]:
        """The records of the target children."""
        return [row for row in records if (row["child"], row["speaker"]) in self.leads]

    def figure(self) -> "Figure":
        """Exceptions and the threshold against age."""
        from wuglab.report.productivity import by_age

        if not self.rule_records:
            raise InputError(self.summary[0])
        return by_age(self.rules)

    def to_dict(self) -> dict[str, Any]:
        """What `wuglab tolerance --json` prints."""
        return super().to_dict() | {
            "count": self.count,
            "onsets": self.errors.onsets,
            "overregularisations": self.errors.errors,
            "rates_by_age": self.errors.by_age,
            "rates_by_word": self.errors.by_word,
            **({"stems": self.stem_records} if self.count == "stems" else {}),
        }

    def _view(self) -> "list[Block]":
        from wuglab.report.page import Bullets

        return [Bullets(self.summary), *super()._view()]

    def _report(self) -> "Report":
        from wuglab.report.transcripts import transcript_report

        names = ["tokens"]
        if self.rule_records:
            names += ["rules", "exceptions", "onsets", "overregularisations"]
            names += ["rates_by_age", "rates_by_word"]
        if self.stem_records:
            names.append("stems")
        tables = {name: getattr(self, name) for name in names}
        return transcript_report(tables, self.summary, self.leads, self.notes)


def transcript_productivity(
    paths: list[Path],
    *,
    formula: Formula,
    encoding: str | None,
    cumulative: bool,
    child_per_file: bool,
    count: str,
    speakers: Sequence[str],
) -> TranscriptProductivity:
    """Read CHAT files and folders, and count each speaker's rules at each age."""
    if count not in _COUNTS:
        raise InputError(f"count is {count!r}. {choices(count, _COUNTS)}")
    opened = partial(Transcripts, paths, child_per_file, encoding, speakers)
    transcripts, uses, stems = opened(), list[Use](), StemCounter()
    targets = set()
    for utterance, words in transcripts.english():
        uses += uses_in(utterance, words)
        if utterance.by_target:
            targets.add((utterance.speaker.child, utterance.speaker.code))
        if count == "stems":
            stems.add(utterance, words)
    if not transcripts.analysed:
        raise InputError("\n".join(["Found no word with an analysis.", *transcripts.notes[:10]]))
    if count == "stems":
        rules, listed = stems.records(formula)
    else:
        rules, listed = list(speaker_records(uses, formula, cumulative)), []
    errors = overregularisation(uses)
    if cumulative or count == "stems":
        _add_counts(errors.onsets, rules)
    counted = {(rule["child"], rule["speaker"]) for rule in rules}
    leads = targets & counted or counted
    notes = transcripts.notes
    return TranscriptProductivity(rules, notes, paths, count, errors, listed, leads, opened)


def _add_counts(onsets: list[Record], rules: list[Record]) -> None:
    """Give each onset the count at the end of its month."""
    rows = {(_whose(rule), rule["age"]): rule for rule in rules}
    for onset in onsets:
        rule = rows.get((_whose(onset), onset["age"]), {})
        onset |= {name: rule[name] for name in (*_VERDICT, "doubtful") if name in rule}


def _finding(whose: tuple[str, ...], onset: Record | None, rate: Record | None, count: str) -> str:
    text = f"{', '.join(whose)}: no overregularisation."
    if onset:
        when = "an unknown age" if onset["months"] is None else onset["age"]
        text = f"{', '.join(whose)}: first overregularised at {when} ({onset['form']})."
        if "types" in onset:
            verdict = str(Verdict(*(onset[name] for name in _VERDICT)))
            counted = "all stems" if count == "stems" else "the inflected words"
            text += f" Over {counted} to the end of that month, {verdict[0].lower()}{verdict[1:]}"
        if doubtful := onset.get("doubtful"):
            text += f" Of N, {doubtful:,} may be the tagger's mistakes (doubtful)."
    if rate:
        tokens = rate["overregularised"] + rate["correct"]
        share = f"{rate['overregularised']:,} of {tokens:,} ({rate['rate']:.1%})"
        text += f" Rate over all ages: {share}."
    return text


def _frame(records: Sequence[Record], columns: Sequence[str]) -> "pd.DataFrame":
    table = frame(records, columns)
    return table.astype({"months": "Int64"}) if "months" in table else table
