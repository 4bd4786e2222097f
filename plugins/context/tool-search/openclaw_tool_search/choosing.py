"""Decides which tools stay in the request. It looks at nothing that changes between turns."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, zip_longest

from openclaw import Tool, ToolFilter


def described(tool: Tool) -> str:
    facts = {"id": tool.name, "description": tool.description, "args": tool.parameters}
    return json.dumps(facts, ensure_ascii=False, separators=(",", ":"))


def size(tool: Tool) -> int:
    return len(described(tool).encode(errors="replace"))


def deferred(
    tools: Sequence[Tool], *, always: Sequence[str], budget: int, bundled: Collection[str]
) -> list[Tool]:
    """The rare ones, and all of a plugin's if they pass the budget. Small sets are served first."""
    pinned = ToolFilter(reason="", allow=tuple(always))
    free = [tool for tool in tools if not (always and pinned.permits(tool))]
    sizes = Counter[str]()
    for tool in free:
        sizes[tool.plugin] += 0 if tool.rare else size(tool)
    offered = set()
    for plugin in sorted(sizes, key=lambda one: (one not in bundled, sizes[one], one)):
        if sizes[plugin] <= budget:
            offered.add(plugin)
            budget -= sizes[plugin]
    return [tool for tool in free if tool.rare or tool.plugin not in offered]


def roll_call(tools: Sequence[Tool], budget: int) -> str:
    """Their names. Plugins and MCP servers take turns, so that none crowds another out."""
    sources = defaultdict[tuple[str, str], list[Tool]](list)
    for tool in sorted(tools, key=lambda tool: tool.name):
        server, is_prefixed, _ = tool.name.partition("__")
        sources[tool.plugin, server if is_prefixed else ""].append(tool)
    named = []
    for tool in filter(None, chain(*zip_longest(*sources.values()))):
        if (budget := budget - len(tool.name.encode(errors="replace")) - 2) < 0:
            break
        named.append(tool.name)
    rest = [f"{len(tools) - len(named)} others"] if len(named) < len(tools) else []
    return ", ".join([*sorted(named), *rest])
