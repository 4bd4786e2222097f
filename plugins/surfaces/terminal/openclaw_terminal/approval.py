"""Asks the person at the terminal whether a tool call may run."""

import json
import os
import termios
from collections.abc import Callable
from contextlib import suppress

import trio

from openclaw import Approval

from .printable import unambiguous

STDIN, STDOUT, STDERR = 0, 1, 2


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


async def confirm(approval: Approval, terminal: str, redact: Callable[[str], str]) -> bool:
    call, ask = approval.call, approval.ask
    detail = ask.detail or json.dumps(call.arguments, indent=2, ensure_ascii=False)
    # The bar keeps the detail from posing as the question.
    quoted = "".join(f"  │ {line}\n" for line in detail.removesuffix("\n").split("\n"))
    question = f"{call.name} needs your approval: {ask.reason}\n{quoted}Allow it? [y/N] "
    descriptor = os.open(terminal, os.O_RDWR | os.O_NOCTTY)
    line = b""
    async with trio.lowlevel.FdStream(descriptor) as stream:
        termios.tcflush(descriptor, termios.TCIFLUSH)  # what was typed ahead is not an answer
        try:
            await stream.send_all(unambiguous(redact(question)).encode())
            line = bytes(await stream.receive_some())
        except trio.BrokenResourceError:  # the terminal was closed
            return False
        finally:
            with suppress(OSError):
                os.write(descriptor, b"" if line.endswith(b"\n") else b"\n")
    return line.strip().lower() in (b"y", b"yes")
