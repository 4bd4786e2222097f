"""Reads server-sent events."""

from collections.abc import Iterator


class Events:
    """Works on bytes, since text would also be split at characters such as U+2028."""

    def __init__(self) -> None:
        self._rest = b""
        self.other = bytearray()
        """The lines that are no part of an event: all of an answer that is not streamed."""

    def feed(self, received: bytes) -> Iterator[bytes]:
        """The payload of each `data:` line that is now whole."""
        lines = (self._rest + received).splitlines(keepends=True)
        self._rest = lines.pop() if lines and not lines[-1].endswith((b"\n", b"\r")) else b""
        for line in lines:
            line = line.removeprefix(b"\xef\xbb\xbf")
            if line.startswith(b"data:"):
                if payload := line.removeprefix(b"data:").strip():
                    yield payload
            elif line.strip() and not line.startswith((b":", b"event:", b"id:", b"retry:")):
                self.other += line
