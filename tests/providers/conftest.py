import json

import pytest

from openclaw import Image, ModelError, OpenClawError, ToolResult, hookimpl, tool
from openclaw.testing import Response

NEEDED = {"access", "credentials", "litellm", "models", "openai-compatible", "routing", "sqlite"}


@pytest.fixture
def claw(claw):
    """Only what a turn needs, so that requests hold nothing of other plugins'."""
    claw.set("plugins.deny", sorted({found.id for found in claw.config().plugins} - NEEDED))
    return claw


class Wire:
    """Makes what a server sends."""

    @staticmethod
    def chunk(finish=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
        return head | {"choices": [choice]}

    @classmethod
    def call(cls, name=None, arguments=None, **fields):
        function = {k: v for k, v in {"name": name, "arguments": arguments}.items() if v}
        return cls.chunk(tool_calls=[{"type": "function", "function": function, **fields}])

    @staticmethod
    def events(*events, then=None):
        """`then` is called after the last event: to hang, or to cut the connection."""

        def body():
            for event in events:
                named = isinstance(event, dict) and "type" in event
                head = f"event: {event['type']}\n" if named else ""
                data = event if isinstance(event, str) else json.dumps(event)
                yield f"{head}data: {data}\n\n".encode()
            if then:
                then()

        return Response(body(), headers={"Content-Type": "text/event-stream"})

    @staticmethod
    def cut():
        raise ConnectionError

    @staticmethod
    def refusal(status, message, retry_after=None, **fields):
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        return Response({"error": {"message": message, **fields}}, status, headers)


@pytest.fixture
def wire():
    return Wire


class Witness:
    """A plugin that sees how each model call ended, and offers one tool."""

    def __init__(self):
        self.errors, self.looked_at, self.retries = [], [], True

    @tool
    def look(self, at: str) -> ToolResult:
        """Look at something."""
        self.looked_at.append(at)
        return ToolResult(text=f"saw {at}", images=(Image(media_type="image/png", data="aGk="),))

    @hookimpl(tryfirst=True)
    async def call_model(self, call_next):
        try:
            return await call_next()
        except ModelError as error:
            self.errors.append(error)
            raise (error if self.retries else OpenClawError(str(error))) from None


@pytest.fixture
def witness():
    return Witness()


@pytest.fixture
def run(claw, witness):
    return lambda **plugins: claw.run({"witness": witness, **plugins}, scripted=False)
