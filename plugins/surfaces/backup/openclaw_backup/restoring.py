"""Unpacks and checks a backup beside what is there, and only then swaps the two."""

import fcntl
import os
import posixpath
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import apsw

from openclaw import Config, ConfigError, OpenClawError
from openclaw.kit.places import real_path

from . import archive, databases
from .archive import Manifest
from .contents import CONFIG, DOWNLOADS, DUMP, LOCK, SET_ASIDE, STORE, WORKERS

STAYING = {*DOWNLOADS, LOCK, SET_ASIDE, WORKERS, "python/logs"}
EMPTIED = ("python", "python/gateway")
"""Folders that stay, while all else in them goes: it belongs with the store that is replaced."""


@dataclass
class Restored:
    manifest: Manifest
    set_aside: Path | None = None
    notes: list[str] = field(default_factory=list)


def restore(file: Path, state: Path, environ: dict[str, str]) -> Restored:
    for folder in (state, state / "python", state / "python/gateway", state / SET_ASIDE):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _alone_in(state), tempfile.TemporaryDirectory(".new", "", state / SET_ASIDE) as staged:
        restored = Restored(archive.read(file, Path(staged)))
        _prepare(restored, Path(staged), state)
        os.sync()
        aside = Path(tempfile.mkdtemp("", time.strftime("%Y%m%d-%H%M%S-"), state / SET_ASIDE))
        moves = [*_moves(Path(staged), state, aside, "", merge=restored.manifest.only_config)]
        restored.notes += [
            f"{old} was a link to {old.readlink()}, which is untouched and no longer in use."
            for old, new in moves
            if new.is_relative_to(aside) and old.is_symlink()
            if not real_path(old).is_relative_to(real_path(state))
        ]
        _move_all_or_none(moves)
        if any(aside.iterdir()):
            restored.set_aside = aside
        else:
            aside.rmdir()
        _repoint(restored, state, environ)
        os.sync()
    return restored


@contextmanager
def _alone_in(state: Path) -> Iterator[None]:
    """While it holds the gateway's lock, none can start."""
    with ExitStack() as held:
        for lock in (state / LOCK, *(state / WORKERS).glob("*")):
            held.callback(os.close, descriptor := os.open(lock, os.O_CREAT | os.O_RDWR, 0o600))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                who = "A gateway" if lock == state / LOCK else "A chat or a command"
                raise OpenClawError(
                    f"{who} is running on {state}. Stop it first, or give another --target."
                ) from None
        yield


def _prepare(restored: Restored, staged: Path, state: Path) -> None:
    manifest, notes = restored.manifest, restored.notes
    if (staged / STORE).is_file():
        try:
            turns, parts = databases.make_safe(staged / STORE, manifest.state_dir, state)
        except apsw.Error as error:
            raise OpenClawError(
                f"The backup's store cannot be used ({error}), so nothing was changed. "
                "Check the free space, or use another backup."
            ) from error
        if turns:
            notes.append(f"Unfinished turns are stopped: {turns}. See: openclaw trace --list")
        if parts:
            notes.append(f"Unsent messages are held back: {parts}. See: openclaw outbox")
    if (staged / DUMP).is_file():
        databases.make_dump_safe(staged / DUMP)
        notes.append(
            "PostgreSQL is untouched. Load the conversations into an empty database, and name it "
            "in plugins.entries.postgres.config.url: "
            f"psql -1 -v ON_ERROR_STOP=1 -f {shlex.quote(str(state / DUMP))} URL"
        )
    elif manifest.store != "sqlite" and not manifest.only_config:
        notes.append(f"The conversations are in {manifest.store}, and were not in this backup.")
    for name, item in manifest.items.items():  # last, so that nothing is written through one
        if item.kind == "link" and _stays_inside(name, item.target):
            (staged / name).symlink_to(item.target)
        elif item.kind == "link":
            notes.append(f"The link {name} is not made, since it leads outside: {item.target}")


def _stays_inside(name: str, target: str) -> bool:
    """`..` may come only first. After another link, it could lead anywhere."""
    is_plain = target == posixpath.normpath(target) and not target.startswith("/")
    is_ours = name in (*EMPTIED, CONFIG) or "\0" in target
    return is_plain and not is_ours and target.split("/").count("..") <= name.count("/")


def _moves(
    staged: Path, state: Path, aside: Path, folder: str, *, merge: bool
) -> Iterator[tuple[Path, Path]]:
    children = {path.name for path in (staged / folder).glob("*")}
    if not merge and folder:
        children |= {path.name for path in (state / folder).glob("*")}
    elif not merge:
        children.add("python")
    for name in sorted({posixpath.join(folder, child) for child in children} - STAYING):
        new, old = staged / name, state / name
        merged = merge and new.is_dir() and old.is_dir() and not old.is_symlink()
        if name in EMPTIED or merged or os.path.ismount(old):  # a volume cannot be moved
            yield from _moves(staged, state, aside, name, merge=merge)
            continue
        if os.path.lexists(old):
            yield old, aside / name
        if os.path.lexists(new):
            yield new, old


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.move(source, target)
            undo.callback(shutil.move, target, source)
        undo.pop_all()


def _repoint(restored: Restored, state: Path, environ: dict[str, str]) -> None:
    """Have the config name the restored files, wherever they were before."""
    here = {"OPENCLAW_STATE_DIR": str(state), "OPENCLAW_CONFIG_PATH": str(state / CONFIG)}
    try:
        config = Config(environ | here)
    except ConfigError as error:
        restored.notes.append(f"The config needs mending: {error}")
        return
    for path, name in restored.manifest.settings:
        keys, shown = tuple(path), ".".join(path)
        old = config.get(keys)
        try:
            if isinstance(old, str) and real_path(config.resolve_path(old)) == real_path(
                state / name
            ):
                continue
        except ConfigError:
            pass  # it names a variable that is not set here
        try:
            config = config.edit({keys: name})
            restored.notes.append(f"{shown} was {old}, and is now {state / name}")
        except ConfigError as error:
            restored.notes.append(f"Set {shown} to {state / name} by hand. {error}")
