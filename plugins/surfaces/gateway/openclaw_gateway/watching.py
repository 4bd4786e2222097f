"""Notices that the config was saved."""

from collections.abc import Iterable
from pathlib import Path

import trio

from openclaw import Config

POLL_SECONDS = 0.5
SETTLE_SECONDS = 0.1
Stamps = dict[Path, tuple[int, int, int] | None]


class ConfigFiles:
    def __init__(self, config: Config) -> None:
        self._seen: Stamps = {}
        self.follow(config)

    def follow(self, config: Config) -> None:
        files = [config.path, config.state_dir / ".env", Path(".env")]
        files += [config.state_dir / "python/imported/.env", *config.files]
        self._seen = {file: self._seen.get(file, stamp) for file, stamp in _stamps(files).items()}

    async def saved(self) -> None:
        """Wait for a change, and then for the editor to finish."""
        while (now := _stamps(self._seen)) == self._seen:  # noqa: ASYNC110
            await trio.sleep(POLL_SECONDS)
        while now != self._seen:
            self._seen = now
            await trio.sleep(SETTLE_SECONDS)
            now = _stamps(self._seen)


def _stamps(files: Iterable[Path]) -> Stamps:
    stamps: Stamps = dict.fromkeys(files)
    for file in stamps:
        try:
            status = file.stat()
        except OSError:
            continue
        stamps[file] = (status.st_ino, status.st_ctime_ns, status.st_size)
    return stamps
