"""Finding learners: by built-in name, by entry point, or in a user's own file."""

import hashlib
import importlib
import inspect
import sys
import types
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import create_model

from wuglab.errors import InputError, choices
from wuglab.learners.protocols import Inflector, Scorer
from wuglab.readers.text import read_text
from wuglab.settings import Section, Settings, checked

Kind = Literal["scorer", "inflector"]

ENTRY_POINT_GROUP = "wuglab.learners"
BUILT_IN: dict[Kind, dict[str, str]] = {
    "scorer": {
        "tolerance": "wuglab.learners.tolerance:Tolerance",
        "bayes": "wuglab.learners.sequences.learner:BayesianRules",
        "babyberta": "wuglab.learners.babyberta.learner:BabyBERTa",
        "length": "wuglab.learners.length:Length",
        "ngram": "wuglab.learners.ngram:NGram",
    },
    "inflector": {
        "tolerance": "wuglab.learners.recursive_tolerance.learner:RecursiveTolerance",
        "bayes": "wuglab.learners.inflection.bayes:BayesianInflector",
        "frank2008": "wuglab.learners.inflection.frank2008:Frank2008",
    },
}
_PROTOCOLS: dict[Kind, tuple[type, str]] = {
    "scorer": (Scorer, "score strings, which takes the methods fit and score"),
    "inflector": (Inflector, "inflect stems, which takes the methods fit and inflect"),
}


@dataclass(frozen=True)
class Address:
    """Where a learner's class is, in a form that can travel to another process."""

    module: str
    name: str
    code: str | None = None
    """The text of a user's file, so that a queued trial runs the code that it was planned with."""

    def load(self) -> type:
        try:
            module = _load_module(self.module, self.code)
        except Exception as error:
            raise InputError(f"Cannot load {self.module}: {error!r}") from error
        classes = dict(inspect.getmembers(module, inspect.isclass))
        if self.name not in classes:
            raise InputError(
                f"{self.module} has no class {self.name!r}. {choices(self.name, classes)}"
            )
        return classes[self.name]

    def fingerprint(self) -> str:
        """What changes when the learner does: a digest of the file that defines a user's class."""
        for kind, learners in BUILT_IN.items():
            for name, reference in learners.items():
                if reference == f"{self.module}:{self.name}":
                    return f"{name} {kind}"
        code = self.code or read_text(inspect.getfile(self.load()))
        return f"{self.name} {hashlib.sha256(code.encode()).hexdigest()}"


@cache
def _load_module(name: str, code: str | None) -> types.ModuleType:
    if code is None:
        return importlib.import_module(name)
    module = types.ModuleType(f"wuglab_learner_{hashlib.sha256(code.encode()).hexdigest()[:12]}")
    module.__file__ = name
    sys.modules[module.__name__] = module
    exec(compile(code, name, "exec"), module.__dict__)
    return module


def find(name: str, kind: Kind, folder: Path = Path()) -> Address:
    """Resolve a learner's name, `package.module:Class`, or `file.py:Class` within a folder."""
    module, _, class_name = (name if ":" in name else _reference(name, kind)).rpartition(":")
    path = folder / (module if module.endswith(".py") else f"{module}.py")
    if ":" in name and (module.endswith(".py") or path.is_file()):
        address = Address(str(path.resolve()), class_name, read_text(path))
    else:
        address = Address(module, class_name)
    protocol, job = _PROTOCOLS[kind]
    if not issubclass(address.load(), protocol):
        raise InputError(f"{name} cannot {job}.")
    return address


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
    """Check settings against a class's constructor, and add its defaults."""
    if issubclass(learner, Settings):
        return learner(**settings).model_dump()
    complete = checked(_signature_model(learner), settings).model_dump()
    try:
        learner(**complete)
    except (ValueError, TypeError) as error:
        raise InputError(str(error)) from error
    return complete


def _signature_model(learner: type) -> type[Section]:
    fields: dict[str, Any] = {
        name: (
            Any if parameter.annotation is parameter.empty else parameter.annotation,
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for name, parameter in inspect.signature(learner, eval_str=True).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    return create_model(learner.__name__, __base__=Section, **fields)


def build(name: str, kind: Kind, settings: Mapping[str, Any] | None = None) -> Any:
    """A new learner with checked settings."""
    learner = find(name, kind).load()
    return learner(**complete_settings(learner, settings or {}))
