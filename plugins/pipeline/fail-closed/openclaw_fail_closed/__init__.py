"""Refuses where the config has an access or tool rule that no plugin reads."""

import logging
from collections.abc import AsyncIterator

from openclaw import Config, Context, Deny, Host, Message, Section, ToolFilter, Turn, hookimpl
from openclaw.services import HealthCheck

from .access import AccessRule, access_rule
from .tools import ToolRule, tool_rule

log = logging.getLogger("openclaw.fail-closed")


def unread_rules(config: Config) -> list[AccessRule | ToolRule]:
    rules: list[AccessRule | ToolRule | None] = []
    for keys in config.unread:
        if (value := config.get(keys)) not in ([], {}, None):
            while keys[-1].isdecimal() and isinstance(config.get(keys[:-1]), list):
                keys = keys[:-1]
            rules.append(tool_rule(keys, value) or access_rule(keys, value))
    return list(dict.fromkeys(rule for rule in rules if rule))


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._read_from: Config | None = None
        self._rules: list[AccessRule | ToolRule] = []

    def _unread(self) -> list[AccessRule | ToolRule]:
        if self._read_from is not (config := self._host.config):
            known, self._read_from, self._rules = self._rules, config, unread_rules(config)
            for rule in self._rules:
                matters = isinstance(rule, ToolRule) or self._host.serving == "all"
                if matters and rule not in known:
                    log.warning("%s", rule.explanation)
        return self._rules

    async def _problems(self) -> list[str]:
        return [rule.explanation for rule in self._unread()]

    @hookimpl
    async def lifespan(self) -> AsyncIterator[HealthCheck]:
        if self._host.serving is not None:
            self._unread()
        yield HealthCheck(name="rules", check=self._problems)

    @hookimpl(tryfirst=True)
    async def authorize(self, message: Message) -> Deny | None:
        for rule in self._unread():
            if isinstance(rule, AccessRule) and rule.covers(message):
                return Deny(reason=rule.explanation)
        return None

    @hookimpl
    async def build_context(self, turn: Turn) -> Context | None:
        config = self._host.config
        rules = [r for r in self._unread() if isinstance(r, ToolRule) and r.covers(config, turn)]
        if not rules:
            return None
        told = " ".join(rule.explanation for rule in rules)
        sections = (Section(name="withheld", text=told, order=850),)
        filters = tuple(ToolFilter(reason=rule.explanation, deny=rule.tools) for rule in rules)
        return Context(filters=filters, sections=sections if turn.message.is_private else ())
