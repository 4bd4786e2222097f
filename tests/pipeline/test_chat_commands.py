"""Slash commands and directives."""

import pytest

from openclaw import hookimpl
from openclaw.services import Command
from openclaw.testing import calls


@pytest.fixture(autouse=True)
def models(claw, memory):
    """The real catalog chooses among these, and the script answers for them."""
    listed = [{"id": name, "contextWindow": 200_000, "reasoning": True} for name in ("big", "tiny")]
    provider = {"baseUrl": "http://127.0.0.1:9/v1", "api": "openai-completions", "apiKey": "none"}
    claw.set("models.providers.test", provider | {"models": listed})
    claw.set("agents.defaults.model", "test/big")
    claw.set("agents.defaults.models", {"test/big": {}, "test/tiny": {"alias": "quick"}})
    claw.set("channels.memory.allowFrom", ["*"])
    claw.set("channels.memory.groups", {"-1": {"requireMention": False}})
    claw.model.models = []


def asked(claw):
    """The last request's words, model and thinking level."""
    request = claw.model.requests[-1]
    return request.history[-1].text, request.model.id, request.model.thinking


async def test_information_needs_no_model_and_suits_the_asker(claw, serve):
    async with serve() as bench:
        owners, guests = [await bench.ask(who, "/help") for who in ("owner", "ann")]
        names = "new reset stop status help whoami model think verbose usage queue activation"
        assert all(f"/{name}:" in owners for name in names.split())
        assert "/stop:" in guests and "/model" not in guests
        whoami = await bench.ask("ann", "/ID", chat="-1", thread="5")
        assert whoami == "You are `memory:ann`, guest, in group chat `-1:thread:5`."
        assert "test/big" not in await bench.ask("ann", "/status")
        for command in ("/model tiny", "/think high", "/verbose on", "/queue collect", "/usage"):
            assert "Only the owner" in await bench.ask("ann", command)
        assert not claw.model.requests
        await bench.ask("owner")
        status = await bench.ask("owner", "/status")
    for fact in ("agent:main:main", "Queue: idle", "`test/big`", "12 of 200,000", "10 tokens in"):
        assert fact in status
    assert ", 2 messages" in status


async def test_other_slashes_go_to_the_model_unchanged(claw, serve):
    texts = [
        "/etc/hosts is empty",
        "/shrug",
        "is /think a word, or and/think high?",
        "run `/think high` or\n```\n/verbose on\n```",
        "the log says /model tiny and /queue interrupt",
    ]
    async with serve() as bench:
        for text in texts:
            await bench.turn("owner", text)
            assert asked(claw) == (text, "big", None)
        await bench.turn("ann", "please /think high")
        assert bench.heard[-1] == ["please /think high"] and asked(claw)[2] is None


async def test_new_starts_afresh(claw, serve):
    claw.set("session.resetTriggers", ["start over"])
    async with serve() as bench:
        for command in ("/new", "/reset", "Start over"):
            await bench.turn("owner", "forget this")
            assert await bench.ask("owner", command) == "New conversation."
        assert len(claw.model.requests) == 3
        await bench.turn("owner", "hello")
        assert bench.heard[-1] == ["hello"]


async def test_what_follows_new_is_a_model_or_the_first_message(claw, memory, serve, gate):
    claw.model.script = [busy := gate()]
    async with serve() as bench:
        first = await memory.say("owner", "slow")
        await busy.reached.wait()
        for text in ("plan my week", "hello", "https://example.com/a"):
            await bench.turn("owner", f"/new {text}")
            assert bench.heard[-1] == [text]
        assert (await bench.outcomes(first))[0].status == "aborted"
        await bench.turn("owner", "/new", attachments=[memory.file(b"", name="a.txt")])
        assert "a.txt" in bench.heard[-1][0]
        await bench.turn("owner", "/new /think low why?")
        assert asked(claw) == ("why?", "big", "low")

        assert (await bench.turn("owner", "/new test/other")).status == "failed"
        await bench.turn("owner", "still here")
        assert bench.heard[-1] == ["why?", "still here"]
        assert await bench.ask("owner", "/new quick") == "New conversation, with `test/tiny`."
        await bench.turn("owner", "hello")
        assert bench.heard[-1] == ["hello"] and asked(claw)[1] == "tiny"
        assert "Only the owner" in await bench.ask("ann", "/new quick")


