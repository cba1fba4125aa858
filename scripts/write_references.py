"""Write the reference pages that come from the code: the commands, and the learners' settings.

Usage: python scripts/write_references.py. A test fails if the pages are out of date.

The pages name everything and repeat nothing. What an option or a keyword means is left to `--help`
and `help()`, and a setting that several learners share is explained under the first of them.
"""

import inspect
import json
import re
import textwrap
from pathlib import Path

import typer

import wuglab
from wuglab.cli.app import app
from wuglab.core.settings import Settings
from wuglab.learners import registry
from wuglab.studies.catalogue import experiments

DOCS = Path(__file__).resolve().parent.parent / "docs"
NOTICE = "<!-- Written by scripts/write_references.py. -->"

COMMANDS = """# Commands and Python functions

This page names every option, with its default. `wuglab COMMAND --help` explains each one, and
`help(wuglab.FUNCTION)` or `help(result)` does so in Python.

Every command accepts `--json`, and then prints one JSON value and nothing else. The exit status is
2 for a mistake in the command or its files, 1 if a trial or a check failed, and 130 after Ctrl-C.

Under each command are the Python functions that do its work. Name any argument that comes after
the `*`. Tables are pandas DataFrames, and a mistake raises `wuglab.InputError`.
"""
LEARNERS = """# Learners and their settings

Give settings in an experiment file's [`[learners.NAME]`](experiment-file.md#learners) table, or
with `--set`. Each is shown with its default, and explained where it first appears.
[The models](models.md) explains how the learners work.
"""
FUNCTIONS = {
    "run": ["run", "estimate", "submit"],
    "status": ["load"],
    "report": ["redraw"],
    "rules": ["rules", "log_joint"],
    "tolerance": ["tolerance", "productivity"],
    "check": ["check_learner"],
}
"""The functions behind each command, where that is not just the one of its own name."""


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def paragraph(text, indent=""):
    return textwrap.fill(
        text, 100, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def bullets(lines):
    return "".join(paragraph(f"- {line}", "  ") + "\n" for line in lines)


def summary(thing):
    return inspect.getdoc(thing).split("\n\n")[0]


def commands():
    yield COMMANDS
    described = set()
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p not in arguments and p.opts != ["--json"]]
        yield f"## {' '.join(['wuglab', name, *map(argument, arguments)])}\n"
        text = summary(command.callback)
        if name == "new":
            text += f" The built-in experiments are {listed(experiments())}."
        if options:
            text += f" Options: {', '.join(map(option, options))}."
        yield paragraph(text) + "\n"
        yield bullets(function(each, described) for each in FUNCTIONS.get(name, [name]))


def argument(parameter):
    name = (parameter.metavar or parameter.name).upper()
    return name if parameter.required or "[" in name else f"[{name}]"


def option(parameter):
    default = "" if parameter.default is None or parameter.is_flag else f"={parameter.default}"
    names = " or ".join(f"`{name}{default}`" for name in parameter.opts)
    return f"{names} (required)" if parameter.required else names


def function(name, described):
    """A function's arguments, and its result's attributes unless they are `described` already."""
    signature = inspect.signature(getattr(wuglab, name))
    bare = [p.replace(annotation=p.empty, default=p.empty) for p in signature.parameters.values()]
    call, result = f"`wuglab.{name}{inspect.Signature(bare)}`", signature.return_annotation
    if not getattr(result, "__module__", "").startswith("wuglab"):
        return call
    details = "" if result in described else f", with {listed(members(result))}"
    described.add(result)
    return f"{call} returns `{result.__name__}`{details}."


def members(result):
    """A class's public attributes, whether declared, computed or set by its constructor."""
    names = [
        *re.findall(r"self\.(\w+)(?::.*)? = ", inspect.getsource(result)),
        *inspect.get_annotations(result),
        *(n for c in result.__mro__ if "wuglab" in c.__module__ for n in vars(c)),
    ]
    return [
        f"{name}()" if inspect.isfunction(getattr(result, name, None)) else name
        for name in dict.fromkeys(names)
        if not name.startswith("_")
    ]


def learners():
    yield LEARNERS
    explained = {}
    for kind, data in (("scorer", "strings"), ("inflector", "stems and forms")):
        yield f"## For {data}\n"
        for name in registry.BUILT_IN[kind]:
            learner = registry.find(name, kind).load()
            yield f"### {name}\n\n{paragraph(summary(learner))}\n"
            own, shared = [], []
            for key, setting, meaning in settings(learner):
                if not meaning:
                    own.append(f"`{setting}`")
                elif explained.get(key) == meaning:
                    shared.append(setting)
                else:
                    own.append(f"`{setting}`: {meaning}")
                explained[key] = meaning
            if shared:
                own.append(f"Explained above: {listed(shared)}.")
            if own:
                yield bullets(own)


def settings(learner):
    """Each setting's name, that name with its default, and its meaning with its other values."""
    fields = learner.model_fields if issubclass(learner, Settings) else {}
    for name, default in registry.complete_settings(learner, {}).items():
        field = fields.get(name)
        meaning = (field and field.description) or ""
        values = [v for v in getattr(field and field.annotation, "__args__", ()) if type(v) is str]
        if not all(value in meaning for value in values):
            meaning += f" One of {listed(values)}."
        for value in values:  # As code where it begins a clause, lest it read as an ordinary word.
            meaning = re.sub(rf"(^|[.:,] |, and )({re.escape(value)})\b", r"\1`\2`", meaning)
        yield name, name if default is None else f"{name}={json.dumps(default)}", meaning.strip()


def pages():
    parts = {"commands.md": commands(), "learners.md": learners()}
    return {DOCS / name: "\n".join([f"{NOTICE}\n", *blocks]) for name, blocks in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
