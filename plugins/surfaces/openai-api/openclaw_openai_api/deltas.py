"""From a turn's previews, which may be taken back, to pieces of text that can only be added."""

from openclaw import Progress

FIRST_UNSPACED_LETTER = "\u0e00"
"""From Thai on come the scripts that put no spaces between words."""


class Deltas:
    def __init__(self) -> None:
        self._preview = ""
        self._sent = ""
        """Of the model's current response."""
        self._void = False
        self._begun = False

    def on(self, progress: Progress) -> str:
        if progress.kind == "text":
            self._preview = progress.text
            return self._advance(_whole_words(progress.text))
        if progress.kind == "retry":
            self._preview, self._void = "", True
        elif progress.kind == "tool_call":
            piece = self._advance(self._preview.rstrip())
            self._preview, self._sent = "", ""
            return piece
        return ""

    def finish(self, reply: str) -> str:
        """What it takes for the stream to end with the whole reply."""
        if not reply.startswith(self._sent):
            self._sent = ""
        return self._send(reply)

    def _advance(self, text: str) -> str:
        if self._sent.startswith(text):
            return ""
        if not text.startswith(self._sent):
            if not self._void:  # a filter rewrites as it goes, so only the whole reply will do
                return ""
            self._sent = ""
        self._void = False
        return self._send(text)

    def _send(self, text: str) -> str:
        piece = text[len(self._sent) :]
        gap = "\n\n" if piece and self._begun and not self._sent else ""
        self._sent, self._begun = text, self._begun or bool(piece)
        return gap + piece


def _whole_words(text: str) -> str:
    """Half a word may be the start of a secret, which a filter knows only once it is whole."""
    end = len(text)
    while end and not text[end - 1].isspace() and text[end - 1] < FIRST_UNSPACED_LETTER:
        end -= 1
    return text[:end].rstrip()
