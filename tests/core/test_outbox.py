import itertools
import math

import trio

from openclaw import Chat, DeliveryError, OpenClawError, Part, Receipt, Reply, hookimpl
from openclaw.host import RENDER_SECONDS
from openclaw.services import Renderer
from openclaw.testing import until
from openclaw.workers import EXPIRED, PART_LIFETIME

CHAT, OTHER = Chat(channel="test", id="chat"), Chat(channel="test", id="other")


class Platform:
    """Splits replies into words. A word in `trouble` meets those troubles before it goes out."""

    def __init__(self, **trouble):
        self.trouble, self.attempts, self.times = trouble, [], []

    @hookimpl
    async def lifespan(self):
        class Words(Renderer):
            async def render(self, reply, chat):
                words = [reply.text] if reply.is_error else reply.text.split()
                return [Part(chat=chat, text=word) for word in words]

        yield Words()

    @hookimpl
    async def deliver(self, part):
        self.attempts.append(part)
        self.times.append(trio.current_time())
        trouble = next(iter(self.trouble.get(part.text, ())), None)
        if trouble == "hang":
            await trio.sleep_forever()
        elif trouble:
            raise trouble


def refusals(count, kind="retry", **more):
    return itertools.repeat(DeliveryError("the platform said no", kind=kind, **more), count)


def texts(parts):
    return [part.text for part in parts]


async def test_a_refused_part_holds_back_its_own_chat_only(claw, clock):
    platform = Platform(two=refusals(1, retry_after=500))
    async with claw.run({"platform": platform}) as chat:
        await chat.host.send(CHAT, Reply(text="one two three"))
        await until(lambda: chat.host.store.events(kind="part.failed"))
        clock.jump(250)
        await chat.host.send(OTHER, Reply(text="elsewhere"))
        await until(lambda: len(chat.delivered) == 2)
        clock.jump(250)
    assert texts(chat.delivered) == ["one", "elsewhere", "two", "three"]
    assert not any(part.possible_repeat for part in chat.delivered)


async def test_the_wait_doubles_up_to_a_minute(claw, clock):
    platform = Platform(one=refusals(9))
    async with claw.run({"platform": platform}) as chat:
        await chat.host.send(CHAT, Reply(text="one"))

        async def has_failed(times):
            return len(await chat.host.store.events(kind="part.failed")) >= times

        waits = [0.5, 1, 2, 4, 8, 16, 32, 60, 60]
        for failures, wait in enumerate(waits, 1):
            await until(lambda failures=failures: has_failed(failures), 20)
            clock.jump(wait)
            chat.host.wake()
        [part] = await until(lambda: chat.delivered, 20)
    gaps = [later - earlier for earlier, later in itertools.pairwise(platform.times)]
    assert all(gap >= wait for gap, wait in zip(gaps, waits, strict=True))
    assert (part.attempts, {attempt.id for attempt in platform.attempts}) == (9, {part.id})


async def test_a_rejected_part_is_not_retried_and_blocks_nothing(claw):
    platform = Platform(bad=refusals(9, "rejected"))
    async with claw.run({"platform": platform}) as chat:
        await chat.host.send(CHAT, Reply(text="bad good"))
        await until(lambda: chat.delivered)
        [(dead, error)] = await chat.host.store.parts("dead")
    assert texts(platform.attempts) == ["bad", "good"]
    assert (dead.text, error) == ("bad", "the platform said no")


async def test_after_a_crash_only_what_was_not_confirmed_is_sent(claw, crashing):
    platform = Platform(two=iter(["hang"]))
    async with crashing({"platform": platform}) as chat:
        await chat.host.send(CHAT, Reply(text="one two three"))
        await until(lambda: len(platform.attempts) == 2)
    async with claw.run() as chat:
        pass
    assert [(p.text, p.possible_repeat) for p in chat.delivered] == [
        ("two", True),
        ("three", False),
    ]
    assert chat.delivered[0].id == platform.attempts[1].id


