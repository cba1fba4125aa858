"""Counting a rule's types and exceptions in a word list, by the rules found or by its classes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import nsmallest
from typing import Any, NamedTuple

from wuglab.core.errors import InputError
from wuglab.core.records import Lexicon
from wuglab.core.segments import pair_text
from wuglab.core.threshold import Formula, is_productive, threshold
from wuglab.io.readers.wordlists import WordList
from wuglab.learners.morphology.ordering import canonical_order, commonest

Record = dict[str, Any]

MAX_CLASSES = 100
_EXAMPLES = 4
_RIVALS = 4


def verdict(types: int, exceptions: int, formula: Formula) -> Record:
    """N, e, the threshold, and whether the rule is productive."""
    return {
        "types": types,
        "exceptions": exceptions,
        "threshold": threshold(types, formula),
        "productive": is_productive(types, exceptions, formula),
    }


class Vocabulary:
    """A list's words as text, and the order in which a learner acquires them."""

    def __init__(self, words: WordList, separator: str) -> None:
        self.entries = [
            {"stem": separator.join(w.stem), "form": separator.join(w.form or ()), "place": place}
            for w, place in zip(words.words, words.places, strict=True)
        ]
        order = sorted(range(len(words.words)), key=lambda i: -words.words[i].frequency)
        self.ranks = [0] * len(order)
        for rank, index in enumerate(order, 1):
            self.ranks[index] = rank


@dataclass(frozen=True)
class RuleCount:
    """A rule, and the indexes of the words that follow it and that do not."""

    rule: str
    context: str
    followers: Sequence[int]
    exceptions: Sequence[int]
    vocabulary: Vocabulary
    formula: Formula
    search: Record = field(default_factory=dict)
    """Its `p` and `order`, unless it is one of the user's classes."""

    def record(self) -> Record:
        """The verdict, and the size of vocabulary from which the rule stays productive."""
        since = None
        for size, types, exceptions in reversed([*self._growth()]):
            if not is_productive(types, exceptions, self.formula):
                break
            since = size
        entries, rank = self.vocabulary.entries, self.vocabulary.ranks.__getitem__
        examples = (entries[index] for index in nsmallest(_EXAMPLES, self.followers, key=rank))
        types = len(self.followers) + len(self.exceptions)
        return {
            "rule": self.rule,
            "context": self.context,
            **verdict(types, len(self.exceptions), self.formula),
            **self.search,
            "productive_from": since,
            "examples": ", ".join(pair_text(e["stem"], e["form"]) for e in examples),
            "exception_list": [entries[index] for index in sorted(self.exceptions, key=rank)],
        }

    def trace(self) -> Iterator[Record]:
        """The verdict after each of the rule's words."""
        for size, types, exceptions in self._growth():
            labels = {"rule": self.rule, "context": self.context, "vocabulary": size}
            yield labels | verdict(types, exceptions, self.formula)

    def _growth(self) -> Iterator[tuple[int, int, int]]:
        ranks = self.vocabulary.ranks
        breaking = {ranks[index] for index in self.exceptions}
        exceptions = 0
        for types, size in enumerate(
            sorted([*breaking, *map(ranks.__getitem__, self.followers)]), 1
        ):
            exceptions += size in breaking
            yield size, types, exceptions


class Findings(NamedTuple):
    """What the search makes of a list."""

    rules: list[RuleCount]
    """The productive rules, then the commonest changes that fail as general rules."""
    by_chance: list[RuleCount]
    """Those that pass the threshold as a shuffled list's would."""
    gaps: list[Record]
    """For each tag without a default, the types that no rule covers and their changes."""
    notes: list[str]


def count_rules(lexicon: Lexicon, words: WordList, formula: Formula) -> Findings:
    """Search a list for rules, as the `tolerance` inflector does."""
    from wuglab.learners.tolerance.decision_list import CandidateRule, DecisionList

    rows, separator = canonical_order(lexicon.words), lexicon.separator
    found = DecisionList.of(replace(lexicon, words=[lexicon.words[row] for row in rows]), formula)
    vocabulary, types = Vocabulary(words, separator), found.types

    def counted(rule: CandidateRule) -> RuleCount:
        labels = rule.change.text(separator), rule.context(separator)
        followers, exceptions = ([rows[i] for i in s] for s in (rule.followers, rule.exceptions))
        search = {"p": rule.p, "order": rule.order}
        return RuleCount(*labels, followers, exceptions, vocabulary, formula, search)

    def gap(tag: str, members: list[int]) -> Record:
        forms = (index for member in members for index in types.variants[member])
        rivals = commonest(types.changes, forms, types.words)[:_RIVALS]
        return {
            "context": "all" if len(tags) == 1 else tag or "no tag",
            "types": len(tags[tag]),
            "without_rule": len(members),
            "changes": "; ".join(f"{c.text(separator)} ({len(own):,})" for c, own in rivals),
        }

    tags = types.by_tag(types.variants)
    supported = [rule for rule in found.rules if not found.by_chance(rule)]
    by_chance = [*(rule for rule in found.rules if found.by_chance(rule)), *found.chance_rules()]
    doublets = sum(len(own) > 1 for own in types.variants.values())
    note = (
        f"In N and e, a stem with several forms for a tag ({doublets:,} here) is one type, "
        "and an exception to any rule."
    )
    return Findings(
        [counted(rule) for rule in (*supported, *found.failed_rules())],
        [counted(rule) for rule in sorted(by_chance, key=lambda r: (r.p, -len(r.followers)))],
        [gap(*entry) for entry in sorted(found.gaps.items(), key=lambda entry: -len(entry[1]))],
        [note] if doublets else [],
    )


def count_classes(lexicon: Lexicon, words: WordList, formula: Formula) -> Iterator[RuleCount]:
    """Count each class as a rule, with all other words as exceptions: overall, then by tag."""
    labels = words.classes or []
    if (count := len(set(labels))) > MAX_CLASSES:
        raise InputError(
            f"The class column has {count:,} different values, such as {labels[0]!r}; "
            f"the limit is {MAX_CLASSES}. Is it the right column?"
        )
    vocabulary = Vocabulary(words, lexicon.separator)
    rows, tags = canonical_order(words.words), defaultdict(list)
    for index in rows:
        tags[words.words[index].tag or "no tag"].append(index)
    for context, members in [("all", rows), *(tags.items() if len(tags) > 1 else ())]:
        for label, followers in commonest(labels, members, words.words):
            exceptions = [index for index in members if labels[index] != label]
            yield RuleCount(label, context, followers, exceptions, vocabulary, formula)


def cautions(words: WordList) -> list[str]:
    """What a reader of the counts should know about the list."""
    spellings = defaultdict(list)
    for label in dict.fromkeys(words.classes or ()):
        spellings[label.casefold()].append(label)
    unranked = (
        "The list has no frequencies, so the vocabulary grows in the list's own order. "
        "If a column holds them, name it with --frequency."
    )
    return ([] if words.has_frequencies else [unranked]) + [
        f"The classes {' and '.join(labels)} differ only in case, and were counted apart."
        for labels in spellings.values()
        if len(labels) > 1
    ]
