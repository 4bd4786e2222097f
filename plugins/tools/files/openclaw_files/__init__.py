"""The file tools. What the model is told of them stands here; each byte is sent in every call."""

from typing import Annotated

from pydantic import Field

from openclaw import Host, ToolResult, Turn, tool

from .disk import Disk, Missing
from .editing import Edit, edit_file, write_file
from .patching import patch_files
from .reading import list_folder, read_file
from .searching import find_files, find_lines
from .spellings import with_edits, with_folder, with_input, with_path

Count = Annotated[int, Field(ge=0)]
"""0 is as good as leaving it out: many models fill in every parameter."""


@tool(group="fs", repeatable=True, prepare=with_path)
async def read(
    host: Host,
    turn: Turn,
    path: str,
    offset: Annotated[Count | None, "First line, from 1"] = None,
    limit: Count | None = None,
    cursor: Count | None = None,
    optional: bool | None = None,
) -> ToolResult:
    """Read a text file or an image. Paths start at the workspace."""
    try:
        return await Disk(host.config, turn).run(read_file, path, offset or 1, limit, cursor or 0)
    except Missing:
        if not optional:
            raise
        return ToolResult(text=f"[{path} does not exist.]")


@tool(group="fs", prepare=with_path)
async def write(host: Host, turn: Turn, path: str, content: str) -> ToolResult:
    """Create a file, with its folders, or replace all of it."""
    return await Disk(host.config, turn).run_alone(write_file, path, content)


@tool(group="fs", prepare=with_edits)
async def edit(
    host: Host, turn: Turn, path: str, edits: Annotated[list[Edit], Field(min_length=1)]
) -> ToolResult:
    """Replace text in a file. Each oldText must match exactly one place."""
    return await Disk(host.config, turn).run_alone(edit_file, path, edits)


@tool(group="fs", prepare=with_input)
async def apply_patch(
    host: Host,
    turn: Turn,
    input: Annotated[
        str,
        "*** Begin Patch\n*** Add File: a\n+line\n*** Update File: b\n@@\n kept\n-old\n+new\n"
        "*** Delete File: c\n*** End Patch",
    ],
) -> ToolResult:
    """Change several files at once."""
    return await Disk(host.config, turn).run_alone(patch_files, input)


@tool(group="fs", repeatable=True, prepare=with_folder)
async def ls(
    host: Host,
    turn: Turn,
    path: str | None = None,
    limit: Count | None = None,
    after: str | None = None,
) -> str:
    """List a folder."""
    return await Disk(host.config, turn).run(list_folder, path or ".", limit or 500, after or "")


@tool(group="fs", repeatable=True, prepare=with_folder)
async def grep(
    host: Host,
    turn: Turn,
    pattern: str,
    path: str | None = None,
    glob: str | None = None,
    literal: bool | None = None,
    ignoreCase: bool | None = None,
    context: Count | None = None,
    limit: Count | None = None,
) -> str:
    """Search files for a regular expression."""
    options = (glob, bool(literal), bool(ignoreCase), context or 0, limit or 100)
    return await Disk(host.config, turn).run(find_lines, pattern, path or ".", *options)


@tool(group="fs", repeatable=True, prepare=with_folder)
async def glob(
    host: Host, turn: Turn, pattern: str, path: str | None = None, limit: Count | None = None
) -> str:
    """Find files by name, such as src/**/*.py."""
    return await Disk(host.config, turn).run(find_files, pattern, path or ".", limit or 500)
