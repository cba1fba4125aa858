"""The rules of a list in the order in which a word tries them, and the words that have none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from wuglab.core.records import Lexicon, Word
from wuglab.core.threshold import Formula, is_productive
from wuglab.learners.morphology.changes import Change, find_changes, split_words
from wuglab.learners.morphology.ordering import support
from wuglab.learners.morphology.schemas import Schema
from wuglab.learners.tolerance.chance import MAX_P
from wuglab.learners.tolerance.contexts import Contexts, context_text
from wuglab.learners.tolerance.nodes import Node
from wuglab.learners.tolerance.search import Search
from wuglab.learners.tolerance.word_types import Types

_RIVALS_SHOWN = 5


@dataclass(frozen=True)
class CandidateRule:
    """A change and its context, with the indexes of the words there that follow it and break it."""

    change: Change
    tag: str | None
    """None for any tag."""
    followers: list[int]
    exceptions: list[int]
    schemas: tuple[Schema, ...] = ()
    """A stem must meet one of them, if there are any."""
    p: float | None = None
    """None for a general rule, which is not tested against chance."""
    elsewhere: bool = False
    """Whether earlier rules take some words of its tag."""
    order: int | None = None
    """Its place among the rules that the learner applies."""

    @property
    def types(self) -> int:
        return len(self.followers) + len(self.exceptions)

    def is_productive(self, formula: Formula) -> bool:
        return is_productive(self.types, len(self.exceptions), formula)

    def context(self, separator: str) -> str:
        """Such as `all`, `elsewhere` or `V;PST, ends in -t, -d`."""
        parts = [] if self.tag is None else [self.tag or "no tag"]
        if self.schemas:
            parts.append(context_text(self.schemas, separator))
        elif self.elsewhere:
            parts.append("elsewhere")
        return ", ".join(parts) or "all"


class DecisionList:
    """The productive rules of words in canonical order. A word counts under the first that fits."""

    def __init__(
        self,
        types: Types,
        lexicon: Lexicon,
        formula: Formula,
        max_p: float = MAX_P,
        whole: "DecisionList | None" = None,
    ) -> None:
        """If the words are some of a `whole` list's, they share its vowels and classes."""

        def contexts() -> Contexts:
            if whole is None:
                return Contexts(types.words, lexicon)
            return whole._search.contexts.among(types.words)

        self.types, self.formula, self._separator = types, formula, lexicon.separator
        self.max_p = max_p
        self._names: dict[int | None, str] = {}
        self._search = search = Search(types, contexts, formula, max_p)
        self._by_tag: dict[str | None, list[CandidateRule]] = {}
        for node in search.nodes:
            self._add(self._rule(node))
        self.rules: list[CandidateRule] = []
        """The most followed first."""
        for tag in sorted(self._by_tag, key=lambda tag: tag is None):
            own = self._by_tag[tag]
            own[:] = [replace(rule, order=n) for n, rule in enumerate(own, len(self.rules) + 1)]
            self.rules += own
        self.rules.sort(key=lambda rule: support(rule.followers, types.words), reverse=True)
        self.gaps = self.types.by_tag(search.rest.members if search.rest.change is None else ())
        """The types of each tag that no rule covers."""

    @classmethod
    def of(
        cls,
        lexicon: Lexicon,
        formula: Formula,
        max_p: float = MAX_P,
        whole: "DecisionList | None" = None,
    ) -> "DecisionList":
        words = split_words(lexicon.words, lexicon)
        return cls(Types(words, find_changes(words)), lexicon, formula, max_p, whole)

    def name(self, rule: CandidateRule) -> str:
        """One of `rules` as text, such as `+t / ends in [-voice]`."""
        if rule.order not in self._names:
            change, context = rule.change.text(self._separator), rule.context(self._separator)
            self._names[rule.order] = f"{change} / {context}"
        return self._names[rule.order]

    def by_chance(self, rule: CandidateRule) -> bool:
        return rule.p is not None and rule.p > self.max_p

    def fitting(self, word: Word) -> Iterator[CandidateRule]:
        """The rules whose context a word is in, in order."""
        for tag in (word.tag, None):
            for rule in self._by_tag.get(tag, ()):
                schemas = rule.schemas
                if not schemas or any(self._search.contexts.meets(word, s) for s in schemas):
                    yield rule

    def chance_rules(self) -> list[CandidateRule]:
        """Rules for the words in gaps that pass the threshold, but not the test against chance."""
        return [self._rule(node) for node in self._search.chance_rules()]

    def failed_rules(self) -> Iterator[CandidateRule]:
        """For each tag, its few commonest changes that are not productive over all its words."""
        types = self.types
        tags = types.by_tag(types.variants)
        for tag, members in tags.items():
            shared = [types.candidates[c] for c, own in types.takers(members).items() if own[1:]]
            for change in shared[:_RIVALS_SHOWN] or [types.changes[members[0]]]:
                rule = CandidateRule(
                    change, tag if len(tags) > 1 else None, *types.partition(members, change)
                )
                if not rule.is_productive(self.formula):
                    yield rule

    def _rule(self, node: Node) -> CandidateRule:
        assert node.change is not None
        change = self.types.candidates[node.change]
        followers, exceptions = self.types.partition(node.members, change)
        schemas = (node.schema,) if node.schema else ()
        elsewhere = any(part.change is not None for top in node.narrower for part in top.in_order())
        return CandidateRule(change, node.tag, followers, exceptions, schemas, node.p, elsewhere)

    def _add(self, rule: CandidateRule) -> None:
        """Add a rule, merged with the last one for its change unless that takes another's words."""
        own = self._by_tag.setdefault(rule.tag, [])
        alike = [at for at, other in enumerate(own) if other.change == rule.change]
        if alike and rule.schemas and (earlier := own[alike[-1]]).schemas:
            union = replace(
                earlier,
                schemas=earlier.schemas + rule.schemas,
                followers=sorted(earlier.followers + rule.followers),
                exceptions=sorted(earlier.exceptions + rule.exceptions),
                p=max(earlier.p or 0, rule.p or 0),
            )
            between = [i for r in own[alike[-1] + 1 :] for i in (*r.followers, *r.exceptions)]
            takes_others = self._search.contexts.has_any(rule.schemas[0], between)
            if union.is_productive(self.formula) and not takes_others:
                own[alike[-1]] = union
                return
        own.append(rule)
