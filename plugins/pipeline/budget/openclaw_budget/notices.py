"""What is said when a cap is spent, and to whom."""

import logging

from openclaw import Host, Reply
from openclaw.services import Owner

from .book import Book, Spent
from .caps import SETTINGS, Unit
from .ledger import Ledger

log = logging.getLogger("openclaw.budget")
NEARLY_ALL = 0.9


def amount(unit: Unit, number: float) -> str:
    if unit == "tokens":
        return f"{number:,.0f} tokens"
    return f"${number:,.4f}" if 0 < number < 0.1 else f"${number:,.2f}"


def for_others(spent: Spent) -> str:
    if not spent.cap.limit:
        return "My owner has given me no budget for this."
    if spent.cap.period == "day":
        return "I have reached my spending limit for today. Please ask again tomorrow."
    return "I have reached my spending limit for this month. Please ask again next month."


def for_owner(spent: Spent) -> str:
    cap = spent.cap
    if not cap.limit:
        return f"The budget ({cap.whose}) is 0. Raise `{SETTINGS}.{cap.setting}`."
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


async def tell_owner(
    host: Host, ledger: Ledger, spent: Spent, *, is_asking: bool, is_shown: bool = False
) -> None:
    """Once for each setting, limit and period. If the owner `is_asking`, the answer says it.

    An error that `is_shown` to the owner is no warning too, since a terminal prints both.
    """
    cap = spent.cap
    name = f"{cap.setting} {cap.scope} {cap.limit}"
    if name in (book := await ledger.shared()).told:
        return
    log.log(logging.INFO if is_shown else logging.WARNING, "%s", for_owner(spent))
    if not is_asking and host.services(Owner) and (chat := await host.service(Owner).direct_chat()):
        day = book.sheet.day
        since = day if cap.period == "day" else day.replace(day=1)
        # The outbox takes a key once, which settles a race between turns.
        await host.send(chat, Reply(text=for_owner(spent)), key=f"budget {since} {name}")

    def note(book: Book) -> None:
        book.told[name] = cap.period

    await ledger.change(None, note)
