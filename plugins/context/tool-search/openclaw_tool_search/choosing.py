"""Decides which tools stay in the request. It looks at nothing that changes between turns."""

import json
from collections import Counter
from collections.abc import Collection, Sequence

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
    """Their names. A plugin with many does not crowd out one with few."""
    counts = Counter(tool.plugin for tool in tools)
    named = []
    for tool in sorted(tools, key=lambda tool: (counts[tool.plugin], tool.name)):
        if (budget := budget - len(tool.name.encode(errors="replace")) - 2) < 0:
            break
        named.append(tool.name)
    rest = [f"{len(tools) - len(named)} others"] if len(named) < len(tools) else []
    return ", ".join([*sorted(named), *rest])
