"""The `skill` tool. It reaches only the skills of its turn's shelf, so guests may have it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

from openclaw import Host, OpenClawError, Tool, ToolResult, Turn
from openclaw.errors import did_you_mean
from openclaw.files import decode_text
from openclaw.kit.reach import is_confined, walls_for
from openclaw.services import Skill

from .copying import copy_in
from .shelf import Shelf

MOST_BYTES = 256_000
TOOL = Tool(
    name="skill",
    description="Open a skill by name, or search all.",
    group="fs",
    repeatable=True,
    guest_safe=True,
    parameters={
        "type": "object",
        "properties": {name: {"type": "string"} for name in ("name", "file", "query")},
    },
)


async def run(host: Host, turn: Turn, shelf: Shelf, arguments: dict[str, Any]) -> ToolResult:
    if not (name := arguments.get("name")):
        listing = await shelf.listing_for(host, turn)
        return ToolResult(text=await listing.search(arguments.get("query", "")))
    if not (skill := shelf.find(name)):
        hint = did_you_mean(name, [s.name for s in shelf.skills.values() if s.model_invocable])
        raise OpenClawError(f'There is no skill "{name}" here.{hint} Search with `query`.')
    try:
        if (file := arguments.get("file", "")).lower() not in ("", "skill.md"):
            text = await trio.to_thread.run_sync(_read_beside, skill, file)
        else:
            text = await _instructions(host, turn, shelf, skill)
    except (OSError, ValueError) as error:  # its message would show the owner's paths
        cause = getattr(error, "strerror", None) or "that is not a file's name"
        raise OpenClawError(
            f"Cannot read {file or skill.name}: {cause}. Name a file in the skill's folder."
        ) from error
    return ToolResult(text=text, details={"skill": skill.name})


async def _instructions(host: Host, turn: Turn, shelf: Shelf, skill: Skill) -> str:
    text = await shelf.loaders[skill.name].read(skill)
    if skill.path is None:
        return text
    if folder := await _folder_for(host, turn, skill.name, skill.path.parent):
        return f"[This skill's folder is {folder}]\n{text.replace('{baseDir}', str(folder))}"
    how = "[Open this skill's other files with `file`. Its scripts cannot run here.]"
    return f"{how}\n{text.replace('{baseDir}', '.')}"


async def _folder_for(host: Host, turn: Turn, name: str, folder: Path) -> Path | None:
    """Where the turn's own tools find the skill's files, if they can."""
    if not await is_confined(host, turn):
        return folder
    with suppress(OpenClawError):  # no sandbox works, or the skill is too large to copy
        if (walls := await walls_for(host, turn)) and walls.inbox:
            return walls.inside(await trio.to_thread.run_sync(copy_in, walls.inbox, name, folder))
    return None


def _read_beside(skill: Skill, name: str) -> str:
    if skill.path is None:
        raise OpenClawError(f"{skill.name} has no other files. Leave `file` out.")
    folder = Path(os.path.realpath(skill.path.parent))
    file = Path(os.path.realpath(folder / name.removeprefix("{baseDir}/")))
    is_inside = file.is_relative_to(folder)
    if not is_inside or any(part.startswith(".") for part in file.relative_to(folder).parts):
        raise OpenClawError(f"{name} is hidden or outside the skill's folder. Name another file.")
    if not file.is_file() or file.stat().st_size > MOST_BYTES:
        raise OpenClawError(
            f"{skill.name} has no file {name} of at most {MOST_BYTES // 1000} kB. Name another."
        )
    return decode_text(file.read_bytes())[0]
