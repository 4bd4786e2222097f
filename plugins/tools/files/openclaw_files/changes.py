"""Changes to files, gathered in memory so that they can be judged, and then made all at once."""

from pathlib import Path

from openclaw import OpenClawError, ToolResult

from .diffs import CUT, diff_lines, whole_diff
from .disk import Content, Disk, Missing
from .excerpts import MASK, clipped
from .saving import Change, save
from .text import Binary, Document

DIFF_LINES = 60


class Changes:
    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self._before: dict[Path, Content | None] = {}
        self._after: dict[Path, Content | None] = {}
        self._secret: set[Path] = set()

    def content(self, name: str) -> Content:
        """The file as the changes so far leave it."""
        path = self._real(name)
        if path not in self._after:
            content = self.disk.load(path, secrets=True)
            assert content.status
            if self.disk.reach.is_secret(path, content.status):
                self._secret.add(path)
            self._before[path] = self._after[path] = content
        if (present := self._after[path]) is None:
            raise Missing(f"{name} was deleted or moved earlier in this patch. Reorder the patch.")
        return present

    def exists(self, name: str) -> bool:
        try:
            self.content(name)
        except Missing:
            return False
        return True

    def document(self, name: str) -> Document:
        return Document(name, self.content(name).data)

    def put(self, name: str, data: bytes) -> None:
        earlier = self._after.get(path := self._real(name))
        self._after[path] = earlier._replace(data=data) if earlier else Content(data)

    def move(self, name: str, to: str, data: bytes) -> None:
        moved = self.content(name)
        if self._real(name) in self._secret:
            raise OpenClawError(f"{name} may hold secrets, so it is not moved.")
        self._keep_secrets(name, _text(name, moved), _text(name, Content(data)))
        self.delete(name)
        self._after[self._real(to)] = moved._replace(data=data)

    def delete(self, name: str) -> None:
        """Of a link, only the link goes."""
        if link := self.disk.link(self.disk.locate(name)):
            path, self._before[link[0]] = link
        else:
            self.content(name)
            path = self._real(name)
        self._after[path] = None

    @property
    def has_read_secrets(self) -> bool:
        return bool(self._secret)

    def made(self) -> list[Change]:
        """Each is within reach for writing, and destroys no masked secret."""
        changes = []
        for path, after in self._after.items():
            before = self._before.get(path)
            # Whether a secret file is left as it was would tell what it holds.
            if _data(after) != _data(before) or path in self._secret or (before and before.is_link):
                with self.disk.explained("change", path):
                    self.disk.reach.source(path, writing=True)
                name = self._name(path)
                self._keep_secrets(name, _text(name, before), _text(name, after))
                changes.append(Change(path, before, after))
        return changes

    def whole_diff(self, change: Change) -> str:
        """For the owner. Secrets are masked afterwards, so that a change of one shows."""
        name = str(change.path).encode(errors="replace").decode()
        action = "Delete" if not change.after else "Change" if change.before else "Create"
        lines = whole_diff(name, _text(name, change.before), _text(name, change.after))
        return self.disk.redact("\n".join([f"{action} {name}", *lines[2:]]))

    def commit(self, summary: str) -> ToolResult:
        changes, redact, diff = self.made(), self.disk.redact, []
        for path, before, after in changes:
            if path not in self._secret:
                name = self._name(path)
                diff += diff_lines(name, redact(_text(name, before)), redact(_text(name, after)))
        save(self.disk, changes)
        shown = [clipped(line, redact) for line in diff[:DIFF_LINES]]
        shown += [CUT] if len(diff) > DIFF_LINES else []
        details = {"diff": "\n".join(shown), "paths": [self._name(c.path) for c in changes]}
        return ToolResult(text=summary, details=details)

    def _keep_secrets(self, name: str, before: str, after: str) -> None:
        """The model reads a mask where a secret is, and must not write that back in its place."""
        if after.count(MASK) > before.count(MASK) and self.disk.redact(before) != before:
            raise OpenClawError(
                f"{MASK} only hides a secret in {name}, which this change would destroy. "
                "Use edit, and leave that part out of oldText and newText."
            )

    def _real(self, name: str) -> Path:
        return self.disk.real(self.disk.locate(name))

    def _name(self, path: Path) -> str:
        return self.disk.name(path).encode(errors="replace").decode()


def _data(content: Content | None) -> bytes | None:
    return content.data if content else None


def _text(name: str, content: Content | None) -> str:
    try:
        text = Document(name, content.data).text if content else ""
    except Binary:
        # A shell runs a script that has a stray NUL, so a person must be able to read one.
        return content.data.decode(errors="replace").replace("\0", "␀") if content else ""
    return text.encode(errors="replace").decode()