async def test_who_may_stop_and_reset(claw, memory, serve, gate):
    claw.model.script = [busy := gate()]
    async with serve() as bench:
        running = await memory.say("owner", "slow", chat="-1")
        await busy.reached.wait()
        for command in ("/stop", "/new", "/new with words"):
            assert "Only the owner" in await bench.ask("ann", command, chat="-1")
        assert await bench.ask("ann", "/stop") == "Nothing is running."
        bench.configure("commands.allowFrom", {"memory": ["ann"]})
        assert await bench.ask("ann", "/stop", chat="-1") == "Stopped."
        assert (await bench.outcomes(running))[0].status == "aborted"
        assert await bench.ask("bob", "/stop") == "ok"
        bench.configure("commands", {"text": False})
        assert await bench.ask("ann", "/stop") == "ok"


async def test_a_directive_alone_sticks_and_among_words_lasts_a_turn(claw, serve):
    async with serve() as bench:
        assert await bench.ask("owner", "/t:low") == "Thinking: low."
        for text, words in [("/think HIGH why?", "why?"), ("why /think high not?", "why not?")]:
            await bench.turn("owner", text)
            assert asked(claw) == (words, "big", "high")
        assert 'Did you mean "high"?' in await bench.ask("owner", "/think hihg")
        await bench.turn("owner", "again")
        assert asked(claw) == ("again", "big", "low")
        await bench.turn("owner", "/think medium /verbose on")
        status = await bench.ask("owner", "/status")
        assert "Thinking: medium" in status and "Verbose: on" in status
        assert await bench.ask("owner", "/think default") == "Thinking: default."
    assert len(claw.model.requests) == 3


async def test_model_sticks_even_among_words(claw, memory, serve):
    async with serve() as bench:
        assert "- `test/tiny`" in await bench.ask("owner", "/models")
        await bench.turn("owner", "/model quick /think low hello")
        assert asked(claw) == ("hello", "tiny", "low")
        assert "test/other" in await bench.ask("owner", "/model test/other")
        assert "test/other" in await bench.verdict("owner", "/model test/other hello")
        await bench.turn("owner", "again")
        assert asked(claw) == ("again", "tiny", None)
        await bench.turn("owner", "/model default back")
        assert asked(claw) == ("back", "big", None)
        assert await bench.ask("owner", "/model test/tiny") == "Model: `test/tiny`."


async def test_queue_sets_the_sessions_mode_and_a_directive_beats_it(
    claw, memory, serve, probe, gate
):
    claw.model.script, probe.answer = [calls("probe")], gate()
    async with serve(probe=probe) as bench:
        assert "not a choice" in await bench.ask("owner", "/queue collect cap:0")
        said = await bench.ask("owner", "/queue followup debounce:2s cap:25 drop:old")
        assert said == "Queue: mode followup, debounceMs 2000, cap 25, drop old."
        await memory.say("owner", "one")
        await probe.answer.reached.wait()
        await memory.say("owner", "/queue steer cap:5 two")
        await memory.say("owner", "three")
        probe.answer.open()
        await bench.settled()
        assert await bench.ask("owner", "/queue reset") == "Queue: default."
    assert bench.heard[1:] == [["one", "two"], ["one", "two", "three"]]


async def test_usage_counts_the_whole_turn_and_stays_out_of_the_history(claw, serve, probe):
    claw.model.script = [calls("probe"), "done", "NO_REPLY"]
    async with serve(probe=probe) as bench:
        await bench.ask("owner", "/usage tokens")
        assert await bench.ask("owner") == "done\n\n_20 tokens in, 4 out_"
        assert await bench.ask("owner") == ""
        assert "30 tokens in" in await bench.ask("owner", "/usage cost")
        await bench.ask("owner", "/usage off")
        assert await bench.ask("owner") == "ok"
    assert not any("tokens in" in entry.text for entry in claw.model.requests[-1].history)


async def test_a_plugin_adds_a_command(serve):
    class Shout:
        @hookimpl
        async def lifespan(self):
            async def shout(turn):
                return turn.message.text.upper()

            yield Command(name="shout", description="Louder", run=shout, aliases=("yell",))

    async with serve(shout=Shout()) as bench:
        assert await bench.ask("owner", "/yell: a /think high\nb") == "A /THINK HIGH\nB"
        assert "/shout: Louder" in await bench.ask("owner", "/help")
