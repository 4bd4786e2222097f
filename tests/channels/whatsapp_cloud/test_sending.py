import pytest

from openclaw import Attachment, Button, OpenClawError, Reply
from openclaw.testing import until

from .stand_in import ANN, Person, Refusal

BOB = Person("DE.77", "4915100000002", "Bob")


async def copies(trial):
    records = await trial.host.store.records("channels.whatsapp-cloud.default")
    return [key for key in records if key.startswith(("undelivered.", "failure."))]


async def eventually(trial, condition):
    """As `trial.until`, where dead letters are expected. The outbox's pauses are skipped."""

    async def is_so():
        if any(part.attempts for part, _ in await trial.host.store.parts("unsent")):
            trial.claw.clock.advance(60)
        return await condition()

    return await until(is_so)


async def dead_letters(trial, count):
    async def all_of_them():
        dead = await trial.host.store.parts("dead")
        return len(dead) == count and not trial.driver.meta.pending and dead

    return await eventually(trial, all_of_them)


async def test_what_the_closed_window_refused_goes_when_the_person_writes(trial):
    meta = trial.driver.meta
    async with trial.sending_only():  # Meta takes it, and no gateway hears of the failure yet
        chat = trial.channels.address(trial.channel, "whatsapp:+1 555 123-0001")
        await trial.host.send(chat, Reply(text="Take your pills."))
        await trial.settled()
    async with trial.running():
        [(part, error)] = await dead_letters(trial, 1)
        assert part.text == "Take your pills." and "24-hour window" in error
        meta.say(BOB, "someone else")
        await until(lambda: meta.texts == ["Noted."])
        assert len(await trial.host.store.parts("dead")) == 1
        trial.answer_with("morning", "Good morning.")
        meta.say(ANN, "morning")
        await until(lambda: len(meta.sent) == 3 and not meta.pending)
        assert await copies(trial) == []
    assert meta.texts == ["Noted.", "Take your pills.", "Good morning."]


async def test_a_late_failure_is_sent_again_or_kept_with_its_reason(trial):
    meta = trial.driver.meta
    async with trial.running():
        message, _ = await trial.talk("hello", "Good day.")
        meta.late_failures = [(131056, "Too many messages to this person")]
        await trial.host.send(message.chat, Reply(text="Hasty."))
        await trial.seen("Hasty.")
        meta.late_failures = [(131026, "Message undeliverable.")]
        await trial.host.send(message.chat, Reply(text="Lost?"))
        [(part, error)] = await dead_letters(trial, 1)
        assert "Message undeliverable. Check that the number uses WhatsApp." in error
        assert await trial.host.store.revive(part.id)  # as `openclaw outbox retry` does
        trial.host.wake()
        await until(lambda: len(meta.sent) == 3)
    assert meta.texts == ["Good day.", "Hasty.", "Lost?"]


async def test_a_copy_with_no_status_is_kept_for_thirty_days(trial):
    async def send_after(days):
        trial.claw.clock.advance(days * 24 * 3600)
        await trial.host.send(trial.channels.address(trial.channel, ANN.user_id), Reply(text="Hm"))
        await trial.settled()
        return await copies(trial)

    async def is_gone():
        return first not in await copies(trial)

    async with trial.sending_only():
        [first] = await send_after(0)
        assert first in await send_after(29)
        await send_after(2)
        await until(is_gone)
        assert len(await copies(trial)) == 2
    trial.driver.meta.pending.clear()


async def test_buttons_and_files_are_fitted_to_what_meta_takes(trial):
    meta = trial.driver.meta
    labels = ["Allow this command 🦞 once", "Allow this command 🦞 always", "No", "Later"]
    buttons = tuple(Button(label=label, text="/same") for label in labels)

    def file(name, data=b"x", **more):
        return (Attachment(path=trial.claw.write(name, data), **more),)

    async with trial.running():
        chat = (await trial.talk("hello", "Good day."))[0].chat
        for reply in [
            Reply(text="x" * 1025, buttons=buttons, reply_to="not-from-whatsapp"),
            Reply(text="Listen.", attachments=file("a.ogg", media_type="audio/ogg", voice=True)),
            Reply(attachments=file("notes.md", media_type="text/markdown")),
            Reply(text="See", attachments=(Attachment(url="https://example.com/a.png"),)),
        ]:
            await trial.host.send(chat, reply)
        await trial.settled()
        assert [(sent.body["type"], sent.text[:4], [*sent.buttons]) for sent in meta.sent[1:]] == [
            ("text", "xxxx", []),
            ("interactive", "👇", ["1. Allow this comma…", "2. Allow this comma…", "3. No"]),
            ("interactive", "👇", ["Later"]),
            ("text", "List", []),
            ("audio", "", []),
            ("document", "", []),
            ("text", "See\n", []),
        ]
        assert meta.sent[5].body["audio"]["voice"] and meta.sent[6].file.name == "notes.md"

        meta.refusals = [None, Refusal("Rate limit hit", 130429)]
        await trial.host.send(chat, Reply(text="Half", buttons=buttons[2:] * 2))
        await trial.seen("Half\n\n(This may be a repeat.)")
        await trial.settled()

        await trial.host.send(chat, Reply(attachments=file("big.png", bytes(5 * 2**20 + 1))))
        await trial.host.send(chat, Reply(attachments=file("a.zip")))
        await until(lambda: "application/zip" in meta.texts[-1])
        assert "5 MB at most" in meta.texts[-2]


async def test_read_receipts_typing_and_reactions(trial):
    meta = trial.driver.meta
    async with trial.running():
        message, _ = await trial.talk("hello", "Good day.")
        async with trial.channels.use(chat := message.chat) as adapter:
            await adapter.typing(chat)  # it would mark the message as read
            assert meta.receipts == []
            await adapter.mark_read(message)
            trial.claw.clock.freeze()
            for seconds in (0, 4, 16):
                trial.claw.clock.advance(seconds)
                await adapter.typing(chat)
            await adapter.react(chat, message.id, "👀")
            await adapter.react(chat, message.id, "")
            with pytest.raises(OpenClawError, match="names no WhatsApp message"):
                await adapter.react(chat, "7", "👀")
    assert meta.receipts == [(message.id, False), (message.id, True), (message.id, True)]
    assert meta.reactions == [(message.id, "👀"), (message.id, "")]


async def test_a_token_that_expires_fails_the_account_and_keeps_the_answer(trial):
    meta = trial.driver.meta
    async with trial.running():
        meta.token = "EAAG-a-newer-one"
        await trial.say("hello")
        await until(lambda: trial.status().state == "failed")
        assert "channels.whatsapp-cloud.accessToken" in trial.status().error
    trial.driver.settings["accessToken"] = meta.token
    trial.claw.clock.advance(60)
    async with trial.running():
        await until(lambda: meta.texts == ["Noted."])
