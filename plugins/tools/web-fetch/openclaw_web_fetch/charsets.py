"""Finds a body's encoding: its byte order mark, its header, its own markup, or else a guess."""

import codecs
import re
from contextlib import suppress

from openclaw.files import guess_encoding
from openclaw.kit.fetch import Fetched

MARKUP_BYTES = 8192
SAMPLE_BYTES = 100_000
MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w-]{1,30})""", re.I)
IN_MARKUP = re.compile(
    r"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]{1,30})""", re.I
)
BEYOND_ASCII = re.compile(rb"[\x00\x80-\xff]")
LABELS = {"windows-31j": "cp932", "x-sjis": "cp932", "x-gbk": "gbk", "windows-874": "cp874"}
# Pages name the old standard, and use the characters that Windows added to it.
WIDER = {
    "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949",
    "big5": "cp950", "iso8859-1": "cp1252", "iso8859-9": "cp1254", "tis-620": "cp874",
}  # fmt: skip
# Python also has codecs, such as punycode, that no page is written in and that can take hours.
OF_THE_WEB = re.compile(r"(utf-(8|16)|cp\d|iso8859|iso2022_jp|koi8|euc_|gb18030|big5|mac-).*")


def decode(fetched: Fetched) -> str:
    body = fetched.body
    if marked := next((name for mark, name in MARKS.items() if body.startswith(mark)), None):
        return body.decode(marked, "replace")
    start = "" if "json" in fetched.media_type else body[:MARKUP_BYTES].decode("latin-1")
    in_header = _codec(IN_HEADER.search(fetched.headers.get("content-type", "")))
    # Markup that could be read as ASCII is not in UTF-16, whatever it says.
    in_markup = _codec(IN_MARKUP.search(start)).replace("utf-16", "utf-8")
    declared = [name for name in (in_header, in_markup) if name]
    if in_header == "cp1252":  # what many servers say of every file
        declared = ["utf-8", *reversed(declared)]
    for name in declared:
        with suppress(UnicodeError, LookupError):
            return codecs.getincrementaldecoder(name)().decode(body, final=not fetched.truncated)
    believed = declared[-1] if declared and declared[-1] != "utf-8" else _guess(body)
    return body.decode(believed, "replace")


def _codec(label: re.Match[str] | None) -> str:
    try:
        name = codecs.lookup(LABELS.get(label[1].lower(), label[1])).name if label else ""
    except LookupError:
        return ""
    name = WIDER.get(name, name)
    return name if OF_THE_WEB.fullmatch(name) else ""


def _guess(body: bytes) -> str:
    """From where it stops being ASCII, which may be after a long script."""
    telling = BEYOND_ASCII.search(body)
    start = max(telling.start() - 100, 0) // 4 * 4 if telling else 0
    name = codecs.lookup(guess_encoding(body[start : start + SAMPLE_BYTES], whole=False)).name
    return WIDER.get(name, name)
