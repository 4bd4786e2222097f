"""What a file is, by how it begins: names and declared types are often wrong."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from openclaw.kit.media import image_type

from .errors import FileFault


class Kind(NamedTuple):
    reader: Literal["picture", "pdf", "office", "text", "speech"]
    suffix: str = ""


_PICTURE = Kind("picture")
_HEIC = rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1(?!.{0,24}avif))"
_BEGINNINGS = {
    rb"BM....\0\0\0\0|II[*+]\0|MM\0[*+]|....ftyp(avi[fs]|m[is]f1)": _PICTURE,
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": Kind("office"),
    rb"OggS\0": Kind("speech", ".ogg"),
    rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb].{0,400}\0": Kind("speech", ".mp3"),
    rb"\xff[\xf1\xf9]": Kind("speech", ".aac"),
    rb"R(IFF|F64)....WAVE": Kind("speech", ".wav"),
    rb"RIFF....AVI ": Kind("speech", ".avi"),
    rb"fLaC[\0\x80]": Kind("speech", ".flac"),
    rb"\0...ftypM4[AB]": Kind("speech", ".m4a"),
    rb"\0...(ftyp|moov|mdat|wide)": Kind("speech", ".mp4"),
    rb"\x1a\x45\xdf\xa3": Kind("speech", ".webm"),
    rb"#!AMR": Kind("speech", ".amr"),
    rb"FORM....AIF[FC]": Kind("speech", ".aiff"),
    rb"caff\0": Kind("speech", ".caf"),
    rb"\x30\x26\xb2\x75": Kind("speech", ".wma"),
    rb"(\xef\xbb\xbf|.*[\r\n])?%PDF-\d\.\d": Kind("pdf"),
}


def kind_of(path: Path) -> Kind:
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise FileFault("it is empty. Check the file, and send it again")
    if image_type(start):
        return _PICTURE
    if re.match(_HEIC, start, re.DOTALL):
        raise FileFault("it is a HEIC picture. Send it as a photo, or save it as JPEG")
    known = (kind for mark, kind in _BEGINNINGS.items() if re.match(mark, start, re.DOTALL))
    return next(known, Kind("text"))
