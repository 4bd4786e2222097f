"""HEARTBEAT.md."""

import os
import re
from pathlib import Path

import trio

from openclaw import Config, OpenClawError
from openclaw.files import decode_text

NAME = "HEARTBEAT.md"
LARGEST_BYTES = 64 * 1024
COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.S)
FRONT_MATTER = re.compile(r"\A---\n(?:(?:title|summary|read_when):.*\n(?:[ \t].*\n)*)+---$", re.M)
NO_TASK = re.compile(
    r"""
    \#+(\s.*)?                    # a heading
    | ([-*+]|\d+[.)])\s*(\[[ xX]?\])?  # an item with no words
    | (```|~~~)[`~]*[\w-]*        # a fence
    | [-*_=>\s]*                  # a rule, or nothing
    | \[(//|comment)\]:.*         # a comment in Markdown
    """,
    re.X,
)


async def read_checklist(config: Config, agent: str) -> str:
    """The workspace's, else the one imported. Empty if there is none, or it asks for nothing."""
    places = [config.workspace(agent) / NAME, config.state_dir / "python/imported" / agent / NAME]
    if not (path := next(filter(os.path.lexists, places), None)):
        return ""
    return tasks_in(await trio.to_thread.run_sync(_load, path, abandon_on_cancel=True))


def misspelt(workspace: Path) -> list[Path]:
    """Files such as `heartbeat.md` and `HEARTBEAT.md.txt`, while the real one is missing."""
    meant = {f"{NAME.lower()}{end}" for end in ("", ".txt", ".md")}
    if os.path.lexists(workspace / NAME):
        return []
    try:
        return sorted(path for path in workspace.iterdir() if path.name.lower() in meant)
    except OSError:
        return []


def tasks_in(text: str) -> str:
    text = "\n".join(text.removeprefix("\ufeff").splitlines())
    text = COMMENT.sub("", FRONT_MATTER.sub("", text)).strip()
    return "" if all(NO_TASK.fullmatch(line.strip()) for line in text.splitlines()) else text


def _load(path: Path) -> str:
    try:
        if not path.is_file():
            raise OpenClawError(f"{path} is not a file. Mend it or remove it.")
        if path.stat().st_size > LARGEST_BYTES:
            raise OpenClawError(
                f"{path} is larger than {LARGEST_BYTES // 1024} KB, and each beat pays for it. "
                "Shorten it."
            )
        return decode_text(path.read_bytes())[0].encode(errors="replace").decode()
    except OSError as error:
        raise OpenClawError(f"Cannot read {path}: {error.strerror}. Check its mode.") from None
