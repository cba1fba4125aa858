"""Finding learners: by built-in name, by entry point, or in a user's own code."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, create_model

from wuglab.core.errors import InputError, choices
from wuglab.core.settings import Section, Settings, checked
from wuglab.learners.protocols import Inflector, Scorer
from wuglab.learners.sources import InFile, InModule, InSession, Source, users_code
from wuglab.learners.versions import version_of

Kind = Literal["scorer", "inflector"]

ENTRY_POINT_GROUP = "wuglab.learners"
BUILT_IN: dict[Kind, dict[str, str]] = {
    "scorer": {
        "tolerance": "wuglab.learners.tolerance.scorer:Tolerance",
        "bayes": "wuglab.learners.bayes.learner:BayesianRules",
        "babyberta": "wuglab.learners.neural.learner:BabyBERTa",
        "causal": "wuglab.learners.neural.learner:Causal",
        "lstm": "wuglab.learners.neural.learner:LSTM",
        "pretrained": "wuglab.learners.pretrained.scorer:Pretrained",
        "chunks": "wuglab.learners.chunks.learner:Chunks",
        "chance": "wuglab.learners.baselines.rivals:Chance",
        "match-types": "wuglab.learners.baselines.rivals:MatchTypes",
        "match-tokens": "wuglab.learners.baselines.rivals:MatchTokens",
        "majority": "wuglab.learners.baselines.rivals:Majority",
        "length": "wuglab.learners.baselines.length:Length",
        "ngram": "wuglab.learners.baselines.ngram:NGram",
    },
    "inflector": {
        "tolerance": "wuglab.learners.tolerance.inflector:RecursiveTolerance",
        "hybrid": "wuglab.learners.morphology.hybrid:Hybrid",
        "bayes": "wuglab.learners.morphology.bayes:BayesianInflector",
        "frank2008": "wuglab.learners.morphology.frank2008:Frank2008",
        "seq2seq": "wuglab.learners.seq2seq.inflector:Seq2Seq",
        "pretrained": "wuglab.learners.pretrained.inflector:PretrainedInflector",
        "chance": "wuglab.learners.baselines.rival_inflectors:ChanceInflector",
        "match-types": "wuglab.learners.baselines.rival_inflectors:MatchTypesInflector",
        "match-tokens": "wuglab.learners.baselines.rival_inflectors:MatchTokensInflector",
        "majority": "wuglab.learners.baselines.rival_inflectors:MajorityInflector",
    },
}
_BUILT_IN_NAMES: dict[Source, str] = {
    InModule(*reference.split(":")): f"{name} {kind}"
    for kind, learners in BUILT_IN.items()
    for name, reference in learners.items()
}
_PROTOCOLS: dict[Kind, tuple[type, str]] = {
    "scorer": (Scorer, "score strings, which takes the methods fit and score"),
    "inflector": (Inflector, "inflect stems, which takes the methods fit and inflect"),
}


def find(name: str | type, kind: Kind, folder: Path = Path()) -> Source:
    """Resolve a class, a learner's name, `package.module:Class`, or `file.py:Class` in a folder."""
    source = _source(name, kind, folder)
    protocol, job = _PROTOCOLS[kind]
    if not issubclass(learner := source.load(), protocol):
        raise InputError(f"{learner.__name__} cannot {job}.")
    return source


def is_built_in(source: Source) -> bool:
    return source in _BUILT_IN_NAMES


def fingerprint(source: Source) -> str:
    """What changes when the learner does: a built-in's version, or a digest of a user's code."""
    if isinstance(source, InModule) and (name := _BUILT_IN_NAMES.get(source)):
        return f"{name} {version_of(name, source.module)}"
    return source.fingerprint()


def file_of(module: str, folder: Path) -> Path:
    """Where the file of `model.py:Class` or of `model:Class` would be."""
    return folder / f"{module.removesuffix('.py')}.py"


def _source(name: str | type, kind: Kind, folder: Path) -> Source:
    if isinstance(name, type):
        importable = name.__module__ != "__main__" and name.__qualname__ == name.__name__
        return InModule(name.__module__, name.__name__) if importable else InSession(name)
    if name.endswith(".py"):
        raise InputError(f'class is {name!r}, but should name the class too: "{name}:Model".')
    module, _, class_name = (name if ":" in name else _reference(name, kind)).rpartition(":")
    path = file_of(module, folder)
    if ":" in name and (module.endswith(".py") or path.is_file()):
        return InFile.read(path, class_name)
    source = InModule(module, class_name)
    return InSession(source.load()) if module == "__main__" else source


def _reference(name: str, kind: Kind) -> str:
    if name in BUILT_IN[kind]:
        return BUILT_IN[kind][name]
    from importlib.metadata import entry_points

    known = BUILT_IN[kind] | {e.name: e.value for e in entry_points(group=ENTRY_POINT_GROUP)}
    if name not in known:
        data = "strings" if kind == "scorer" else "stems and forms"
        raise InputError(f"There is no learner {name!r} for {data}. {choices(name, known)}")
    return known[name]


def complete_settings(learner: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Check settings against a class's constructor, and add the defaults that are plain values."""
    if issubclass(learner, Settings):
        return learner(**settings).model_dump()
    with users_code(f"{learner.__name__} cannot be built"):
        complete = {
            key: value
            for key, value in checked(_signature_model(learner), settings)
            if key in settings or isinstance(value, bool | int | float | str | None)
        }
        try:
            learner(**complete)
        except ValueError as error:
            raise InputError(str(error)) from error
    return complete


class _Arguments(Section):
    model_config = ConfigDict(arbitrary_types_allowed=True, protected_namespaces=())


class _AnyArguments(_Arguments):
    model_config = ConfigDict(extra="allow")


def _signature_model(learner: type) -> type[Section]:
    try:
        parameters = inspect.signature(learner, eval_str=True).parameters
    except NameError:
        # An annotation names something that is imported only for type checkers.
        parameters = inspect.signature(learner).parameters
    fields: dict[str, Any] = {
        name: (
            Any if p.annotation is p.empty or isinstance(p.annotation, str) else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for name, p in parameters.items()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and not name.startswith("_")
    }
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    base = _AnyArguments if open_ended else _Arguments
    return create_model(learner.__name__, __base__=base, **fields)


def build(name: str, kind: Kind, settings: Mapping[str, Any] | None = None) -> Any:
    """A new learner with checked settings."""
    learner = find(name, kind).load()
    return learner(**complete_settings(learner, settings or {}))
