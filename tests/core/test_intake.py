from openclaw import Attachment, Chat, Sender


async def test_text_is_tidied_and_half_an_emoji_is_harmless_anywhere(claw):
    half = "\ud83d"
    async with claw.run() as chat:
        odd = {"chat": Chat(channel="test", id=half), "sender": Sender(id=half, name=half)}
        await chat.ask(f" a\r\nb\0 \ud83d\ude00 {half} ", id=half, quoted=half, **odd)
    assert claw.model.requests[0].history[0].text == "a\nb 😀 \ufffd"
    assert [part.text for part in chat.delivered] == ["ok"]


async def test_only_a_message_with_nothing_in_it_is_dropped(claw):
    kinds = [{}, {"attachments": [Attachment(ref="1")]}, {"reaction": "👍"}]
    async with claw.run() as chat:
        statuses = [(await chat.host.receive(chat.message(" \0", **k))).status for k in kinds]
    assert statuses == ["dropped", "accepted", "accepted"]
