"""`openclaw config`."""

import functools
import json
import logging
import os
import re
from dataclasses import asdict
from typing import Any, cast

import click
import pyjson5

from openclaw.cli import chosen_profile, json_option, load_config, show
from openclaw.config import Config, schema, sources
from openclaw.config.keys import Keys, children, join, lookup, split
from openclaw.config.legacy import Modernised
from openclaw.errors import ConfigError, did_you_mean

log = logging.getLogger("openclaw")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_FITTING: dict[type, set[str]] = {
    str: {"string"}, bool: {"boolean"}, int: {"integer", "number"}, float: {"number"},
    dict: {"object"}, list: {"array"},
}  # fmt: skip


@click.group()
def config() -> None:
    """Read, change and check openclaw.json.

    A path looks like agents.defaults.workspace, bindings[0].agentId or a["key.with.dots"].
    """


@config.command()
@json_option
def file() -> None:
    """Print where the config file is."""
    *_, path = sources.locate(os.environ, chosen_profile())
    show({"path": path, "exists": path.exists()}, str(path))


@config.command()
@click.argument("path", default="")
@json_option
def get(path: str) -> None:
    """Print the value in force, or its default. Secrets are masked."""
    loaded = load_config()
    keys = loaded._modern.current(split(path))
    value = loaded.get(keys)
    if value is None and (value := lookup(loaded.written, split(path))) is None:
        raise _not_set(loaded, keys)
    value = loaded.masked(value, keys)
    show(
        value, value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    )


# A value such as -100123 is not an option.
@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("path")
@click.argument("value")
@click.option("--strict-json", is_flag=True, help="Refuse a value that is not JSON.")
@json_option
def set_(path: str, value: str, strict_json: bool) -> None:
    """Change one value, and no other byte. VALUE is JSON5, or else text."""
    before, keys = load_config(), split(path)
    parsed = _strictly(value) if strict_json else _leniently(before, keys, value)
    after = before.edit({keys: parsed})
    current, known = after._modern.current(keys), set(before.check())
    for problem in after.check():
        concerned = f"{join(after._modern.as_written(current))}.".startswith(f"{problem.path}.")
        if concerned or problem not in known:
            log.warning("%s", problem.message)
    show({"ok": True, "path": join(keys)}, f"{'Removed' if parsed is None else 'Set'} {path}.")


@config.command()
@click.argument("path")
@json_option
def unset(path: str) -> None:
    """Remove one key, in every spelling and file that has it."""
    before, keys = load_config(), split(path)
    if before.edit({keys: None}).written == before.written:
        if lookup(before._data, keys) is not None:
            raise ConfigError(f"{path} is not written; it follows from older keys. Set it instead.")
        raise _not_set(before, keys)
    show({"ok": True, "path": join(keys)}, f"Removed {path}.")


@config.command()
@json_option
def validate() -> None:
    """Check the config. Only an error makes the exit code 1."""
    loaded = load_config()
    problems = sorted(loaded.check(), key=lambda p: ["error", "warning", "note"].index(p.level))
    valid = not any(problem.level == "error" for problem in problems)
    verdict = "is valid." if valid else "is not valid. Correct the errors above."
    if not loaded.path.exists():
        verdict = "does not exist, so the defaults apply."
    show(
        {"ok": valid, "valid": valid, "path": loaded.path, "issues": [*map(asdict, problems)]},
        "\n".join([*(f"{p.level}: {p.message}" for p in problems), f"{loaded.path} {verdict}"]),
    )
    click.get_current_context().exit(0 if valid else 1)


@config.command("schema")
@json_option
def schema_() -> None:
    """Print the JSON Schema of the core's keys and of every plugin's."""
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema", **load_config().schema}
    click.echo(json.dumps(whole, indent=2, ensure_ascii=False))


def _not_set(loaded: Config, keys: Keys) -> ConfigError:
    for end in range(1, len(keys) + 1):
        parent, key = keys[: end - 1], keys[end - 1]
        known = [name for name, _ in children(lookup(loaded._data, parent))]
        known += schema.known_beside(loaded.schema, keys[:end])
        if key not in known and (hint := did_you_mean(key, known)):
            return ConfigError(f"{join(keys)} is not set.{hint}")
    return ConfigError(f"{join(keys)} is not set. `openclaw config get` shows what is.")


def _strictly(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f'The value is not JSON: {error}. Put text in "quotes".') from None


def _leniently(loaded: Config, keys: Keys, text: str) -> Any:
    wanted = _types_wanted(loaded, keys)
    try:
        value = pyjson5.decode(text)
    except (pyjson5.Json5DecoderException, ValueError, OverflowError):
        if text.lstrip().startswith(("{", "[")) and wanted and "string" not in wanted:
            raise ConfigError("The value is not JSON5. Check its quotes and brackets.") from None
        return text
    if value is None or isinstance(value, str):
        return value
    if "string" in wanted and not wanted & _FITTING[type(value)]:
        return text
    # As a number, a phone number would lose its +, and a key such as 12e3 its spelling.
    respelt = type(value) in (int, float) and not _PLAIN_NUMBER.fullmatch(text.strip())
    return text if respelt and ("string" in wanted or not wanted) else value


def _types_wanted(loaded: Config, keys: Keys) -> set[str]:
    keys = loaded._modern.current(keys)
    alone = functools.reduce(lambda inner, key: {key: inner}, reversed(keys), cast(Any, {}))
    wanted: set[str] = set()
    for found in schema.describing(loaded.schema, Modernised(alone).current(keys)):
        kinds = found.get("type", [])
        wanted.update(kinds if isinstance(kinds, list) else [kinds])
        wanted.update(kind for v in found.get("enum", ()) for kind in _FITTING.get(type(v), ()))
    return wanted
