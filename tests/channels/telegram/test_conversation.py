"""From a person's message to the answer on their screen, through every plugin between."""

import pytest

from openclaw import Attachment, Chat, Reply
from openclaw.testing import Response, until


@pytest.fixture(autouse=True)
def owner(claw, telegram):
    claw.set("channels.telegram.allowFrom", [7])
    claw.set("channels.telegram.streaming.mode", "off")


@pytest.mark.slow
async def test_a_redelivered_message_is_answered_once(claw, telegram):
    claw.model.script = ["first", "second"]
    update = telegram.say(7, "hello")
    async with claw.run(serve="all"):
        await until(lambda: telegram.shown(7) == ["first"])
    telegram.push(update)
    telegram.say(7, "again")
    async with claw.run(serve="all"):
        await until(lambda: telegram.shown(7) == ["first", "second"])
    assert [entry.text for entry in claw.model.requests[-1].history] == ["hello", "first", "again"]


async def test_a_long_reply_outlives_a_bad_gateway(claw, telegram):
    words = [f"😀<{n}>" for n in range(800)]
    claw.model.script = [f"**{' '.join(words)}**"]
    telegram.answer("sendMessage", Response(b"<h1>Bad Gateway</h1>", 502))
    telegram.say(7, "hello")
    async with claw.run(serve="all"):
        await until(lambda: " ".join(telegram.shown(7)).split() == words)
    assert {sent.get("parse_mode") for sent in telegram.asked("sendMessage")} == {"HTML"}


async def test_refused_markup_goes_as_plain_text(claw, telegram):
    claw.model.script = ["**a < b**"]
    telegram.refuse("sendMessage", 400, "can't parse entities: Unsupported start tag")
    telegram.say(7, "hello")
    async with claw.run(serve="all"):
        assert await until(lambda: telegram.shown(7)) == ["a < b"]
    assert "parse_mode" not in telegram.asked("sendMessage")[-1]


async def test_a_mention_in_a_topic_is_answered_there(claw, telegram):
    claw.set("channels.telegram.groups", {"-1001": {}})
    telegram.say(7, "not for the bot", chat=-1001, topic=4)
    telegram.say(7, "@claw_bot hello", chat=-1001, topic=5)
    async with claw.run(serve="all") as running:
        await until(lambda: telegram.sent)
        keys = [session.key for session in await running.host.store.sessions()]
    assert [(sent.chat, sent.topic) for sent in telegram.sent] == [(-1001, 5)]
    assert keys == ["agent:main:telegram:group:-1001:topic:5"]


async def test_an_album_each_way(claw, telegram):
    for caption in ("Compare these", ""):
        photo = telegram.file(b"P", width=1, height=1)
        telegram.say(7, caption, photo=[photo], media_group_id="1")
    pictures = [Attachment(path=claw.write(name, b"\x89PNG")) for name in ("a.png", "b.png")]
    claw.clock.freeze()  # the wait for the rest of the album lasts until both are stored
    async with claw.run(serve="all") as running:
        await until(lambda: not telegram.pending)
        claw.clock.advance(1)
        await until(lambda: telegram.sent)
        await running.host.send(
            Chat(channel="telegram", id="7"), Reply(text="*Mine*", attachments=pictures)
        )
    assert len(claw.model.requests) == 1
    assert [(s.kind, s.text) for s in telegram.sent] == [
        ("text", "ok"),
        ("photo", "Mine"),
        ("photo", ""),
    ]
