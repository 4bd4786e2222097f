"""What is wrong with a configuration, and what in it nobody reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from openclaw.config import schema
from openclaw.config.keys import Keys, children, join, leaves, lookup
from openclaw.config.sources import Unset, dotenv_doubts
from openclaw.errors import did_you_mean

if TYPE_CHECKING:
    from openclaw.config import Config

Level = Literal["error", "warning", "note"]
_Finding = tuple[Level, Keys, str]  # in the message, {} stands for the path


@dataclass(frozen=True, order=True)
class Problem:
    level: Level
    path: str
    """As it is spelt in the file."""
    message: str
    plugin: str | None = None
    """Whose section has the error; None for the core's."""


def find(config: "Config") -> list[Problem]:
    def problem(level: Level, keys: Keys, message: str, plugin: str | None = None) -> Problem:
        path = join(config._modern.as_written(keys))
        return Problem(level, path, message.replace("{}", path, 1), plugin)

    owners = {found.id: found.sections for found in config.plugins if found.enabled}
    problems = [
        problem("error", keys, message, plugin)
        for plugin, sections in [(None, schema.core_sections()), *owners.items()]
        for keys, message in schema.violations(config._data, sections)
    ]
    problems += [Problem("warning", join(keys), text) for keys, text in config._doubts]
    problems += [Problem("warning", "", text) for text in dotenv_doubts(config.state_dir / ".env")]
    unread = set(config.unread)
    for keys, value in leaves(config._data):
        if isinstance(value, Unset):
            problems.append(problem("note" if keys in unread else "warning", keys, value.complaint))
    for keys in config._unclaimed:
        problems += [problem(*finding) for finding in _unread(config, keys)]
    problems += [problem(*finding) for finding in _unknown_names(config)]
    return list(dict.fromkeys(problems))


def _unread(config: "Config", keys: Keys, *, topmost: bool = True) -> Iterator[_Finding]:
    """Inside a section that nobody reads we know only some keys, so only a near miss is named."""
    known = schema.known_beside(config.schema, keys)
    if not (keys[-1] in known or schema.describing(config.schema, keys)):
        if (hint := did_you_mean(keys[-1], known)) or topmost:
            yield "warning", keys, f"Unknown key {{}}.{hint}"
            return
    elif topmost:
        yield "note", keys, "{} is not read by any enabled plugin."
    for key, _ in children(lookup(config._data, keys)):
        if not key.startswith(schema.COMMENT_KEYS):
            yield from _unread(config, (*keys, key), topmost=False)


def _unknown_names(config: "Config") -> Iterator[_Finding]:
    """Where any name fits the schema, a misspelt one would otherwise pass in silence."""
    data, theirs = config._data, schema.original_keys()
    ids = ["core", *(found.id for found in config.plugins)]
    channels = [f.id for f in config.plugins if f.manifest.get("kind") == "channel"]
    channels += schema.known_beside(config.schema, ("channels", ""))
    for name, _ in children(data.get("channels")):
        if name not in channels and (hint := did_you_mean(name, channels)):
            yield "warning", ("channels", name), f"Unknown key {{}}.{hint}"
    for section in ("entries", "allow", "deny"):
        for key, value in children(lookup(data, ("plugins", section))):
            name = key if section == "entries" else str(value)
            if name not in ids and not name.startswith(schema.COMMENT_KEYS):
                real = name in [*theirs["plugins", "entries"], *channels]
                hint = "" if real else did_you_mean(name, ids)
                message = f'{{}}: no plugin "{name}" is installed.{hint}'
                yield "warning" if hint else "note", ("plugins", section, key), message
