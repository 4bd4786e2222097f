"""From the outbox to the platform."""

from openclaw import Attachment, DeliveryError, Reply
from openclaw.testing import until
from openclaw.testing.channel import MemoryChannel

REPEAT = "\n\n(This may be a repeat.)"


def trouble(kind="retry", **facts):
    return DeliveryError("bad gateway", kind=kind, **facts)


async def failed(bench, times):
    async def is_so():
        return len(await bench.host.store.events(kind="part.failed")) >= times

    await until(is_so)


async def test_a_refused_part_backs_off_in_its_place_in_line(memory, serve):
    memory.script("send", trouble(retry_after=500), trouble(), trouble())
    async with serve() as bench:
        for chat, text in [("a", "first"), ("a", "second")]:
            await bench.host.send(memory.chat(chat), Reply(text=text))
        await failed(bench, 1)
        await bench.host.send(memory.chat("b"), Reply(text="elsewhere"))
        for times in (2, 3):
            await failed(bench, times)
            bench.skip(60)
        await until(lambda: memory.shown("b"))
        assert not memory.shown("a")
        bench.skip(500)
        await bench.settled()
    assert memory.shown("a") == ["first", "second"]


async def test_an_unknown_outcome_is_marked_unless_the_platform_drops_repeats(claw, memory, serve):
    claw.set("channels.memory.textChunkLimit", 50)
    claw.set("channels.keyed", {})
    keyed = MemoryChannel("keyed", idempotent=True)
    async with serve(keyed=keyed) as bench:
        cases = [(memory, "a", "short"), (memory, "b", "x" * 45), (keyed, "a", "short")]
        for times, (platform, chat, text) in enumerate(cases, 1):
            platform.script("send", trouble("unknown"))
            await bench.host.send(platform.chat(chat), Reply(text=text))
            await failed(bench, times)
            bench.skip(60)
            await bench.settled()
    assert memory.shown("a") == ["short" + REPEAT]
    assert memory.shown("b") == ["(The next message may be a repeat.)", "x" * 45]
    assert keyed.shown("a") == ["short"] and len({p.id for (p,) in keyed.asked("send")}) == 1


async def test_a_restart_sends_only_what_was_not_confirmed(claw, memory, serve, gate):
    claw.set("channels.memory.textChunkLimit", 60)
    claw.model.script = ["\n\n".join(paragraphs := [letter * 31 for letter in "abc"])]
    memory.script("send", None, None, hung := gate())
    async with serve():
        await memory.say("owner", "hello")
        await hung.reached.wait()
    async with serve() as bench:
        await bench.settled()
    assert memory.shown("owner") == [*paragraphs[:2], paragraphs[2] + REPEAT]


async def test_rejected_markup_goes_once_more_as_plain_text(memory, serve):
    memory.script("send", trouble("markup"), None, trouble("markup"), trouble("markup"))
    async with serve() as bench:
        for text in ("**bold**", "**hopeless**"):
            await bench.host.send(memory.chat("a"), Reply(text=text))
        await bench.settled()
        assert len(await bench.host.store.parts("dead")) == 1
    assert [(part.text, part.markup) for part in memory.sent.values()] == [("bold", "plain")]
    assert len(memory.asked("send")) == 4


async def test_a_rejected_file_does_not_cost_its_caption(claw, memory, serve):
    memory.script("send", DeliveryError("too large", kind="rejected"))
    file = Attachment(name="a.zip", path=claw.write("a.zip", "x"))
    async with serve() as bench:
        await bench.host.send(memory.chat("a"), Reply(text="Here it is", attachments=[file]))
        await bench.settled()
    assert memory.shown("a") == ["Here it is\n\nI could not send a.zip: too large"]


async def test_day_old_replies_expire_with_one_notice(memory, serve):
    memory.script("send", trouble(retry_after=3600))
    async with serve() as bench:
        for number in range(20):
            await bench.host.send(memory.chat("a"), Reply(text=f"reply {number}"))
        await failed(bench, 1)
        bench.skip(25 * 3600)
        await until(lambda: memory.sent)
        await bench.settled()
        assert len(await bench.host.store.parts("dead")) == 20
    [notice] = memory.shown("a")
    assert "could not be delivered within a day" in notice


async def test_the_owner_sees_retries_and_discards_dead_letters(claw, memory, serve):
    claw.set("channels.memory.groups", {"-1": {}})
    memory.script("send", *[DeliveryError("blocked", kind="rejected")] * 2)
    async with serve() as bench:
        for text in ("first", "second", "third"):
            await bench.host.send(memory.chat("a"), Reply(text=text), key=f"letter-{text}")
        await bench.settled()
        assert memory.shown("a") == ["third"]
        assert "Undelivered: 2" in await bench.ask("owner", "/status")
        listing = await bench.ask("owner", "/outbox")
        assert "`letter-first-0` dead, to memory:a: first (blocked)" in listing
        assert "first" not in await bench.ask("owner", "/outbox", chat="-1")
        assert "No dead letter" in await bench.ask("owner", "/outbox discard l")
        assert "Send /outbox" in await bench.ask("owner", "/outbox retry")
        await bench.settled()
        bench.skip(25 * 3600)
        assert "Put 1 back" in await bench.ask("owner", "/outbox retry letter-second")
        assert await bench.ask("owner", "/outbox discard all") == "Discarded 1."
        await bench.settled()
        assert await bench.ask("owner", "/outbox") == "Everything was delivered."
    assert memory.shown("a") == ["third", "second"]
