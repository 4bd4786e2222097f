"""Refuses where the config has an access or tool rule that no plugin reads."""

import logging
from collections.abc import AsyncIterator

from openclaw import Config, Context, Deny, Host, Message, Section, ToolFilter, Turn, hookimpl

from .rules import AccessRule, ToolRule, unread_rules

log = logging.getLogger("openclaw.fail-closed")


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._read_from: Config | None = None
        self._rules: list[AccessRule | ToolRule] = []

    def _unread(self) -> list[AccessRule | ToolRule]:
        if self._read_from is not (config := self._host.config):
            known, self._read_from, self._rules = self._rules, config, unread_rules(config)
            for rule in self._rules:
                if rule not in known and (
                    isinstance(rule, ToolRule) or self._host.serving == "all"
                ):
                    log.warning("%s", rule.explanation)
        return self._rules

    @hookimpl
    async def lifespan(self) -> AsyncIterator[None]:
        if self._host.serving is not None:
            self._unread()
        yield

    @hookimpl(tryfirst=True)
    async def authorize(self, message: Message) -> Deny | None:
        for rule in self._unread():
            if isinstance(rule, AccessRule) and rule.covers(message):
                return Deny(reason=rule.explanation)
        return None

    @hookimpl
    async def build_context(self, turn: Turn) -> Context | None:
        rules = [
            rule for rule in self._unread() if isinstance(rule, ToolRule) and rule.covers(turn)
        ]
        if not rules:
            return None
        told = " ".join(rule.explanation for rule in rules)
        sections = (Section(name="withheld", text=told, order=850),)
        filters = tuple(ToolFilter(reason=rule.explanation, deny=rule.tools) for rule in rules)
        return Context(filters=filters, sections=sections if turn.sender.role == "owner" else ())
