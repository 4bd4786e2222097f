"""Spending and caps as JSON data, for the command line and the gateway's clients."""

import json
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

import trio

from openclaw import Host

from .book import Book, Sheet
from .caps import Cap, guest_caps, shared_caps
from .ledger import Ledger
from .tally import Tally

USUAL_DAYS = 30
LISTED_GUESTS = 20
Json = dict[str, Any]


async def report(host: Host, days: int) -> Json:
    ledger = Ledger(host)
    shared, guests, sheets = await ledger.read()
    today = shared.sheet.day
    first = today - timedelta(days=days - 1)
    by = await trio.to_thread.run_sync(_sums, sheets, first, today)
    return {
        "from": str(first),
        "to": str(today),
        "timezone": str(ledger.local_time().tzinfo),
        "total": _figures(sum(by["day"].values(), Tally())),
        "byDay": [{"name": day} | _figures(tally) for day, tally in sorted(by["day"].items())],
        "byAgent": _dearest_first(by["agent"]),
        "byModel": _dearest_first(by["model"]),
        "byCause": _dearest_first(by["cause"]),
        "caps": _caps(host, shared, guests),
        "unpricedTokensPerUsd": host.config.settings("budget")["unpricedTokensPerUsd"],
    }


def _sums(sheets: list[Any], first: date, last: date) -> dict[str, dict[str, Tally]]:
    by: dict[str, dict[str, Tally]] = {
        kind: defaultdict(Tally) for kind in ("day", "agent", "model", "cause")
    }
    for sheet in map(Sheet.model_validate, sheets):
        for line, tally in sheet.lines.items() if first <= sheet.day <= last else ():
            for totals, name in zip(by.values(), (str(sheet.day), *json.loads(line)), strict=True):
                totals[name] += tally
    return by


def _dearest_first(totals: dict[str, Tally]) -> list[Json]:
    ranked = sorted(totals.items(), key=lambda item: (-item[1].usd, -item[1].tokens))
    return [{"name": name} | _figures(tally) for name, tally in ranked]


def _figures(tally: Tally) -> Json:
    prompt = tally.tokens - tally.output
    return {
        "calls": tally.calls,
        "failedCalls": tally.failed,
        "estimatedCalls": tally.estimated,
        "input": tally.input,
        "output": tally.output,
        "cacheRead": tally.cache_read,
        "cacheWrite": tally.cache_write,
        "tokens": tally.tokens,
        "cachedShare": round(tally.cache_read / prompt, 4) if prompt else 0,
        "usd": round(tally.usd, 6),
        "unpricedTokens": tally.unpriced,
    }


def _caps(host: Host, shared: Book, guests: dict[str, Book]) -> list[Json]:
    """The shared caps, a new guest's, and those of the guests with the least left."""
    settings, now = host.config.settings("budget"), host.now()
    unused = Book.load(None, shared.sheet.day, now)
    books = dict.fromkeys(settings.get("guests", ()), unused) | guests
    own = [
        _standing(cap, book, now)
        for guest, book in books.items()
        for cap in guest_caps(settings, guest)
    ]
    own = [one for one in own if one["used"] or one["setting"].startswith("guests.")]
    own.sort(key=lambda one: one["left"] / (one["limit"] or 1))
    caps = shared_caps(settings, host.config.agents, guests=True)
    return [
        *(_standing(cap, shared, now) for cap in caps),
        *(_standing(cap, unused, now) | {"for": "each guest"} for cap in guest_caps(settings, "*")),
        *own[:LISTED_GUESTS],
    ]


def _standing(cap: Cap, book: Book, now: float) -> Json:
    used, reserved = book.standing(cap, now)
    return {
        "for": cap.whose,
        "setting": cap.setting,
        "period": cap.period,
        "unit": cap.unit,
        "limit": cap.limit,
        "used": round(used, 6),
        "reserved": round(reserved, 6),
        "left": round(max(cap.limit - used, 0), 6),
    }
