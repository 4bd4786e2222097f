"""Takes an `Order` as JSON on standard input, and prints a `Found` or `{"error": ...}`."""

import json
import os
import resource
import sys
import threading
import time
from dataclasses import asdict
from importlib import import_module

from .result import MOST_CHARS, Found, Order, Unreadable


def confine(order: Order) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=watch, args=[order], daemon=True).start()
    if sys.platform == "linux":  # macOS does not enforce it
        ceiling = resource.getrlimit(resource.RLIMIT_AS)[1]
        if ceiling == resource.RLIM_INFINITY or ceiling > order.memory:
            resource.setrlimit(resource.RLIMIT_AS, (order.memory, order.memory))


def watch(order: Order) -> None:
    """Ends a process that its parent has left behind, and holds it to its memory on macOS."""
    give_up = time.monotonic() + 2 * order.seconds
    while time.monotonic() < give_up:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        if sys.platform == "darwin" and peak > order.memory:
            break
        time.sleep(0.05)
    os._exit(1)


def read(order: Order) -> Found:
    reader = import_module(f".{order.kind}", __package__)
    try:
        found: Found = reader.read(order)
    except (Unreadable, ImportError):
        raise
    except MemoryError:
        raise Unreadable("it takes too much memory to open. Send it in smaller parts") from None
    except Exception:  # each library has its own kinds, and a broken file raises others still
        raise Unreadable("it is damaged or incomplete. Save it anew, and send it again") from None
    if len(found.text) > MOST_CHARS:
        found.text = found.text[:MOST_CHARS]
        found.left_out = f"I read its first {MOST_CHARS:,} characters. Send the rest on its own"
    if not (found.text.strip() or found.pictures):
        raise Unreadable("there is no text in it. If it holds pictures, send those, or a PDF")
    return found


def main() -> None:
    order = Order(**json.load(sys.stdin))
    confine(order)
    try:
        answer = asdict(read(order))
    except Unreadable as error:
        answer = {"error": str(error)}
    print(f"\n{json.dumps(answer)}")


if __name__ == "__main__":
    main()
