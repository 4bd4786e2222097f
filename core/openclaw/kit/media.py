"""From a path or URL to an `Attachment`. A refusal is an `OpenClawError` that names the file."""

import fcntl
import ipaddress
import mimetypes
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import trio

from openclaw import Attachment, Chat, Config, Host, OpenClawError, Turn
from openclaw.kit.chats import is_private

__all__ = ["attach", "attach_as_owner"]

KEPT_SECONDS = 14 * 24 * 3600
MEGABYTE = 1024 * 1024
_PUBLIC_NAME = re.compile(r"([\w-]+\.)+([^\W\d_]{2,}|xn--[\w-]+)")
_PRIVATE_ENDINGS = (
    ".arpa", ".corp", ".home", ".internal", ".intranet", ".invalid", ".lan", ".local",
    ".localdomain", ".localhost", ".onion", ".private", ".test",
)  # fmt: skip
# Python knows these only where the system has a table of types.
_TYPES = {
    ".flac": "audio/flac", ".m4a": "audio/mp4", ".md": "text/markdown", ".oga": "audio/ogg",
    ".ogg": "audio/ogg", ".opus": "audio/ogg", ".webp": "image/webp",
}  # fmt: skip
_Check = Callable[[Path, Path, os.stat_result], None]


class _Refusal(Exception):
    pass


async def attach(host: Host, turn: Turn, source: str, chat: Chat | None = None) -> Attachment:
    """What a model named, with its turn's rights. A relative path starts at the workspace.

    Give `chat` when it goes elsewhere than the turn's answer, since each account has its size cap.
    """

    def locate(path: str) -> Path:
        if not is_private(turn):
            raise _Refusal("files on this computer are sent only in the owner's direct chats")
        return turn.workspace / _at_home(host.config, path)

    def check(named: Path, opened: Path, facts: os.stat_result) -> None:
        _check_place(host.config, turn, named, opened, facts)

    chat = chat or turn.message.options.deliver_to or turn.message.chat
    return await _attach(host, source, chat, locate, check)


async def attach_as_owner(host: Host, source: str, chat: Chat | None = None) -> Attachment:
    """What the owner typed in a terminal: any file, starting at the current folder."""
    return await _attach(host, source, chat, lambda path: _at_home(host.config, path), None)


async def _attach(
    host: Host, source: str, chat: Chat | None, locate: Callable[[str], Path], check: _Check | None
) -> Attachment:
    config, source = host.config, source.strip()
    account = config.for_account(chat.channel, chat.account) if chat else {}
    megabytes = account.get("mediaMaxMb") or config.get("agents.defaults.mediaMaxMb", 20)

    def work() -> Attachment:
        if source.lower().startswith("file://"):
            path = locate(unquote(source[len("file://") :]).removeprefix("localhost"))
        elif re.match(r"[a-z][a-z\d+.-]*://|data:", source, re.I):
            return _by_address(config, source)
        else:
            path = locate(source)
        copies = config.data_dir("media", "outbound")
        _remove_older(copies, host.now() - KEPT_SECONDS)
        return _copy(path, copies, megabytes, check)

    try:
        return await trio.to_thread.run_sync(work, abandon_on_cancel=True)
    except FileNotFoundError:
        cause = "there is no such file. Check the path"
    except OSError as error:
        cause = (
            f"{(error.strerror or str(error)).lower()}. Check its permissions and the free space"
        )
    except ValueError:
        cause = "that is neither a path nor a URL. Check how it is written"
    except _Refusal as refusal:
        cause = str(refusal)
    shown = source if len(source) <= 200 else f"{source[:200]}…"
    raise OpenClawError(f"Could not attach `{shown}`: {cause}.")


def _at_home(config: Config, path: str) -> Path:
    return config.home / path[2:] if path.startswith("~/") else Path(path)


def _media_type(name: str) -> str:
    guessed, packed = mimetypes.guess_type(f"/{name}")
    known = _TYPES.get(Path(name).suffix.lower()) or (None if packed else guessed)
    return known or "application/octet-stream"


