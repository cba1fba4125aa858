"""Who is in which condition, and what each participant hears and is asked."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from wuglab.core.errors import InputError, choices
from wuglab.core.seeds import seed_from, stream
from wuglab.design import export
from wuglab.design.counterbalance import Unbalanced, Version, versions
from wuglab.design.experiment import Experiment
from wuglab.design.model import COLUMNS, DataSet, Design, Sizes
from wuglab.design.stimuli import Stimuli, make_stimuli
from wuglab.design.yoking import Yoked

TOO_FEW = "Some conditions have too few participants for every version of the rule."


class Condition(NamedTuple):
    """A condition of the sweep, whatever its seed."""

    data: DataSet
    repetitions: int
    columns: dict[str, Any]

    @property
    def name(self) -> str:
        return export.condition_name(self.columns)


class Participant(NamedTuple):
    name: str
    condition: Condition
    list_number: int
    """Participants with one number, each in another condition, share their words and items."""
    rule: str
    stimuli: Stimuli
    familiarisation: export.Rows
    test: export.Rows


def conditions_of(experiment: Experiment) -> list[Condition]:
    """The sweep's conditions, in its order."""
    found = []
    seedless = ((data._replace(seed=1), repetitions) for data, repetitions in experiment.conditions)
    for data, repetitions in dict.fromkeys(seedless):
        columns = experiment.columns(data, repetitions)
        found.append(
            Condition(data, repetitions, {k: v for k, v in columns.items() if k != "seed"})
        )
    return found


def shares_of(experiment: Experiment) -> list[tuple[Condition, int]]:
    """The conditions that `[lists]` names with their participants; or all, with one each."""
    conditions = conditions_of(experiment)
    shares: dict[int, int] = {}
    for number, share in enumerate(experiment.lists.conditions, 1):
        place, fitting = f"{experiment.name}: lists.conditions, entry {number}", conditions
        known = list(dict.fromkeys(key for each in conditions for key in each.columns))
        for key, value in (share.model_extra or {}).items():
            if key not in known:
                raise InputError(f"{place}: {key} is not a known key. {choices(key, known)}")
            if not (fitting := [each for each in fitting if each.columns.get(key) == value]):
                raise InputError(f"{place}: the sweep has no such condition with {key} = {value}.")
        if len(fitting) > 1:
            key = next(k for k in known if len({each.columns.get(k) for each in fitting}) > 1)
            raise InputError(f"{place} fits {len(fitting):,} conditions. Give its {key} too.")
        if conditions.index(fitting[0]) in shares:
            raise InputError(f"{place} names the condition of an earlier entry.")
        shares[conditions.index(fitting[0])] = share.participants
    return [(conditions[at], n) for at, n in shares.items()] or [(each, 1) for each in conditions]


def assign(shares: Sequence[float], count: int, rng: Random) -> list[int]:
    """Each participant's condition, by Sainte-Laguë's rule, with ties broken at random.

    Wherever recruitment stops, the conditions are as near their shares as they can be, and more
    participants never move the earlier ones.

    >>> sorted(assign([2, 1], 6, Random(1)))
    [0, 0, 0, 0, 1, 1]
    """
    waiting = sorted((0.5 / share, rng.random(), at, 1) for at, share in enumerate(shares))
    order = []
    for _ in range(count):
        _, _, at, taken = waiting[0]
        heapq.heapreplace(waiting, ((taken + 0.5) / shares[at], rng.random(), at, taken + 1))
        order.append(at)
    return order


