"""People's trials and learners' scores, laid out cell by cell for the comparison."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from wuglab.analysis.arrays import Floats, Ints, numbered, totals
from wuglab.analysis.responses import BARE, OTHER, Prediction, Responses
from wuglab.analysis.standings import CellKind, Group
from wuglab.api.predictions import Examined
from wuglab.core.errors import InputError, count
from wuglab.io.readers.trials import Question, Trials
from wuglab.sweep.questions import Option, Questions

_EXAMPLES = 3


class _Cell(NamedTuple):
    condition: str
    heard: int
    question: Question
    side: int


class Cells:
    """The answers are checked here, before any learner is trained."""

    def __init__(self, trials: Trials, posed: Questions) -> None:
        self._trials, self._task = trials, trials.task
        # Conditions of one participant each name lists, and say nothing of who is alike.
        people = set(zip(trials.group, trials.participant, strict=True))
        shared = len(set(trials.condition)) < len(people)
        named = [
            (shared and condition) or _described(posed, at)
            for condition, at in zip(trials.condition, trials.heard, strict=True)
        ]
        keys = list(map(_Cell, named, trials.heard, trials.question, trials.sides()))
        self._cell, self._cells = _numbers(keys)
        self._options: list[Sequence[Option | None]] = [
            (_produced if self._task == "production" else list)(posed.options[c.heard, c.question])
            for c in self._cells
        ]
        self.notes: list[str] = []
        given = trials.answers()
        if self._task == "production":
            given = self._forms_given(given)
        if self._task == "value" and min(given) == max(given):
            raise InputError(f"{trials.table.name}: every value is {given[0]:g}.")
        width = max(map(len, self._options)) if self._task == "production" else 2
        self._given: Floats = (
            np.array(given)[:, None] if self._task == "value" else np.eye(width)[given]
        )

    def _forms_given(self, forms: Sequence[str]) -> list[int]:
        """A form is known whatever its spaces, hyphens and capitals, unless they make another."""
        known = []
        for options in self._options:
            texts = {option.text: at for at, option in reversed(list(enumerate(options))) if option}
            known.append({_plain(text): at for text, at in texts.items()} | texts)
        own = (known[cell] for cell in self._cell.tolist())
        given = [
            k.get(form, k.get(_plain(form), OTHER)) for k, form in zip(own, forms, strict=True)
        ]
        pairs = zip(self._trials.question, forms, given, strict=True)
        others = Counter(f"{q.stem} → {form}" for q, form, option in pairs if option == OTHER)
        examples = ", ".join(text for text, _ in others.most_common(_EXAMPLES))
        if others.total() == len(forms):
            raise InputError(
                f"{self._trials.table.name}: no answer is a form that a heard change makes. They "
                f"are like {examples}. An answer should be the whole form, as the training's are."
            )
        if others:
            self.notes.append(
                f"{others.total():,} of {count(len(forms), 'answer')} are forms that no heard "
                f"change makes, such as {examples}. They count as one answer, 'other'."
            )
        return given

    def groups(self, examined: Examined, direction: int) -> list[Group]:
        """Each group's answers, with every learner's predictions of them."""
        lists = np.array([cell.heard for cell in self._cells])
        places = examined.places(lists.tolist(), self._options)
        side = np.array([cell.side for cell in self._cells], float)

        def predicted() -> dict[str, Prediction]:
            return {n: s.prediction(self._task, places, lists) for n, s in examined.scores.items()}

        predictions, given = predicted(), self._given
        favoured, told = self._favoured(predictions, lists)
        if self._task == "choice" and (turned := ~favoured).any():
            # Participants differ in how often they choose the first option, so it is the rule's.
            places[turned], side[turned] = places[turned, ::-1], -side[turned]
            given = np.where(turned[self._cell, None], given[:, ::-1], given)
            predictions = predicted()
        if self._task == "choice" and side.any() and not np.ptp(side):
            self.notes.append("The rule's item always stood in one place, which people may prefer.")
        names = ("other", "rule") if told else ("disfavoured", "favoured")
        items = np.where(favoured, names[1], names[0]).tolist()
        if self._task in ("choice", "production"):
            items = [""] * len(items)
        kind, kinds = _numbers(list(map(CellKind, (cell.condition for cell in self._cells), items)))
        item = _numbers([(c.condition, c.question) for c in self._cells])[0]
        guess = np.array([own[0].chance if own[0] else 0 for own in self._options])
        patterns = self._patterns(given.shape[1]) if self._task == "production" else None
        who, (member, groups) = _numbers(self._trials.participant)[0], _numbers(self._trials.group)
        found = []
        for number, name in enumerate(groups):
            rows = np.flatnonzero(member == number)
            own, cell = np.unique(self._cell[rows], return_inverse=True)
            responses = Responses(
                self._task,
                *_rows(np.unique(who[rows], return_inverse=True)[1], cell, given[rows]),
                len(own),
                side[own],
                None if patterns is None else patterns[own],
                direction=direction,
            )
            theirs = {learner: each.of_cells(own) for learner, each in predictions.items()}
            labels = kind[own], kinds, item[own], guess[own], told
            found.append(Group(name or "all", responses, theirs, *labels))
        return found

    def _favoured(self, predictions: Mapping[str, Prediction], lists: Ints) -> tuple[Ints, bool]:
        """Whether each cell's first item is the rule's or, where nobody says, most learners'."""
        if self._task == "production":
            return np.ones(len(lists), bool), True
        votes = np.zeros(len(lists))
        for prediction in predictions.values():
            evidence = prediction.evidence.clip(-1e100, 1e100)
            if self._task == "choice":
                votes += np.sign(evidence[:, 0] - evidence[:, 1])
            elif np.ptp(evidence[:, 0]):
                ranks = np.unique(evidence[:, 0], return_inverse=True)[1]
                means = np.bincount(lists, ranks) / np.maximum(np.bincount(lists), 1)
                votes += np.sign(ranks - means[lists])
        labels = [
            [cell.question.template, ""]
            if cell.question.template
            else [o.label if o else "" for o in own]
            for cell, own in zip(self._cells, self._options, strict=True)
        ]
        rule = np.array([[label == "rule" for label in (*own, "")[:2]] for own in labels])
        said = np.array([bool(cell.question.template) for cell in self._cells]) | rule.any(axis=1)
        return np.where(said, rule[:, 0], votes >= 0), bool(said.all())

    def _patterns(self, width: int) -> Ints:
        numbers: dict[str, int] = {}
        patterns = np.full((len(self._cells), width), -1)
        for row, options in enumerate(self._options):
            for at, option in enumerate(options):
                if option and at != BARE:
                    patterns[row, at] = numbers.setdefault(option.label, len(numbers))
        return patterns


def _produced(options: Sequence[Option]) -> list[Option | None]:
    """The commonest change's form, any other form, the bare stem, and the other changes' forms."""
    *made, bare = options
    if not made:
        return [bare._replace(chance=1.0), None, None]
    return [made[0], None, None if bare in made else bare, *made[1:]]


def _plain(form: str) -> str:
    return "".join(form.casefold().replace("-", " ").split())


def _described(posed: Questions, heard: int) -> str:
    data = posed.data[heard]
    return count(data.types, "type") + f", {count(data.exceptions, 'exception')}" * posed.counted


def _numbers(keys: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """Each key's place among the distinct ones, which are sorted so that no row order matters."""
    distinct = sorted(set(keys))
    places = {key: at for at, key in enumerate(distinct)}
    return np.array([places[key] for key in keys]), distinct


def _rows(participant: Ints, cell: Ints, given: Floats) -> tuple[Ints, Ints, Floats]:
    """Rows in the order of participants, with one's answers in a cell counted unless values."""
    if given.shape[1] == 1:
        order = np.lexsort((given[:, 0], cell, participant))
        return participant[order], cell[order], given[order]
    merged, rows = numbered(participant, cell)
    return participant[rows], cell[rows], totals(merged, given, len(rows))
