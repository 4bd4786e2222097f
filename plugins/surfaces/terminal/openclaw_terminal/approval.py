"""Asks the person at the terminal whether a tool call may run."""

import json
import os
import sys
import termios
from collections.abc import Callable

import trio

from openclaw import Approval

from .printable import unambiguous


def terminal_name() -> str | None:
    """The terminal that shows standard error, if this process may read from it."""
    try:
        in_front = os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:  # not the controlling terminal
        in_front = sys.stdin.isatty()
    return os.ttyname(sys.stderr.fileno()) if in_front and sys.stderr.isatty() else None


async def confirm(approval: Approval, terminal: str, redact: Callable[[str], str]) -> bool:
    call, ask = approval.call, approval.ask
    detail = ask.detail or json.dumps(call.arguments, indent=2, ensure_ascii=False)
    # The bar keeps the detail from posing as the question.
    quoted = "".join(f"  │ {line}\n" for line in detail.removesuffix("\n").split("\n"))
    question = f"{call.name} needs your approval: {ask.reason}\n{quoted}Allow it? [y/N] "
    descriptor = os.open(terminal, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    line = b""
    async with trio.lowlevel.FdStream(descriptor) as keyboard:
        termios.tcflush(descriptor, termios.TCIFLUSH)  # what was typed ahead is not an answer
        print(unambiguous(redact(question)), end="", file=sys.stderr, flush=True)
        try:
            line = bytes(await keyboard.receive_some())
        finally:
            if not line.endswith(b"\n"):
                print(file=sys.stderr)
    return line.strip().lower() in (b"y", b"yes")
