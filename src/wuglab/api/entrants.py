"""Which learners a comparison runs, with what settings, and under which names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wuglab.api.learner_tables import Learners, learner_tables
from wuglab.core.errors import InputError
from wuglab.learners import registry
from wuglab.learners.protocols import HasPrior
from wuglab.report.verdict import UNEXPOSED
from wuglab.sweep.questions import Questions
from wuglab.sweep.variants import Variant, variants_from

TOLD = ("chance", "match-types", "match-tokens", "majority", "tolerance")
UNTOLD = ("chance", "ngram", "bayes")
"""The default learners, where the tables tell which items follow the rule and where not."""
MAX_SEEDS = 1000
_FAIR: dict[str, dict[str, list[Any]]] = {name: {"recall": [True]} for name in TOLD[1:4]}
_FAIR["tolerance"] = {"max_p": [0.001]}
"""The inflectors' defaults here. Without `recall`, `tolerance` would beat its rivals just by
remembering heard stems. Without `max_p`, it would find an accidental rule in a few lists of 100."""


def entrants(
    learners: Learners | None,
    settings: Mapping[str, Any],
    posed: Questions,
    kind: registry.Kind,
    seeds: int,
    repetitions: int,
    device: str,
) -> dict[str, Variant]:
    """The variants to run, by their labels. Notes are added to `posed`.

    A setting with a list of values enters its learner once for each.
    """
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"seeds is {seeds}, but must be from 1 to {MAX_SEEDS:,}.")
    if repetitions < 1:
        raise InputError(f"repetitions is {repetitions}, but must be at least 1.")
    if not learners and posed.untold:
        posed.notes.append(
            f"Ran {', '.join(UNTOLD)}. The matchers, majority and tolerance must be told the rule, "
            f"but {posed.untold}."
        )
    tables = learner_tables(learners or (UNTOLD if posed.untold else TOLD), settings, [kind])
    entered: dict[str, Variant] = {}
    for name, (axes, folder) in tables.items():
        axes.pop("test_after", None)  # People are compared with the learner at the end of its list.
        if kind == "inflector":
            for setting, values in _FAIR.get(axes.get("class", [name])[0], {}).items():
                axes.setdefault(setting, values)
        own = variants_from({name: axes}, kind, folder, [repetitions], device)
        if own[0].traits.told_the_rule and posed.untold:
            raise InputError(f"{name} must be told the rule, but {posed.untold}.")
        for variant in [*own, *_unexposed(own)]:
            if "initialisations" not in axes and depends_on_seed(variant):
                variant = replace(variant, initialisations=seeds)
            entered[label_of(variant.name, variant.asked, [each.asked for each in own])] = variant
    return entered


def depends_on_seed(variant: Variant) -> bool:
    """Whether another seed could give other answers. An unexposed pretrained model's cannot."""
    naive = variant.asked.get("exposure") == "none" and issubclass(variant.source.load(), HasPrior)
    return not (naive or variant.traits.seed_independent)


def _unexposed(variants: Iterable[Variant]) -> list[Variant]:
    """Each pretrained variant with no exposure, since its prior alone may fit people as well."""
    return [
        replace(variant, asked={**variant.asked, "exposure": "none"}, name=variant.name + UNEXPOSED)
        for variant in variants
        if issubclass(variant.source.load(), HasPrior)
        and variant.asked.get("exposure", "none") != "none"
    ]


def label_of(name: str, settings: Mapping[str, Any], kin: Sequence[Mapping[str, Any]]) -> str:
    """Such as `tolerance (memory = 0.5)`, with the settings that differ among a learner's `kin`."""
    varied = [key for key in settings if _differs(key, kin)]
    shown = ", ".join(f"{key} = {settings[key]}" for key in varied)
    return f"{name} ({shown})" if shown else name


def _differs(key: str, kin: Sequence[Mapping[str, Any]]) -> bool:
    return any(each.get(key) != kin[0].get(key) for each in kin)
