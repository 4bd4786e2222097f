"""Reading text as people save it, and replacing a file without ever leaving half of one."""

import codecs
import os
import stat
from contextlib import suppress
from pathlib import Path

__all__ = ["decode_text", "expand_home", "guess_encoding", "write_atomically"]

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Those still met in practice. Among all that exist, a short file fits too many.
_LEGACY = (
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874",
    "koi8-r", "gb18030", "big5", "cp932", "euc-jp", "cp949",
)  # fmt: skip
_NARROWER = {"gb18030": "gbk", "big5hkscs": "cp950", "euc_jis_2004": "euc_jp"}
_TOSS_UP = 0.02  # below this confidence, the commonest code page is the better bet


def decode_text(data: bytes) -> tuple[str, str]:
    """The text and its encoding. A byte order mark stays, as U+FEFF, and so do line ends.

    `text.encode(encoding, "surrogateescape")` gives the same bytes back.
    """
    encoding = guess_encoding(data)
    return data.decode(encoding, "surrogateescape"), encoding


def guess_encoding(data: bytes, *, whole: bool = True) -> str:
    """Of a `whole` file, or else of its start, which may end inside a character."""
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    if marked and _fits(data, marked, whole):
        return marked
    if b"\0" not in data[:1024] and _is_utf8(data, whole):
        return "utf-8"
    import chardet

    if b"\0" in data[:1024]:
        guess = chardet.detect(data, compat_names=False)["encoding"] or ""
        return guess if guess in _MARKS.values() and _fits(data, guess, whole) else "utf-8"
    telling = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    found = chardet.detect(telling, compat_names=False, include_encodings=_LEGACY)
    guess = found["encoding"] or "cp1252"
    if guess.startswith("cp125") and found["confidence"] < _TOSS_UP:
        guess = "cp1252"
    # The narrower one first, or we could write characters that the file's readers do not know.
    candidates = (_NARROWER.get(guess, guess), guess)
    return next((name for name in candidates if _fits(data, name, whole)), "cp1252")


def _is_utf8(data: bytes, whole: bool) -> bool:
    """A few stray bytes among many good characters are damage, not another encoding."""
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(data, whole)
    stray = len(text.encode(errors="replace")) - len(text.encode(errors="ignore"))
    good = len(text) - len(text.encode("ascii", "ignore")) - stray
    return good >= 2 * stray or data.startswith(codecs.BOM_UTF8)


def _fits(data: bytes, encoding: str, whole: bool) -> bool:
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data, whole)
        return data.startswith(text.encode(encoding))
    except UnicodeError:
        return False


def expand_home(path: str | Path, home: Path | None = None) -> Path:
    """With `home`, or else this user's, for a leading `~`. `~name` is an ordinary name."""
    parts = Path(path).parts
    is_at_home = parts[:1] == ("~",) and str(path).startswith("~")
    return (home or Path.home()).joinpath(*parts[1:]) if is_at_home else Path(path)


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
            if old:
                with suppress(PermissionError):  # only root can give a file away
                    os.fchown(descriptor, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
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
