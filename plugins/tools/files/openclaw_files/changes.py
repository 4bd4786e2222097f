"""Changes to files, gathered in memory and then made all at once."""

from pathlib import Path

from openclaw import OpenClawError, ToolResult

from .diffs import CUT, diff_lines
from .disk import Content, Disk, Missing
from .excerpts import MASK, clipped
from .text import Binary, Document

DIFF_LINES = 60


class Changes:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._before: dict[Path, Content | None] = {}
        self._after: dict[Path, Content | None] = {}

    def content(self, name: str) -> Content:
        """The file as the changes so far leave it."""
        path = self._real(name)
        if path not in self._after:
            self._before[path] = self._after[path] = self._disk.load(self._disk.locate(name))
        if (content := self._after[path]) is None:
            raise Missing(f"{name} was deleted or moved earlier in this patch. Reorder the patch.")
        return content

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
        self._keep_secrets(name, _text(name, moved), _text(name, Content(data)))
        self.delete(name)
        self._after[self._real(to)] = moved._replace(data=data)

    def delete(self, name: str) -> None:
        """Of a link, only the link goes."""
        path = self._disk.locate(name)
        if self._disk.is_link(path):
            self._before[path := self._disk.real(path.parent) / path.name] = Content(b"")
        else:
            self.content(name)
            path = self._real(name)
        self._after[path] = None

    def commit(self, summary: str) -> ToolResult:
        changed = {p: new for p, new in self._after.items() if _data(new) != self._old_data(p)}
        diff = []
        for path, new in changed.items():
            name = self._name(path)
            before, after = _text(name, self._before.get(path)), _text(name, new)
            self._keep_secrets(name, before, after)
            diff += diff_lines(name, self._disk.redact(before), self._disk.redact(after))
        self._disk.commit(changed)
        shown = [clipped(line, self._disk.redact) for line in diff[:DIFF_LINES]]
        shown += [CUT] if len(diff) > DIFF_LINES else []
        details = {"diff": "\n".join(shown), "paths": [self._name(path) for path in changed]}
        return ToolResult(text=summary, details=details)

    def _keep_secrets(self, name: str, before: str, after: str) -> None:
        """The model reads a mask where a secret is, and must not write that back in its place."""
        if after.count(MASK) > before.count(MASK) and self._disk.redact(before) != before:
            raise OpenClawError(
                f"{MASK} only hides a secret in {name}, which this change would destroy. "
                "Use edit, and leave that part out of oldText and newText."
            )

    def _old_data(self, path: Path) -> bytes | None:
        return _data(self._before.get(path))

    def _real(self, name: str) -> Path:
        return self._disk.real(self._disk.locate(name))

    def _name(self, path: Path) -> str:
        return self._disk.name(path).encode(errors="replace").decode()


def _data(content: Content | None) -> bytes | None:
    return content.data if content else None


def _text(name: str, content: Content | None) -> str:
    try:
        text = Document(name, content.data).text if content else ""
    except Binary:
        return "[binary]"
    return text.encode(errors="replace").decode()
