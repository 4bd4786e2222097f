"""Transcripts and long texts, kept in files for a while."""

from contextlib import suppress
from pathlib import Path

from openclaw import Host
from openclaw.files import write_atomically
from openclaw.kit.media import KEPT_SECONDS


def place(host: Host, name: str) -> Path:
    return host.config.data_dir("media", "text") / f"{name}.txt"


def keep(host: Host, name: str, text: str) -> Path:
    """It blocks."""
    path = place(host, name)
    for old in path.parent.iterdir():
        with suppress(OSError):  # another turn may be doing the same
            if old.stat().st_mtime < host.now() - KEPT_SECONDS:
                old.unlink()
    write_atomically(path, text.encode(errors="replace"), mode=0o600)
    return path
