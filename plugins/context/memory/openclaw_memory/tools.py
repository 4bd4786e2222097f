"""`memory_search` and `memory_get`.

They are not made with `@tool`, since they are offered only while there is a back end: another
plugin may then bring its own under these names.
"""

from collections.abc import Iterable
from typing import Any

from openclaw import Tool, ToolResult
from openclaw.services import MemoryFindings, Passage

from .access import Access

Json = dict[str, Any]
MOST_RESULTS, USUAL_LINES, MOST_CHARS = 50, 200, 16_000


def _tool(name: str, description: str, properties: Json) -> Tool:
    schema = {"type": "object", "properties": properties, "required": [*properties][:1]}
    return Tool(
        name=name,
        description=description,
        parameters=schema,
        group="memory",
        repeatable=True,
        guest_safe=True,
    )


_COUNT = {"type": "integer", "minimum": 1}
TOOLS = (
    _tool(
        "memory_search",
        "Search notes and past conversations. Use it before you answer about earlier work, "
        "people, dates or preferences.",
        {
            "query": {"type": "string"},
            "maxResults": _COUNT,
            "minScore": {"type": "number"},
            "corpus": {"type": "string", "enum": ["memory", "sessions", "all"]},
        },
    ),
    _tool(
        "memory_get",
        "Read more lines at a path that memory_search gave.",
        {"path": {"type": "string"}, "from": _COUNT, "lines": _COUNT},
    ),
)


async def search(access: Access, arguments: Json) -> ToolResult:
    limit = min(int(arguments.get("maxResults", 0)), MOST_RESULTS)
    found = await access.search(
        arguments["query"], arguments.get("corpus"), limit, arguments.get("minScore")
    )
    return ToolResult(
        text=as_text(found), details=as_json(found), untrusted=_outside(found.passages)
    )


async def get(access: Access, arguments: Json) -> ToolResult:
    start, count = int(arguments.get("from", 1)), int(arguments.get("lines", USUAL_LINES))
    passage = await access.read(arguments["path"], start, count)
    text, more = passage.text, ""
    if len(text) > MOST_CHARS:
        text = text[:MOST_CHARS].rpartition("\n")[0] or text[:MOST_CHARS]
        more = f"\n[Cut after {len(text.splitlines())} lines. Ask for later ones.]"
    elif passage.end_line == start + count - 1 and "lines" not in arguments:
        more = f"\n[More may follow from line {start + count}.]"
    return ToolResult(
        text=text + more or f"There is nothing at line {start}.",
        details={"path": passage.path, "text": text, "from": start},
        untrusted=passage.untrusted,
    )


def cited(passage: Passage) -> str:
    author = f" (from {passage.untrusted})" if passage.untrusted else ""
    return f"{passage.path}#L{passage.start_line}-L{passage.end_line}{author}\n{passage.text}"


def as_text(found: MemoryFindings) -> str:
    hits = [*map(cited, found.passages)] or ["Nothing was found. Try other words."]
    return "\n\n".join([*hits, *([f"[{found.notice}]"] if found.notice else [])])


def as_json(found: MemoryFindings) -> Json:
    results = [
        {
            "path": passage.path,
            "startLine": passage.start_line,
            "endLine": passage.end_line,
            "score": round(passage.score, 4),
            "snippet": passage.text,
            "source": passage.source,
        }
        | ({"untrusted": passage.untrusted} if passage.untrusted else {})
        for passage in found.passages
    ]
    return {"results": results} | ({"notice": found.notice} if found.notice else {})


def _outside(passages: Iterable[Passage]) -> str:
    return next((passage.untrusted for passage in passages if passage.untrusted), "")
