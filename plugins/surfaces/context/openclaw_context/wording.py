"""A measured request in words, for a chat and for a terminal alike."""

from typing import Any

Json = dict[str, Any]
TITLES = {"sections": "System prompt", "tools": "Tools", "history": "History"}


def worded(report: Json, *, detail: bool) -> str:
    tokens, window = report["tokens"], report["window"]
    share = f", {tokens['total'] / window:.0%} of a window of {window:,}" if window else ""
    paragraphs = [
        f"The next request of `{report['sessionKey']}` to `{report['model']}`, before your words: "
        f"about {tokens['total']:,} tokens{share}."
    ]
    if "summary" in report["callsBefore"]:
        paragraphs.append("The history will be compacted first. This is how it stands now.")
    if detail:
        paragraphs += [
            _list(f"{title}: {tokens[part]:,}", _rows(report[part]))
            for part, title in TITLES.items()
        ]
    else:
        paragraphs.append(_list("By part:", {title: tokens[p] for p, title in TITLES.items()}))
    paragraphs.append(_list("Prompt and tools, by plugin:", report["plugins"]))
    counted = report["lastReportedTokens"]
    reported = f" The provider counted {counted:,} at the last answer." if counted else ""
    return "\n\n".join([*paragraphs, report["method"] + reported])


def _rows(rows: list[Json]) -> dict[str, int]:
    return {f"`{r['name']}`" + f" ({r['plugin']})" * bool(r["plugin"]): r["tokens"] for r in rows}


def _list(heading: str, sizes: dict[str, int]) -> str:
    return "\n".join([heading, *(f"- {name}: {tokens:,}" for name, tokens in sizes.items())])
