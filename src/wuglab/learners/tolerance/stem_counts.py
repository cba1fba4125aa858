"""Yang's (2016) count of a speaker's vocabulary: every stem so far, in whatever form."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from wuglab.core.threshold import Formula
from wuglab.io.readers.chat import Utterance
from wuglab.io.readers.chat_tiers import SpokenWord
from wuglab.io.readers.english import PAST, adult_forms, inflected, stem_of
from wuglab.learners.tolerance.transcript_counts import SpeakerRule, by_age
from wuglab.learners.tolerance.wordlist_counts import Record, verdict

_PARTICIPLE = re.compile(r"PRESP|PASTP|PROG|PERF|Part|Ger")


@dataclass
class _Month:
    """One speaker's words in one month, each with the first utterance that has it."""

    first: dict[SpokenWord, Utterance] = field(default_factory=dict)
    tokens: Counter[SpokenWord] = field(default_factory=Counter)


class StemCounter:
    """Gathers the verbs and nouns that each speaker said other than in imitation.

    A stem is an exception if adults have only an irregular form for it. One with both kinds, like
    `burn`, becomes an exception when the speaker uses the irregular one.
    """

    def __init__(self) -> None:
        self._speech: dict[SpeakerRule, dict[int | None, _Month]] = defaultdict(
            lambda: defaultdict(_Month)
        )

    def add(self, said: Utterance, words: Iterable[SpokenWord]) -> None:
        """Take in an English utterance."""
        if not said.imitation:
            month = self._speech[SpeakerRule.of(said, rule="")][said.speaker.months]
            for word in words:
                month.first.setdefault(word, said)
                month.tokens[word] += 1

    def records(self, formula: Formula) -> tuple[list[Record], list[Record]]:
        """Each speaker's rules at each age, and the stems that were counted."""
        rules, stems = list[Record](), list[Record]()
        for who, speech in sorted(self._speech.items()):
            months = [speech[age] for age in sorted(speech, key=by_age)]
            tallies: dict[str, _Tally] = {}
            rows = []
            doubtful = _doubtful(months)
            for month in months:
                for rule, uses in _by_rule(month).items():
                    tally = tallies.setdefault(rule, _Tally(who._replace(rule=rule), doubtful))
                    rows.append(tally.add(uses, month, formula))
            rules += sorted(rows, key=lambda row: row["rule"])
            stems += [stem for rule in sorted(tallies) for stem in tallies[rule].stems.values()]
        return rules, stems


@dataclass
class _Tally:
    """One speaker's stems so far under one rule."""

    whose: SpeakerRule
    doubtful: set[tuple[str, str]]
    stems: dict[str, Record] = field(default_factory=dict)
    overregularised: dict[str, None] = field(default_factory=dict)

    def add(self, uses: list[tuple[str, SpokenWord]], month: _Month, formula: Formula) -> Record:
        """Count another month. Its row lists the exceptions that are new."""
        new = []
        for lemma, word in uses:
            said, found = month.first[word], inflected(word)
            if lemma not in self.stems:
                counts = {"stem": lemma, "exception": False, "tokens": 0}
                doubt = {"doubtful": (self.whose.rule, lemma) in self.doubtful, "place": said.place}
                self.stems[lemma] = self.whose.labels(said) | counts | doubt
            stem = self.stems[lemma]
            stem["tokens"] += month.tokens[word]
            if not stem["exception"] and (form := _irregular_form(self.whose.rule, lemma, word)):
                stem["exception"] = True
                where = {"place": said.place, "utterance": said.text}
                new.append({"stem": lemma, "form": form} | where)
            if found and found.overregularised:
                self.overregularised[found.form] = None
        exceptions, doubtful, tokens = (
            sum(stem[name] for stem in self.stems.values())
            for name in ("exception", "doubtful", "tokens")
        )
        return {
            **self.whose.labels(month.first[uses[0][1]]),
            **verdict(len(self.stems), exceptions, formula),
            "doubtful": doubtful,
            "tokens": tokens,
            "overregularised": ", ".join(self.overregularised),
            "exception_list": new,
        }


def _by_rule(month: _Month) -> dict[str, list[tuple[str, SpokenWord]]]:
    uses = defaultdict(list)
    for word in month.first:
        if stem := stem_of(word):
            uses[stem[0]].append((stem[1], word))
    return uses


def _irregular_form(rule: str, lemma: str, word: SpokenWord) -> str | None:
    """The form that makes a stem an exception. An error of the speaker's own does not."""
    adult, found = adult_forms(rule, lemma), inflected(word)
    if adult.only:
        return adult.forms[0]
    uncorrected = word.form == word.target and not word.errors
    if found and not (found.regular or found.overregularised):
        return found.form if uncorrected or found.form in adult.forms else None
    return None


def _doubtful(months: Iterable[_Month]) -> set[tuple[str, str]]:
    """Stems such as the verb `dog`: more often tagged as something else, and never inflected.

    A verb's -s is no proof, since it may be a plural.
    """
    stems, lemmas = Counter[tuple[str, str]](), Counter[str]()
    proven = set()
    for month in months:
        for word, tokens in month.tokens.items():
            if stem := stem_of(word):
                stems[stem] += tokens
                lemmas[stem[1]] += tokens
                if inflected(word) or (stem[0] == PAST and _PARTICIPLE.search(word.tag)):
                    proven.add(stem)
            elif not word.category.startswith(("aux", "mod")):
                lemmas[word.lemma.lower()] += tokens
    return {stem for stem, tokens in stems.items() if 2 * tokens < lemmas[stem[1]]} - proven
