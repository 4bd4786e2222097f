"""Measures and shortens the system prompt and the history. Sizes are UTF-8 bytes."""

from collections.abc import Sequence

from openclaw import Entry, ModelRequest, Section, Text

_CUT = "\n[…]\n"
_MOST_BYTES_A_TOKEN = 6  # English, which packs best, has four to five


def short_prompt(sections: Sequence[Section], budget: int) -> tuple[Section, ...]:
    """Each section's brief, if it has one. Short ones stay whole; long ones share what is left."""
    texts = [section.text if section.brief is None else section.brief for section in sections]
    for done, at in enumerate(sorted(range(len(texts)), key=lambda at: _size(texts[at]))):
        texts[at] = _beginning(texts[at], budget // (len(texts) - done))
        budget -= _size(texts[at])
    return tuple(
        section.model_copy(update={"text": texts[at]})
        for at, section in enumerate(sections)
        if texts[at]
    )


def clipped_result(entry: Entry, limit: int) -> Entry:
    """Keeps both ends: a command's error and a tool's note on paging come last."""
    if entry.role != "tool" or len(data := _encoded(entry.text)) <= limit:
        return entry
    half = max(1, (limit - _size(_CUT)) // 2)
    text = data[:half].decode(errors="ignore") + _CUT + data[-half:].decode(errors="ignore")
    others = (block for block in entry.content if not isinstance(block, Text))
    return entry.model_copy(update={"content": (Text(text=text), *others)})


def fewest_tokens(request: ModelRequest) -> int:
    """An estimate that errs low, so that what would fit is not refused."""
    texts = [request.system, *(entry.text for entry in request.history)]
    texts += [str(call.arguments) for entry in request.history for call in entry.calls]
    return sum(_size(" ".join(text.split())) for text in texts) // _MOST_BYTES_A_TOKEN


def _beginning(text: str, limit: int) -> str:
    if _size(text) <= limit:
        return text
    start = _encoded(text)[: max(0, limit - _size(_CUT))].decode(errors="ignore")
    if (line_end := start.rfind("\n")) > len(start) // 2:
        start = start[:line_end]
    return start and start + _CUT.rstrip()


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _size(text: str) -> int:
    return len(_encoded(text))
