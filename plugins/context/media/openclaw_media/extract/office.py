"""Tells the Office and OpenDocument formats apart, by what their containers hold."""

import zipfile
from pathlib import Path

from . import sheets, writing
from .result import Found, Order, Unreadable

MOST_UNPACKED = 500 * 2**20
LOCKED = "it is protected by a password. Send a copy without one"
OPEN_DOCUMENT = b"application/vnd.oasis.opendocument."


def read(order: Order) -> Found:
    path = Path(order.path)
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    return Found(text=_zipped(path) if is_zip else _compound(path))


def _zipped(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist())
        folders = {name.partition("/")[0] for name in names if "/" in name}
        if "[Content_Types].xml" not in names and not {"mimetype", "content.xml"} <= names:
            raise Unreadable("it is an archive. Send the files in it one by one")
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
            cause = f"it unpacks to more than {MOST_UNPACKED // 2**20} MB. Send it in smaller parts"
            raise Unreadable(cause)
        if "word" in folders:
            return writing.word(archive)
        if "ppt" in folders:
            return writing.slides(archive)
        if "xl" in folders:
            return sheets.as_text(path)
        if "mimetype" not in names:
            raise Unreadable("it is not a document that I know. Send it as a PDF")
        manifest = "META-INF/manifest.xml"
        if manifest in names and b"encryption-data" in archive.read(manifest):
            raise Unreadable(LOCKED)
        if archive.read("mimetype").startswith(OPEN_DOCUMENT + b"spreadsheet"):
            return sheets.as_text(path)
        return writing.open_document(archive)


def _compound(path: Path) -> str:
    """The container of Office before 2007, and of any Office file that has a password."""
    data = path.read_bytes()

    def holds(stream: str) -> bool:
        return f"{stream}\0".encode("utf-16-le") in data

    if holds("EncryptedPackage"):
        raise Unreadable(LOCKED)
    if holds("Workbook") and not (holds("WordDocument") or holds("PowerPoint Document")):
        return sheets.as_text(path)
    raise Unreadable("it is in an old Office format. Save it as .docx, .pptx or PDF, and send that")
