"""`plugins install` and `uninstall`. An install that fails changes nothing."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import click

from openclaw import Config, OpenClawError
from openclaw.cli import json_option, load_config, show
from openclaw.files import expand_home
from openclaw.kit.plugins import find_plugin, load_faults, notes_on_adding, notes_on_removing

_ARCHIVES = (".whl", ".tar.gz", ".zip")


@click.command()
@click.argument("source")
@click.option("-l", "--link", is_flag=True, help="Use a file or folder in place, to work on it.")
@click.option("--force", is_flag=True, help="Replace what is installed under that name.")
@json_option
def install(source: str, link: bool, force: bool) -> None:
    """Install from a .py file, a folder, a wheel, a git URL or a package name.

    A plugin runs with all your rights: install only what you trust.
    """
    config, path = load_config(), Path(os.path.normpath(expand_home(source).absolute()))
    project = any((path / name).is_file() for name in ("pyproject.toml", "setup.py"))
    loose = source and path.exists() and not project and not source.endswith(_ARCHIVES)
    try:
        if loose:
            names = _drop_in(config, path, link=link, force=force)
        else:
            wanted = str(path) if source and path.exists() else _requirement(source)
            if link and not project:
                raise OpenClawError(
                    "--link needs a .py file or a folder on this computer. "
                    "Check the path, or leave --link out."
                )
            names = _install_package(config, wanted, link=link, force=force)
    except OpenClawError as error:
        said = re.sub(r"(?<=://)[^/\s]+@", "", config.redact(str(error)))  # a URL may hold a token
        raise OpenClawError(f"{said} Nothing was changed.") from None
    config, notes = config.reread(), []
    for found in (find_plugin(config, name) for name in names):
        notes += notes_on_adding(config, found)
        notes += [f"{found.location} overrides {weaker}" for weaker in found.overrides]
    _report(names[0], f"Installed {', '.join(names)}.", notes)


@click.command()
@click.argument("name", metavar="ID")
@click.option("--force", is_flag=True, help="Even if another package needs it.")
@json_option
def uninstall(name: str, force: bool) -> None:
    """Remove a plugin, even a broken one. Its settings and data stay."""
    config = load_config()
    found = find_plugin(config, name)
    notes = _remove(config, name, force=force)
    config = config.reread()
    if weaker := next((other for other in config.plugins if other.id == name), None):
        notes.append(f"The {weaker.origin} copy takes its place.")
    else:
        slots = config.get("plugins.slots")
        holders = slots.items() if isinstance(slots, dict) else ()
        stale = [("plugins", "slots", slot) for slot, holder in holders if holder == name]
        if config.get(("plugins", "entries", name)) in ({"enabled": True}, {"enabled": False}):
            stale.append(("plugins", "entries", name))
        config = config.edit(dict.fromkeys(stale)) if stale else config
        notes += notes_on_removing(config, found)
    _report(name, f"Uninstalled {name}.", notes)


def _report(name: str, done: str, notes: list[str]) -> None:
    restart = "Restart a running gateway to be sure that it has this change."
    show({"ok": True, "id": name, "notes": notes}, "\n".join([done, *notes, restart]))


def _requirement(source: str) -> str:
    """What pip calls it."""
    if address := re.fullmatch(r"(git@[\w.-]+):(.+)", source):
        return f"git+ssh://{address[1]}/{address[2]}"
    if re.match(r"(https?|ssh|git|file)://", source):
        return source if source.partition("#")[0].endswith(_ARCHIVES) else f"git+{source}"
    if "://" not in source and re.search(r"^[./~]|^\w.*/|\.(py|whl|tar\.gz|zip)$", source):
        raise OpenClawError(f"{source} does not exist. Check the path.")
    return source


def _drop_in(config: Config, path: Path, *, link: bool, force: bool) -> list[str]:
    target = config.state_dir / "extensions" / path.name
    if path.parent.resolve() == target.parent.resolve():
        raise OpenClawError(f"{path} is installed already. See: openclaw plugins list.")
    if os.path.lexists(target) and not force:
        raise OpenClawError(f"{target} exists. Add --force to replace it.")
    names = _verify(config, path)
    with tempfile.TemporaryDirectory(dir=config.data_dir()) as folder:
        ready = Path(folder, path.name)
        if link:
            ready.symlink_to(path)
        elif path.is_dir():
            shutil.copytree(path, ready, ignore=shutil.ignore_patterns("__pycache__", ".git"))
        else:
            shutil.copyfile(path, ready)
        target.parent.mkdir(mode=0o700, exist_ok=True)
        _put_away(config, target)
        shutil.move(ready, target)
    return names


def _put_away(config: Config, path: Path) -> list[str]:
    """Take it out of extensions/ without deleting it: it may be the only copy."""
    if path.is_symlink():
        path.unlink()
    elif path.exists():
        kept = shutil.move(path, tempfile.mkdtemp(prefix="", dir=config.data_dir("uninstalled")))
        return [f"It was moved to {kept}"]
    return []


def _install_package(config: Config, source: str, *, link: bool, force: bool) -> list[str]:
    from .environment import Environment

    if sys.stderr.isatty():
        click.echo("Resolving, installing and trying it...", err=True)
    with Environment.open(config) as environment:
        package = environment.fetch(source, force=force)
        changes = environment.resolve(package, source, editable=link)
        # Requirements can be wrong, so when a library changes, the other plugins are tried too.
        upgrades = changes & environment.before.keys() - {package.key}
        before = load_faults(config) if upgrades else {}
        working = [name for name, fault in before.items() if not fault]
        with environment.undoing_on_failure(changes):
            environment.install(package, source, editable=link)
            names = _verify(config, package.name)
            for name, fault in load_faults(config).items() if upgrades else ():
                if fault and name in working:
                    changed = ", ".join(sorted(upgrades))
                    raise OpenClawError(f'It changes {changed}, which breaks "{name}": {fault}.')
    return names


def _verify(config: Config, target: Path | str) -> list[str]:
    faults = load_faults(config, target)
    for name, fault in faults.items():
        if fault:
            raise OpenClawError(f'"{name}" does not load: {fault}. Mend it, or tell its author.')
    if not faults:
        raise OpenClawError(f"{target} did not land in {sys.prefix}. Check pip's or uv's settings.")
    return list(faults)


def _remove(config: Config, name: str, *, force: bool) -> list[str]:
    found = find_plugin(config, name)
    if found.distribution:
        from .environment import Environment

        with Environment.open(config) as environment:
            environment.uninstall(found.distribution, force=force)
        others = [f.id for f in config.plugins if f.distribution == found.distribution]
        return [f'"{other}" was in the same package.' for other in others if other != name]
    if found.origin == "extensions" and found.root:
        return _put_away(config, found.root)
    paths = config.get("plugins.load.paths") if found.origin == "path" else ()
    for index, entry in enumerate(paths):
        if config.resolve_path(entry) == found.root:
            config.edit({f"plugins.load.paths.{index}": None})
            return [f"It is no longer in plugins.load.paths; {found.root} is untouched."]
    place = "with OpenClaw" if found.origin == "bundled" else f"from {found.root}"
    raise OpenClawError(
        f'"{found.id}" comes {place} and stays there. Run: openclaw plugins disable {found.id}'
    )
