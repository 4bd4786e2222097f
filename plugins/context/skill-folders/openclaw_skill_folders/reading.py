"""One SKILL.md as a `Skill`. A fault becomes its `error` or a warning, and is never raised."""

import os
import re
import stat
from pathlib import Path

from openclaw.files import decode_text
from openclaw.services import Skill

from .frontmatter import MISPLACED, Document
from .metadata import read_metadata
from .places import BUNDLED
from .values import flag, line

MOST_BYTES, LONGEST_NAME, LONGEST_DESCRIPTION = 256_000, 64, 1024
NOT_THE_FILE = re.compile(r"\s*(<!doctype html|<html|version https://git-lfs|404: Not Found)", re.I)


def unusable(file: Path, source: str, error: str) -> Skill:
    return Skill(name=line(file.parent.name, LONGEST_NAME), path=file, source=source, error=error)


def read_skill(file: Path, source: str) -> Skill:
    try:
        text = _text_of(file)
    except OSError as error:
        return unusable(
            file, source, f"it cannot be read: {error.strerror}. Mend its link or mode."
        )
    except ValueError as error:
        return unusable(file, source, str(error))
    document = Document(text.replace("\0", ""))
    fields, warnings = document.fields, document.warnings
    if re.search("[\0\ud800-\udfff]", text):
        warnings.append("some bytes are not valid text. Save it as UTF-8.")
    misplaced = (key for key in MISPLACED if key in fields)
    warnings += [
        f"{key} is ignored. Put needs under metadata.openclaw.requires." for key in misplaced
    ]
    name = line(fields.get("name"), LONGEST_NAME) or line(file.parent.name, LONGEST_NAME)
    if not (description := line(fields.get("description"), LONGEST_DESCRIPTION)):
        if not (description := _opening_words(document.body)):
            return unusable(file, source, "it has no description and no text. Write them.")
        warnings.append("its first words stand in for a description. Add one as frontmatter.")
    tool = ""
    if dispatch := line(fields.get("command-dispatch")):
        tool = line(fields.get("command-tool")) if dispatch.lower() == "tool" else ""
        if not tool:
            warnings.append("command-dispatch is ignored. Set it to tool, and name a command-tool.")
    return Skill.model_validate(
        {
            "name": name,
            "description": description,
            "path": file,
            "source": source,
            "bundled": source == BUNDLED,
            "homepage": line(fields.get("homepage")),
            "user_invocable": flag(fields, "user-invocable", True, warnings),
            "model_invocable": not flag(fields, "disable-model-invocation", False, warnings),
            "tool": tool,
            **read_metadata(fields.get("metadata"), warnings),
            "warnings": warnings,
        }
    )


def _text_of(file: Path) -> str:
    if not str(file).isprintable():
        raise ValueError("its path has control characters or bad bytes. Rename the folder.")
    if not stat.S_ISREG(file.stat().st_mode):
        raise ValueError(f"{file.name} is not a regular file. Replace it with one.")
    target = Path(os.path.realpath(file))
    is_inside = target.is_relative_to(os.path.realpath(file.parent))
    if not (is_inside or target.name.lower().endswith("skill.md")):
        raise ValueError(f"{file.name} is a link to some other file. Replace it with a copy.")
    with file.open("rb") as stream:
        data = stream.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise ValueError(f"it is over {MOST_BYTES // 1000} kB. Move details into other files.")
    text = decode_text(data)[0].lstrip("\ufeff").rstrip("\0\x1a")
    if text.count("\0", 0, 1024) > 2:
        raise ValueError("it is not text. Unpack it if it is an archive, or save it as UTF-8.")
    if NOT_THE_FILE.match(text):
        raise ValueError("it is a web page or a pointer, not the skill. Download the raw file.")
    return text


def _opening_words(body: list[str]) -> str:
    """The first paragraph of prose, or else the title."""
    prose = "\n".join("" if re.match(r"\s*(#|<|[-=]{3}|```|\[?!\[)", one) else one for one in body)
    title = next((one.lstrip("# ") for one in body if one.startswith("#")), "")
    return line(prose.strip().partition("\n\n")[0] or title, 200)
