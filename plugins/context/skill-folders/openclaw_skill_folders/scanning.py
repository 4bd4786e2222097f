"""One walk through the skill folders, and how to tell that it is out of date. It blocks."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from openclaw.services import Skill

from .places import Root
from .reading import read_skill, unusable

DEEPEST, MOST_FOLDERS = 6, 5000
SKIPPED = ("node_modules", "__pycache__")
Stamp = tuple[int, ...] | None


def skill_file(names: Iterable[str]) -> str | None:
    return min((name for name in names if name.lower() == "skill.md"), default=None)


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116  (a Path would cost more than the call)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_ctime_ns, status.st_size, status.st_nlink


class Scan:
    """Files that have not changed since the `earlier` scan are not read again."""

    def __init__(self, roots: list[Root], earlier: "Scan | None") -> None:
        self.stamps: dict[str, Stamp] = {}
        self._roots = [str(root.folder) for root in roots]
        self._entered: set[tuple[int, ...]] = set()
        self._known: dict[tuple[Path, str, Stamp], Skill] = earlier._read if earlier else {}
        self._read: dict[tuple[Path, str, Stamp], Skill] = {}
        self.skills = tuple(skill for root in roots for skill in self._walk(root))

    def has_changed(self, *, roots_only: bool = False) -> bool:
        paths = self._roots if roots_only else self.stamps
        return any(_stamp(path) != self.stamps[path] for path in paths)

    def _watch(self, path: Path) -> Stamp:
        stamp = self.stamps[str(path)] = _stamp(str(path))
        return stamp

    def _walk(self, root: Root) -> Iterator[Skill]:
        """Breadth first, so that a skill wins over a copy that lies deeper."""
        queue = [(root.folder, 0)]
        for number, (folder, depth) in enumerate(queue):
            if number == MOST_FOLDERS:
                remedy = "Move other things out of it"
                cause = f"it has over {MOST_FOLDERS} folders, and the rest is not searched"
                yield unusable(root.folder / "SKILL.md", root.source, f"{cause}. {remedy}.")
                return
            if stamp := self._watch(folder):
                if stamp[:2] in self._entered:
                    continue
                self._entered.add(stamp[:2])
            try:
                with os.scandir(folder) as found:
                    entries = sorted(found, key=lambda entry: entry.name)
            except NotADirectoryError:
                continue
            except OSError as error:
                if depth or stamp:
                    cause = f"its folder cannot be read: {error.strerror}. Mend the link or mode."
                    yield unusable(folder / "SKILL.md", root.source, cause)
                continue
            if file := skill_file(entry.name for entry in entries):
                yield self._skill(folder / file, root.source)
                if depth:  # a stray file in the root must not hide all the others
                    del self.stamps[str(folder)]
                    continue
            if depth < DEEPEST:
                queue += [(Path(entry.path), depth + 1) for entry in entries if _leads_on(entry)]

    def _skill(self, file: Path, source: str) -> Skill:
        key = file, source, self._watch(file)
        self._read[key] = self._known.get(key) or read_skill(file, source)
        return self._read[key]


def _leads_on(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name in SKIPPED:
        return False
    return entry.is_symlink() or entry.is_dir()
