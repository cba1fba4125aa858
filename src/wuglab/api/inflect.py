"""Learn rules from a word list, and inflect new stems."""

from collections.abc import Sequence
from typing import Any, cast

from wuglab.api.inflection import Inflection
from wuglab.api.productions import compare_counts
from wuglab.core.errors import InputError
from wuglab.core.garbage import few_full_collections
from wuglab.io.readers.tables import Source
from wuglab.io.readers.wordlists import Choice, Columns, read_wordlists
from wuglab.learners.evaluator import description_of
from wuglab.learners.morphology.growth import Axis, Growth
from wuglab.learners.morphology.ordering import most_frequent
from wuglab.learners.morphology.predictions import predict
from wuglab.learners.protocols import HasPrior, Inflector
from wuglab.learners.registry import build

__all__ = ["Inflection", "inflect"]


@few_full_collections()
def inflect(
    train: Source,
    test: "Source | None" = None,
    *,
    learner: str = "hybrid",
    stem: Choice = None,
    form: Choice = None,
    tag: Choice = None,
    from_cell: str | None = None,
    to_cell: str | Sequence[str] | None = None,
    test_stem: Choice = None,
    test_form: Choice = None,
    test_tag: Choice = None,
    segments: str = "spelling",
    features: "Source | None" = None,
    vowels: str | None = None,
    frequency: Choice = None,
    rating: Choice = None,
    count: Choice = None,
    classes: Choice = None,
    encoding: str | None = None,
    first: int | None = None,
    forms: int = 5,
    curve: Axis | None = None,
    train_class: Choice = None,
    seed: int = 0,
    **settings: Any,
) -> Inflection:
    """Fit an inflector to stems and their forms, and run it on a test list.

    A list is a path or a table with stems, forms and perhaps tags. `stem`, `form`, `tag` and
    `frequency` name columns of the training list, by heading or number. `test_stem`, `test_form`
    and `test_tag` name those of a test list that is laid out otherwise, and `rating` and `classes`
    two more. `vowels`, such as `"aeiou"`, replaces those assumed. `encoding` is that of files that
    are not UTF-8. `first` keeps that many training types: the most frequent, or else the first.
    `forms` is how many ranked forms to keep for each test row. `curve` also tests the learner as
    its `"vocabulary"` or its `"training"` grows, on regular and irregular words apart, and
    `train_class` names a column that says which each is. Other keywords, such as `alpha`, are the
    learner's settings.

    `count` names a test column with the number, or the share, of people who gave each form, which
    is compared with the learner's probabilities. In a table of paradigms or a Paralex package,
    `from_cell` names the cell to start from, and `to_cell` one or more to make: all by default.

    >>> verbs = [("walk", "walked"), ("jump", "jumped"), ("look", "looked"), ("go", "went")]
    >>> inflect(verbs, ["blick"]).predictions[["stem", "form", "rule"]]
        stem     form       rule
    0  blick  blicked  +ed / ___
    """
    for name, value, least in (("first", first, 1), ("forms", forms, 1), ("seed", seed, 0)):
        if value is not None and (type(value) is not int or value < least):
            raise InputError(f"{name} is {value!r}, but must be a whole number from {least}.")
    if train_class is not None and curve is None:
        raise InputError("train_class is used only by a curve. Ask for one, or leave it out.")
    model = build(learner, "inflector", settings)
    lexicon, listed, tested, notes = read_wordlists(
        train,
        test,
        columns=Columns(stem, form, tag),
        test_columns=Columns(test_stem, test_form, test_tag),
        from_cell=from_cell,
        to_cell=to_cell,
        segments=segments,
        vowels=vowels,
        encoding=encoding,
        features=features,
        frequency=frequency,
        rating=rating,
        count=count,
        classes=train_class,
        groups=classes,
        seed=seed,
    )
    lexicon = most_frequent(lexicon, first) if first else lexicon
    if curve is None:
        model.fit(lexicon)
        points = []
    else:
        growth = Growth(lexicon, listed, tested)
        points, notes = growth.fit(model, curve), notes + growth.notes
    described = description_of(model)
    predictions = predict(model, tested, lexicon, forms) if tested else []
    if isinstance(assumed := getattr(model, "vowels", None), set) and assumed:
        advice = "" if vowels else " If they are wrong, give them with --vowels."
        notes.append(f"The vowels were taken to be {' '.join(sorted(assumed))}.{advice}")
    notes += described.get("warnings", [])
    counted = [compare_counts(model, tested, predictions, lexicon.separator, notes)]
    if tested and isinstance(model, HasPrior):
        unexposed = cast(Inflector, model.unexposed())
        before = predict(unexposed, tested, lexicon, 1)
        counted.append(compare_counts(unexposed, tested, before, lexicon.separator, []))
        for row, prior in zip(predictions, before, strict=True):
            row |= {
                f"unexposed_{name}": prior[name] for name in ("form", "score", "correct", "luce")
            }
    rules, exceptions = (list(described.get(name, [])) for name in ("rules", "exceptions"))
    inputs = train, test, features
    return Inflection(model, rules, exceptions, predictions, points, notes, inputs, *counted)
