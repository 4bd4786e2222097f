"""Where a skill comes from, and getting it from there."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pydantic
import trio

from openclaw import Config, OpenClawError
from openclaw.files import expand_home

from . import git
from .clawhub import SLUG, ClawHub
from .package import MOST_BYTES, Package, from_folder, from_zip


@pydantic.dataclasses.dataclass(frozen=True)  # checked, since it is read back from a file
class Source:
    kind: Literal["folder", "git", "clawhub"]
    address: str
    version: str | None = None
    registry: str | None = None

    def __str__(self) -> str:
        address = re.sub(r"(?<=://)[^/]*:[^/]*@|(?<=https://)[^/]*@", "", self.address)
        return f"{address} on {self.registry}" if self.kind == "clawhub" else address


@dataclass(frozen=True)
class Download:
    source: Source
    package: Package
    name: str
    """For its folder, if the skill gives itself none."""
    version: str = ""
    suspicious: bool = False


def recognise(config: Config, text: str, version: str | None, *, local: bool) -> Source:
    """A folder of that name here wins over a skill on ClawHub, unless `clawhub:` comes first."""
    if git.ADDRESS.match(text):
        return Source("git", text, version)
    path = expand_home(text)
    if local and text and os.path.lexists(path):
        if version:
            raise OpenClawError("A folder has no versions. Leave --version out.")
        path = path.parent if path.name.lower() == "skill.md" else path
        return Source("folder", str(path.resolve()))
    slug, _, pinned = text.removeprefix("clawhub:").partition("@")
    if not SLUG.fullmatch(slug):
        kinds = "a folder that exists, a git URL" if local else "an https git URL"
        raise OpenClawError(f"{text!r} names no skill. Give {kinds} or a name on ClawHub.")
    return Source("clawhub", slug, version or pinned or None, ClawHub(config).url)


async def download(config: Config, source: Source, git_settings: Sequence[str] = ()) -> Download:
    if source.kind == "clawhub":
        hub = ClawHub(config, source.registry)
        package, version, suspicious = await hub.fetch(source.address, source.version)
        return Download(source, package, source.address, version, suspicious)
    if source.kind == "git":
        location = git.Location.parse(source.address, source.version)
        package, commit = await git.fetch(config, location, git_settings)
        return Download(source, package, location.name, commit)
    path = Path(source.address)
    try:
        package = await trio.to_thread.run_sync(_from_disk, path)
    except OSError as error:
        raise OpenClawError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check the path and its mode."
        ) from error
    return Download(source, package, path.name.removesuffix(".zip"))


def _from_disk(path: Path) -> Package:
    if path.is_dir():
        return from_folder(path)
    if path.stat().st_size > MOST_BYTES or not path.is_file():
        raise OpenClawError(f"{path} is no folder and no small zip. Name the skill's folder.")
    return from_zip(path.read_bytes())


async def public_only(config: Config, source: Source) -> list[str]:
    """Settings for git that hold an address from the model to the rules of `web_fetch`."""
    from openclaw.kit.fetch import check

    url = git.Location.parse(source.address, None).url
    if not (plain := re.match(r"(https?)://([\w.-]+)(?::(\d+))?/", url, re.ASCII)):
        raise OpenClawError("Give an https git URL with no password, or a name on ClawHub.")
    addresses = await check(config, url, for_owner=True)
    settings = ["http.followRedirects=false", "credential.helper="]
    if proxy := config.settings("core").get("fetch", {}).get("proxy"):
        settings.append(f"http.proxy={proxy}")
    if addresses:
        port = plain[3] or {"http": 80, "https": 443}[plain[1]]
        pinned = ",".join(f"[{one}]" if ":" in one else one for one in addresses)
        settings.append(f"http.curloptResolve={plain[2]}:{port}:{pinned}")
    return settings
