"""What is said when a cap is spent, and to whom."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress

from openclaw import Chat, Host, OpenClawError, Reply
from openclaw.services import Channels

from .book import Book, Spent
from .caps import SETTINGS, Unit
from .ledger import Ledger

log = logging.getLogger("openclaw.budget")
ONE_SENDER = re.compile(r"[^*@:]+|@.+:.+")
"""Not `*`, an access group or a username. A Matrix id begins with @ too."""
NEARLY_ALL = 0.9


def amount(unit: Unit, number: float) -> str:
    if unit == "tokens":
        return f"{number:,.0f} tokens"
    return f"${number:,.4f}" if 0 < number < 0.1 else f"${number:,.2f}"


def for_others(spent: Spent) -> str:
    if spent.cap.period == "day":
        return "I have reached my spending limit for today. Please ask again tomorrow."
    return "I have reached my spending limit for this month. Please ask again next month."


def for_owner(spent: Spent) -> str:
    cap = spent.cap
    daily, used = cap.period == "day", amount(cap.unit, spent.used)
    text = (
        f"The {'daily' if daily else 'monthly'} budget ({cap.whose}) is spent: {used} of "
        f"{amount(cap.unit, cap.limit)} is used"
    )
    if spent.used < cap.limit * NEARLY_ALL:
        text += ", and the rest may not cover the next call (after /new, calls are smaller)"
    return (
        f"{text}. Wait until {'tomorrow' if daily else 'next month'}, "
        f"or raise `{SETTINGS}.{cap.setting}`. See: `openclaw usage`"
    )


async def tell_owner(host: Host, ledger: Ledger, spent: Spent, *, is_asking: bool) -> None:
    """Once for each setting, limit and period. If the owner `is_asking`, the answer says it."""
    cap = spent.cap
    name = f"{cap.setting} {cap.scope} {cap.limit}"
    if name in (book := await ledger.shared()).told:
        return
    log.warning("%s", for_owner(spent))
    if not is_asking and (chat := next(_named_chats(host), book.owner_chat)):
        day = book.sheet.day
        since = day if cap.period == "day" else day.replace(day=1)
        # The outbox takes a key once, which settles a race between turns.
        await host.send(chat, Reply(text=for_owner(spent)), key=f"budget {since} {name}")

    def note(book: Book) -> None:
        book.told[name] = cap.period

    await ledger.change(None, note)


def _named_chats(host: Host) -> Iterator[Chat]:
    """The direct chats of the owners that the config names."""
    config, owners = host.config, host.config.get("commands.ownerAllowFrom", [])
    for channels in host.services(Channels)[:1]:
        accounts = channels.status()
        is_only_channel = len({account.channel for account in accounts}) == 1
        for one in accounts:
            allowed = config.for_account(one.channel, one.account).get("allowFrom", ())
            for entry in map(str, owners or allowed):
                target = entry.removeprefix(f"{one.channel}:")
                # The same bare id may be a stranger's on another platform.
                is_here = target != entry or is_only_channel or not owners
                if is_here and ONE_SENDER.fullmatch(target):
                    with suppress(OpenClawError):
                        chat = channels.address(one.channel, target, one.account)
                        if chat.kind == "direct":
                            yield chat
