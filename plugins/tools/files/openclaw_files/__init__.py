"""The file tools. What the model is told of them stands here; each byte is sent in every call."""

from typing import Annotated

from pydantic import Field

from openclaw import Ask, Host, ToolCall, ToolResult, Turn, hookimpl, tool

from .disk import Disk, Missing
from .editing import Edit
from .reading import list_folder, read_file
from .searching import find_files, find_lines
from .spellings import with_edits, with_folder, with_input, with_path
from .writing import Writer

Count = Annotated[int, Field(ge=0)]
"""0 is as good as leaving it out: many models fill in every parameter."""


@tool(group="fs", confined=True, repeatable=True, prepare=with_path)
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
    disk = await Disk.of(host, turn)
    try:
        return await disk.run(read_file, path, offset or 1, limit, cursor or 0)
    except Missing:
        if not optional:
            raise
        return ToolResult(text=f"[{path} does not exist.]")


@tool(group="fs", confined=True, repeatable=True, prepare=with_folder)
async def ls(
    host: Host,
    turn: Turn,
    path: str | None = None,
    limit: Count | None = None,
    after: str | None = None,
) -> str:
    """List a folder."""
    disk = await Disk.of(host, turn)
    return await disk.run(list_folder, path or ".", limit or 500, after or "")


@tool(group="fs", confined=True, repeatable=True, prepare=with_folder)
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
    disk = await Disk.of(host, turn)
    return await disk.run(find_lines, pattern, path or ".", *options)


@tool(group="fs", confined=True, repeatable=True, prepare=with_folder)
async def glob(
    host: Host, turn: Turn, pattern: str, path: str | None = None, limit: Count | None = None
) -> str:
    """Find files by name, such as src/**/*.py."""
    disk = await Disk.of(host, turn)
    return await disk.run(find_files, pattern, path or ".", limit or 500)


class Plugin:
    """The tools that change files. `Writer` reads their arguments from the call."""

    def __init__(self, host: Host) -> None:
        self._writer = Writer(host)

    @hookimpl
    async def before_tool(self, turn: Turn, call: ToolCall) -> Ask | None:
        return await self._writer.judge(turn, call)

    @tool(group="fs", confined=True, prepare=with_path)
    async def write(self, turn: Turn, call: ToolCall, path: str, content: str) -> ToolResult:
        """Create a file, with its folders, or replace all of it."""
        return await self._writer.run(turn, call)

    @tool(group="fs", confined=True, prepare=with_edits)
    async def edit(
        self,
        turn: Turn,
        call: ToolCall,
        path: str,
        edits: Annotated[list[Edit], Field(min_length=1)],
    ) -> ToolResult:
        """Replace text in a file. Each oldText must match exactly one place."""
        return await self._writer.run(turn, call)

    @tool(group="fs", confined=True, rare=True, prepare=with_input)
    async def apply_patch(
        self,
        turn: Turn,
        call: ToolCall,
        input: Annotated[
            str,
            "*** Begin Patch\n*** Add File: a\n+line\n*** Update File: b\n@@\n kept\n-old\n+new\n"
            "*** Delete File: c\n*** End Patch",
        ],
    ) -> ToolResult:
        """Change several files at once."""
        return await self._writer.run(turn, call)
