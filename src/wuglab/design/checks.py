"""Keys that cannot go together or could have no effect, and test items that are trained."""

from collections.abc import Iterable, Sequence

from wuglab.core.errors import InputError
from wuglab.design.generators.joining import Written
from wuglab.design.generators.phrased import Phrased
from wuglab.design.item_keys import StimuliSection, TrainSection
from wuglab.design.model import Design


def exactly_one(key: str, section: StimuliSection, ways: list[str], with_rule: list[str]) -> None:
    """Refuse a table that gives its items in none of the `ways`, or in both."""
    for name in sorted(section.model_fields_set) if section.word_list is None else ():
        if name.endswith(("_column", "_cell")) or name == "encoding":
            raise InputError(f"{key}.{name} has no effect here: it applies only with a word_list.")
    given = [way for way in ways if getattr(section, way) is not None]
    if not given:
        raise InputError(f"{key}.{ways[0]} is missing. Give {' or '.join(ways)}.")
    clashing = [name for name in (ways[0], *with_rule) if getattr(section, name) is not None]
    if ways[1] in given and clashing:
        raise InputError(f"{key}: give {clashing[0]} or {ways[1]}, not both.")


def check_training_keys(train: TrainSection, inflects: bool) -> None:
    counted = bool(train.frequencies or train.zipf or train.tokens)
    ranked = bool(train.zipf or isinstance(train.frequencies, list))
    needs = {
        "segments": (inflects, "stems and forms"),
        "separator": (not inflects, "strings"),
        "background": (not inflects, "strings"),
        "stream": (not inflects, "strings"),
        "most_frequent": (ranked, "frequencies or zipf"),
    }
    for key, (applies, need) in needs.items():
        if key in train.model_fields_set and not applies:
            raise InputError(f"train.{key} has no effect here: it applies only with {need}.")
    clashes = [("frequencies", "zipf"), ("stream", "tokens"), ("stream", "exception")]
    clashes += [("tokens", "frequencies")] * isinstance(train.frequencies, int)
    clashes += [("stream", "frequencies")] * isinstance(train.frequencies, int)
    if isinstance(train.tokens, dict):
        clashes += [("tokens", "frequencies"), ("tokens", "zipf")]
        if inflects:
            raise InputError("train.tokens can be given by length only for strings.")
    for first, second in clashes:
        if getattr(train, first) and getattr(train, second):
            raise InputError(f"train: give {first} or {second}, not both.")
    if train.exceptions_in == "tokens":
        wanted = {
            "train.exception. In a word list, give a stem a row for each form": train.exception,
            "several tokens of each type, such as frequencies = 10": counted,
        }
        for need, given in wanted.items():
            if not given:
                raise InputError(f'train.exceptions_in = "tokens" needs {need}.')
        if train.most_frequent != "any":
            raise InputError("train.most_frequent has no effect here: every type has exceptions.")


def check_weighted(train: TrainSection, rules: Sequence[Written]) -> None:
    """Refuse `frequencies = "weights"` without the keys that it needs."""
    if train.frequencies != "weights":
        return
    needs = {
        "tokens or stream, for their total": train.tokens or train.stream,
        "one rule, which names a symbol of [grammar]": [*map(type, rules)] == [Phrased],
        "any exceptions to be in tokens": not train.exception or train.exceptions_in == "tokens",
    }
    for need, met in needs.items():
        if not met:
            raise InputError(f'train.frequencies = "weights" needs {need}.')


def check_sides(items: Iterable[Written], inflects: bool) -> None:
    for item in items:
        if len(item.sides) != 1 + inflects:
            shape = "STEM -> FORM" if inflects else "a string with no ->"
            raise InputError(f"{item.source} should be {shape}, like the first training item.")


def check_listed_tests(design: Design) -> None:
    """Refuse a listed test item that is also listed for training, unless its set is familiar.

    A stream's words may be tested. Exceptions in tokens are checked later, as they are drawn.
    """
    if design.exposure.stream:
        return
    exceptions = () if design.exposure.in_tokens else design.exceptions
    listed = (each for each in design.rules + exceptions if each.listed)
    training = {design.readings(each.listed, each.tag)[0]: each for each in listed}
    for test in design.tests.values():
        for item in filter(lambda each: each.listed, test.generators):
            readings = () if test.familiar else design.readings(item.listed, item.tag)
            for side, trained in zip(item.listed, map(training.get, readings), strict=False):
                if trained:
                    alike = side != trained.listed[0] and not design.inflects
                    raise InputError(
                        f"{item.source}: {' '.join(side)!r} is also a training item"
                        f"{', but for case or spacing' * alike} ({trained.source}). "
                        "Remove it, or set familiar = true in its test set."
                    )
