"""Whether a command is nothing but listed programs with literal arguments."""

import re
from pathlib import Path
from typing import Any

from .approvals_file import Listed
from .parsing import Unproven, pipeline
from .programs import BUILTINS, Surroundings, belongs_to_the_system, runs_other_code
from .safe_bins import USAGES, require_stdin_only
from .settings import Settings

SYSTEM_BINS = ("/bin", "/usr/bin")
STEERS_BASH = re.compile(r"BASH_ENV|BASH_FUNC_.*|BASHOPTS|SHELLOPTS")
FIND_RUNS = {"-exec", "-execdir", "-ok", "-okdir"}
_GLOB = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def why_unlisted(settings: Settings, around: Surroundings, arguments: dict[str, Any]) -> str | None:
    """None if it is proven. It blocks."""
    try:
        if arguments.get("env"):
            raise Unproven("it overrides the environment")
        for name in filter(STEERS_BASH.fullmatch, around.env):
            raise Unproven(f"{name} in the gateway's environment changes what bash runs")
        for name, *words in pipeline(arguments["command"]):
            _require_listed(settings, around, name, words)
    except Unproven as reason:
        return str(reason)
    except OSError as error:
        return f"its programs cannot be examined ({error.strerror})"
    return None


def _require_listed(settings: Settings, around: Surroundings, name: str, words: list[str]) -> None:
    path = _program(around, name)
    if runs_other_code(path.name, path) or (path.name == "find" and FIND_RUNS & {*words}):
        raise Unproven(f"{name} runs other code")
    entries = [entry for entry in settings.allowlist if _fits(entry, words)]
    if any("/" in e.pattern and _is_at(e.pattern, path, around.home) for e in entries):
        return
    named = "/" not in name and any(_matches(e.pattern, name) for e in entries)
    if named and belongs_to_the_system(path, around.home):
        return
    if path.name in settings.get("safeBins") and path.name in USAGES:
        trusted = (*SYSTEM_BINS, *settings.get("safeBinTrustedDirs"))
        if path.parent.resolve() in [settings.config.resolve_path(f).resolve() for f in trusted]:
            require_stdin_only(path.name, words)
            return
    if named:
        raise Unproven(f"{name} is {path}, which others than root can change: list that path")
    raise Unproven(f"{path} is not in the allow list")


def _program(around: Surroundings, name: str) -> Path:
    if name in BUILTINS or name.startswith("%") or "=" in name:
        raise Unproven(f"{name[:60]} is the shell's own command, not a program")
    if not (path := around.find(name)):
        raise Unproven(f"there is no program {name[:60]}")
    places = around.places(name)
    tried = places[: places.index(path) + 1]
    if "/" not in name and not all(e.startswith("/") for e in around.search_path[: len(tried)]):
        raise Unproven(f"{name} is looked for in a relative folder of PATH")
    for place in [*(one.parent for one in tried), path, path.resolve()]:
        if around.is_open(place):
            raise Unproven(f"{name} is looked for in {place}, which the agent or others can write")
    return path


def _fits(entry: Listed, words: list[str]) -> bool:
    try:
        return bool(re.search(entry.arguments, " ".join(words)))
    except re.error:
        return False


def _is_at(pattern: str, path: Path, home: Path) -> bool:
    """Links to folders are followed. The name is kept, since a program may act on it."""
    pattern = f"{home}{pattern[1:]}" if pattern.startswith("~/") else pattern
    fixed, slash, _ = re.split(r"[*?]", pattern)[0].rpartition("/")
    if slash and pattern.startswith("/"):
        pattern = str(Path(fixed or "/").resolve()).rstrip("/") + pattern[len(fixed) :]
    spellings = [path.parent.resolve() / path.name, path.resolve()]
    return any(one.name == path.name and _matches(pattern, str(one)) for one in spellings)


def _matches(pattern: str, text: str) -> bool:
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", pattern)
    return bool(re.fullmatch("".join(_GLOB.get(p) or re.escape(p) for p in pieces), text))
