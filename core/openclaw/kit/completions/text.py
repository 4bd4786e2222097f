"""Mends streamed text: characters split between chunks, and reasoning written inline."""

_OPEN, _CLOSE = "<think>", "</think>"


def well_formed(text: str) -> str:
    """JSON can hold half of a surrogate pair, which nothing can store or print."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class WholeCharacters:
    """Holds the first half of a surrogate pair back until the second comes."""

    def __init__(self) -> None:
        self._half = ""

    def add(self, piece: str) -> str:
        text, self._half = self._half + piece, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        return well_formed(text)


class ThinkTags:
    """Splits a leading `<think>…</think>` from the answer. Methods give (reasoning, answer)."""

    def __init__(self) -> None:
        self._state, self._held = "start", ""

    def add(self, piece: str) -> tuple[str, str]:
        text, self._held, reasoning = self._held + piece, "", ""
        if self._state == "start":
            if text.lstrip().startswith(_OPEN):
                self._state, text = "thinking", text.lstrip().removeprefix(_OPEN)
            elif _OPEN.startswith(text.lstrip()):
                self._held = text
                return "", ""
            else:
                self._state = "answer"
        if self._state == "thinking":
            reasoning, closed, text = text.partition(_CLOSE)
            if closed:
                self._state = "closed"
            elif (at := reasoning.rfind("<")) >= 0 and _CLOSE.startswith(reasoning[at:]):
                reasoning, self._held = reasoning[:at], reasoning[at:]
        if self._state == "closed" and (text := text.lstrip()):
            self._state = "answer"
        return reasoning, text

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._state == "thinking" else ("", held)
