"""The lists of the configuration that apply to a turn. A tool must pass every one."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from openclaw import Config, Message, Turn
from openclaw.kit.chats import chat_settings

from .names import MCP, PROFILES
from .rules import ListRule

Scope = dict[str, Any]
BEYOND_A_SANDBOX = ("browser", "canvas", "nodes", "automations", "gateway", MCP)


class Layers:
    def __init__(self, config: Config, turn: Turn) -> None:
        self._config, self._turn = config, turn
        self._scopes: dict[str, Scope] = {
            "tools": config.get("tools", {}),
            f"agents.entries.{turn.agent}.tools": config.get(
                ("agents", "entries", turn.agent, "tools"), {}
            ),
        }

    @cached_property
    def _bundled(self) -> frozenset[str]:
        return frozenset(found.id for found in self._config.plugins if found.origin == "bundled")

    def for_turn(self, *, sandboxed: bool) -> list[ListRule]:
        rules = [*self._profile()]
        for layer, (path, scope) in zip(("global", "agent"), self._scopes.items(), strict=True):
            rules += self._lists(layer, path, scope)
        chat = self._turn.message.chat
        group = chat_settings(self._config, chat)
        rules += self._whole("group", f"this {chat.channel} group's tools", group.get("tools", {}))
        tables = {f"{path}.": scope for path, scope in self._scopes.items()}
        for path, scope in (tables | {f"this {chat.channel} group's ": group}).items():
            table = scope.get("toolsBySender", {})
            for key in _sender_keys(table, self._turn.message):
                rules += self._whole("sender", f'{path}toolsBySender["{key}"]', table[key])
        return [*rules, *self._delegated(), *(self._sandbox() if sandboxed else ())]

    @property
    def depend_on_the_model(self) -> bool:
        return any(scope.get("byProvider") for scope in self._scopes.values())

    def for_model(self, ref: str) -> list[ListRule]:
        names = (ref.lower(), ref.lower().partition("/")[0])
        return [
            rule
            for path, scope in self._scopes.items()
            for key, entry in scope.get("byProvider", {}).items()
            if key.strip().lower() in names
            for rule in self._whole("provider", f'{path}.byProvider["{key}"]', entry)
        ]

    def _profile(self) -> Iterator[ListRule]:
        """An agent's `profile` and `alsoAllow` each stand in for the global one."""
        scopes = [*self._scopes.items()][::-1]
        also: list[str] = next((s["alsoAllow"] for _, s in scopes if "alsoAllow" in s), [])
        for path, scope in scopes:
            if "profile" in scope:
                yield self._profile_rule("profile", path, scope["profile"], also)
                return

    def _delegated(self) -> Iterator[ListRule]:
        if self._turn.session.background == "subagent":
            path = "tools.subagents.tools"
            yield from self._whole("subagent", path, self._config.get(path, {}))
        # Or a model could shed its own rules by handing the work to another.
        for elder in self._turn.message.metadata.get("subagents", {}).get("elders", ()):
            route = self._turn.route.model_copy(update={"agent": elder["agent"]})
            theirs = Layers(self._config, self._turn.model_copy(update={"route": route}))
            yield from theirs.for_model(elder["model"])
        for writer in self._turn.message.metadata.get("cron", {}).get("writers", ()):
            yield from self.for_model(writer)

    def _sandbox(self) -> Iterator[ListRule]:
        scopes = {
            f"{path}.sandbox.tools": scope.get("sandbox", {}).get("tools", {})
            for path, scope in self._scopes.items()
        }
        for path, scope in scopes.items():
            yield from self._whole("sandbox", path, scope)
        # Guests and groups have a stricter rule of their own.
        if self._turn.message.is_private and not any("deny" in scope for scope in scopes.values()):
            lists = [s.get(key, ()) for s in scopes.values() for key in ("allow", "alsoAllow")]
            yield ListRule(
                layer="sandbox",
                reason="it acts outside the sandbox, and tools.sandbox.tools.alsoAllow lacks it",
                deny=BEYOND_A_SANDBOX,
                spared=tuple(name for names in lists for name in names),
                bundled=self._bundled,
            )

    def _whole(self, layer: str, path: str, scope: Scope) -> Iterator[ListRule]:
        if "profile" in scope:
            yield self._profile_rule(layer, path, scope["profile"], scope.get("alsoAllow", []))
        yield from self._lists(layer, path, scope)

    def _profile_rule(self, layer: str, path: str, profile: str, also: list[str]) -> ListRule:
        reason = f'{path}.profile is "{profile}", which leaves it out'
        allow = (*PROFILES[profile], *also)
        return ListRule(layer=layer, reason=reason, allow=allow, bundled=self._bundled)

    def _lists(self, layer: str, path: str, scope: Scope) -> Iterator[ListRule]:
        if deny := scope.get("deny"):
            reason = f"{path}.deny lists it"
            yield ListRule(layer=layer, reason=reason, deny=deny, bundled=self._bundled)
        if allow := scope.get("allow"):  # an empty list is no list
            # Both can be there when a group inherits `allow` from "*".
            allow = (*allow, *scope.get("alsoAllow", ()))
            reason = f"{path}.allow does not list it"
            yield ListRule(layer=layer, reason=reason, allow=allow, bundled=self._bundled)


def _sender_keys(table: Scope, message: Message) -> list[str]:
    """The most exact key for the sender, and any for their display name.

    Anyone can take a display name, so its entry never replaces another.
    """
    if not table:
        return []
    sender = message.sender
    prefixes = (f"channel:{message.chat.channel}:", "id:", "e164:", "e164:+")
    exact = [prefix + one for prefix in prefixes for one in (sender.id, *sender.aliases)]
    exact += [f"username:{sender.username}", "*"]
    for wanted in map(_plain, exact):
        if found := [key for key in table if _plain(key) == wanted]:
            break
    return found + [key for key in table if _plain(key) == _plain(f"name:{sender.name}")]


def _plain(key: str) -> str:
    """A key without a kind is an id."""
    key = key.strip().lower()
    kind, _, value = key.partition(":")
    if key == "*":
        return key
    if kind not in ("channel", "id", "e164", "username", "name"):
        kind, value = "id", key
    return f"{kind}:{value.strip().removeprefix('@')}"
