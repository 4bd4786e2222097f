"""Where the owner can be asked."""

import logging
import re
from contextlib import suppress

from openclaw import Chat, Host, Message, OpenClawError
from openclaw.services import Channels, Owner

log = logging.getLogger("openclaw.approvals")


def answered_in(message: Message) -> Chat | None:
    """The message's own chat, unless its answer is read elsewhere."""
    options = message.options
    return message.chat if options.deliver and not options.deliver_to else None


async def direct_chat(host: Host) -> Chat | None:
    return await host.service(Owner).direct_chat() if host.services(Owner) else None


def targets(host: Host, agent: str, session_key: str) -> list[Chat]:
    """The chats in `approvals.exec.targets`, where that section applies."""
    rules = host.config.get("approvals.exec", {})
    agents, sessions = rules.get("agentFilter"), rules.get("sessionFilter")
    if (
        not rules.get("enabled")
        or rules.get("mode") not in ("targets", "both")
        or (agents and agent not in agents)
        or (sessions and not any(_matches(pattern, session_key) for pattern in sessions))
    ):
        return []
    chats = []
    for target in rules.get("targets", ()):
        thread = str(target["threadId"]) if "threadId" in target else None
        try:
            chats.append(
                host.service(Channels).address(
                    target["channel"],
                    str(target["to"]),
                    account=target.get("accountId"),
                    thread=thread,
                )
            )
        except OpenClawError as error:
            log.warning("One of approvals.exec.targets is skipped. %s", error)
    return chats


def _matches(pattern: str, session_key: str) -> bool:
    with suppress(re.error):
        return pattern in session_key or bool(re.search(pattern, session_key))
    return False
