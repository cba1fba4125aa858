"""What a learner is. Settings go to the constructor and data to `fit`; nothing is inherited.

A learner is a `Scorer` or an `Inflector`. The other protocols are extras that it may have, and
`Traits` are what its class may say about it.
"""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from wuglab.core.errors import InputError
from wuglab.core.records import Guess, Item, Lexicon, Training, Word

TestAfter = Mapping[int, Callable[[], None]]
"""A number of repetitions → what to call once the learner has heard so many and can be asked.

A learner that trains in epochs takes this as `fit`'s argument `test_after`. The calls come in
order, 0 before any training, and make no difference to what it goes on to learn.
"""


@runtime_checkable
class Scorer(Protocol):
    """Rates strings."""

    def fit(self, training: Training) -> None:
        """Learn from scratch, drawing all randomness from `training.seed`. It may have no items."""

    def score(self, items: Sequence[Item]) -> Sequence[float]:
        """One number for each item, higher for better, whatever the other items are."""


@runtime_checkable
class Inflector(Protocol):
    """Makes forms from stems."""

    def fit(self, lexicon: Lexicon) -> None:
        """Learn from scratch, drawing all randomness from `lexicon.seed`. It may have no words."""

    def inflect(self, words: Sequence[Word]) -> Sequence[Sequence[Guess]]:
        """For each stem and tag, distinct forms with the answer first. `Word.form` is unread.

        A form's probability is its share of the scores of its stem's forms.
        """


class Traits(NamedTuple):
    """What a learner's class may say about it, in class attributes of these names."""

    log_probabilities: bool = False
    """Its scores are log probabilities, so the probability of a choice is Luce's."""
    deterministic_choice: bool = False
    """It always chooses the higher score, so the probability of a choice is 1, 0 or a half."""
    told_the_rule: bool = False
    """It reads `Item.template`, so it does not have to find the rule."""
    neural: bool = False
    """It knows nothing of a word that it has not heard, so it is tested on heard words too.

    For an inflector, those are the regular and the irregular words of its training.
    """
    seed_independent: bool = False
    """Its answers hardly depend on its seed, so one fit speaks for all."""
    form_probabilities: bool = False
    """Its scores are forms' probabilities, which need not sum to 1.

    It may have `probability(words)` too, for forms that it did not propose.
    """
    states_probabilities: bool = False
    """Its scores are the very probabilities that it claims, so `compare` fits no temperature.

    A string's score is the chance of accepting it, and that of a choice is (1 + a - b) / 2.
    """
    test_settings: tuple[str, ...] = ()
    """Settings that `fit` does not read. Their values share a fit, and are set as attributes."""

    @classmethod
    def of(cls, learner: type) -> Self:
        defaults = cls._field_defaults.items()
        declared = ((getattr(learner, name, default), type(default)) for name, default in defaults)
        return cls(*(value if isinstance(value, kind) else kind() for value, kind in declared))


def trains_in_epochs(learner: Any) -> bool:
    """Whether a learner can be tested part of the way through its training."""
    return "test_after" in inspect.signature(learner.fit).parameters


@runtime_checkable
class Rates(Protocol):
    """An inflector that can judge a form which it did not propose."""

    def rate(self, words: Sequence[Word]) -> Sequence[float]:
        """How acceptable each word's own form is, from 0 to 1."""


@runtime_checkable
class Describes(Protocol):
    """Says what it learned."""

    def describe(self) -> Mapping[str, Any]:
        """JSON values to store with the result.

        `rules` is a list of tables, most used first, each with at least `rule` (text), `count`
        (training types) and `examples` (a few texts). `warnings` is a list of sentences.
        Each number or text at the top level becomes a column of the results.
        """


@runtime_checkable
class Checks(Protocol):
    """Can tell before any training that it cannot run on some stimuli."""

    def check(self, training: Any, test_items: Sequence[Any]) -> None:
        """Raise an `InputError` that names the item at fault. Quick when all is well.

        It gets what `fit` would at the most repetitions, and a scorer's items or inflector's words.
        """


@runtime_checkable
class Costs(Protocol):
    """Is slow enough that a sweep should start its longest fits first."""

    def cost(self, tokens: int, length: float, test_items: int) -> float:
        """Rough seconds on one core, given the tokens of all repetitions and their length."""


@runtime_checkable
class TakesMemory(Protocol):
    """Stacks, and may need so much memory that fewer workers should run than there are cores."""

    def peak_bytes(self, training: Training) -> int:
        """Roughly the most that a process holds while it trains and tests one model on the CPU."""


@runtime_checkable
class Splits(Protocol):
    """Cuts items into pieces, so that their number could decide a pair."""

    def pieces(self, items: Sequence[Item]) -> Sequence[int]:
        """The number of pieces in each item, after `fit`."""


@runtime_checkable
class Resolves(Protocol):
    """Has settings, such as `precision = "auto"`, whose meaning depends on the machine."""

    def resolve(self, device: str) -> Mapping[str, Any]:
        """Each such setting with the value that it stands for on `cpu` or on a GPU."""


@runtime_checkable
class Locates(Protocol):
    """Reads something, such as a model, that can change while its name stays the same."""

    def locate(self, folder: Path) -> Mapping[str, Any]:
        """Find it, by a path from `folder`. Returns the settings that name its present state."""


@runtime_checkable
class HasPrior(Protocol):
    """Knew something before `fit`, which may decide the test. Both results are always shown."""

    def unexposed(self) -> Self:
        """After `fit`: the same learner, as it would answer had it heard nothing."""


@runtime_checkable
class Stacks(Protocol):
    """Can use a GPU or several threads, and train many models at once."""

    @classmethod
    def devices(cls, wanted: str) -> list[str]:
        """The devices present that `auto`, `cpu`, `cuda` or `cuda:N` stands for."""

    @classmethod
    def stack_size(cls, learner: Self, training: Training, device: str) -> int:
        """How many such models fit in the device's free memory."""

    @classmethod
    def fit_stack(
        cls, learners: Sequence[Self], trainings: Sequence[Training], device: str, threads: int
    ) -> Mapping[str, Any]:
        """Fit learners of equal settings as if each were alone, or raise `MemoryError`.

        Returns the `device`, `precision` and `threads` that were used. If `fit` takes
        `test_after`, so does this, as a list with an entry for each learner.
        """


@runtime_checkable
class Overlaps(Protocol):
    """Stacks, and can be set up and tested in other threads while a GPU trains another stack."""

    @classmethod
    def prepare_stack(cls, learners: Sequence[Self], trainings: Sequence[Training]) -> None:
        """Do now, without the device, work that `fit_stack` would begin with."""


class DeviceError(InputError):
    """A GPU's results are not the CPU's, so nothing more should be trained on it."""


def check_device(wanted: str) -> None:
    """Refuse a name that stands for no device on any machine."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", wanted):
        raise InputError(f"The device is {wanted!r}, but should be auto, cpu, cuda or cuda:N.")
