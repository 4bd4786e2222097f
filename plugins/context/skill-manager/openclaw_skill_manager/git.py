"""Reads a skill out of a git repository with no checkout, and so with no hook or filter."""

import io
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio

from openclaw import Config, OpenClawError

from .package import Package, Packer

SECONDS, MOST_BYTES = 100, 300 * 2**20
ADDRESS = re.compile(r"git\+|(https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:")
_WEB_PAGE = re.compile(r"(?s)(https?://[^/]+/[^/]+/.+?)(?:/-)?/(?:tree|blob)/([^/]+)(?:/(.*))?")
_INERT = (
    "core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false",
    "fetch.recurseSubmodules=false",
)  # fmt: skip


class Location(NamedTuple):
    url: str
    ref: str
    subfolder: str

    @classmethod
    def parse(cls, text: str, ref: str | None) -> "Location":
        """`URL`, `URL#subfolder`, or the address of a folder's page on GitHub or GitLab."""
        url, _, subfolder = text.removeprefix("git+").partition("#")
        if page := _WEB_PAGE.fullmatch(url):
            url, ref = page[1], ref or page[2]
            subfolder = subfolder or re.sub(r"(^|/)SKILL\.md$", "", page[3] or "", flags=re.I)
        if not re.fullmatch(r"\w[\w./+-]*", ref := ref or "HEAD"):
            raise OpenClawError(f"{ref!r} names no version. Give a branch, a tag or a commit.")
        return cls(url, ref, subfolder.strip("/"))

    @property
    def name(self) -> str:
        return re.split("[/:]", self.subfolder or self.url.rstrip("/"))[-1].removesuffix(".git")


class Repository:
    def __init__(self, config: Config, folder: Path, settings: Sequence[str]) -> None:
        self._folder = folder
        options = [word for setting in (*_INERT, *settings) for word in ("-c", setting)]
        self._command = ["git", *options, "--literal-pathspecs", f"--git-dir={folder}"]
        self._env = _environment(config.child_env())

    async def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            done = await trio.run_process(
                [*self._command, *arguments],
                stdin=stdin,
                capture_stdout=True,
                capture_stderr=True,
                env=self._env,
                cwd=self._folder,
            )
        except FileNotFoundError:
            raise OpenClawError("The program git is missing. Install it.") from None
        except subprocess.CalledProcessError as error:
            lines = error.stderr.decode(errors="replace").splitlines() or ["no reason given"]
            cause = next((line for line in lines if line.startswith("fatal:")), lines[-1])
            cause = cause.removeprefix("fatal: ").rstrip(".")[:200]
            raise OpenClawError(
                f"git failed: {cause}. Check the address, the version and your access."
            ) from None
        return done.stdout

    async def download(self, location: Location) -> None:
        await self.run("init", "--bare", "--quiet", "--template=")
        await self.run("fetch", "-q", "--depth=1", "--no-tags", "--", location.url, location.ref)

    async def outgrow(self, scope: trio.CancelScope) -> None:
        """Cancels the scope once the download is too large."""
        while await trio.to_thread.run_sync(self._size) <= MOST_BYTES:  # noqa: ASYNC110
            await trio.sleep(0.5)
        scope.cancel()

    def _size(self) -> int:
        with suppress(OSError):  # git renames its files as it works
            return sum(file.stat().st_size for file in self._folder.rglob("*"))
        return 0

    async def package(self, subfolder: str) -> Package:
        top = f"{subfolder}/" if subfolder else ""
        listed = await self.run("ls-tree", "-r", "-l", "-z", "FETCH_HEAD", "--", top or ".")
        blobs = {}
        for row in filter(None, listed.decode(errors="surrogateescape").split("\0")):
            facts, _, path = row.partition("\t")
            mode, kind, object_id, size = facts.split()
            if kind == "blob":  # not a submodule
                blobs[path.removeprefix(top)] = int(mode, 8), object_id, int(size)
        if not blobs:
            raise OpenClawError(f'The repository has no files in "{top or "/"}". Check the folder.')
        _require_skill_at_top(list(blobs), top)
        packer = Packer()
        blobs = {name: blob for name, blob in blobs.items() if packer.admit(name, blob[2])}
        wanted = "".join(f"{object_id}\n" for _, object_id, _ in blobs.values())
        contents = io.BytesIO(await self.run("cat-file", "--batch", stdin=wanted.encode()))
        for name, (bits, _, length) in blobs.items():
            contents.readline()
            packer.add(name, contents.read(length + 1)[:length], bits)
        return await trio.to_thread.run_sync(packer.finish)


async def fetch(config: Config, location: Location, settings: Sequence[str]) -> tuple[Package, str]:
    """The files, and the commit that they are from."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        repository, failure = Repository(config, Path(folder), settings), None
        with trio.move_on_after(SECONDS) as limits:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(repository.outgrow, limits)
                try:
                    await repository.download(location)
                except OpenClawError as error:
                    failure = error
                nursery.cancel_scope.cancel()
        if failure:
            raise failure
        if limits.cancel_called:
            raise OpenClawError(
                f"The download took over {SECONDS} s or {MOST_BYTES >> 20} MB. "
                "Clone the repository yourself, and install from the skill's folder."
            )
        commit = await repository.run("rev-parse", "FETCH_HEAD^{commit}")
        return await repository.package(location.subfolder), commit.decode()[:12]


def _require_skill_at_top(names: list[str], top: str) -> None:
    folders = [name.rpartition("/")[0] for name in names if Path(name).name.lower() == "skill.md"]
    if folders and "" not in folders:
        some = ", ".join(repr(f"#{top}{folder}"[:60]) for folder in folders[:8])
        raise OpenClawError(f"Its skills are in subfolders. Add one to the address: {some}.")


def _environment(inherited: Mapping[str, str]) -> dict[str, str]:
    kept = ("GIT_SSH", "GIT_SSL", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")
    env = {k: v for k, v in inherited.items() if not k.startswith("GIT_") or k.startswith(kept)}
    return env | {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_TERMINAL_PROMPT": "0"}
