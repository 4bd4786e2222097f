"""Keeps rare tools' schemas out of the request. The tool list never changes, so the cache holds."""

from typing import Any

from openclaw import (
    Context,
    Host,
    ModelRequest,
    ModelResponse,
    Next,
    OpenClawError,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
    hookimpl,
)

from .choosing import deferred, described, roll_call, size
from .relaying import RELAY, unwrapped, wrapped
from .searching import search

ID = "tool-search"
NAMES_BYTES, USUAL_HITS, MOST_HITS, TURNS_REMEMBERED = 1200, 5, 20, 256
Split = tuple[tuple[Tool, ...], set[str]]
"""The tools that a request offers, and the names that are called through `tool_call`."""


def _with_query(arguments: dict[str, Any]) -> dict[str, Any]:
    """`tool_describe` takes an `id`."""
    return {"query": arguments.get("id") or arguments.get("name") or ""} | arguments


SEARCH = Tool(
    name="tool_search",
    description="Get the args of more tools, by name or by what they do:",
    parameters={
        "type": "object",
        "properties": {"query": {"type": "string"}, "limit": {"type": "integer"}},
        "required": ["query"],
    },
    group=ID,
    aliases=("tool_describe",),
    repeatable=True,
    guest_safe=True,
    prepare=_with_query,
)
CALL = Tool(
    name=RELAY,
    description="Run a tool that tool_search names.",
    parameters={
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "args": {"type": "object", "additionalProperties": True},
        },
        "required": ["id"],
    },
    group=ID,
    guest_safe=True,
)
OWN_BYTES = size(SEARCH) + size(CALL)
"""Keeping less than this out of the request would save nothing."""


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._bundled = {found.id for found in host.config.plugins if found.origin == "bundled"}
        self._findable: dict[str, list[Tool]] = {}
        """By turn: what its model is permitted, which may be less than `turn.tools`."""
        self._last: tuple[object, Split] | None = None

    @hookimpl
    async def build_context(self) -> Context | None:
        wanted = self._host.config.get("tools.toolSearch")
        on = wanted.get("enabled", True) if isinstance(wanted, dict) else wanted
        return Context(tools=(SEARCH, CALL)) if on else None

    @hookimpl(tryfirst=True)  # after `permissions` has chosen, and before `compaction` measures
    async def call_model(
        self, turn: Turn, request: ModelRequest, call_next: Next
    ) -> ModelResponse | None:
        tools = [tool for tool in request.tools if tool.plugin != ID]
        if request.purpose != "turn" or len(tools) == len(request.tools):
            return None
        self._remember(turn, tools)
        has_both = len(request.tools) - len(tools) == 2
        offered, relayed = self._split(request.tools) if has_both else (tuple(tools), set())
        history = tuple(wrapped(entry, relayed) for entry in request.history)
        request = request.model_copy(update={"tools": offered, "history": history})
        response = await call_next(request=request)
        return unwrapped(response) if response and has_both else response

    @hookimpl
    async def run_tool(self, turn: Turn, call: ToolCall) -> ToolResult | None:
        if not any(tool.name == call.name and tool.plugin == ID for tool in turn.tools):
            return None
        if call.name == RELAY:
            raise OpenClawError(f"{RELAY} is not available here. Call the tool by its own name.")
        permitted = [tool for tool in turn.tools if tool.plugin != ID]
        tools = permitted if turn.route.command else self._findable.get(turn.id)
        if tools is None:
            raise OpenClawError("The search was interrupted. Send it again.")
        limit = min(max(int(call.arguments.get("limit", USUAL_HITS)), 1), MOST_HITS)
        if not (found := search(tools, call.arguments["query"], limit)):
            names = roll_call(tools, 4 * NAMES_BYTES)
            return ToolResult(text=f"Nothing matches. Try other words, or English. Tools: {names}.")
        return ToolResult(
            text="\n".join([f"Run one with {RELAY}.", *map(described, found)]),
            details={"tools": [tool.name for tool in found]},
        )

    def _split(self, permitted: tuple[Tool, ...]) -> Split:
        asked = permitted, self._host.config.settings(ID)
        if not self._last or self._last[0] != asked:
            self._last = asked, _split(*asked, self._bundled)
        return self._last[1]

    def _remember(self, turn: Turn, tools: list[Tool]) -> None:
        self._findable.pop(turn.id, None)
        self._findable[turn.id] = tools
        if len(self._findable) > TURNS_REMEMBERED:
            del self._findable[next(iter(self._findable))]


def _split(permitted: tuple[Tool, ...], settings: dict[str, Any], bundled: set[str]) -> Split:
    others = [tool for tool in permitted if tool.plugin != ID]
    later = deferred(
        others, always=settings["always"], budget=settings["maxBytes"], bundled=bundled
    )
    if sum(map(size, later)) <= OWN_BYTES:
        return tuple(others), set()
    names = {tool.name for tool in later}
    offered = [tool for tool in permitted if tool.name not in names]
    names |= {alias for tool in later for alias in tool.aliases} - {tool.name for tool in offered}
    listing = {"description": f"{SEARCH.description} {roll_call(later, NAMES_BYTES)}."}
    tools = (t.model_copy(update=listing) if t.name == SEARCH.name else t for t in offered)
    return tuple(tools), names
