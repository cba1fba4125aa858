"""A list's types, and the changes that each one follows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from wuglab.core.records import Symbols, Word
from wuglab.learners.morphology.changes import Change
from wuglab.learners.morphology.ordering import by_support, commonest

_ALWAYS_TRIED = 3


class Types:
    """A type is a stem with a tag, and is known by the index of its first word.

    It follows a change that makes its form, even if another describes it better. A doublet is one
    type. It follows no change, since whichever is the rule, its other form must be remembered.
    """

    def __init__(
        self, words: Sequence[Word], changes: Sequence[Change], ignore_tags: bool = False
    ) -> None:
        rows = defaultdict(list)
        for index, word in enumerate(words):
            rows[word.stem, word.tag].append(index)
        if ignore_tags:
            words = [word._replace(tag="") for word in words]
        self.words, self.changes, self.tags = words, changes, [word.tag for word in words]
        self.variants = {own[0]: own for own in rows.values()}
        """Each type's words."""
        ranked = commonest(changes, range(len(words)), words)
        self.candidates = [
            change
            for rank, (change, takers) in enumerate(ranked)
            if len(takers) > 1 or rank < _ALWAYS_TRIED
        ]
        """The changes that might be rules. The search knows each by its index here."""
        self._numbers = {change: number for number, change in enumerate(self.candidates)}
        self.followers: list[set[int]] = [set() for _ in self.candidates]
        self._followed: list[tuple[int, ...]] = [()] * len(words)
        self._roots: list[set[tuple[Symbols, str]]] = [set() for _ in self.candidates]
        self._find_followers()

    def takers(self, members: Iterable[int]) -> dict[int, list[int]]:
        """The followers of each change among some types, the best supported first."""
        groups = defaultdict(list)
        for index in members:
            for change in self._followed[index]:
                groups[change].append(index)
        return dict(by_support(groups, self.words))

    def by_tag(self, members: Iterable[int]) -> dict[str, list[int]]:
        tags = defaultdict(list)
        for index in members:
            tags[self.tags[index]].append(index)
        return tags

    def partition(self, members: Iterable[int], change: Change) -> tuple[list[int], list[int]]:
        """Some types' followers of a change, and for each exception a word that breaks it."""
        followers, exceptions, number = list[int](), list[int](), self._numbers.get(change)
        for index in members:
            if number is not None and len(self.variants[index]) == 1:
                (followers if index in self.followers[number] else exceptions).append(index)
            elif breaking := [
                own for own in self.variants[index] if not self._follows(own, change)
            ]:
                exceptions.append(breaking[0])
            else:
                followers.append(index)
        return followers, exceptions

    def compounds(self, change: int, followers: Iterable[int]) -> int:
        """How many of a change's followers end in the whole stem of another, in the same tag."""
        roots = self._roots[change]
        return sum(
            any((stem[start:], tag) in roots for start in range(1, len(stem) - 1))
            for stem, _, tag, _ in map(self.words.__getitem__, followers)
        )

    def _follows(self, index: int, change: Change) -> bool:
        stem, form, _, _ = self.words[index]
        return self.changes[index] == change or change.apply(stem) == form

    def _find_followers(self) -> None:
        """A change is tried only on the forms that have its ending, and its gain in length."""
        words, changes = self.words, self.changes
        growths = [len(word.form or ()) - len(word.stem) for word in words]
        growth_of = dict(zip(changes, growths, strict=True))
        endings = {(growth_of[change], change.ending[1]): list[int]() for change in self.candidates}
        lengths = defaultdict(set)
        for growth, ending in endings:
            lengths[growth].add(len(ending))
        for index, own in self.variants.items():
            form, growth = words[index].form or (), growths[index]
            for length in lengths[growth] if len(own) == 1 else ():
                if length <= len(form) and (key := (growth, form[len(form) - length :])) in endings:
                    endings[key].append(index)
        for number, change in enumerate(self.candidates):
            own_tuple = (number,)  # Shared by its followers, so that `takers` reads little memory.
            for index in endings[growth_of[change], change.ending[1]]:
                if self._follows(index, change):
                    self._followed[index] += own_tuple
                    self.followers[number].add(index)
                    self._roots[number].add((words[index].stem, self.tags[index]))
