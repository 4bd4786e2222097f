import pytest
import trio

from openclaw import Attachment, DeliveryError, OpenClawError, Part, Reply

from .stand_in import ANN, GROUP, protos


async def test_what_is_not_plain_text(trial, caplog):
    phone = trial.driver.phone
    (inbox := phone.folder / "inbox.1").mkdir()
    (inbox / "0.json").write_text("{}")
    forwarded = {"text": "/new", "contextInfo": {"isForwarded": True}}
    quote = {
        "stanzaID": "3A7",
        "participant": "90002@lid",
        "quotedMessage": {"conversation": "Do it"},
    }
    voice = phone.file(b"OggS", mimetype="audio/ogg; codecs=opus", PTT=True)
    card = {"displayName": "Bo", "vcard": "BEGIN:VCARD\r\nitem1.TEL;waid=491:+49 1\r\nEND:VCARD"}
    poll = {"name": "Tea?", "options": [{"optionName": "Yes"}, {"optionName": "No"}]}
    async with trial.running():

        async def heard(**content):
            trial.turns.clear()
            phone.say(ANN, content)
            return (await trial.until(lambda: trial.turns, "a turn"))[0]

        for content in ({"imageMessage": phone.file(b"x", caption="a???")}, "a???"):
            edit = phone.said[phone.say(ANN, content, IsEdit=True)]
            garbled = protos().Message.FromString(edit.replace(b"a???", b"a\xff\xff\xff"))
            garbled.IsEdit = False
            phone.deliver(garbled.SerializeToString())
        await trial.heard("a\ufffd")
        assert len(trial.turns) == 1
        phone.say(ANN, {"imageMessage": phone.file(b"x", caption="once")}, IsViewOnce=True)
        phone.say(ANN, {"protocolMessage": {"type": "REVOKE"}})
        message = await heard(extendedTextMessage=forwarded)
        assert (message.text, message.untrusted) == ("[Forwarded]\n/new", "a forwarded message")
        assert (
            message.sender.aliases == ("90001@lid",)
            and abs(message.sent_at - trial.host.now()) < 3600
        )
        message = await heard(extendedTextMessage={"text": "So?", "contextInfo": quote})
        assert (message.quoted, message.quoted_untrusted) == ("Do it", "a quoted message")
        [file] = (await heard(audioMessage=voice)).attachments
        assert (file.voice, file.media_type, file.size) == (True, "audio/ogg", 4)
        place = {"degreesLatitude": 52.5, "degreesLongitude": 13.4, "name": "Zoo"}
        assert (await heard(locationMessage=place)).text == "[Location: 52.5, 13.4] Zoo"
        message = await heard(contactMessage=card)
        assert message.text == "[Contact: Bo, +49 1]" and message.untrusted
        assert (await heard(pollCreationMessageV3=poll)).text == "[Poll: Tea?] Yes / No"
        message = await heard(reactionMessage={"key": {"ID": "3EB01"}, "text": "👍"})
        assert (message.reaction, message.reply_to) == ("👍", "3EB01")
        await trial.until(lambda: not [*inbox.iterdir()], "the inbox to empty")
    assert caplog.text.count("is skipped") == 2


async def test_courtesies_changes_and_refusals(trial):
    phone = trial.driver.phone
    trial.driver.settings |= {"reactionLevel": "ack", "ackReaction": "👀"}
    async with trial.running():
        direct, _ = await trial.talk("hello", "Good day.")
        message, answer = await trial.talk("/status", "All well.", "group")
        assert message.text == "/status"
        chat, id = message.chat, message.id.partition(":")[0]
        voice = Attachment(
            path=trial.claw.write("a.ogg", b"OggS"), media_type="audio/ogg", voice=True
        )
        await trial.host.send(chat, Reply(text="Listen.", attachments=(voice,)))
        await trial.settled()
        assert phone.texts[-2:] == ["Listen.", ""] and phone.sent[-1].content.PTT

        async with trial.channels.use(chat) as adapter:
            for one in (direct, message):
                await adapter.mark_read(one)
            await adapter.typing(chat)
            await adapter.react(chat, message.id, "👀")
            with pytest.raises(OpenClawError, match='reactionLevel is "ack"'):
                await adapter.react(chat, message.id, "🎉")
            await adapter.edit(answer.id, Part(chat=chat, text="Not so well."))
            await adapter.delete(chat, answer.id)
            with pytest.raises(OpenClawError, match="someone else wrote"):
                await adapter.delete(chat, message.id)
            for refusals, files, kind in [
                (["websocket not connected"], (), "retry"),
                (["timed out waiting for message send response"], (), "unknown"),
                (["failed to get group members: that group does not exist"], (), "rejected"),
                ([None, "websocket not connected"], (voice,), "unknown"),
            ]:
                phone.refusals = refusals
                with pytest.raises(DeliveryError) as raised:
                    await adapter.send(Part(chat=chat, text="Hm", attachments=files))
                assert raised.value.kind == kind

            for target, found in [
                ("whatsapp:+1 (555) 123-0001", ANN.id),
                ("15551230001:7@s.whatsapp.net", ANN.id),
                ("90001@lid", "90001@lid"),
                (f"whatsapp:group:{GROUP}", GROUP),
            ]:
                assert adapter.address(target).id == found
            with pytest.raises(OpenClawError, match="country code"):
                adapter.address("status@broadcast")
    assert [receipt[2] for receipt in phone.receipts] == ["90001@lid", GROUP]
    assert (phone.receipts[1], phone.typing) == (("read", id, GROUP, "90001@lid"), [GROUP])
    reaction, edit, revoke = (change.content for change in phone.changes)
    assert (reaction.text, reaction.key.ID, reaction.key.participant) == ("👀", id, "90001@lid")
    assert edit.message.protocolMessage.editedMessage.conversation == "Not so well."
    assert (revoke.type, revoke.key.ID, revoke.key.fromMe) == (revoke.REVOKE, answer.id, True)


async def test_what_arrives_while_a_command_sends_waits_for_the_gateway(trial):
    phone = trial.driver.phone
    await trial.say("while you were out")
    async with trial.sending_only():
        await trial.host.send(
            trial.channels.address("whatsapp", ANN.id), Reply(text="Backup done.")
        )
        await trial.settled()
        await trial.until(lambda: [*phone.folder.glob("inbox.1/*.json")], "the message to be kept")
    [waiting] = (phone.folder / "inbox.1").iterdir()
    assert not trial.turns and waiting.stat().st_mode & 0o777 == 0o600
    phone.script(is_hasty=True)
    async with trial.running():
        await trial.heard("while you were out")
        await trial.settled()
        await trial.listening(since=trio.current_time())  # the heartbeat alone keeps it alive
        phone.announce("StreamReplaced")
        await trial.until(lambda: trial.status().state == "failed", "the state `failed`")
        assert "connected elsewhere" in trial.status().error
