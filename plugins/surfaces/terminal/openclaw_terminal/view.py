"""What a way of running turns needs from a way of showing them."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from openclaw import Progress, ToolCall
from openclaw.cli import printable

from .result import Result

TELLING_ARGUMENTS = ("command", "pattern", "query", "url", "action", "path")


class View(ABC):
    @abstractmethod
    def progress(self, news: Progress) -> None: ...

    @abstractmethod
    def answer(self, result: Result) -> None:
        """Show the answer, if there is one. A failure is for the caller to report."""

    @abstractmethod
    def notice(self, text: str) -> None:
        """Tell the person something that is no part of the answer. Any thread may call this."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal alone while a question is asked on it."""
        yield


def describe_call(call: ToolCall, redact: Callable[[str], str]) -> str:
    """The arguments that say most, on one line."""
    telling = [str(call.arguments[name]) for name in TELLING_ARGUMENTS if call.arguments.get(name)]
    others = json.dumps(call.arguments, ensure_ascii=False) if call.arguments else ""
    text = printable(redact(" ".join(telling) or others)).strip()
    return " ".join(text.replace("\n", " ⏎ ").split())


class _Notices(logging.Handler):
    def __init__(self, view: View, redact: Callable[[str], str], level: int) -> None:
        super().__init__(level)
        self._view, self._redact, self._said = view, redact, set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        line = self._redact(f"{record.levelname.lower()}: {self.format(record)}")
        if line not in self._said:
            self._said.add(line)
            self._view.notice(line)


@contextmanager
def warnings_shown(view: View, redact: Callable[[str], str]) -> Iterator[None]:
    """Send the log through the view, each line once, so that it cannot tear what is on screen."""
    log = logging.getLogger("openclaw")
    usual = log.handlers
    log.handlers = [_Notices(view, redact, min((h.level for h in usual), default=logging.WARNING))]
    try:
        yield
    finally:
        log.handlers = usual