def _by_address(config: Config, url: str) -> Attachment:
    """The platform fetches it; we never do."""
    parts = urlsplit(url)
    plain = parts.scheme == "https" and "@" not in parts.netloc and not re.search(r"[\s\\]", url)
    if not (plain and _looks_public(parts.hostname or "")):
        raise _Refusal(
            "only public https addresses are passed on. Save it as a file, and send that"
        )
    if config.redact(unquote(url)) != unquote(url):
        raise _Refusal("its address holds a secret. Save it as a file, and send that")
    name = PurePosixPath(unquote(parts.path)).name
    return Attachment(name=name, media_type=_media_type(name), url=url)


def _looks_public(hostname: str) -> bool:
    name = hostname.encode("idna").decode().rstrip(".")
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return bool(_PUBLIC_NAME.fullmatch(name)) and not name.endswith(_PRIVATE_ENDINGS)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_global and not address.is_multicast


def _check_place(
    config: Config, turn: Turn, named: Path, opened: Path, facts: os.stat_result
) -> None:
    own = config.get(("agents", "entries", turn.agent, "tools", "fs", "workspaceOnly"))
    confined = config.get("tools.fs.workspaceOnly") if own is None else own
    if confined and not any(_same(folder, turn.workspace) for folder in opened.parents):
        raise _Refusal("tools.fs.workspaceOnly is set. Put it in the workspace")
    open_folders = (turn.workspace, config.data_dir("media"))
    if (
        opened.is_relative_to("/proc")  # it has our environment
        or _same(opened, config.path)
        or any(_is_state(path, config.state_dir, open_folders) for path in (named, opened))
        or (facts.st_nlink > 1 and _has_name_in_state(facts, config.state_dir, open_folders))
    ):
        raise _Refusal("OpenClaw's own files may hold secrets, so they are never sent")


def _is_state(path: Path, state: Path, open_folders: tuple[Path, ...]) -> bool:
    """The nearest folder decides, since a workspace may be inside the state folder or around it."""
    for folder in path.parents:
        if _same(folder, state):
            return True
        if any(_same(folder, other) for other in open_folders):
            return False
    return False


def _has_name_in_state(facts: os.stat_result, state: Path, open_folders: tuple[Path, ...]) -> bool:
    for folder, below, names in os.walk(state):
        below[:] = [n for n in below if not any(_same(Path(folder, n), o) for o in open_folders)]
        for name in names:
            with suppress(FileNotFoundError):
                if os.path.samestat(Path(folder, name).lstat(), facts):
                    return True
    return False


def _same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _opened_path(descriptor: int) -> Path:
    """Asked of the system, as a link on the way may have changed since the file was opened."""
    if sys.platform == "darwin":
        return Path(
            os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
        )
    return Path(f"/proc/self/fd/{descriptor}").readlink()


def _copy(path: Path, copies: Path, megabytes: float, check: _Check | None) -> Attachment:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)  # a pipe would block
    try:
        if not stat.S_ISREG((facts := os.fstat(descriptor)).st_mode):
            raise _Refusal("it is not a regular file. Name one file, or an archive")
        if check:
            check(Path(os.path.normpath(path)), _opened_path(descriptor), facts)
        name = os.fsencode(path.name).decode(errors="replace")
        copy = Path(tempfile.mkdtemp(dir=copies)) / name
        try:
            size = _write(descriptor, copy, megabytes)
        except BaseException:
            shutil.rmtree(copy.parent)
            raise
    finally:
        os.close(descriptor)
    return Attachment(name=name, media_type=_media_type(name), size=size, path=copy)


def _write(descriptor: int, copy: Path, megabytes: float) -> int:
    copy.touch(mode=0o600)
    with copy.open("wb") as file:
        while chunk := os.read(descriptor, MEGABYTE):
            if file.tell() + len(chunk) > megabytes * MEGABYTE:
                raise _Refusal(
                    f"it is larger than {megabytes:g} MB. Shrink it, or raise mediaMaxMb"
                )
            file.write(chunk)
        if not file.tell():
            raise _Refusal("it is empty. Check what wrote it")
        file.flush()
        os.fsync(file.fileno())
        return file.tell()


def _remove_older(copies: Path, before: float) -> None:
    for folder in copies.iterdir():
        with suppress(OSError):  # another process may be doing the same
            if folder.stat().st_mtime < before:
                shutil.rmtree(folder)
