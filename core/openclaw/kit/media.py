"""Files on their way in and out. A refusal is an `OpenClawError` that names the file."""

import mimetypes
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import trio

from openclaw import Attachment, Chat, Config, Host, OpenClawError, Turn
from openclaw.kit.addresses import looks_public
from openclaw.kit.reach import OutOfReach, Reach

__all__ = ["LARGEST_IMAGE", "attach", "attach_as_owner", "image_type"]

MEGABYTE = 1024 * 1024
LARGEST_IMAGE = 3_750_000
"""Five million bytes as base64, which is the least that the major providers take."""
_IMAGE_MARKS = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
# Python knows these only where the system has a table of types.
_TYPES = {
    ".flac": "audio/flac", ".m4a": "audio/mp4", ".md": "text/markdown", ".oga": "audio/ogg",
    ".ogg": "audio/ogg", ".opus": "audio/ogg", ".webp": "image/webp",
}  # fmt: skip
NOT_REGULAR = "it is not a regular file. Name one file, or an archive"


class _Refusal(Exception):
    pass


def image_type(start: bytes) -> str | None:
    """The media type of a picture that providers take, by its first 12 bytes.

    A mislabelled one would be refused on every later turn too.
    """
    return next((kind for kind, mark in _IMAGE_MARKS.items() if re.match(mark, start)), None)


async def attach(host: Host, turn: Turn, source: str, *, chat: Chat | None = None) -> Attachment:
    """What a model named: a file that its turn could read, and so no secret of ours.

    Give `chat` when it goes elsewhere than the turn's answer, since each account has its size cap.
    """
    chat = chat or turn.message.options.deliver_to or turn.message.chat
    with _explained(source := source.strip()):
        if (path := _path_in(source)) is None:
            return _by_address(host.config, source)
        reach = await Reach.of(host, turn)
        return await _keep(host, chat, path, reach.open(reach.locate(path)))


async def attach_as_owner(host: Host, source: str, *, chat: Chat | None = None) -> Attachment:
    """What the owner typed in a terminal: any file, starting at the current folder."""
    with _explained(source := source.strip()):
        if (path := _path_in(source)) is None:
            return _by_address(host.config, source)
        return await _keep(host, chat, path, _open_any(_at_home(host.config, path)))


def _path_in(source: str) -> str | None:
    if source.lower().startswith("file://"):
        return unquote(source[len("file://") :]).removeprefix("localhost")
    return None if re.match(r"[a-z][a-z\d+.-]*://|data:", source, re.I) else source


async def _keep(
    host: Host, chat: Chat | None, path: str, opened: AbstractContextManager[int]
) -> Attachment:
    config = host.config
    account = config.for_account(chat.channel, chat.account) if chat else {}
    megabytes = account.get("mediaMaxMb") or config.get("agents.defaults.mediaMaxMb", 20)

    def work() -> Attachment:
        copies = config.data_dir("media", "outbound")
        with opened as descriptor:
            return _copy(descriptor, Path(path).name, copies, megabytes)

    return await trio.to_thread.run_sync(work, abandon_on_cancel=True)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
        return
    except FileNotFoundError:
        cause = "there is no such file. Check the path"
    except IsADirectoryError:
        cause = NOT_REGULAR
    except OutOfReach as error:
        cause = str(error.strerror)
    except OSError as error:
        cause = (
            f"{(error.strerror or str(error)).lower()}. Check its permissions and the free space"
        )
    except ValueError:
        cause = "that is neither a path nor a URL. Check how it is written"
    except (_Refusal, OpenClawError) as refusal:
        cause = str(refusal).removesuffix(".")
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
    if not (plain and looks_public((parts.hostname or "").encode("idna").decode())):
        raise _Refusal(
            "only public https addresses are passed on. Save it as a file, and send that"
        )
    if config.redact(unquote(url)) != unquote(url):
        raise _Refusal("its address holds a secret. Save it as a file, and send that")
    name = PurePosixPath(unquote(parts.path)).name
    return Attachment(name=name, media_type=_media_type(name), url=url)


@contextmanager
def _open_any(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)  # a pipe would block
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise _Refusal(NOT_REGULAR)
        yield descriptor
    finally:
        os.close(descriptor)


def _copy(descriptor: int, name: str, copies: Path, megabytes: float) -> Attachment:
    name = os.fsencode(name).decode(errors="replace")
    copy = Path(tempfile.mkdtemp(dir=copies)) / name
    try:
        size = _write(descriptor, copy, megabytes)
    except BaseException:
        shutil.rmtree(copy.parent)
        raise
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
