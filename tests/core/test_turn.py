from typing import Annotated

from openclaw import tool
from openclaw.testing import calls, until


class Calculator:
    @tool
    def add(self, a: Annotated[int, "The first"], b: int = 1) -> int:
        """Add two numbers."""
        return a + b


async def test_a_turn_with_a_tool_is_answered_delivered_and_stored(claw):
    claw.model.script = [calls("add", a=2, b=3), "It is five."]
    async with claw.run({"calculator": Calculator}) as chat:
        outcome = await chat.ask("2 + 3?")
        await until(lambda: chat.delivered)
        entries = await chat.host.store.entries(outcome.session_id)
    assert (outcome.status, outcome.reply.text, outcome.usage.total) == (
        "answered",
        "It is five.",
        24,
    )
    assert [part.text for part in chat.delivered] == ["It is five."]
    assert [(e.role, e.text) for e in entries] == [
        ("user", "2 + 3?"), ("assistant", ""), ("tool", "5"), ("assistant", "It is five."),
    ]  # fmt: skip
