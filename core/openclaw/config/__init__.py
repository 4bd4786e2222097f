"""`openclaw.json`, with its includes, environment and secrets."""

import copy
import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from openclaw.config import legacy, schema, sources
from openclaw.config.keys import Keys, join, leaves, lookup, merge, split
from openclaw.errors import ConfigError, did_you_mean

if TYPE_CHECKING:
    from openclaw.manifest import Found

__all__ = ["Config", "Problem"]

MASK = "[redacted]"
SECRET_NAME = re.compile(
    r"(api_?keys?|(?<!max)token|secret|passw(or)?d|(_|encrypt|private)key|^authorization|-key)(_\w+)?$",
    re.I,
)
SHORTEST_SECRET = 8  # hiding "none" or "local" everywhere would garble ordinary text


class Problem(NamedTuple):
    level: Literal["error", "warning", "note"]
    path: str
    message: str
    plugin: str | None = None
    """Whose section has the error; None for the core's."""


class Config:
    """One reading of the configuration. It never changes: `edit` and `reread` give a new one."""

    def __init__(
        self,
        environ: Mapping[str, str] | None = None,
        *,
        profile: str | None = None,
        _texts: Mapping[Path, str] | None = None,
    ) -> None:
        self._environ = environ = dict(os.environ if environ is None else environ)
        self.profile, self.home, self.state_dir, self.path = sources.locate(environ, profile)
        reader = sources.Reader(self.path, environ)
        reader.replacements = dict(_texts or {})
        self.written = reader.read(self.path) if _texts or self.path.exists() else {}
        """As in the files: old spellings, `${VAR}` and all."""
        if not isinstance(self.written, dict):
            raise ConfigError(f"{self.path} must hold one object. Put its content between {{ }}.")
        self.mounts, self._duplicates = reader.mounts, reader.duplicates
        self._modern = legacy.Modernised(self.written)
        self._read_environment(self._modern.data)
        self._data: dict[str, Any] = sources.expand(self._modern.data, self.env)
        self._secrets = self._secrets_in_sight()
        self._resolved: dict[str, str] = {}

    def _read_environment(self, current: dict[str, Any]) -> None:
        own = sources.dotenv(self.state_dir / ".env") | {
            k: v for k, v in self._environ.items() if v
        }
        declared = lookup(current, ("env", "vars"))
        declared = {k: str(v) for k, v in declared.items()} if isinstance(declared, dict) else {}
        declared = sources.expand(declared, own)
        own = {k: v for k, v in declared.items() if v and not isinstance(v, sources.Unset)} | own
        if lookup(current, ("env", "shellEnv", "enabled")) is True:
            own = sources.login_shell(self._environ) | own
        self._own_env = own
        self.env: Mapping[str, str] = own | {
            name: value
            for name, value in sources.cwd_dotenv().items()
            if not self._environ.get(name)
        }
        """The process's variables, then `./.env`, the state folder's `.env`, and `env.vars`."""

    def _secrets_in_sight(self) -> set[str]:
        named = [*self.env.items()]
        for keys, value in leaves(self._data):
            named += [
                (key, value) for key in keys[-2 if keys and keys[-1].isdecimal() else -1 :][:1]
            ]
        values = [v for name, v in named if isinstance(v, str) and SECRET_NAME.search(name)]
        pieces = (
            p
            for v in values
            if not isinstance(v, sources.Unset)
            for p in [v, *re.split(r"[,;]", v)]
        )
        return {p.strip() for p in pieces if len(p.strip()) >= SHORTEST_SECRET and p[0] != "/"}

    # Values

    def get(self, path: str | Keys, default: Any = None) -> Any:
        """The value at `a.b.c`, else the default in its schema, else `default`."""
        keys = split(path)
        value = lookup(self._data, keys)
        if value is None:
            found = schema.describing(self.schema, keys)
            value = next((one["default"] for one in found if "default" in one), default)
        return copy.deepcopy(value)

    def for_agent(self, agent: str, path: str | Keys, default: Any = None) -> Any:
        """The agent's own value, else the one under `agents.defaults`."""
        own = lookup(self._data, ("agents", "entries", agent, *split(path)))
        return (
            self.get(("agents", "defaults", *split(path)), default)
            if own is None
            else copy.deepcopy(own)
        )

    def for_account(self, channel: str, account: str) -> dict[str, Any]:
        """A channel account's keys, over its channel's, over `channels.defaults`."""
        shared = dict(merge(self.get("channels.defaults", {}), self.get(("channels", channel), {})))
        own = {legacy.normal_id(name): keys for name, keys in shared.pop("accounts", {}).items()}
        return dict(merge(shared, own.get(account)))

    def settings(self, plugin: str) -> dict[str, Any]:
        """`plugins.entries.<plugin>.config`, over the defaults in the plugin's manifest."""
        keys = ("plugins", "entries", plugin, "config")
        known = [one.get("properties", {}) for one in schema.describing(self.schema, keys)]
        defaults = {k: v["default"] for one in known for k, v in one.items() if "default" in v}
        return dict(merge(copy.deepcopy(defaults), self.get(keys, {})))

    @property
    def agents(self) -> list[str]:
        return list(lookup(self._data, ("agents", "entries")) or ["main"])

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
        return self.state_dir / sources.expand_home(path, self.home)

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
        if value and len(value) >= SHORTEST_SECRET:
            self._secrets.add(value)
        return str(value) if value else None

    def redact(self, text: str) -> str:
        """The text without any secret that this configuration knows."""
        for secret in sorted((s for s in tuple(self._secrets) if s in text), key=len, reverse=True):
            text = text.replace(secret, MASK)
        return text

    def child_env(self) -> dict[str, str]:
        """The environment for a child process, without secrets."""
        items = self._own_env.items()
        return {k: v for k, v in items if v not in self._secrets and not SECRET_NAME.search(k)}

    # Plugins and their sections

    @cached_property
    def plugins(self) -> "list[Found]":
        """All that were found, strongest first. None is imported."""
        from openclaw.discovery import discover

        return discover(self, self._data)

    @cached_property
    def schema(self) -> schema.Schema:
        """The JSON Schema of the whole file."""
        return schema.compose(schema.core_sections(), *(found.sections for found in self.plugins))

    @cached_property
    def _unclaimed(self) -> list[Keys]:
        owners = [found.sections for found in self.plugins if found.enabled and not found.error]
        return list(schema.unclaimed(self._data, [schema.compose(schema.core_sections(), *owners)]))

    @cached_property
    def unread(self) -> list[Keys]:
        """The path of every value that no enabled plugin reads. Guards refuse on these."""
        return [at for keys in self._unclaimed for at, _ in leaves(lookup(self._data, keys), keys)]

    def check(self) -> list[Problem]:
        owners = {found.id: found.sections for found in self.plugins if found.enabled}
        errors: dict[str, Problem] = {}
        for plugin, sections in [(None, schema.core_sections()), *owners.items()]:
            for keys, message in schema.violations(self._data, sections):
                errors[f"{plugin} {message}"] = Problem("error", join(keys), message, plugin)
        problems = list(errors.values())
        for keys in dict.fromkeys(self._duplicates):
            problems.append(
                Problem(
                    "warning", join(keys), f"{join(keys)} is written twice; the last one counts."
                )
            )
        for keys, value in leaves(self._data):
            if isinstance(value, sources.Unset):
                unused = keys in self.unread
                problems.append(
                    Problem("note" if unused else "warning", join(keys), value.complaint)
                )
        for keys in self._unclaimed:
            known, path = schema.known_beside(self.schema, keys), join(keys)
            if keys[-1] in known or schema.describing(self.schema, keys):
                problems.append(Problem("note", path, f"{path} is not read by any enabled plugin."))
            else:
                problems.append(
                    Problem("warning", path, f"Unknown key {path}.{did_you_mean(keys[-1], known)}")
                )
        ids, entries = (
            [found.id for found in self.plugins],
            lookup(self._data, ("plugins", "entries")),
        )
        for name in entries.keys() - {*ids, "core"} if isinstance(entries, dict) else ():
            path, hint = join(("plugins", "entries", name)), did_you_mean(name, ids)
            problems.append(
                Problem(
                    "warning" if hint else "note", path, f"{path} names no installed plugin.{hint}"
                )
            )
        return problems

    # Changes

    def reread(self, _texts: Mapping[Path, str] | None = None) -> "Config":
        fresh = Config(self._environ, profile=self.profile, _texts=_texts)
        fresh._secrets |= self._secrets  # a key that was replaced is still worth hiding
        return fresh

    def edit(self, changes: Mapping[str | Keys, Any]) -> "Config":
        """Write values into the files; None removes one. Every other byte stays as it is.

        A change that would make the configuration invalid raises `ConfigError` and writes nothing.
        """
        from openclaw.config.edit import apply

        for path, value in changes.items():
            if not split(path):
                raise ConfigError("Name the key to change, such as agents.defaults.workspace.")
            if any(isinstance(leaf, str) and MASK in leaf for _, leaf in leaves(value)):
                raise ConfigError(
                    f"{MASK} only hides a secret. Give the real value, or a ${{VAR}}."
                )
        return apply(self, {split(path): value for path, value in changes.items()})
