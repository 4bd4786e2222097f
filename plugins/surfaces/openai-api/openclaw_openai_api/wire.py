"""What differs between the two APIs, as `answering` sees it."""

import json
from abc import ABC, abstractmethod
from typing import Any

from openclaw import ToolCall

from .errors import ApiError
from .fields import Fields
from .question import Question
from .turns import Answer

Json = dict[str, Any]


class Wire(ABC):
    """Reads one request, and writes its answer: whole, or as server-sent events."""

    question: Question
    turn_id: str
    """Set once the message is admitted."""

    def __init__(self, body: Fields, now: float) -> None:
        self._body, self._created = body, int(now)
        self.question = self._read(body)

    @abstractmethod
    def _read(self, body: Fields) -> Question: ...

    @abstractmethod
    def whole(self, answer: Answer) -> Json: ...

    @abstractmethod
    def opening(self) -> str: ...

    @abstractmethod
    def piece(self, text: str) -> str: ...

    @abstractmethod
    def closing(self, answer: Answer) -> str:
        """All its text has been given to `piece` by now."""

    @abstractmethod
    def failure(self, error: ApiError) -> str: ...


def event(data: Json) -> str:
    """In ASCII, since some clients take U+2028 and its like for the end of a line."""
    return f"data: {json.dumps(data, separators=(',', ':'))}\n\n"


def function_of(call: ToolCall) -> Json:
    arguments = call.malformed or json.dumps(call.arguments, ensure_ascii=False)
    return {"name": call.name, "arguments": arguments}
