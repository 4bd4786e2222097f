"""One record in the store: the running totals, and what calls under way have reserved."""

import json
import os
from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from openclaw import OpenClawError

from .caps import Cap, Spender
from .tally import Tally

VERSION = 1
LINES_A_DAY = 200
SHORTEST_ANSWER = 256


class Spent(Exception):
    """What is left of a cap does not cover the call."""

    def __init__(self, cap: Cap, used: float) -> None:
        self.cap, self.used = cap, used


class Busy(Exception):
    """The call would fit, but for what others have reserved."""


class Hold(BaseModel):
    spender: Spender
    most: Tally
    until: float
    """Its process keeps putting this off. Once it has passed, `most` counts as spent."""


class Sheet(BaseModel):
    """One day's spending."""

    day: date
    lines: dict[str, Tally] = Field(default_factory=dict)
    """By a JSON list of agent, model and cause."""

    def add(self, spender: Spender, tally: Tally) -> None:
        line = json.dumps([spender.agent, spender.model, spender.cause])
        if line not in self.lines and len(self.lines) >= LINES_A_DAY:
            line = json.dumps(["other"] * 3)
        self.lines[line] = self.lines[line] + tally if line in self.lines else tally


class Book(BaseModel):
    version: int
    sheet: Sheet
    closed: dict[str, Sheet] = Field(default_factory=dict)
    """Earlier days, until they have been filed under these keys."""
    day: dict[str, Tally] = Field(default_factory=dict)
    month: dict[str, Tally] = Field(default_factory=dict)
    holds: dict[str, Hold] = Field(default_factory=dict)
    told: dict[str, str] = Field(default_factory=dict)
    """The period of each cap that the owner has been told is spent."""

    @classmethod
    def load(cls, stored: Any, today: date, now: float) -> "Book":
        if stored is None:
            return cls(version=VERSION, sheet=Sheet(day=today))
        if stored["version"] > VERSION:
            raise OpenClawError("The budget's records are from a newer OpenClaw. Upgrade this one.")
        book = cls.model_validate(stored)
        # A day or two back is a change of time zone; more is a clock that was wrong.
        if not 0 <= (book.sheet.day - today).days <= 2:
            book._begin(today, now)
        return book

    def _begin(self, today: date, now: float) -> None:
        self.write_off(now)
        ended = self.sheet.day
        if self.sheet.lines:
            self.closed[f"{ended}/{os.urandom(4).hex()}"] = self.sheet
        self.sheet, self.day = Sheet(day=today), {}
        self.told = {cap: period for cap, period in self.told.items() if period == "month"}
        if (ended.year, ended.month) != (today.year, today.month):
            self.month, self.told = {}, {}

    def write_off(self, now: float) -> None:
        """Nobody knows what a dead process's calls used, so they count in full."""
        for key, hold in list(self.holds.items()):
            if hold.until < now:
                self.settle(key, hold.spender, hold.most + Tally(failed=1))

    def settle(self, key: str, spender: Spender, tally: Tally) -> None:
        self.holds.pop(key, None)
        if tally.calls:
            self.sheet.add(spender, tally)
            for totals in (self.day, self.month):
                for scope in spender.scopes:
                    totals[scope] = totals[scope] + tally if scope in totals else tally

    def standing(self, cap: Cap, now: float) -> tuple[float, float]:
        """How much of the cap is used, and how much is reserved.

        An abandoned hold stays until the day ends, in case its process was only asleep.
        """
        totals = self.day if cap.period == "day" else self.month
        holds = [hold for hold in self.holds.values() if cap.scope in hold.spender.scopes]
        abandoned = sum(cap.measure(hold.most) for hold in holds if hold.until < now)
        reserved = sum(cap.measure(hold.most) for hold in holds if hold.until >= now)
        return cap.measure(totals.get(cap.scope, Tally())) + abandoned, reserved

    def output_allowed(
        self, caps: Sequence[Cap], prompt: Tally, token: Tally, wanted: int, now: float
    ) -> int:
        """Only spending shortens an answer. For what is merely reserved, the call waits."""
        standings = [(cap, *self.standing(cap, now)) for cap in caps]
        allowed = wanted
        for cap, used, _ in standings:
            allowed = int(min(allowed, cap.output_within(cap.limit - used, prompt, token)))
            if allowed < min(wanted, SHORTEST_ANSWER):
                raise Spent(cap, used)
        for cap, used, reserved in standings:
            if cap.output_within(cap.limit - used - reserved, prompt, token) < allowed:
                raise Busy
        return allowed
