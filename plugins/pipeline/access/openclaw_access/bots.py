"""Keeps two bots from answering each other for ever."""

from typing import Any

from openclaw import Deny, Message

LONGEST_RUN, QUIET_SECONDS = 10, 600


class BotRuns:
    """Counts, for each chat, the bot messages that were answered since a person last wrote."""

    def __init__(self) -> None:
        self._runs: dict[str, tuple[int, float]] = {}

    def heard_a_person(self, message: Message) -> None:
        self._runs.pop(message.chat.key, None)

    def refusal(self, rules: dict[str, Any], message: Message, now: float) -> Deny | None:
        allowed = rules.get("allowBots", False)
        if not allowed or (allowed == "mentions" and not message.mentioned):
            return Deny(reason="the sender is a bot (allowBots)")
        self._runs = {chat: run for chat, run in self._runs.items() if run[1] > now - QUIET_SECONDS}
        count = self._runs.get(message.chat.key, (0, now))[0] + 1
        self._runs[message.chat.key] = count, now
        if count > LONGEST_RUN:
            return Deny(reason=f"bots wrote {LONGEST_RUN} messages in a row; it looks like a loop")
        return None
