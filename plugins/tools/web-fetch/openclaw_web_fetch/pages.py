"""A fetched page, and the part of it that the model is shown."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from openclaw import ToolResult


@dataclass(frozen=True, kw_only=True)
class Page:
    url: str
    status: int
    media_type: str
    text: str = ""
    title: str = ""
    remarks: tuple[str, ...] = ()
    failed: bool = False

    def excerpt(self, start: int, end: int) -> ToolResult:
        length = len(self.text)
        head = [
            f"URL: {self.url}",
            *([f"Title: {self.title}"] if self.title else []),
            *self.remarks,
        ]
        if start and start >= length:
            head.append(f"There is nothing at offset {start}: the text has {length} characters.")
        more = f"[{end} of {length} characters. For more, call again with offset={end}.]"
        pieces = ["\n".join(head), self.text[start:end], more if end < length else ""]
        return ToolResult(
            text="\n\n".join(filter(None, pieces)),
            is_error=self.failed,
            untrusted=source_of(self.url),
            details={
                "url": self.url,
                "status": self.status,
                "contentType": self.media_type,
                "title": self.title,
                "length": length,
                "nextOffset": end if end < length else None,
            },
        )


def source_of(url: str) -> str:
    return f"a web page ({urlsplit(url).hostname})"