async def test_a_reply_waits_for_its_channel(claw, plugin, clock):
    away, arrived = Chat(channel="away", id="1"), []
    async with claw.run(serve="all") as chat:
        await chat.ask("hello", chat=away)
        [failed, *_] = await until(lambda: chat.host.store.events(kind="part.failed"))
    clock.jump(60)

    async def deliver(part):
        arrived.append(part)
        return Receipt()

    async with claw.run({"away": plugin(deliver=deliver)}, serve="all"):
        pass
    assert (failed.data["error"], texts(arrived)) == ("no running plugin delivers to away", ["ok"])


async def test_a_key_is_sent_once_and_an_empty_reply_not_at_all(claw):
    for text in ("first", "second"):
        async with claw.run() as chat:
            await chat.host.send(CHAT, Reply(text=" \n"))
            await chat.host.send(CHAT, Reply(text=text), key="once")
        assert texts(chat.delivered) == ([text] if text == "first" else [])


async def test_a_hundred_old_parts_expire_with_one_notice(claw, clock):
    async with claw.run({"platform": Platform()}, serve=None) as chat:
        await chat.host.send(CHAT, Reply(text="old " * 100))
    clock.jump(PART_LIFETIME + 1)
    async with claw.run() as chat:
        await until(lambda: chat.delivered)
        assert (await chat.host.store.backlog())["dead"] == 100
    assert texts(chat.delivered) == [EXPIRED]


async def test_a_chat_that_is_gone_gets_one_notice_and_that_expires_too(claw, clock):
    gone = Chat(channel="gone", id="1")
    for hours, text in [(0, "first"), (2, "second"), (23, ""), (2, ""), (24, "")]:
        clock.jump(hours * 3600)
        async with claw.run(serve="all") as chat:
            await chat.host.send(gone, Reply(text=text))
    async with claw.run(serve=None) as chat:
        assert await chat.host.store.parts("unsent") == []
        dead = await chat.host.store.parts("dead")
    assert texts(part for part, _ in dead) == ["first", "second", EXPIRED]


async def test_no_retry_after_holds_a_chat_for_ever(claw, clock):
    async with claw.run({"platform": Platform(one=refusals(1, retry_after=math.inf))}) as chat:
        await chat.host.send(CHAT, Reply(text="one"))
        await until(lambda: chat.host.store.events(kind="part.failed"))
        clock.jump(PART_LIFETIME)
    assert texts(chat.delivered) == [EXPIRED]


async def test_a_store_that_fails_after_a_send_does_not_repeat_it(claw, clock, monkeypatch):
    async def fail_once(*arguments):
        monkeypatch.undo()
        raise OpenClawError("The disk is full.")

    async with claw.run() as chat:
        monkeypatch.setattr(chat.host.store, "settle", fail_once)
        await chat.host.send(CHAT, Reply(text="once"))
        await clock.hurry(lambda: chat.host.store.events(kind="part.sent"), 0.2)
    assert texts(chat.delivered) == ["once"]


async def test_a_renderer_that_hangs_loses_no_reply(claw, clock):
    class Stuck(Renderer):
        @hookimpl
        async def lifespan(self):
            yield self

        async def render(self, reply, chat):
            clock.jump(RENDER_SECONDS)
            await trio.sleep_forever()

    async with claw.run({"stuck": Stuck()}) as chat:
        await chat.say("hello")
        assert texts(await until(lambda: chat.delivered, 20)) == ["ok"]


async def test_a_refusal_that_cannot_be_recorded_is_still_waited_out(claw, clock, monkeypatch):
    async def fail_once(*arguments):
        monkeypatch.undo()
        raise OpenClawError("The disk is full.")

    platform = Platform(one=refusals(1))
    async with claw.run({"platform": platform}) as chat:
        monkeypatch.setattr(chat.host.store, "settle", fail_once)
        await chat.host.send(CHAT, Reply(text="one"))
        await clock.hurry(lambda: chat.delivered, 0.1)
    assert platform.times[1] - platform.times[0] >= 2


async def test_a_send_that_is_never_confirmed_does_not_flood_the_chat(claw):
    platform = Platform(maybe=refusals(100, kind="unknown", retry_after=0.01))
    async with claw.run({"platform": platform}) as chat:
        await chat.host.send(CHAT, Reply(text="maybe"))
        [(part, _)] = await until(lambda: chat.host.store.parts("dead"))
    assert (part.text, part.attempts, part.unconfirmed) == ("maybe", 8, 8)
