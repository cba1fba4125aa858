"""What the report of a sweep is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from wuglab.core.schema import Schema


@dataclass(frozen=True)
class SweepContents:
    """A sweep's results and their context, with nothing about how they were computed."""

    title: str
    results: pd.DataFrame
    """The rows of `results.csv`."""
    schema: Schema = field(default_factory=Schema)
    description: str = ""
    experiment: str = ""
    """The experiment file as typed."""
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Learner → every setting, defaults included. A swept setting is a list."""
    traits: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Learner → the names of its traits, such as `told_the_rule`."""
    versions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Program → the versions of it that computed the results."""
    rules: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)
    """A value of the `trial` column → the first rules it learned: `rule`, `count`, `examples`."""
    samples: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)
    """The name of a set of stimuli → a header, then a few rows."""
    warnings: Sequence[str] = ()
    people: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`group`, `source`, `note`, `accuracy` or `learned`, and columns of `results` to match on."""
    missing: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row for each trial with no result: its identifying columns, `state` and `cause`."""
    searches: Sequence[Mapping[str, Any]] = ()
    """Each search's `axis`, `limit`, `trials` and fixed `rate`, and whether it has `finished`."""
