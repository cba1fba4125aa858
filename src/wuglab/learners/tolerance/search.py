"""The search for productive rules (Yang 2016; Belth, Payne, Beser, Kodner & Yang 2021).

The commonest change is tried on all the words, and then on each tag's. Within a tag, the context
that chance explains worst takes its words away, and what is left is tried again, as "elsewhere".
What no tag's rules cover is then searched in the same way, whatever its tag.

A list with tags is thus searched three times, so each p is tripled. A rule for "elsewhere" has the
largest p of the rules that it rests on.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from wuglab.core.threshold import Formula, is_productive
from wuglab.learners.tolerance.chance import Shuffles, p_value, tail
from wuglab.learners.tolerance.contexts import Contexts
from wuglab.learners.tolerance.nodes import LocalRule, Node, Scan
from wuglab.learners.tolerance.word_types import Types

_SEARCHES = 3
"""By tag, within each tag, and across tags."""
_FEWEST_TO_DIVIDE = 6
"""Fewer types cannot be divided in a way that has a p of .05 or less."""


class Search:
    """Divides a list's types into `nodes`, in the order in which a word tries them."""

    def __init__(
        self, types: Types, contexts: Callable[[], Contexts], formula: Formula, max_p: float
    ) -> None:
        """Many short lists need no `contexts`, so they are made on demand."""
        self.types, self.formula, self._make_contexts = types, formula, contexts
        self._max_p = max_p
        everything = list(types.variants)
        tags = types.by_tag(everything)
        self._shares = _SEARCHES if len(tags) > 1 else 1
        self._scans: dict[Node, Scan] = {}
        self._searches: list[list[Node]] = []
        self.rest = rest = Node(everything, None, change=self._rule_of(everything))
        """The types that no narrower rule takes."""
        if len(tags) > 1:
            nodes = list(self._tag_nodes(tags, rest.change))
            self._divide(nodes)
            taken = {i for top in nodes for node in top.in_order() for i in _ruled(node)}
            rest.members = [index for index in everything if index not in taken]
            rest.narrower = nodes
            self._try_elsewhere(rest)
        self._divide([rest])
        self.nodes = [node for node in rest.in_order() if node.change is not None]

    @cached_property
    def contexts(self) -> Contexts:
        return self._make_contexts()

    def chance_rules(self) -> Iterator[Node]:
        """Productive rules for the types that have none, which failed the test against chance."""
        if self.rest.change is not None:
            return
        free = set(self.rest.members)
        for nodes in self._searches:
            for node in (node for node in nodes if node.change is None):
                scan = self._scan(node)
                for local in scan.local_rules():
                    members = scan.within(local.context)
                    if free.issuperset(members) and self._holds(local.change, members):
                        free.difference_update(members)
                        yield self._part(node, local, members, nodes)

    def _tag_nodes(self, tags: dict[str, list[int]], general: int | None) -> Iterator[Node]:
        """Each tag with its own rule, if any. To override a general rule, it must beat chance."""
        rest, takers = set(self.types.variants), self.types.takers(self.types.variants)
        words, sizes = len(rest), [len(members) for members in tags.values()]
        shuffles = Shuffles(words, sizes, [len(own) for own in takers.values()], self.formula)
        for tag, members in tags.items():
            node = Node(members, tag, change=self._rule_of(members))
            if node.change is not None:
                followers = self._followers(node.change, members)
                observed = tail(words, len(takers[node.change]), len(members), len(followers))
                node.p = p_value(observed, [shuffles], self._shares)
            if general is None:
                yield node
                continue
            overrides = node.change != general and (node.p or 1) <= self._max_p
            if overrides and self._holds(general, left := rest.difference(members)):
                rest = left
                yield node

    def _divide(self, nodes: list[Node]) -> None:
        """Split the nodes, and their parts in turn, until none has a rule that beats chance."""
        nodes, count = list(nodes), 0
        self._searches.append(nodes)
        while count < len(nodes):
            count = len(nodes)
            for node in nodes:  # The list grows as it is read.
                while part := self._best_part(node, nodes):
                    taken = set(part.members)
                    node.members = [index for index in node.members if index not in taken]
                    node.narrower.append(part)
                    nodes.append(part)
                    del self._scans[node]
                    self._try_elsewhere(node)

    def _best_part(self, node: Node, nodes: list[Node]) -> Node | None:
        if len(node.members) < _FEWEST_TO_DIVIDE:
            return None
        scan = self._scan(node)
        for local in scan.local_rules():
            if local.tail() * self._shares > self._max_p or self._p(local, nodes) == 1:
                break
            part = self._part(node, local, scan.within(local.context), nodes)
            if (part.p or 1) <= self._max_p and self._improves(node, local, part.members):
                return part
        return None

    def _part(self, node: Node, local: LocalRule, members: list[int], nodes: list[Node]) -> Node:
        """A local rule's node. Its p counts *take*, *mistake* and *undertake* as one follower."""
        derived = self.types.compounds(local.change, self._followers(local.change, members))
        schema = node.schema + self.contexts.schema(local.context)
        return Node(members, node.tag, schema, local.change, self._p(local, nodes, derived))

    def _p(self, local: LocalRule, nodes: list[Node], without: int = 0) -> float:
        searched = (self._scan(node).shuffles for node in nodes)
        return p_value(local.tail(without), searched, self._shares)

    def _improves(self, node: Node, local: LocalRule, members: list[int]) -> bool:
        """Whether a rule does better there than the node's own, and leaves that productive."""
        if not self._holds(local.change, members):
            return False
        if node.change is None:
            return True
        new, old = (len(self._followers(c, members)) for c in (local.change, node.change))
        return new > old and self._holds(node.change, set(node.members).difference(members))

    def _try_elsewhere(self, node: Node) -> None:
        """Give a node a rule for the types that it has left, if one is now productive."""
        if node.change is None and (change := self._rule_of(node.members)) is not None:
            p = max(part.p or 0 for part in node.in_order())
            if p <= self._max_p:
                node.change, node.p = change, p

    def _rule_of(self, members: list[int]) -> int | None:
        commonest = next(iter(self.types.takers(members)), None)
        return commonest if commonest is not None and self._holds(commonest, members) else None

    def _holds(self, change: int, members: list[int] | set[int]) -> bool:
        """Whether a change is productive, and has a follower in every tag that it covers."""
        followers, tag = self._followers(change, members), self.types.tags.__getitem__
        return (
            bool(followers)
            and is_productive(len(members), len(members) - len(followers), self.formula)
            and set(map(tag, members)) == set(map(tag, followers))
        )

    def _followers(self, change: int, members: Iterable[int]) -> set[int]:
        return self.types.followers[change].intersection(members)

    def _scan(self, node: Node) -> Scan:
        if node not in self._scans:
            self._scans[node] = Scan(node, self.types, lambda: self.contexts, self.formula)
        return self._scans[node]


def _ruled(node: Node) -> list[int]:
    return [] if node.change is None else node.members
