"""The running Python environment, changed through pip or uv, with a way back."""

import fcntl
import importlib.util
import json
import logging
import os
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from importlib_metadata import Distribution, MetadataPathFinder, distributions
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from openclaw import Config, OpenClawError

log = logging.getLogger("openclaw")
CORE = "openclaw-gateway"
ENTRY_POINT_GROUP = "openclaw.plugins"


class Package(NamedTuple):
    name: str
    key: str
    """The name as an index compares it."""
    version: str


class _ToolFailed(OpenClawError):
    def __init__(self, tool: str, gist: str) -> None:
        super().__init__(f"{tool} failed: {gist}. OPENCLAW_DEBUG=1 shows all that it said.")
        self.gist = gist


class Environment:
    def __init__(self, config: Config, scratch: Path) -> None:
        self._scratch, self._site = scratch, Path(sysconfig.get_path("purelib"))
        self._uv = None if importlib.util.find_spec("pip") else _find_uv()
        self.before = _installed()
        # Whatever an index offers under one of these names is somebody else's.
        self._reserved = {"openclaw", CORE}
        for found in config.plugins:
            if any(copy.startswith("bundled") for copy in (found.origin, *found.overrides)):
                self._reserved.add(canonicalize_name(f"openclaw-plugin-{found.id}"))

    @classmethod
    @contextmanager
    def open(cls, config: Config) -> Iterator[Self]:
        """One process at a time."""
        lock = os.open(sys.prefix, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with tempfile.TemporaryDirectory() as scratch:
                yield cls(config, Path(scratch))
        finally:
            os.close(lock)

    def fetch(self, source: str, *, force: bool) -> Package:
        """Put it alone into a scratch folder, and refuse what can be refused from there."""
        if not re.match(r"/|[\w+]+://", source):
            try:
                wanted = Requirement(source)
            except InvalidRequirement:
                raise OpenClawError(
                    f'"{source}" is not a path, a git URL or the name of a Python package. '
                    "The original's npm plugins do not run here."
                ) from None
            if not wanted.url:
                self._refuse_reserved({canonicalize_name(wanted.name)})
        stage = self._scratch / "stage"
        self._run("install", "--no-deps", "--target", str(stage), source)
        staged = next(iter(distributions(path=[str(stage)])))
        name, key = staged.name, canonicalize_name(staged.name)
        self._refuse_reserved({key} & {"openclaw", CORE})
        if not staged.entry_points.select(group=ENTRY_POINT_GROUP):
            raise OpenClawError(
                f"{name} is not a plugin: it has no entry point in {ENTRY_POINT_GROUP}."
            )
        if (old := self.before.get(key)) and not force:
            raise OpenClawError(f"{name} {old.version} is installed. Add --force to replace it.")
        replaceable = set(_files(old)) if old else set()
        for file in (f for f in staged.files or () if f.suffix != ".pyc" and ".." not in f.parts):
            taken = (self._site / file).exists() and self._site / file not in replaceable
            if taken or file.parts[0] == "openclaw":
                raise OpenClawError(f"{name} would overwrite another package's {file}.")
        return Package(name, key, staged.version)

    def resolve(self, package: Package, source: str, *, editable: bool) -> set[str]:
        """The distributions that installing it would add or change."""
        needs = [(who, need) for who, need in self._needs() if who != package.key]
        limits = {f"{need.name}{need.specifier}" for _, need in needs if need.specifier}
        limits.add(f"{package.key}=={package.version}")
        for name in self._reserved - {package.key}:
            here = name != "openclaw" and self.before.get(name)
            limits.add(f"{name}=={here.version}" if here else f"{name}<0")
        (self._scratch / "limits.txt").write_text("\n".join(sorted(limits)), "utf-8")
        try:
            plan = self._install(
                source, editable, "--dry-run", *([] if self._uv else ["--report", "plan.json"])
            )
        except _ToolFailed as error:
            self._refuse_reserved(re.findall(r"(?<![\w-])([\w-]+)<0\b(?!\.\d)", error.gist))
            named = {canonicalize_name(word) for word in re.findall(r"\w[\w.-]*", error.gist)}
            rivals = [
                f"{who} needs {need.name}{need.specifier}"
                for who, need in sorted(needs, key=lambda pair: "openclaw" not in pair[0])
                if need.specifier and canonicalize_name(need.name) in named
            ]
            if not (rivals and re.search("depends? on", error.gist)):
                raise
            wish = re.split(r" The user requested|\. And because you require", error.gist)[0]
            raise OpenClawError(
                f"It conflicts with what is installed: {wish}; here, "
                f"{' and '.join(rivals[:3])}. Try another version of the plugin."
            ) from None
        if self._uv:
            names = re.findall(r"^ [-+~] ([\w.-]+)", plan, re.M)
        else:
            report = json.loads((self._scratch / "plan.json").read_bytes())
            names = [item["metadata"]["name"] for item in report["install"]]
        changes: set[str] = {package.key, *map(canonicalize_name, names)}
        self._refuse_reserved(changes - {package.key})
        return changes

    def install(self, package: Package, source: str, *, editable: bool) -> None:
        if package.key in self.before:  # or the same version would count as satisfied
            self._run("uninstall", package.key)
        self._install(source, editable)
        site.addsitedir(str(self._site))  # a link is a .pth file, which this process has not read
        importlib.invalidate_caches()

    def uninstall(self, name: str, *, force: bool) -> None:
        key = canonicalize_name(name)
        users = {who for who, need in self._needs() if canonicalize_name(need.name) == key}
        if users and not force:
            raise OpenClawError(f"{min(users)} needs {name}. Uninstall that first, or add --force.")
        self._run("uninstall", key)
        if key in _installed():
            where = self.before[key].locate_file("")
            raise OpenClawError(f"{name} is in {where}, not in this environment. Remove it there.")

    @contextmanager
    def undoing_on_failure(self, changes: set[str]) -> Iterator[None]:
        """Keeps copies of what may be replaced, since an index may no longer have it."""
        records = {key: found.read_text("RECORD") for key, found in self.before.items()}
        entries, copies = set(self._site.iterdir()), dict[Path, Path]()
        for key in changes & self.before.keys():
            for file in filter(Path.exists, _files(self.before[key])):
                copies[file] = self._scratch / f"copy-{len(copies)}"
                shutil.copy2(file, copies[file])
        try:
            yield
        except BaseException:
            now = _installed()
            new = [k for k in changes & now.keys() if now[k].read_text("RECORD") != records.get(k)]
            for file in [file for key in new for file in _files(now[key])]:
                file.unlink(missing_ok=True)
                shutil.rmtree(file.parent / "__pycache__", ignore_errors=True)
                with suppress(OSError):  # an empty folder would still import
                    os.removedirs(file.parent)
            for entry in set(self._site.iterdir()) - entries:  # also what was cut short
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            for file, copy in copies.items():
                if not file.exists():
                    file.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(copy, file)
            raise

    def _needs(self) -> Iterator[tuple[str, Requirement]]:
        """Each requirement that is met today, and whose it is. Our own extras count."""
        for who, distribution in self.before.items():
            for text in distribution.requires or ():
                with suppress(InvalidRequirement):
                    need = Requirement(text)
                    applies = who == CORE or not need.marker or need.marker.evaluate({"extra": ""})
                    met = self.before.get(canonicalize_name(need.name))
                    if applies and met and need.specifier.contains(met.version, prereleases=True):
                        yield who, need

    def _refuse_reserved(self, names: Iterable[str]) -> None:
        for name in sorted(self._reserved.intersection(names)):
            raise OpenClawError(
                f'The package "{name}" on an index is a stranger\'s: nothing of this project is '
                "published there. A plugin must not depend on it, and ours install from a folder."
            )

    def _install(self, source: str, editable: bool, *options: str) -> str:
        return self._run("install", "-c", "limits.txt", *options, *["-e"] * editable, source)

    def _run(self, verb: str, *arguments: str) -> str:
        if self._uv:
            command = [self._uv, "pip", verb, "--python", sys.executable, "--color", "never"]
        else:
            quiet = ["--no-input", "--no-color", "--disable-pip-version-check"]
            command = [
                sys.executable,
                "-P",
                "-m",
                "pip",
                verb,
                *quiet,
                *["-y"] * (verb == "uninstall"),
            ]
        # Not in the current folder, where uv would read settings that an agent could write.
        done = subprocess.run(
            [*command, *arguments], cwd=self._scratch, stdin=subprocess.DEVNULL, text=True,
            errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        log.debug("%s", done.stdout)
        if done.returncode:
            raise _ToolFailed("uv" if self._uv else "pip", _gist(done.stdout))
        return done.stdout


def _find_uv() -> str:
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path(), str(Path.home() / ".local/bin")]
    if uv := shutil.which("uv", path=os.pathsep.join(folders)):
        return uv
    raise OpenClawError(f"There is neither pip nor uv. Run: {sys.executable} -m ensurepip.")


def _installed() -> dict[str, Distribution]:
    MetadataPathFinder.invalidate_caches()
    found: dict[str, Distribution] = {}
    for distribution in distributions():
        if distribution.read_text("METADATA") or distribution.read_text("PKG-INFO"):
            found.setdefault(canonicalize_name(distribution.name), distribution)
    return found


def _files(distribution: Distribution) -> list[Path]:
    return [Path(os.path.normpath(str(file.locate()))) for file in distribution.files or ()]


def _gist(output: str) -> str:
    """The telling part of what pip or uv printed."""
    for pattern in (
        r"The conflict is caused by:\n(.+?)\n\s*\n",
        r"\A.*^[ \t]*([\w.]+(?:Error|Exception): [^\n]+)",
        r"^[ \t]*(fatal: [^\n]+)",
        r"^[ \t]*(?:ERROR:|error:|×) (.+)",
    ):
        if found := re.search(pattern, output, re.M | re.S):
            output = found[1]
            break
    return " ".join(re.sub(r"[│├╰─▶]|ERROR:", " ", output).split())[:600].rstrip(".")
