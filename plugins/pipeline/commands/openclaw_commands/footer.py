"""The line of tokens and cost that /usage puts under replies."""

from openclaw import Reply, Turn, Usage


def describe_usage(usage: Usage, *, full: bool) -> str:
    facts = [f"{usage.total - usage.output:,} tokens in", f"{usage.output:,} out"]
    if full and usage.cache_read:
        facts.append(f"{usage.cache_read:,} cached")
    if full and usage.cost is not None:
        facts.append(f"${usage.cost:.4f}")
    return ", ".join(facts)


class UsageFooter:
    def __init__(self) -> None:
        self._latest: dict[str, tuple[str, Usage, bool]] = {}
        """By session: the turn, what it has used, and whether the model is done."""

    def count(self, turn: Turn, used: Usage, *, last: bool) -> None:
        if turn.session.settings.get("usage", "off") != "off":
            earlier, usage, _ = self._latest.get(turn.session.key, ("", Usage(), False))
            usage = (usage if earlier == turn.id else Usage()) + used
            self._latest[turn.session.key] = turn.id, usage, last

    def added_to(self, turn: Turn, reply: Reply) -> Reply | None:
        counted, usage, done = self._latest.get(turn.session.key, ("", Usage(), False))
        if not (done and counted == turn.id and reply.text):
            return None
        del self._latest[turn.session.key]
        line = describe_usage(usage, full=turn.session.settings["usage"] == "full")
        return reply.model_copy(update={"text": f"{reply.text}\n\n_{line}_"})
