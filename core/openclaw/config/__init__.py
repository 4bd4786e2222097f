"""`openclaw.json`, with its includes, environment and secrets."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from openclaw.config import legacy, problems, schema, sources
from openclaw.config.hiding import MASK, SECRET_NAME, URL_PASSWORD, Secrets, secrets_in
from openclaw.config.keys import Keys, children, copied, last_name, leaves, lookup, merge, split
from openclaw.config.problems import Problem
from openclaw.errors import ConfigError
from openclaw.files import expand_home

if TYPE_CHECKING:
    from openclaw.manifest import Found

__all__ = ["Config", "Problem"]

T = TypeVar("T")
_COMMENT_KEY = re.compile(r"//|\$comment|_\w*(comment|note)s?\d*$")

_ABSENT = object()
_PATHS_REMEMBERED = 1024
_ALWAYS_INHERITED = re.compile(r"PATH|HOME|\w+_PROXY", re.I)


def _without_comments(node: Any) -> Any:
    """Plain JSON has none, so people write them as keys, also among ids."""
    if isinstance(node, dict):
        return {k: _without_comments(v) for k, v in node.items() if not _COMMENT_KEY.match(k)}
    return [_without_comments(item) for item in node] if isinstance(node, list) else node


class Config:
    """One reading of the configuration. It never changes: `edit` and `reread` give a new one."""

    def __init__(
        self,
        environ: Mapping[str, str] | None = None,
        *,
        profile: str | None = None,
        _texts: Mapping[Path, tuple[str, str]] | None = None,
    ) -> None:
        self._environ = environ = dict(os.environ if environ is None else environ)
        self.profile, self.home, self.state_dir, self.path = sources.locate(environ, profile)
        reader = sources.Reader(self.path, environ)
        reader.replacements = dict(_texts or {})
        self.written = reader.read(self.path) if _texts or self.path.exists() else {}
        """As in the files: old spellings, `${VAR}` and all."""
        if not isinstance(self.written, dict):
            raise ConfigError(f"{self.path} must hold one object. Put its content between {{ }}.")
        self._mounts, self._doubts = reader.mounts, reader.doubts
        self.files = [*dict.fromkeys(file for _, file in reader.mounts)]
        """The main file, if there is one, and then those that it includes."""
        self._modern = legacy.Modernised(_without_comments(self.written))
        self._read_environment(self._modern.data)
        self._data: dict[str, Any] = sources.expand(self._modern.data, self.env)
        self._found: dict[str | Keys, Any] = {}
        self._secrets = Secrets()
        self._secrets.add(self._secrets_in_sight())
        self._resolved: dict[str, str] = {}
        self._knows_all_secrets = False

    def _read_environment(self, current: dict[str, Any]) -> None:
        own = sources.dotenv(self.state_dir / "python/imported/.env")
        own |= sources.dotenv(self.state_dir / ".env")
        own |= {k: v for k, v in self._environ.items() if v}
        declared = lookup(current, ("env", "vars"))
        declared = {k: str(v) for k, v in declared.items()} if isinstance(declared, dict) else {}
        declared = sources.expand(declared, own)
        own = {k: v for k, v in declared.items() if v and not isinstance(v, sources.Unset)} | own
        if lookup(shell := lookup(current, ("env", "shellEnv")), ("enabled",)) is True:
            own = sources.login_shell(self._environ, shell.get("timeoutMs")) | own
        self._own_env = own
        self.env: Mapping[str, str] = own | {
            name: value
            for name, value in sources.cwd_dotenv().items()
            if not self._environ.get(name)
        }
        """The process's variables, then `./.env`, the state folder's `.env`, and `env.vars`."""

    def _secrets_in_sight(self) -> Iterator[str]:
        """Those that cost nothing to know."""
        named = [*self.env.items(), *((last_name(at), value) for at, value in leaves(self._data))]
        for name, value in named:
            if isinstance(value, str) and not isinstance(value, sources.Unset):
                yield from secrets_in(name, value)
        for reference in _references(self._data):
            if reference["source"] == "env":
                yield self.env.get(str(reference["id"]), "")

    # Values

    def get(self, path: str | Keys, default: Any = None) -> Any:
        """The value at `a.b.c`, else the default in its schema, else `default`."""
        if (value := self._found.get(path)) is None:
            if len(self._found) >= _PATHS_REMEMBERED:
                self._found.clear()
            value = self._found[path] = self._find(path)
        return copied(default if value is _ABSENT else value)

    def _find(self, path: str | Keys) -> Any:
        keys = split(path)
        if (value := lookup(self._data, keys)) is not None:
            return value
        return next((one["default"] for one in self._about(keys) if "default" in one), _ABSENT)

    def for_agent(self, agent: str, path: str | Keys, default: Any = None) -> Any:
        """The agent's own value, else the one under `agents.defaults`."""
        own = lookup(self._data, ("agents", "entries", agent, *split(path)))
        return (
            self.get(("agents", "defaults", *split(path)), default) if own is None else copied(own)
        )

    def for_account(self, channel: str, account: str) -> dict[str, Any]:
        """A channel account's keys, over its channel's, over `channels.defaults`."""
        shared = dict(merge(self.get("channels.defaults", {}), self.get(("channels", channel), {})))
        own = {legacy.normal_id(name): keys for name, keys in shared.pop("accounts", {}).items()}
        return dict(merge(shared, own.get(account)))

    def settings(self, plugin: str) -> dict[str, Any]:
        """`plugins.entries.<plugin>.config`, over the defaults in the plugin's manifest."""
        keys = ("plugins", "entries", plugin, "config")
        known = [one.get("properties", {}) for one in self._about(keys)]
        defaults = {k: v["default"] for one in known for k, v in one.items() if "default" in v}
        return dict(merge(copied(defaults), self.get(keys, {})))

    @property
    def agents(self) -> list[str]:
        entries = lookup(self._data, ("agents", "entries"))
        return list(entries) if entries and isinstance(entries, dict) else ["main"]

    @property
    def default_agent(self) -> str | None:
        """None when there are several and none is chosen."""
        if chosen := lookup(self._data, ("agents", "defaults", "systemAgent", "agentId")):
            return legacy.normal_id(chosen)
        return self.agents[0] if len(self.agents) == 1 else None

    def workspace(self, agent: str) -> Path:
        """Only the default agent uses `agents.defaults.workspace`; others get their own folder."""
        folder = lookup(self._data, ("agents", "entries", agent, "workspace"))
        if not folder and agent == (self.default_agent or "main"):
            folder = self.get("agents.defaults.workspace", "workspace")
        return self.resolve_path(folder or f"workspace-{agent}")

    def resolve_path(self, path: str) -> Path:
        """`~` is the home folder, and a relative path starts at the state folder."""
        if isinstance(path, sources.Unset):
            raise ConfigError(path.complaint)
        return self.state_dir / expand_home(path, self.home)

    def data_dir(self, *names: str) -> Path:
        """A private folder, made if need be, where no file of the original can be."""
        folder = self.state_dir
        for name in ("", "python", *names):
            (folder := folder / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    # Secrets

    async def secret(self, value: Any) -> str | None:
        """A credential, from a string or a reference. An unresolved one raises `ConfigError`."""
        if isinstance(value, sources.Unset):
            raise ConfigError(value.complaint)
        if isinstance(value, dict):
            import trio

            from openclaw.config.secrets import resolve

            if (name := repr(value)) not in self._resolved:
                self._resolved[name] = await trio.to_thread.run_sync(
                    resolve, self, value, abandon_on_cancel=True
                )
            value = self._resolved[name]
        self._secrets.add([str(value)] if value else [])
        return str(value) if value else None

    async def _learn_secrets(self) -> None:
        """Before anything is stored: a secret that nothing has used yet must be hidden too."""
        if self._knows_all_secrets:
            return
        import trio

        async def learn(value: Any) -> None:
            with suppress(ConfigError):  # whatever needs it will say so
                await self.secret(value)

        declared = [v for at, v in leaves(self._data) if isinstance(v, str) and self._declared(at)]
        async with trio.open_nursery() as nursery:
            for value in (*_references(self._data), *declared):
                nursery.start_soon(learn, value)
        self._knows_all_secrets = True

    def _declared(self, at: Keys) -> bool:
        """Whether a plugin's schema calls it a secret."""
        return any(found.get("writeOnly") for found in self._about(at))

    def redact(self, data: T) -> T:
        """A text, or JSON-like data, without any secret that this configuration knows."""
        return cast(T, self._secrets.redact_within(data))

    def masked(self, value: Any, at: Keys) -> Any:
        """The value at `at`, fit to show. A reference, or an unset `${VAR}`, stays as it is."""
        if isinstance(value, dict | list):
            shown = {key: self.masked(child, (*at, key)) for key, child in children(value)}
            return shown if isinstance(value, dict) else list(shown.values())
        if not value or value is True or sources.VARIABLE.fullmatch(str(value)):
            return value
        if self._declared(at) or SECRET_NAME.search(last_name(at)):
            return MASK
        if isinstance(value, str):
            return self.redact(
                URL_PASSWORD.sub(lambda m: m[0].replace(f":{m[1]}@", f":{MASK}@"), value)
            )
        return value

    def child_env(self) -> dict[str, str]:
        """The environment for a child process, without secrets."""
        return {
            name: value
            for name, value in self._own_env.items()
            if _ALWAYS_INHERITED.fullmatch(name)
            or not (SECRET_NAME.search(name) or self.redact(value) != value)
        }

    # Plugins and their sections

    @cached_property
    def plugins(self) -> "list[Found]":
        """All that were found, strongest first. None is imported.

        Each has `id`, `origin`, `location`, `root`, `distribution`, `manifest`, `sections`,
        `enabled`, `guard`, `error` and `overrides`.
        """
        from openclaw.discovery import discover

        return discover(self, self._data)

    @cached_property
    def schema(self) -> schema.Schema:
        """The JSON Schema of the whole file."""
        return schema.compose(schema.core_sections(), *(found.sections for found in self.plugins))

    @cached_property
    def _about(self) -> Callable[[Keys], list[dict[str, Any]]]:
        """Remembered, since every turn asks for the same defaults."""
        return lru_cache(1024)(partial(schema.describing, self.schema))

    @cached_property
    def _unclaimed(self) -> list[Keys]:
        owners = [found.sections for found in self.plugins if found.enabled and not found.error]
        return list(schema.unclaimed(self._data, [schema.compose(schema.core_sections(), *owners)]))

    @cached_property
    def unread(self) -> list[Keys]:
        """The path of every value that no enabled plugin reads. Guards refuse on these."""
        return [at for keys in self._unclaimed for at, _ in leaves(lookup(self._data, keys), keys)]

    @cached_property
    def _problems(self) -> list[Problem]:
        return problems.find(self)

    def check(self) -> list[Problem]:
        """Each has `level`, `path`, `message` and `plugin`. Errors come first."""
        return list(self._problems)

    # Changes

    def reread(self, _texts: Mapping[Path, tuple[str, str]] | None = None) -> "Config":
        fresh = Config(self._environ, profile=self.profile, _texts=_texts)
        fresh._secrets.add(self._secrets)  # a key that was replaced is still worth hiding
        return fresh

    def edit(self, changes: Mapping[str | Keys, Any], *, write: bool = True) -> "Config":
        """Write values into the files; None removes one. Every other byte stays as it is.

        A change that would make the configuration invalid raises `ConfigError` and writes nothing.
        With `write=False` it only gives the configuration that would result.
        """
        from openclaw.config.edit import apply

        for path, value in changes.items():
            if not split(path):
                raise ConfigError("Name the key to change, such as agents.defaults.workspace.")
            if any(isinstance(leaf, str) and MASK in leaf for _, leaf in leaves(value)):
                raise ConfigError(
                    f"{MASK} only hides a secret. Give the real value, or a ${{VAR}}."
                )
        return apply(self, {split(path): value for path, value in changes.items()}, write)


def _references(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict) and node.keys() - {"provider"} == {"source", "id"}:
        yield node
    elif isinstance(node, dict | list):
        for _, child in children(node):
            yield from _references(child)
