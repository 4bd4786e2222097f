"""A configuration's problems, each with the file, line and key at which to show it."""

import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from openclaw import Config, ConfigError
from openclaw.config import syntax
from openclaw.config.keys import Keys, join, split
from openclaw.kit.configuring._masks import Misplaced, line_at

Json = dict[str, Any]
_SYNTAX = re.compile(r"(.+?):(\d+):\d+: (.*) Correct the JSON5 at .*", re.S)


def located(config: Config, texts: dict[Path, str]) -> list[Json]:
    issues = []
    for problem in sorted(
        config.check(), key=lambda p: ["error", "warning", "note"].index(p.level)
    ):
        keys: Keys = ()
        with suppress(ConfigError):  # a key with quotes and dots in it has no path
            keys = split(problem.path)
        place = _place(config, texts, keys) | {"keys": config._modern.current(keys)}
        issues.append(asdict(problem) | place | {"message": config.redact(problem.message)})
    return issues


def of_failure(config: Config, error: ConfigError) -> Json:
    """For what leaves no configuration to check."""
    issue: Json = {"level": "error", "path": "", "keys": (), "message": config.redact(str(error))}
    if isinstance(error, Misplaced):
        return issue | {"line": error.line, "path": join(error.keys), "keys": error.keys}
    if found := _SYNTAX.fullmatch(issue["message"]):
        remedy = "Check the quotes, commas and brackets here and just before."
        return issue | {"file": found[1], "line": int(found[2]), "message": f"{found[3]} {remedy}"}
    return issue


def _place(config: Config, texts: dict[Path, str], keys: Keys) -> Json:
    """The line that has most of the path."""
    place, deepest = {}, 0
    for mount, file in config._mounts:
        if keys[: len(mount)] != mount or syntax.is_blank(text := texts.get(file, "")):
            continue
        node, depth = syntax.outline(text), len(mount)
        while depth < len(keys) and (member := node.member(keys[depth])):
            node, depth = member, depth + 1
        if depth > deepest:
            place, deepest = {"file": str(file), "line": line_at(text, node.key_start)}, depth
    return place
