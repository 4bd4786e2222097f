import re
from pathlib import Path

from openclaw.testing import Response


async def test_the_provider_in_the_manual_works(claw, model_server, run, wire):
    manual = (Path(__file__).parents[2] / "docs/models.md").read_text("utf-8")
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    claw.extension("acme", example)
    claw.set("models.providers.test.api", "acme")
    model_server.script = [
        Response({"choices": [{"message": {"content": "From Acme"}}]}),
        wire.refusal(402, "Pay up"),
    ]
    async with run() as chat:
        assert (await chat.ask("Hi")).reply.text == "From Acme"
        assert "out of credit" in (await chat.ask("Hi")).reply.text
