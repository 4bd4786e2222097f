from openclaw import Chat, Message, Sender

from . import frames
from .events import SERVICE
from .stand_in import DIRECT, GROUP, OTHER, PERSON, Stored


async def test_what_each_type_of_message_says(trial, feishu):
    picture, sound = feishu.file("image", b"picture"), feishu.file("opus", b"sound")
    lines = [
        [
            {"tag": "at", "user_id": "@_user_1", "user_name": "Claw"},
            {"tag": "text", "text": " ask ", "style": ["bold", "underline"]},
            {"tag": "at", "user_id": "@_user_2", "user_name": "Other"},
            {"tag": "emotion", "emoji_type": "SMILE"},
        ],
        [{"tag": "a", "text": "docs", "href": "https://example.com/"}],
        [{"tag": "img", "image_key": picture}, {"tag": "new_kind", "text": "长" * 900}],
        [{"tag": "code_block", "language": "PYTHON", "text": "x = 1\n"}],
    ]
    async with trial.running():
        feishu.say({"title": "Plan", "content": lines}, "post", GROUP, [feishu.bot_id, OTHER])
        post = await trial.heard("Plan")
        assert post.text.split("\n") == [
            "# Plan", " **ask** @Other:SMILE:", "[docs](https://example.com/)", "长" * 900,
            "```python", "x = 1", "```",
        ]  # fmt: skip
        assert (post.mentioned, post.sender.name) == (True, "Person")
        fetched = await trial.channels.fetch(post.chat, post.attachments[0])
        assert fetched.path.read_bytes() == b"picture"

        feishu.say({"en_us": {"content": [[{"tag": "text", "text": "by locale"}]]}}, "post")
        await trial.heard("by locale")
        feishu.say("@_user_1 /status", chat=GROUP, mentions=[feishu.bot_id])
        assert (await trial.heard("/status")).text == "/status"
        feishu.say("@_user_1", chat=GROUP, mentions=[feishu.bot_id])
        assert (await trial.heard("@Claw")).mentioned
        feishu.say("@_all @_user_10 @_user_1", chat=GROUP, mentions=[OTHER] + [PERSON] * 9)
        crowd = await trial.heard("@all")
        assert (crowd.text, crowd.mentioned) == ("@all @Person @Other", False)

        inner = Stored(GROUP, "text", {"text": "/approve 1"}, OTHER)
        forward = feishu.say({}, "merge_forward", forwards=[inner])
        assert (await trial.heard("/approve 1")).untrusted == "forwarded messages"
        feishu.say("about that", parent=forward.id)
        assert (await trial.heard("about that")).quoted_untrusted == "forwarded messages"
        feishu.say({"title": "Alert", "elements": [[{"text": "Disk full"}]]}, "interactive")
        card = await trial.heard("Alert\nDisk full")
        assert card.untrusted == "a card"

        feishu.say({"file_key": sound, "duration": 900}, "audio")
        feishu.say({"file_key": "unknown"}, "sticker")
        await trial.heard("[sticker]")
        voice = trial.turns[-2].attachments[0]
        assert (voice.voice, voice.media_type) == (True, "audio/ogg")
        assert (await trial.channels.fetch(card.chat, voice)).path.read_bytes() == b"sound"
        await trial.until(lambda: feishu.socket.pings, "a ping")
    assert feishu.calls.count("user") == 1 and feishu.socket.pings == 1


