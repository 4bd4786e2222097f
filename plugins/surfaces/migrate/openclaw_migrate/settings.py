"""Brings the config from another folder, unless there is one here."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from openclaw import Config, ConfigError

from .original.shapes import a_text, an_object
from .report import AGAIN, Report

NAMES = ("openclaw.json", "clawdbot.json", "moltbot.json")


def config_in(folder: Path, file: Path | None = None) -> Config:
    file = file or next((folder / n for n in NAMES if (folder / n).exists()), folder / NAMES[0])
    return Config(
        {**os.environ, "OPENCLAW_STATE_DIR": str(folder), "OPENCLAW_CONFIG_PATH": str(file)}
    )


def inside(source: Path, path: Path) -> Path | None:
    """Where a path of the source's config is within that folder, which may have been moved."""
    if path.resolve().is_relative_to(source):
        return path.resolve().relative_to(source)
    for at, part in reversed([*enumerate(path.parts)]):
        was_state = part.startswith((".openclaw", ".clawdbot", ".moltbot"))
        if was_state and source.joinpath(*path.parts[at + 1 :]).exists():
            return Path(*path.parts[at + 1 :])
    return None


def copy_config(theirs: Config, ours: Config, scratch: Path, write: bool, report: Report) -> bool:
    """Whether theirs is, or in a dry run would be, the config here."""
    source, target = theirs.state_dir, ours.state_dir
    staged = _stage(theirs, target, scratch / "config", report)
    # The config last: once it is here, all that it needs is here too.
    files = {path: target / path.relative_to(scratch / "config") for path in staged}
    if theirs.path.exists():
        files[staged[-1]] = ours.path
    is_taken = ours.path.exists()
    for copy, place in files.items():
        if not os.path.lexists(place):
            if is_taken and theirs.path.exists() and copy.name != ".env":
                continue  # it belongs to a config that stays behind
            if write:
                place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                shutil.copyfile(copy, unfinished := _private(place))
                unfinished.replace(place)
            report.count("config", is_new=True)
        elif place.is_file() and place.read_bytes() == copy.read_bytes():
            report.count("config", is_new=False)
        else:
            remedy = f"Copy what you need by hand; or move {place} away, {AGAIN}"
            what = source / copy.relative_to(scratch / "config")
            report.leave(str(what), "There is a different one here.", remedy)
    return theirs.path.exists() and not is_taken


def _private(place: Path) -> Path:
    (unfinished := place.with_name(f".{place.name}.importing")).touch(mode=0o600)
    return unfinished


def _stage(theirs: Config, target: Path, folder: Path, report: Report) -> list[Path]:
    """Copies of the config and the files that it names, with its paths made to lead here."""
    source, named = theirs.state_dir, []
    changes: dict[str | tuple[str, ...], str] = {}
    for keys, written in _paths(theirs):
        if (within := inside(source, theirs.resolve_path(written))) is not None:
            named += [source / within]
            if (Path(written).is_absolute() or written.startswith("~")) and written != str(
                target / within
            ):
                changes[keys] = str(target / within)
    included = [file for file in theirs.files[1:] if file.is_relative_to(source)]
    copies = []
    for file in dict.fromkeys([source / ".env", *named, *included, theirs.path]):
        if file.is_file():
            (copy := folder / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            copies.append(Path(shutil.copyfile(file, copy)))
    if changes:
        if len(included) < len(theirs.files) - 1:  # an edit might land in that file
            raise ConfigError(
                f"{theirs.path} includes a file from outside its folder. Move that in, {AGAIN}"
            )
        config_in(folder, copies[-1]).edit(changes)
        report.note(f"Paths in the config that led into {source} lead into {target} in its copy.")
    return copies


def _paths(config: Config) -> Iterator[tuple[tuple[str, ...], str]]:
    """The settings that name a workspace, a log or a file of secrets."""
    found: list[tuple[str, ...]] = [("agents", "defaults", "workspace"), ("logging", "file")]
    found += [("agents", "entries", agent, "workspace") for agent in config.agents]
    found += [("gateway", "tls", key) for key in ("certPath", "keyPath")]
    providers = an_object(config.get("secrets.providers"))
    found += [("secrets", "providers", name, "path") for name in providers]
    for channel, section in an_object(config.get("channels")).items():
        accounts = an_object(an_object(section).get("accounts"))
        for at in [
            ("channels", channel),
            *(("channels", channel, "accounts", a) for a in accounts),
        ]:
            found += [(*at, key) for key in an_object(config.get(at)) if key.endswith("File")]
    for keys in found:
        if (written := a_text(config.get(keys))) and "${" not in written:
            yield keys, written
