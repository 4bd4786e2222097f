"""Reads the config's files as they are on disk, and changes them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from openclaw import Config, ConfigError, Host
from openclaw.cli.plugins.listing import find_plugin
from openclaw.cli.plugins.switching import notes_on_adding, to_enable
from openclaw.config import syntax
from openclaw.config.edit import locked, store
from openclaw.config.keys import Keys, split
from openclaw.config.sources import MAX_FILE_BYTES, read_text
from openclaw.kit.configuring import _changes, _issues, _plugins
from openclaw.kit.configuring._batch import Batch
from openclaw.kit.configuring._masks import Masks, require_still_hidden
from openclaw.services import RequestError

Json = dict[str, Any]
Texts = dict[Path, tuple[str, str]]


class ConfigEditor:
    """For one request. It blocks, so use it in a thread. Results are as in docs/protocol.md."""

    def __init__(self, host: Host) -> None:
        self._host, self._masks = host, Masks(host.config)

    def _load(self) -> None:
        """While the files are broken, the configuration in force stands in for them."""
        self._fault: ConfigError | None = None
        try:
            self._config = self._host.config.reread()
        except ConfigError as error:
            self._config, self._fault = self._host.config, error
        config = self._config
        self._mounts = {config.path: (), **{file: at for at, file in reversed(config._mounts)}}
        self._texts: Texts = {
            f: read_text(f) if f.exists() else ("", "utf-8") for f in self._mounts
        }

    def read(self, file: str | None = None) -> Json:
        """The text of the main file or an included one, and all values, with secrets masked."""
        self._load()
        config, path = self._config, self._named(file)
        issues = self._issues(config, {})
        return {
            "path": str(path),
            "files": list(map(str, self._mounts)),
            "exists": path.exists(),
            "raw": self._masks.hide_in_text(config, self._texts[path][0], self._mounts[path]),
            "config": self._masks.hide_in_data(config)[0],
            "hash": self._hash(),
            "valid": all(issue["level"] != "error" for issue in issues),
            "issues": issues,
            "inForce": not self._fault and repr(config.written) == repr(self._host.config.written),
            "reloads": self._host.config.get("gateway.reload.mode") != "off",
        }

    def replace(self, raw: str, base: str | None, file: str | None, *, write: bool) -> Json:
        """Save a text that came from `read`, whose hash was `base`."""
        with locked(self._host.config.path.parent):
            self._load()
            config, path = self._config, self._named(file)
            self._require_current(base or "" if path.exists() else None)
            (old, encoding), mount = self._texts[path], self._mounts[path]
            try:
                text, placed = self._masks.restore_text(config, old, raw, mount)
                if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
                    raise ConfigError("The text is larger than 2 MB. Split it with $include.")
                after = config.reread(texts := {path: (text, encoding)})
                if syntax.is_blank(text):
                    raise ConfigError("The text is empty. For no settings, write {}.")
                was = config if self._fault else self._afresh({})
                require_still_hidden((was, old), (self._afresh(texts), text), placed, mount)
            except ConfigError as error:
                return self._refuse(
                    [{"file": str(path)} | _issues.of_failure(config, error)], write
                )
            result = self._settle(after, texts, write)
            if write:
                result["raw"] = self._masks.hide_in_text(self._config, self._texts[path][0], mount)
            return result

    def patch(self, raw: str, base: str | None, *, write: bool) -> Json:
        """Apply a JSON merge patch, in JSON5. Every byte that it does not concern stays."""
        with locked(self._host.config.path.parent):
            self._load()
            self._require_current(base)
            try:
                if not isinstance(patch := syntax.parse(raw, Path("raw")), dict):
                    raise ConfigError("A patch must be one object. Put its content between { }.")
                self._masks.restore_data(self._config, patch)
            except ConfigError as error:
                return self._refuse([_issues.of_failure(self._config, error)], write)
            return self._change(_changes.to_write(self._config, patch), write)

    def plugins(self, only: str | None = None) -> list[Json]:
        """All that were found; or one, with the `schema` of its settings."""
        self._load()
        config = self._config
        if only is None:
            found = sorted(config.plugins, key=lambda one: one.id)
            return _plugins.described(self._host, config, found)
        [row] = _plugins.described(self._host, config, [one := find_plugin(config, only)])
        return [row | {"schema": _plugins.settings_schema(config, one)}]

    def switch(self, plugin: str, *, enabled: bool, write: bool) -> Json:
        """As `openclaw plugins enable` and `disable` do."""
        with locked(self._host.config.path.parent):
            self._load()
            found = find_plugin(self._config, plugin)
            off: dict[str | Keys, Any] = {("plugins", "entries", plugin, "enabled"): False}
            changes = to_enable(self._config, found) if enabled else off
            result = self._change(((split(at), value) for at, value in changes.items()), write)
        if not result["ok"]:
            return result
        found = find_plugin(self._after, plugin)
        [row] = _plugins.described(self._host, self._after, [found])
        gone = [note for one in result["switchedOff"] for note in one["notes"]]
        return result | {
            "plugin": row,
            "warnings": notes_on_adding(self._after, found) if enabled else gone,
        }

    def _change(self, changes: Iterable[tuple[Keys, Any]], write: bool) -> Json:
        draft = Batch(self._config)
        keys: Keys = ()
        if self._fault:
            raise RequestError(f"{self._fault} Nothing else can be changed until then.")
        try:
            for keys, value in draft.all_but_the_odd(list(changes)):
                draft.change(keys, value)
        except ConfigError as error:
            return self._refuse([_issues.of_failure(self._config, error) | {"keys": keys}], write)
        return self._settle(draft.config, draft.texts, write)

    def _settle(self, after: Config, texts: Texts, write: bool) -> Json:
        """An error that was there before is no obstacle, or two could not be mended one by one."""
        self._after, self._fault = after, None
        issues = self._issues(after, texts)
        known = {self._config.redact(problem.message) for problem in self._config.check()}
        if new := [
            one for one in issues if one["level"] == "error" and one["message"] not in known
        ]:
            return self._refuse([*new, *(one for one in issues if one not in new)], write)
        result = {"ok": True, "issues": issues} | _changes.effects(self._host, self._config, after)
        if write:
            try:
                store({file: text for file, text in texts.items() if text != self._texts[file]})
            except OSError as error:
                raise ConfigError(
                    f"Cannot write the config: {error.strerror}. Check the disk and its mode."
                ) from error
            self._load()
        return result | {"hash": self._hash(), "restartRequired": bool(result["needsRestart"])}

    def _refuse(self, issues: list[Json], write: bool) -> Json:
        if write:
            message = f"{issues[0]['message']} Nothing was changed."
            raise RequestError(message, details={"code": "CONFIG_INVALID", "issues": issues})
        return {"ok": False, "issues": issues}

    def _issues(self, config: Config, texts: Texts) -> list[Json]:
        if self._fault:
            return [_issues.of_failure(config, self._fault)]
        return _issues.located(config, {f: text for f, (text, _) in (self._texts | texts).items()})

    def _afresh(self, texts: Texts) -> Config:
        return Config(self._config._environ, profile=self._config.profile, _texts=texts)

    def _hash(self) -> str:
        return self._masks.digest(repr(list(self._texts.values())))

    def _require_current(self, base: str | None) -> None:
        if base is not None and base != self._hash():
            raise RequestError(
                "The config has changed since it was read, so nothing was saved. "
                "Read it again with config.get, and give its hash as baseHash.",
                details={"code": "CONFLICT"},
            )

    def _named(self, file: str | None) -> Path:
        if file and Path(file) not in self._mounts:
            files = ", ".join(map(str, self._mounts))
            raise RequestError(f"That file is no part of the config. Name one of: {files}")
        return Path(file) if file else self._config.path
