"""Asks the person at the terminal whether a tool call may run."""

import os
import termios
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import trio

from openclaw import OpenClawError
from openclaw.kit.approvals import one_line, quoted, unambiguous
from openclaw.services import Decision

from .interrupts import unless
from .view import View

STDIN, STDOUT, STDERR = 0, 1, 2
POLL_SECONDS = 1
MARGIN = len("  │ ") + 1


class Question(NamedTuple):
    tool: str
    reason: str
    subject: str
    always: bool
    """Whether `allow-always` is on offer."""


async def settle(
    question: Question,
    view: View,
    *,
    own: bool,
    is_open: Callable[[], Awaitable[bool]],
    resolve: Callable[[Decision], Awaitable[None]],
) -> None:
    """With no terminal, only this command's `own` approvals are denied."""

    async def answered_elsewhere() -> None:
        while await is_open():  # noqa: ASYNC110
            await trio.sleep(POLL_SECONDS)

    decision: Decision | None = "deny"
    if terminal := terminal_name():
        with view.paused():
            decision = await unless(answered_elsewhere, partial(_confirm, question, terminal))
    elif own:
        view.notice(
            f"{question.tool} was denied: it needs approval ({question.reason}), "
            "and there is no terminal to ask at. Run this at a terminal to allow it."
        )
    else:
        return
    try:
        if decision:
            await resolve(decision)
            return
    except OpenClawError:
        if await is_open():
            raise
    view.notice("That approval has expired, or was answered elsewhere.")


def terminal_name() -> str | None:
    """The terminal that a person is watching, if this process may read from it."""
    shown = next((descriptor for descriptor in (STDERR, STDOUT) if os.isatty(descriptor)), None)
    if shown is None:
        return None
    try:
        in_front = os.tcgetpgrp(shown) == os.getpgrp()
    except OSError:  # not the controlling terminal
        in_front = os.isatty(STDIN)
    return os.ttyname(shown) if in_front else None


async def _confirm(question: Question, terminal: str) -> Decision:
    descriptor = os.open(terminal, os.O_RDWR | os.O_NOCTTY)
    line = b""
    async with trio.lowlevel.FdStream(descriptor) as stream:
        termios.tcflush(descriptor, termios.TCIFLUSH)  # what was typed ahead is not an answer
        try:
            columns = os.get_terminal_size(descriptor).columns or 80
            await stream.send_all(_worded(question, columns).encode())
            line = bytes(await stream.receive_some())
        except trio.BrokenResourceError:  # the terminal was closed
            return "deny"
        finally:
            with suppress(OSError):
                os.write(descriptor, b"" if line.endswith(b"\n") else b"\n")
    if (answer := line.strip().lower()) in (b"a", b"always") and question.always:
        return "allow-always"
    return "allow-once" if answer in (b"y", b"yes") else "deny"


def _worded(question: Question, columns: int) -> str:
    """Rows are cut here: one that the terminal wrapped would have no bar."""
    subject = unambiguous(question.subject).expandtabs()
    width = max(columns - MARGIN, 2) // (1 if subject.isascii() else 2)
    rows = "".join(f"  {row}\n" for row in quoted(subject, width=width).split("\n"))
    choices = "[y/N, or a: always this exact call]" if question.always else "[y/N]"
    head = one_line(f"{question.tool} needs your approval: {question.reason}")
    return f"{head}\n{rows}Allow it? {choices} "
