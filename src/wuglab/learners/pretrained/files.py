"""Finding a model's files, in a folder or on the Hugging Face hub. None is code or a pickle."""

import json
import re
from functools import lru_cache
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from wuglab.core.errors import InputError
from wuglab.core.seeds import digest
from wuglab.io.output import file_digest

SMALL_FILES = (
    *("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("added_tokens.json", "vocab.json", "vocab.txt", "merges.txt", "*.model"),
    "model.safetensors.index.json",
)
WEIGHT_FILES = ("model.safetensors", "model*-of-*.safetensors")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_NO_PICKLES = (
    "Weights in pickle files (.bin, .pt) can run code, so they are never read. If you trust one, "
    "convert it with transformers' save_pretrained."
)

Stamp = tuple[Path, int, int, int]


class ModelFiles(NamedTuple):
    """A model's folder as it is now. Two are equal only if no file has changed."""

    name: str
    """What the user called it."""
    folder: Path
    commit: str
    """The hub's revision; empty for a folder of the user's."""
    stamps: tuple[Stamp, ...]

    @property
    def revision(self) -> str:
        """The hub's commit, or a digest of the folder's configuration, tokenizer and weights."""
        return self.commit or _digest(self.stamps)

    @property
    def weight_bytes(self) -> int:
        return sum(path.stat().st_size for name in WEIGHT_FILES for path in self.folder.glob(name))

    def json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.name}/{name} is damaged: {error}.") from None


def find_model(
    model: str | PathLike[str], revision: str | None = None, base: Path = Path()
) -> ModelFiles:
    """A folder, by a path from `base`, or else a hub model, whose weights are not yet fetched."""
    name, folder = str(model), (base / Path(model).expanduser()).absolute()
    if folder.is_dir() or not isinstance(model, str) or not _HUB_NAME.fullmatch(name):
        files = ModelFiles(name, folder, "", _stamps(folder))
    elif folder.exists():
        raise InputError(f"{name} is a file, but a model is a folder or a name on the hub.")
    else:
        require_transformers(f"There is no folder {name}, and a model from the Hugging Face hub")
        folder = _download(name, revision, SMALL_FILES)
        files = ModelFiles(name, folder, folder.name, ())
    if not (folder / "config.json").is_file():
        raise InputError(
            f"{name} is not a model folder: it has no config.json. Give the --out of a finished "
            "`wuglab train`, a folder that transformers saved, or a name on the Hugging Face hub."
        )
    if revision and not files.commit and revision != files.revision:
        raise InputError(
            f"revision is {revision!r}, but the files in the folder {name} have the digest "
            f"{files.revision!r}. Leave revision out to use them as they are now."
        )
    return files


def fetch_weights(files: ModelFiles) -> None:
    """Download a hub model's weights, and refuse any that are not safetensors."""
    if files.commit:
        _download(files.name, files.commit, WEIGHT_FILES)
    index = "model.safetensors.index.json"
    shards = files.json(index).get("weight_map", {}) if (files.folder / index).is_file() else {}
    named = {*shards.values(), files.json("config.json").get("transformers_weights")} - {None}
    present = {path.name for pattern in WEIGHT_FILES for path in files.folder.glob(pattern)}
    if lacking := sorted(map(str, named - present)) or ["model.safetensors"] * (not present):
        raise InputError(f"{files.name} has no safetensors weights in {lacking[0]}. {_NO_PICKLES}")


def require_transformers(subject: str) -> None:
    if not find_spec("transformers"):
        raise InputError(
            f"{subject} needs transformers, which is not installed. "
            "Install it with: pip install 'wuglab[pretrained]'"
        )


def _download(name: str, revision: str | None, patterns: tuple[str, ...]) -> Path:
    """The hub's client keeps the files, and uses those that it has when it is offline."""
    import huggingface_hub
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        """Shown only in a terminal, and only while a slow download lasts."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            shown = {"disable": None, "delay": 1, "leave": False}
            super().__init__(*arguments, **options | shown)  # type: ignore[no-untyped-call]

    try:
        folder = huggingface_hub.snapshot_download(
            name,
            revision=revision,
            allow_patterns=list(patterns),
            ignore_patterns="*/*",
            tqdm_class=Bar,
        )
    except (OSError, ValueError) as error:
        said = " ".join(str(error).split("\n\n", 2)[:2]).replace("\n", " ")
        at = f" at the revision {revision!r}" if revision else ""
        raise InputError(
            f"There is no folder {name}, and the Hugging Face hub gave no such model{at}: {said}"
        ) from None
    return Path(folder)


def _stamps(folder: Path) -> tuple[Stamp, ...]:
    paths = {path for pattern in SMALL_FILES + WEIGHT_FILES for path in folder.glob(pattern)}
    stats = ((path, path.stat()) for path in sorted(paths) if path.is_file())
    return tuple((path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats)


@lru_cache(maxsize=256)
def _digest(stamps: tuple[Stamp, ...]) -> str:
    return digest({path.name: file_digest(path) for path, *_ in stamps})
