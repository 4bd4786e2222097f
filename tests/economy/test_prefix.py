import json
from itertools import pairwise

import pytest

from openclaw.testing import calls, until
from openclaw.testing.channel import MemoryChannel


def size(request):
    return len(json.dumps(request.json, ensure_ascii=False).encode())


async def test_each_request_begins_with_the_one_before(claw, model_server, module_of, monkeypatch):
    monkeypatch.setattr(module_of("memory", "recall"), "SECONDS", 600)  # however busy the machine
    claw.set("channels.memory.allowFrom", ["ann"])
    claw.write("MEMORY.md", "Ann lives in Porto.")
    claw.write("memory/2020-01-05.md", "The dentist appointment moved to room 4417.\n")
    channel = MemoryChannel()

    async def say(running, text, *script):
        model_server.script = list(script)
        admission = await channel.say("ann", text)
        assert (await running.host.outcome(admission.turn_ids[0])).status == "answered"

    async with claw.run({"platform": channel}, scripted=False, serve="all") as running:
        await say(running, "hi")
        claw.clock.advance(2 * 60)
        await say(
            running,
            "Remember the cat.",
            calls("write", path="MEMORY.md", content="Ann has a cat."),
            calls("tool_search", query="background process"),
            calls("tool_call", id="process", args={"action": "list"}),
            calls("memory_search", query="cat"),
        )
        await until(lambda: channel.sent)
        await channel.say("ann", reaction="👍", reply_to=next(iter(channel.sent)))
        await say(running, "/context")
        await say(running, "Which room is the dentist appointment in?")
    claw.clock.advance(20 * 60)
    async with claw.run({"platform": channel}, scripted=False, serve="all") as running:
        await say(running, "bye")

    bodies = [request.body for request in model_server.requests]
    assert len(bodies) == 8
    for earlier, later in pairwise(bodies):
        assert later.startswith(earlier.removesuffix(b"]}"))
    last = json.dumps(model_server.requests[-1].json["messages"][1:], ensure_ascii=False)
    assert all(words in last for words in ("4417", "👍", "MEMORY.md has changed"))


@pytest.mark.parametrize(("compat", "marked"), [({"cacheControlFormat": "anthropic"}, 2), ({}, 0)])
async def test_cache_markers_reach_the_providers_that_need_them(claw, model_server, compat, marked):
    claw.set("models.providers.test.models", [{"id": "main", "compat": compat}])
    model_server.script = [calls("ls")]
    async with claw.run(scripted=False) as running:
        await running.ask("hi")
    for request in model_server.requests:
        first, *_, last = request.json["messages"]
        assert json.dumps([first, last]).count("cache_control") == marked
        assert request.body.count(b"cache_control") == marked


async def test_a_greeting_fits_ten_kilobytes(claw, model_server):
    async with claw.run(scripted=False) as running:
        await running.ask("hi")
        assert not running.host.plugin_errors
    assert size(model_server.requests[0]) <= 10_000


async def test_and_twenty_with_200_skills_and_200_tools(claw, model_server, warehouse):
    for number in range(200):
        about = f"Use when the user wants report {number}. " + "It covers many cases. " * 10
        head = f"---\nname: skill-{number}\ndescription: {about}\n---\n"
        claw.write(f"skills/skill-{number}/SKILL.md", head + "Steps.")
    async with claw.run(warehouse, scripted=False) as running:
        await running.ask("hi, I want a report")
    (request,) = model_server.requests
    assert size(request) <= 20_000
    assert b"skill-1" in request.body and b"stock_report_000" in request.body
