"""The words of documents and slides.

One walk over the XML serves all these formats. It also finds what python-docx and python-pptx
pass over: tracked insertions, text boxes, form fields and footnotes.
"""

import posixpath
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

# Deleted or moved text, a copy for old programs, and settings that hold no words of the author's.
_SKIPPED = ("del", "moveFrom", "Fallback", "pPr", "tracked-changes", "binary-data")
_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "line-break": "\n", "s": " ", "noBreakHyphen": "-"}
_BESIDE_THE_BODY = re.compile(r"word/(header|footer|footnote|endnote|comment)s?\d*\.xml")


def word(archive: ZipFile) -> str:
    parts = [_text(archive, _related(archive, "", "officeDocument")[0])]
    for name in sorted(archive.namelist()):
        if (beside := _BESIDE_THE_BODY.fullmatch(name)) and (text := _text(archive, name)):
            parts.append(f"[{beside[1].capitalize()}s]\n{text}")
    return "\n\n".join(dict.fromkeys(parts))


def slides(archive: ZipFile) -> str:
    main = _related(archive, "", "officeDocument")[0]
    targets = {link.get("Id"): target for link, target in _links(archive, main)}
    parts = []
    for number, listed in enumerate(fromstring(archive.read(main)).iterfind("*/{*}sldId"), 1):
        slide = targets[next(value for key, value in listed.items() if key.endswith("}id"))]
        texts = [_text(archive, part) for part in (slide, *_related(archive, slide, "diagramData"))]
        parts.append("\n".join([f"[Slide {number}]", *texts]))
        for notes in _related(archive, slide, "notesSlide"):
            if text := _text(archive, notes):
                parts.append(f"[Notes on slide {number}]\n{text}")
    return "\n\n".join(parts)


def open_document(archive: ZipFile) -> str:
    return _text(archive, "content.xml")


def _links(archive: ZipFile, part: str) -> Iterator[tuple[Element, str]]:
    folder, name = posixpath.split(part)
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) in archive.namelist():
        for link in fromstring(archive.read(listing)):
            target = posixpath.join(folder, link.get("Target", ""))
            yield link, posixpath.normpath(target).lstrip("/")


def _related(archive: ZipFile, part: str, kind: str) -> list[str]:
    return [to for link, to in _links(archive, part) if link.get("Type", "").endswith(f"/{kind}")]


def _text(archive: ZipFile, part: str) -> str:
    return "\n".join(_lines(fromstring(archive.read(part))))


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _lines(element: Element) -> Iterator[str]:
    name = _name(element)
    if name in ("p", "h"):
        if text := _words(element, mixed="opendocument" in element.tag).strip():
            yield _marker(element) + text
    elif name in ("tr", "table-row"):
        cells = [child for child in element if not _name(child).endswith(("Pr", "PrEx", "extLst"))]
        yield f"| {' | '.join(' '.join(_lines(cell)) for cell in cells)} |"
    elif name not in _SKIPPED:
        for child in element:
            yield from _lines(child)


def _marker(paragraph: Element) -> str:
    if _name(paragraph) == "h" or paragraph.find("{*}pPr/{*}outlineLvl") is not None:
        return "# "
    style = "".join(v for s in paragraph.iterfind("{*}pPr/{*}pStyle") for v in s.attrib.values())
    if style.startswith(("Heading", "Title")):
        return "# "
    return "- " if style.startswith("List") or paragraph.findall("{*}pPr/{*}numPr") else ""


def _words(element: Element, *, mixed: bool) -> str:
    """OpenDocument has text between its tags; Office has it only in `t`."""
    pieces = [element.text or ""] if mixed or _name(element) == "t" else []
    for child in element:
        if (name := _name(child)) in ("p", "h", "tbl"):  # a text box or a note
            pieces += (f"\n{line}\n" for line in _lines(child))
        elif name not in _SKIPPED:
            pieces.append(_SPACES.get(name) or _words(child, mixed=mixed))
        if mixed:
            pieces.append(child.tail or "")
    return "".join(pieces)
