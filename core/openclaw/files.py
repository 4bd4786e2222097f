"""Reading text as people save it, and replacing a file without ever leaving half of one."""

import codecs
import os
import stat
from pathlib import Path

__all__ = ["decode_text", "guess_encoding", "write_atomically"]

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def decode_text(data: bytes) -> tuple[str, str]:
    """The text and its encoding. A byte order mark stays, as U+FEFF, and so do line ends.

    `text.encode(encoding, "surrogateescape")` gives the same bytes back.
    """
    encoding = guess_encoding(data)
    return data.decode(encoding, "surrogateescape"), encoding


def guess_encoding(data: bytes, *, whole: bool = True) -> str:
    """Of a `whole` file, or else of its start, which may end inside a character."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    try:
        codecs.getincrementaldecoder(encoding)().decode(data, whole)
        return encoding
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        if (guess := from_bytes(data).best()) and str(guess).encode(guess.encoding) == data:
            return guess.encoding
        return "utf-8"


def write_atomically(path: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Write through a link to its target, keeping owner and mode. A new file gets `mode`."""
    path = path.resolve()
    old = path.stat() if path.exists() else None
    temporary = path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if old and os.geteuid() == 0:
                os.fchown(descriptor, old.st_uid, old.st_gid)
            if old:
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
            os.fsync(descriptor)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
