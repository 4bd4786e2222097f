"""Mounts a folder without what a sandbox must not see or change.

Such a folder is mounted entry by entry. Covering a file would not hold: the cover falls off when
the file is saved by renaming, and one that does not exist yet cannot be covered.
"""

import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from openclaw.kit.places import Places, Region
from openclaw.services import Mount


class Carver:
    def __init__(self, places: Places, agent: str, grants: set[str]) -> None:
        def withheld(grant: str) -> list[str]:
            return [one for one in places.workspaces if one != agent or grant not in grants]

        self._places = places
        self._workspaces = Region(places.workspaces.values())
        self._memory = places.memory(withheld("memory"))
        self._fixed = [places.code, places.instructions(withheld("instructions"))]
        if "instructions" not in grants:  # git's hooks and settings run on this computer
            self._fixed.append(Region(folder / ".git" for folder in places.workspaces.values()))

    def is_hidden(self, path: Path) -> bool:
        places = self._places
        in_state = path.is_relative_to(places.state)
        is_kept = in_state and (path not in self._workspaces or places.is_ours(path))
        return is_kept or places.is_secret(path) or path in self._memory

    def carve(self, mount: Mount) -> Iterator[Mount]:
        source = mount.source
        if self.is_hidden(source):
            return
        writable = mount.writable and not any(source in region for region in self._fixed)
        avoided = [self._places.secrets, self._memory, *(self._fixed if writable else ())]
        if not any(region.lies_below(source) for region in avoided):
            yield Mount(source=source, target=mount.target, writable=writable)
            return
        for entry in _plain_entries(source):
            yield from self.carve(
                Mount(source=entry, target=mount.target / entry.name, writable=writable)
            )


def _plain_entries(folder: Path) -> list[Path]:
    """A link, soft or hard, could be another name of what is left out."""
    entries = []
    with suppress(PermissionError, NotADirectoryError):
        for entry in sorted(folder.iterdir()):
            with suppress(FileNotFoundError):
                status = entry.lstat()
                if stat.S_ISDIR(status.st_mode) or (
                    stat.S_ISREG(status.st_mode) and status.st_nlink == 1
                ):
                    entries.append(entry)
    return entries
