"""Cutting text short for the model."""

from collections.abc import Callable

PAGE_BYTES = 51_200
LONGEST_SECRET = 4096
MASK = "[redacted]"


def cut_point(text: str, at: int, redact: Callable[[str], str]) -> int:
    """`at`, or the start of the secret that lies across it: its halves would not be redacted."""
    start, end = max(0, at - LONGEST_SECRET), at + LONGEST_SECRET
    whole = redact(text[start:end])
    for point in range(at, start, -1):
        if redact(text[start:point]) + redact(text[point:end]) == whole:
            return point
    return at


def clipped(line: str, redact: Callable[[str], str], *, around: int = 0, width: int = 300) -> str:
    """One line, without its end, cut to the part near a position."""
    line = line.removesuffix("\n")
    if len(line) <= width:
        return line
    start = cut_point(line, max(0, around - width // 3), redact)
    end = cut_point(line, min(len(line), start + width), redact)
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"
