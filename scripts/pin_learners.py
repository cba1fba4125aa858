"""Tie each built-in learner's version to its outputs and to its code.

Usage: python scripts/pin_learners.py, after any edit that a learner's code depends on. If the
learner's outputs have changed, first raise its version in src/wuglab/learners/versions.json.
Stored results of the earlier version are then no longer reused. A test fails until this has run.
"""

import json
import math
import sys
import tempfile
from dataclasses import replace
from functools import cache
from itertools import permutations
from pathlib import Path

import wuglab
from wuglab.core.records import Item, Word
from wuglab.io.readers.wordlists import read_wordlists
from wuglab.learners import evaluator, registry, versions
from wuglab.learners.contract import strings_example, words_example
from wuglab.studies.catalogue import FOLDER
from wuglab.sweep.later_settings import identifying

ROOT = Path(__file__).resolve().parent.parent
OUTPUTS = ROOT / "tests" / "learners" / "pinned_outputs.json"
TINY = {"layers": 2, "heads": 2, "hidden": 16, "inner": 32, "precision": "fp32"}
TINY |= {"learning_rate": 0.01, "batch_size": 4}
SETTINGS = {
    "babyberta scorer": [
        TINY,
        TINY | {"tokenizer": "subword", "scoring": "holistic"},
        TINY | {"tokenizer": "subword", "scoring": "pll-word", "vocabulary_size": 264},
    ],
    "causal scorer": [TINY],
    "lstm scorer": [{"layers": 2, "hidden": 16, "learning_rate": 0.01, "batch_size": 4}],
    "seq2seq inflector": [{"hidden": 16, "embedding": 8, "epochs": 2, "beam": 2}],
    "bayes scorer": [{}, {"memory": 0.8, "anchored": True}],
    "length scorer": [{}, {"tokenizer": "subword", "vocabulary_size": 264}],
    "tolerance scorer": [{}, {"formula": "harmonic"}, {"memory": 0.8}],
}


@cache
def tiny_model():
    """A folder that `pretrained` reads with no download. It lasts as long as the process."""
    folder = tempfile.TemporaryDirectory()
    lines = (ROOT / "examples" / "corpus.txt").read_text("utf-8").splitlines()
    sizes = {"layers": 1, "heads": 2, "hidden": 16, "inner": 24, "max_pieces": 2048}
    options = {"epochs": 1, "initial_sd": 0.3, "precision": "fp32", "threads": 1}
    wuglab.train(lines, folder.name, learner="causal", **sizes, **options)
    return folder


def settings_of(name, kind):
    """The settings under which a learner is pinned. The first are its quickest."""
    if name == "pretrained":
        return [{"model": tiny_model().name}]
    return SETTINGS.get(f"{name} {kind}", [{}])


def string_cases():
    """Enough types for the Bayesian learner to sample, and counts on both sides of a threshold."""
    training, tests = strings_example(1)
    more = [Item(words, "exception") for words in permutations(training.vocabulary[:5], 3)]
    sizes = (0, 2, 3, 24)
    return [(replace(training, items=[*training.items, *more[:n]]), tests[:8]) for n in sizes]


@cache
def english_verbs():
    return read_wordlists(FOLDER / "english-verbs.tsv", segments="ipa").lexicon


def word_cases():
    verbs = english_verbs()
    english = replace(verbs, words=verbs.words[:150]), [Word(w.stem) for w in verbs.words[150:166]]
    return [words_example(1), english]


def outputs_of(name, kind):
    """The learner's default settings, and its answers on fixed examples."""
    defaults = registry.complete_settings(registry.find(name, kind).load(), {})
    outputs = [identifying(f"{name} {kind}", defaults)]
    cases = string_cases() if kind == "scorer" else word_cases()
    for settings in settings_of(name, kind):
        for examples, tests in cases[:1] if name == "pretrained" else cases:
            learner = registry.build(name, kind, settings)
            learner.fit(examples)
            if kind == "scorer":
                outputs.append([round(x, 6) for x in evaluator.ask_scorer(learner, tests)])
            else:
                best = (forms[0] for forms in evaluator.ask_inflector(learner, tests, ""))
                outputs.append([x for form in best for x in (form.form, round(form.score, 6))])
    if name == "hybrid":  # Stored results hold its rules, and it samples a list this long.
        learner.fit(english_verbs())
        rules = learner.describe()["rules"]
        outputs.append([rule["count"] for rule in rules if rule["kind"] == "alternation"])
    return outputs


def alike(ours, theirs):
    """Equal, but for the rounding by which processors differ."""
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(alike, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=2e-4, abs_tol=1e-5)
    return ours == theirs


def complaint(version, outputs, pinned):
    """What is wrong with a version for these outputs, given those pinned. Cases may be added."""
    changed = not alike(outputs[: len(pinned["outputs"])], pinned["outputs"])
    if changed and version <= pinned["version"]:
        return f"its outputs have changed, so raise its version in {versions.FILE.name}"
    if not changed and version != pinned["version"]:
        return "its version has changed, but no output has. Add a case that shows the change"
    return ""


def main():
    listed, pinned = (json.loads(path.read_bytes()) for path in (versions.FILE, OUTPUTS))
    for kind, learners in registry.BUILT_IN.items():
        for name, reference in learners.items():
            key, outputs = f"{name} {kind}", outputs_of(name, kind)
            version = listed.get(key, {"version": 1})["version"]
            if key in pinned and (fault := complaint(version, outputs, pinned[key])):
                sys.exit(f"{key}: {fault}. Nothing was written.")
            same = key in pinned and version == pinned[key]["version"]
            kept = pinned[key]["outputs"] if same else []
            pinned[key] = {"version": version, "outputs": kept + outputs[len(kept) :]}
            listed[key] = {
                "version": version,
                "code": versions.code_digest(reference.split(":")[0]),
            }
    for path, table in ((versions.FILE, listed), (OUTPUTS, pinned)):
        lines = (f' "{key}": {json.dumps(v, ensure_ascii=False)}' for key, v in table.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
