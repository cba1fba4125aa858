"""Surprisals of sentences and words, and accuracy on minimal pairs, under a language model."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

from pydantic import Field

from wuglab.api.score_result import Scores
from wuglab.core.progress import Progress
from wuglab.core.settings import Settings
from wuglab.io.readers.grids import is_path
from wuglab.io.readers.pairs import Format, PairColumns
from wuglab.io.readers.sentence_files import FileOptions, is_folder, list_sources, read_sentences
from wuglab.io.readers.tables import Source
from wuglab.learners.pretrained.files import find_model
from wuglab.learners.pretrained.model import open_model
from wuglab.learners.pretrained.sentences import Method, method_for, score_sentences


class _Options(Settings):
    method: Literal["auto", "causal", "holistic", "pll", "pll-word"]
    average: bool
    format: Literal["auto", "sentences", "table", "blimp", "zorro"]
    threads: int | None = Field(ge=1, le=1024)


def score(
    model: str | PathLike[str],
    sentences: Source,
    *more: Source,
    method: Method | Literal["auto"] = "auto",
    average: bool = False,
    revision: str | None = None,
    format: Format | Literal["auto"] = "auto",
    sentence: str | None = None,
    good: str | None = None,
    bad: str | None = None,
    group: str | None = None,
    encoding: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Scores:
    """Score sentences or minimal pairs with a causal or masked language model.

    `model` is a folder, or a name on the Hugging Face hub, whose `revision` may be given. A causal
    model scores every piece after its start marker: −Σ ln p(piece | those before it). A masked
    one uses `pll` (Salazar et al. 2020) unless `method` says otherwise. With `average`, a
    sentence's surprisal is the mean over its pieces.

    `sentences` is a text file, a table with a `sentence` column or with `good` and `bad` ones,
    BLiMP's JSON Lines, a list of texts or of (good, bad) tuples, or, with `format="zorro"`,
    paired lines whose first is the bad one. It may also be a folder of such files, as BLiMP and
    Zorro come, a list of paths, or several arguments. `sentence`, or `good`, `bad` and `group`,
    name a table's columns.
    """
    _Options(method=method, average=average, format=format, threads=threads)
    notes: list[str] = []
    sources = list_sources([sentences, *more], notes)
    several = len(sources) > 1 or is_folder(sentences)
    options = FileOptions(format, sentence, PairColumns(good, bad, group), encoding)
    read = read_sentences(sources, options, several)
    saved = open_model(find_model(model, revision))
    used = method_for(saved, method)
    found = score_sentences(
        saved, read.texts, read.sources, used, average, device, threads, progress
    )
    notes += [*read.notes, *found.notes]
    if read.groups and not found.baselines and saved.trained_here:
        notes.append(
            f"{model} has no counts of its training text, so there is no unigram or bigram "
            "baseline. `wuglab train` now saves them."
        )
    inputs = inputs_of(saved.files.folder, sources)
    return Scores(
        used, found.scored, read.groups, notes, inputs, read.columns, average, found.baselines
    )


def inputs_of(model: str | PathLike[str], sources: Sequence[Source]) -> list[Path]:
    """The files that scoring reads, by paths that outlast a change of directory."""
    paths = [*Path(model).glob("*.json"), *Path(model).glob("*.safetensors")]
    return [path.absolute() for path in (*paths, *(Path(str(s)) for s in sources if is_path(s)))]
