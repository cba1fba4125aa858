"""The limits of an experiment file, its axes, and the keys of `[sweep]` and `[[people]]`."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, WrapValidator, model_validator

from wuglab.core.errors import choices
from wuglab.core.settings import Section

MAX_POOL = 1_000_000
MAX_TYPES = 1_000_000
MAX_PAIRS = 1_000_000
MAX_TRIALS = 1_000_000
MAX_SYMBOLS = 1_000
MAX_REPETITIONS = 1_000_000
MAX_TOKENS = 10_000_000
MAX_SEARCHED = 200
_SEARCH_KEYS = ("search", "from", "to")
_AXIS_KEYS = (*_SEARCH_KEYS, "by")


def axis_values(value: Any) -> Any:
    """An axis may be one value, a list, or an inclusive range `{ from, to, by }`."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if "search" in value:
        raise ValueError("only sweep.exception_rate and sweep.types can be searched.")
    numbers = [value.get(key) for key in ("from", "to", "by")]
    if len(value) != 3 or any(type(number) not in (int, float) for number in numbers):
        raise ValueError("a range has the three numbers from, to and by.")
    first, last, step = (Decimal(str(number)) for number in numbers)
    if not (first + last + step).is_finite() or step <= 0 or last < first:
        raise ValueError(f"the range from {first} to {last} by {step} holds no value.")
    if (last - first) / step >= MAX_TRIALS:
        raise ValueError(f"the range holds more than the limit of {MAX_TRIALS:,} values.")
    convert = int if type(numbers[0]) is type(numbers[2]) is int else float
    return [convert(first + i * step) for i in range(int((last - first) / step) + 1)]


class Searched(list[Any]):
    """An axis that is searched: its two ends, and the most values that may be tried."""

    limit: int


def _or_searched(defaults: dict[str, float], value: Any, validate: Callable[[Any], Any]) -> Any:
    """An axis, or `{ search, from, to }`."""
    if not isinstance(value, dict):
        return validate(value)
    kind, keys = ("a search", _SEARCH_KEYS) if "search" in value else ("an axis", _AXIS_KEYS)
    if unknown := [key for key in value if key not in keys]:
        raise ValueError(f"{kind} has no key {unknown[0]}. {choices(unknown[0], keys)}")
    if "search" not in value:
        return validate(value)
    given = defaults | value
    if type(given["search"]) is not int or not 2 <= given["search"] <= MAX_SEARCHED:
        raise ValueError(
            f"search is the most values to try: a whole number from 2 to {MAX_SEARCHED}."
        )
    if "to" not in given:
        raise ValueError("say how far to search, as in { search = 8, from = 10, to = 1000 }.")
    ends = Searched(validate([given["from"], given["to"]]))
    if ends[0] >= ends[1]:
        raise ValueError(f"the search from {ends[0]} to {ends[1]} needs from to be below to.")
    ends.limit = given["search"]
    return ends


def _one_value(value: Any) -> Any:
    if isinstance(value, list | dict):
        raise ValueError(f"{value!r} should be one value. Write a [[people]] table for each.")
    return value


Value = TypeVar("Value")
Axis = Annotated[list[Value], Field(min_length=1), BeforeValidator(axis_values)]
Sizes = Axis[Annotated[int, Field(ge=1, le=MAX_POOL)]]
Types = Annotated[
    Axis[Annotated[int, Field(ge=1, le=MAX_TYPES)]],
    WrapValidator(partial(_or_searched, {"from": 1})),
]
Rates = Annotated[
    Axis[Annotated[float, Field(ge=0, le=1)]],
    WrapValidator(partial(_or_searched, {"from": 0, "to": 0.5})),
]


class SweepSection(Section):
    types: Types | None = None
    exceptions: Axis[Annotated[int, Field(ge=0, le=MAX_TYPES)]] | None = None
    exception_rate: Rates | None = None
    repetitions: Axis[Annotated[int, Field(ge=0, le=MAX_REPETITIONS)]] = Field(default=[1])
    seeds: int = Field(default=1, ge=1, le=MAX_TRIALS)

    @model_validator(mode="after")
    def _one_exception_axis(self) -> "SweepSection":
        if self.exceptions and self.exception_rate:
            raise ValueError("give exceptions or exception_rate, not both.")
        if isinstance(self.types, Searched) and isinstance(self.exception_rate, Searched):
            raise ValueError("search types or exception_rate, and give the other its values.")
        return self


Grids = Annotated[
    list[SweepSection],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]
"""`[sweep]` is one grid, and several `[[sweep]]` tables are the union of theirs."""


class PeopleSection(Section):
    """`[[people]]`: a human result, shown beside the learners' in the rows that match `where`."""

    group: str
    source: str = ""
    note: str = ""
    where: dict[str, Annotated[Any, AfterValidator(_one_value)]] = Field(default_factory=dict)
    accuracy: float | None = Field(default=None, ge=0, le=1)
    n: int | None = Field(default=None, ge=2, le=100_000)
    """The number of participants."""
    sd: float | None = Field(default=None, gt=0, le=1)
    """The standard deviation of their accuracies."""
    learned: bool | None = None

    @model_validator(mode="after")
    def _has_result(self) -> "PeopleSection":
        if self.accuracy is None and self.learned is None:
            raise ValueError("give accuracy or learned.")
        if (self.n is None) != (self.sd is None) or (self.n and self.accuracy is None):
            raise ValueError("n and sd go together, with accuracy.")
        return self
