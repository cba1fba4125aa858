"""Writing files: whole or not at all, and never over a user's own."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from wuglab.core.errors import InputError

_ANY_CONTENT = "*"


class Output:
    """The files that one job writes in a folder: the only ones that it may replace or remove.

    `FOLDER/.wuglab/JOB.json` lists them with digests of their contents, so a file that someone
    has edited since is theirs. So is any of the job's `inputs`, whoever wrote it. Files are
    listed before they are written, and a job that was interrupted therefore knows its own.
    """

    def __init__(self, folder: str | os.PathLike[str], job: str, inputs: Iterable[object] = ()):
        """Those of the `inputs` that are not paths, such as tables in memory, are passed over."""
        self.folder = Path(folder)
        self._list = self.folder / ".wuglab" / f"{job}.json"
        self._inputs = [Path(path) for path in inputs if isinstance(path, str | os.PathLike)]
        try:
            self._listed: dict[str, list[str]] = dict(json.loads(self._list.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            self._listed = {}

    def owns(self, name: str) -> bool:
        """Whether a file is here as the job wrote it."""
        path, digests = self.folder / name, self._listed.get(name, ())
        if not digests or not path.exists() or self._is_input(path):
            return False
        return _ANY_CONTENT in digests or file_digest(path) in digests

    def adopt(self, names: Iterable[str]) -> None:
        """Treat these files as the job's own, if the folder has no list yet, as in wuglab 0.1."""
        if not self._list.exists():
            self._listed |= {name: [file_digest(self.folder / name)] for name in names}

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing these files would cost the user one of theirs."""
        for name in names:
            path = self.folder / name
            if blocked := next((parent for parent in path.parents if parent.is_file()), None):
                raise InputError(f"{blocked} is a file, but the results need a folder.")
            if not os.path.lexists(path) or self.owns(name):
                continue
            if self._is_input(path):
                whose = "is an input of this command"
            elif name in self._listed:
                whose = "has been changed since wuglab wrote it"
            else:
                whose = "was not written by this command"
            raise InputError(f"{path} {whose}, and would be lost. Use another folder, or move it.")

    def reserve(self, names: Iterable[str]) -> None:
        """Claim some names for work in progress. The job may then write them as it likes."""
        self.check(names := list(names))
        self._record(self._listed | {name: [_ANY_CONTENT] for name in names})

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Write these files, in order, in place of all that the job wrote before."""
        contents = {n: c.encode() if isinstance(c, str) else c for n, c in files.items()}
        fresh = {name: [hashlib.sha256(content).hexdigest()] for name, content in contents.items()}
        changed = [name for name in fresh if [file_digest(self.folder / name)] != fresh[name]]
        self.check(changed)
        stale = [name for name in self._listed if name not in fresh and self.owns(name)]
        # Someone's file that is just what the job would write is left alone, and stays theirs.
        own = {*changed, *(name for name in fresh if self._lists(name, fresh[name][0]))}
        self._record(self._listed | {n: self._listed.get(n, []) + fresh[n] for n in changed})
        for name in stale:
            with _unless_in_use(self.folder / name):
                (self.folder / name).unlink()
        for name in changed:
            write_atomically(self.folder / name, contents[name])
        self._record({name: digests for name, digests in fresh.items() if name in own})

    def _lists(self, name: str, digest: str) -> bool:
        return not {digest, _ANY_CONTENT}.isdisjoint(self._listed.get(name, ()))

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(each.exists() and path.samefile(each) for each in self._inputs)

    def _record(self, listed: dict[str, list[str]]) -> None:
        if listed != self._listed or (listed and not self._list.exists()):
            write_atomically(self._list, json.dumps(listed, indent=1))
        self._listed = listed


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, or nothing if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, content: str | bytes, sync: bool = True) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one whole.

    Without `sync` it is much quicker, but a power cut soon after may leave the file short.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        with _unless_in_use(path):
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _unless_in_use(path: Path) -> Iterator[None]:
    """Explain "access denied", which on Windows usually means that the file is open."""
    try:
        yield
    except PermissionError:
        raise InputError(
            f"{path} cannot be replaced. If a program such as Excel has it open, close it and "
            "give the command again."
        ) from None
