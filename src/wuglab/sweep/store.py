"""A sweep's folder: its manifest, and a file for each finished or failed trial.

Files appear by renaming, so any number of processes may write at once. A result carries a
checksum, and one that is damaged counts as missing. A store in a later format is refused.

`sweep.json` holds the last plan: the experiment's text, the settings, the precision, the columns'
roles, each trial's id and condition, and each search's trials so far. `trials/XX/ID.json.gz` is one
trial, with each test item's texts and scores. `failures/ID.json` has a cause and a traceback, and
`jobs/JOB.json` what a Slurm job was given.
"""

import json
import zlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from wuglab import __version__
from wuglab.core.errors import InputError
from wuglab.io import locks
from wuglab.io.output import Output, write_atomically
from wuglab.sweep import format1

FORMAT = 2
_UNREADABLE = (FileNotFoundError, NotADirectoryError, ValueError, zlib.error)
_GZIP = 16 + zlib.MAX_WBITS
_SYNC_AFTER_SECONDS = 1.0
"""A quicker trial is cheaper to run again after a power cut than to force onto the disk."""


class Outcome(NamedTuple):
    """A trial's encoded result, or else the cause of its failure."""

    trial: str
    result: bytes | None = None
    seconds: float = 0.0
    cause: str = ""
    details: str = ""


def encode(result: Mapping[str, Any]) -> bytes:
    """One JSON object, whose `items` stand on a second line so that a reader can skip them."""
    head = {key: value for key, value in result.items() if key != "items"} | {"format": FORMAT}
    first, second = (_json(part) for part in (head, result["items"]))
    return zlib.compress(f'{first[:-1]}\n,"items":{second}}}'.encode(), 1, _GZIP)


def _whole(stored: bytes) -> bytes:
    return zlib.decompress(stored, _GZIP)


def _without_items(stored: bytes) -> bytes:
    first, cut, _ = _whole(stored).partition(b"\n")
    return first + b"}" if cut else first


def _plain(value: Any) -> Any:
    """A JSON value for what a user's learner may hold: a NumPy number or array, a date, a path."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


_json = json.JSONEncoder(separators=(",", ":"), default=_plain).encode


class Store:
    """The results kept under `FOLDER/store`, each by the id of its trial."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        self.root = self.folder / "store"
        self._manifest = self.root / "sweep.json"

    def manifest(self) -> dict[str, Any]:
        """What the last run planned."""
        if (manifest := self.earlier_manifest()) is None:
            state = "is damaged" if self._manifest.exists() else "is missing"
            raise InputError(
                f"{self.folder} holds no sweep: store/sweep.json {state}. "
                "`wuglab run FILE --out` with this folder writes it, and keeps finished trials."
            )
        return manifest

    def earlier_manifest(self) -> dict[str, Any] | None:
        """The same, or None. A later version's store is refused, before anything is written."""
        manifest = self._read(self._manifest)
        if not manifest or "trials" not in manifest:
            return None
        return format1.upgraded_manifest(manifest) if manifest["format"] == 1 else manifest

    def create(self) -> None:
        """Take `store` for wuglab's, unless it is something else of that name."""
        output = Output(self.folder, "store")
        if self.earlier_manifest() or self.has_results():
            output.adopt([self.root.name])
        output.reserve([self.root.name])

    def begin(self, manifest: Mapping[str, Any]) -> None:
        """Record a plan."""
        write_atomically(
            self._manifest, _json({"format": FORMAT, "wuglab": __version__, **manifest})
        )

    def keep(self, outcome: Outcome) -> None:
        if outcome.result is None:
            failure = {"format": FORMAT, "cause": outcome.cause, "details": outcome.details}
            write_atomically(self._failure_path(outcome.trial), json.dumps(failure), sync=False)
        else:
            sync = outcome.seconds > _SYNC_AFTER_SECONDS
            write_atomically(self._result_path(outcome.trial), outcome.result, sync)

    def result(self, trial: str, items: bool = True) -> dict[str, Any] | None:
        """A trial's result in today's format; without `items`, the part that is quick to read."""
        result = self._read(self._result_path(trial), _whole if items else _without_items)
        if not result or result["trial"] != trial:
            return None
        return format1.upgraded_result(result) if result["format"] == 1 else result

    def has(self, trial: str) -> bool:
        return self.result(trial, items=False) is not None

    def has_results(self) -> bool:
        return any(self.root.glob("trials/*/*.json.gz"))

    def stored_at(self, trial: str) -> float:
        return self._result_path(trial).stat().st_mtime

    def forget_result(self, trial: str) -> None:
        self._result_path(trial).unlink(missing_ok=True)

    def failures(self) -> dict[str, str]:
        """Trial → the cause of its last failure."""
        read = ((path.stem, self._read(path)) for path in self.root.glob("failures/*.json"))
        return {trial: failure["cause"] for trial, failure in read if failure}

    def forget_failure(self, trial: str) -> None:
        self._failure_path(trial).unlink(missing_ok=True)

    def claim(self, job: str, trials: list[str]) -> None:
        """Record the ids of the trials and searches that a cluster job was given."""
        content = json.dumps({"format": FORMAT, "trials": trials})
        write_atomically(self.root / "jobs" / f"{job}.json", content)

    def claims(self) -> dict[str, list[str]]:
        read = ((path.stem, self._read(path)) for path in self.root.glob("jobs/*.json"))
        return {job: claim["trials"] for job, claim in read if claim}

    def locked(
        self, purpose: str, waiting: Callable[[str], None] = lambda _: None
    ) -> AbstractContextManager[None]:
        """Take turns with other processes."""
        return locks.locked(self.root / f"{purpose}.lock", waiting)

    def is_locked(self, purpose: str) -> bool:
        return locks.is_locked(self.root / f"{purpose}.lock")

    def _result_path(self, trial: str) -> Path:
        return self.root / f"trials/{trial[:2]}/{trial}.json.gz"

    def _failure_path(self, trial: str) -> Path:
        return self.root / f"failures/{trial}.json"

    def _read(self, path: Path, unpack: Callable[[bytes], bytes] = bytes) -> dict[str, Any] | None:
        """A stored file's contents, or None if it is absent or damaged."""
        try:
            content = json.loads(unpack(path.read_bytes()))
        except _UNREADABLE:
            return None
        if not isinstance(content, dict) or not isinstance(content.get("format"), int):
            return None
        if content["format"] > FORMAT:
            raise InputError(
                f"{self.folder} was written by a later wuglab ({content.get('wuglab', 'unknown')}) "
                f"in store format {content['format']}. This is wuglab {__version__}, which reads "
                f"formats up to {FORMAT}. Upgrade it; nothing was changed."
            )
        return content