def trials_by_test(trials: int | None, tests: int) -> list[int | None]:
    """The test sets share a participant's trials evenly. None asks each item once."""
    if trials is not None and trials < tests:
        raise InputError(f"trials is {trials}, which is too few for {tests} test sets.")
    return [trials and trials // tests + (at < trials % tests) for at in range(tests)]


class Lists:
    """Makes the lists of an experiment's participants. `notes` says what it could not balance."""

    def __init__(
        self,
        experiment: Experiment,
        shares: Sequence[tuple[Condition, int]],
        trials: int | None,
        seed: int,
    ) -> None:
        self._experiment, self._shares, self._trials, self._seed = experiment, shares, trials, seed
        self.notes: list[str] = []
        self._data_sets: dict[Sizes, list[DataSet]] = defaultdict(list)
        for condition, _ in shares:
            self._data_sets[_pools(condition)].append(condition.data)
        self._versions = self._counterbalanced()

    def participants(self, count: int) -> list[Participant]:
        order = assign([share for _, share in self._shares], count, stream("assign", self._seed))
        sizes = Counter(order)
        self._check_length(sizes)
        if empty := len(self._shares) - len(sizes):
            self._note(
                f"{count:,} participants leave {empty:,} of the {len(self._shares):,} conditions "
                "empty. Ask for more, pick some conditions, or let `wuglab plan` choose them."
            )
        elif any(n < len(self._versions[_pools(self._shares[at][0])]) for at, n in sizes.items()):
            self._note(TOO_FEW)
        taken: Counter[int] = Counter()
        by_list = defaultdict(list)
        for index, at in enumerate(order, 1):
            taken[at] += 1
            condition = self._shares[at][0]
            by_list[taken[at], _pools(condition)].append((f"p{index:03}", condition))
        made = (each for key, people in by_list.items() for each in self._yoked(*key, people))
        return sorted(made, key=lambda participant: int(participant.name[1:]))

    def _check_length(self, sizes: Mapping[int, int]) -> None:
        rows = 0
        for at, count in sizes.items():
            data, repetitions, _ = self._shares[at][0]
            stimuli = make_stimuli(self._experiment.design, data)
            rows += count * export.list_length(stimuli, repetitions, self._trials)
            export.check_length(rows)

    def _counterbalanced(self) -> dict[Sizes, list[Version]]:
        """The versions of each design.

        If one design has no other version then none gets any, so that conditions do not differ in
        that.
        """
        designs = {sizes: self._experiment.design.of(sizes) for sizes in self._data_sets}
        try:
            if self._experiment.lists.counterbalance:
                return {sizes: self._drawable(design, sizes) for sizes, design in designs.items()}
        except (Unbalanced, InputError) as error:
            cause = "its other version cannot be drawn" if isinstance(error, InputError) else error
            self._note(f"The rule is not counterbalanced, because {cause}.")
        return {sizes: [Version(design, "")] for sizes, design in designs.items()}

    def _drawable(self, design: Design, sizes: Sizes) -> list[Version]:
        found, data_sets = versions(design), self._data_sets[sizes]
        for version in found[1:]:
            yoked = Yoked(version.design, data_sets)
            for data in data_sets:
                yoked.stimuli(data, trials_by_test(self._trials, len(design.tests)))
        return found

    def _yoked(
        self, number: int, sizes: Sizes, people: Sequence[tuple[str, Condition]]
    ) -> Iterator[Participant]:
        kinds = self._versions[sizes]
        design, rule = kinds[(number - 1) % len(kinds)]
        # Every version comes with either arrangement of sides within two rounds of versions.
        rounds = (number - 1) // len(kinds)
        mirrored = bool((number + rounds * (len(kinds) % 2 == 0)) % 2)
        # A design may alternate something between odd and even seeds.
        seed = 2 * seed_from("list", self._seed, number) + mirrored
        yoked = Yoked(design, [data._replace(seed=seed) for data in self._data_sets[sizes]])
        trials = trials_by_test(self._trials, len(design.tests))
        for name, condition in people:
            stimuli = yoked.stimuli(condition.data._replace(seed=seed), trials)
            sides, own = stream("sides", self._seed, rounds // 2), stream("own", self._seed, name)
            heard = export.familiarisation_list(stimuli, condition.repetitions, own)
            test = _test_list(stimuli, trials, sides, mirrored, own)
            yield Participant(name, condition, number, rule, stimuli, heard, test)
        if not yoked.is_matched:
            self._note(
                "The pools are too small for one set of items to serve every condition, so each "
                "condition has a draw of its own."
            )

    def _note(self, note: str) -> None:
        self.notes += [note] * (note not in self.notes)


def _pools(condition: Condition) -> Sizes:
    """Its language and its pools' sizes: what the conditions that share items have in common."""
    return tuple(size for size in condition.data.sizes if size[0] not in COLUMNS)


def _test_list(
    stimuli: Stimuli, trials: Sequence[int | None], sides: Random, mirrored: bool, own: Random
) -> export.Rows:
    """All test sets, shuffled together. An item recurs only after all the others have come."""
    rounds: dict[int, export.Rows] = defaultdict(list)
    for (name, columns), count in zip(stimuli.texts.items(), trials, strict=True):
        items = export.rows_of(columns)
        order = sides.sample(items, len(items))
        for at in range(count or len(items)):
            repeat, place = divmod(at, len(items))
            # Sides alternate along the order, and an item that recurs changes its side.
            second = (place + repeat + mirrored) % 2 == 1
            rounds[repeat].append({"test": name} | export.with_sides(order[place], second))
        # An odd set favours one side, so the next one favours the other.
        mirrored ^= (count or len(items)) % 2 == 1
    listed: list[Mapping[str, Any]] = [
        row for rows in rounds.values() for row in own.sample(rows, len(rows))
    ]
    return [{"test": row["test"], "number": n, **row} for n, row in enumerate(listed, 1)]
