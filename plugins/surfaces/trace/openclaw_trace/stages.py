"""Lays recorded hook calls out as rows, leaving out those that changed nothing."""

import re
from itertools import groupby

from .story import Json

SLOW_MS = 50
UNREMARKABLE = ("False", "Context")
"""What `dedupe` says of a new message, and `build_context` of anything that it adds."""


def every_row(steps: list[Json]) -> list[list[str]]:
    return [_row(step) for step in steps]


def passes(steps: list[Json]) -> list[Json]:
    """Each unbroken run of one hook's calls. A step that is `telling` decided something."""
    found = []
    for (hook, _), stage in groupby(steps, key=lambda step: (step["hook"], step.get("turn"))):
        marked = []
        for step in stage:
            is_news = step.get("said") not in (None, *UNREMARKABLE)
            marked.append(step | {"telling": is_news or step.get("ms", 0) >= SLOW_MS})
        found.append({"hook": hook, "steps": marked})
    return found


def telling_rows(steps: list[Json]) -> list[list[str]]:
    rows: list[list[str]] = []
    for stage in passes(steps):
        told = [step for step in stage["steps"] if step["telling"]]
        quiet = [step for step in stage["steps"] if not step["telling"]]
        rows += map(_row, told)
        if quiet and (not told or stage["hook"] == "build_context"):
            rows.append(_together(stage["hook"], quiet))
    return rows


def punctuated(said: str) -> str:
    return re.sub(r"^(Allow|Ask|Deny|Drop) ", r"\1: ", said)


def _row(step: Json) -> list[str]:
    said = punctuated(step.get("said", "-"))
    return [step["hook"], step["plugin"], f"{step['ms']:.1f}" if "ms" in step else "", said]


def _together(hook: str, steps: list[Json]) -> list[str]:
    adding = [step for step in steps if step.get("said") == "Context"]
    names = ", ".join(dict.fromkeys(step["plugin"] for step in adding or steps))
    said = f"added to by {names}" if adding else f"passed by {names}"
    return [hook, "-", f"{sum(step.get('ms', 0) for step in steps):.1f}", said]