async def test_quotes_threads_buttons_and_reactions(trial, feishu):
    trial.driver.settings["groups"] = {GROUP: {"replyInThread": "enabled"}}
    async with trial.running():
        asked, answer = await trial.talk("a question", "An answer.", "group")
        assert (asked.chat.thread, answer.place) == (asked.id, "thread")
        await trial.talk("first inside", "One.", "thread")
        await trial.talk("second inside", "Two.", "thread")
        assert [message.quoted for message in trial.turns[1:]] == ["A topic", ""]

        trial.answer_with("a card", "In **bold**.")
        await trial.say("a card")
        card = await trial.seen("In bold.")
        reply, _ = await trial.talk("quoting", "Seen.", reply_to=card)
        assert (reply.quoted, reply.quoted_untrusted) == ("In **bold**.", "")

        reaction = {"message_id": card.id, "operator_type": "user", "user_id": {"open_id": PERSON}}
        reaction["reaction_type"] = {"emoji_type": "THUMBSUP"}
        feishu.events.offer(feishu.event("im.message.reaction.created_v1", reaction))
        liked = await trial.until(lambda: next((m for m in trial.turns if m.reaction), None), "it")
        assert (liked.reaction, liked.reply_to, liked.chat) == ("👍", card.id, reply.chat)

        lost = {"openclaw": 1, "says": "#1:lost", "direct": True}
        press = feishu.press(feishu.messages[card.id], "", lost)
        assert (
            "no longer" in (await trial.until(lambda: press.answer, "a toast"))["toast"]["content"]
        )

        feishu.scopes.remove("im:message:readonly")
        for count in (1, 2):
            reply, _ = await trial.talk(f"blind {count}", f"Blind {count}.", reply_to=card)
            assert (reply.reply_to, reply.quoted) == (card.id, "")
        [warning] = trial.status().warnings
        assert "im:message:readonly" in warning


async def test_what_cannot_be_read_does_not_hold_up_the_rest(trial, feishu, caplog):
    def frame(payload, **headers):
        headers |= {"type": "event", "message_id": "odd"}
        return frames.encode(headers, service=SERVICE, method=1, payload=payload)

    async with trial.running():
        await trial.until(lambda: feishu.socket.pings, "the stand-in to serve the connection")
        for data in ("text", b"\xff" * 20, frame(b"{}")[:-1], frame(b"[]"), frame(b"", sum="x")):
            feishu.socket.send_raw(data)
        feishu.socket.send_raw(frame(b"{", sum="99999999999", seq="0"))
        feishu.events.offer(feishu.event("im.message.receive_v1", {"message": None}))
        feishu.events.offer(feishu.event("im.chat.updated_v1", {}))
        feishu.say({}, "post", DIRECT)
        feishu.say("half \ud83e an emoji")
        assert (await trial.heard("an emoji")).text == "half \ufffd an emoji"
        await trial.until(lambda: all(o.answer == {} for o in feishu.socket.offers), "each ack")
        assert (trial.status().restarts, len(trial.turns)) == (0, 1)
    assert caplog.text.count("is skipped") == 7


async def test_groups_are_let_in_by_the_originals_rules(claw):
    listed = {"groupAllowFrom": [GROUP]}
    cases = {
        "unlisted": ({"groupAllowFrom": ["oc_else"]}, False),
        "listed": (listed | {"allowFrom": [OTHER]}, True),
        "beside": (listed | {"groups": {"oc_else": {}}}, True),
        "entry": ({"groups": {GROUP: {}}}, True),
        "star": ({"groups": {"*": {}}, "groupSenderAllowFrom": [PERSON]}, False),
        "open": ({"groupPolicy": "open", "groups": {"oc_else": {}}}, True),
        "off": (listed | {"groupPolicy": "disabled"}, False),
        "senders": (listed | {"groupSenderAllowFrom": [OTHER]}, False),
        "people": ({"groupAllowFrom": [GROUP, OTHER]}, False),
        "own": (
            {"groupSenderAllowFrom": [OTHER], "groups": {GROUP: {"allowFrom": [PERSON]}}},
            True,
        ),
    }
    claw.set("channels.feishu.accounts", {name: keys for name, (keys, _) in cases.items()})
    async with claw.run() as running:
        for name, (_, is_let_in) in cases.items():
            chat = Chat(channel="feishu", account=name, id=GROUP, kind="group")
            message = Message(
                id="1", chat=chat, sender=Sender(id=PERSON), text="hi", mentioned=True
            )
            admission = await running.host.receive(message)
            assert admission.status == ("accepted" if is_let_in else "denied"), name
