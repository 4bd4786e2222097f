import json

from openclaw import Chat, Message, Sender

from .stand_in import GROUP, PERSON


async def test_what_each_type_of_message_says(trial, dingtalk):
    code = dingtalk.file(b"bytes")
    async with trial.running():
        pieces = [{"text": "Look\n"}, {"type": "picture", "downloadCode": code}, {"text": "here"}]
        dingtalk.say({"richText": pieces}, "richText", GROUP)
        rich = await trial.heard("Look\nhere")
        assert (rich.chat.title, rich.sender.name, rich.mentioned) == ("Kitchen", "Person", True)
        fetched = await trial.channels.fetch(rich.chat, *rich.attachments)
        assert fetched.path.read_bytes() == b"bytes"

        dingtalk.say({"downloadCode": code, "recognition": "spoken"}, "audio")
        assert (await trial.heard("spoken")).attachments == ()
        dingtalk.say({"downloadCode": code}, "audio")
        dingtalk.say({"chatRecord": json.dumps([{"content": "/approve 1"}])}, "chatRecord")
        assert (await trial.heard("/approve 1")).untrusted == "forwarded messages"
        assert trial.turns[-2].attachments[0].voice

        file = {
            "msgId": "m",
            "msgType": "file",
            "content": {"downloadCode": code, "fileName": "a.pdf"},
        }
        dingtalk.say({"content": "read this", "repliedMsg": file}, chat=GROUP)
        [quoted] = (await trial.heard("read this")).attachments
        assert (quoted.name, quoted.media_type) == ("a.pdf", "application/pdf")
        dingtalk.say({"content": "odd quote", "repliedMsg": {"msgType": "richText", "content": 5}})
        assert (await trial.heard("odd quote")).quoted == ""
        dingtalk.say(
            {"content": "so?", "repliedMsg": {"msgType": "text", "content": {"text": "Q"}}}
        )
        assert (await trial.heard("so?")).quoted == "Q"

        dingtalk.say("a namesake", senderCorpId="another", senderId="$:LWCP_v1:$outsider")
        assert (await trial.heard("a namesake")).sender.id == "$:LWCP_v1:$outsider"
        dingtalk.say("unpublished", senderStaffId=None)
        assert (await trial.heard("unpublished")).sender.id in rich.sender.aliases
        assert rich.sender.id == PERSON and "publish the robot" in trial.status().warnings[0]
        await trial.settled()


async def test_the_stream_answers_pings_and_outlives_bad_frames_and_a_retirement(trial, dingtalk):
    stream = dingtalk.stream
    async with trial.running():
        ping = stream.push({"opaque": "123"}, "ping", "SYSTEM")
        for odd in ([], {"msgtype": "text"}, dingtalk.callback(7, "richText")):
            stream.push(odd)
        stream.push({}, "/v1.0/other")
        spent = stream.push({"errorCode": 20001, "errorMessage": "Over the quota."})
        await trial.until(lambda: spent in stream.acknowledged, "the acknowledgements")
        assert (stream.acknowledged[ping], len(stream.acknowledged)) == ({"opaque": "123"}, 5)
        assert "Over the quota. Check" in trial.status().warnings[0]

        stream.push({"reason": "connection is expired"}, "disconnect", "SYSTEM")
        await trial.until(lambda: len(stream.server.peers) == 2, "a new connection")
        await trial.talk("still there", "Yes.")
        assert (trial.status().restarts, trial.status().warnings, len(trial.turns)) == (0, (), 1)


def test_the_vendors_plugins_config_is_read_unless_ours_is_there(claw):
    claw.set("channels.dingtalk-connector", {"clientId": "theirs", "allowFrom": ["*"]})
    claw.set("bindings", [{"agentId": "main", "match": {"channel": "dingtalk-connector"}}])
    config = claw.config()
    assert config.get("channels.dingtalk.clientId") == "theirs"
    assert config.get("bindings")[0]["match"]["channel"] == "dingtalk"
    claw.set("channels.dingtalk.clientId", "ours")
    assert "allowFrom" not in claw.config().for_account("dingtalk", "default")


async def test_a_community_plugins_other_keys_shut_nobody_out(claw):
    others = {"corpId": "c", "agentId": 1, "mediaUrlAllowlist": ["a.b"], "keepAlive": False}
    claw.set("channels.dingtalk", others | {"dmPolicy": "open", "allowFrom": ["*"]})
    chat = Chat(channel="dingtalk", id=PERSON)
    async with claw.run() as running:
        message = Message(id="1", chat=chat, sender=Sender(id=PERSON), text="hi")
        admission = await running.host.receive(message)
    assert admission.status == "accepted", admission.reason


async def test_variables_fill_in_beside_a_credential_that_is_written(claw, trial):
    settings = trial.driver.settings
    settings["robotCode"] = claw.env["DINGTALK_CLIENT_ID"] = settings.pop("clientId")
    claw.env["DINGTALK_CLIENT_SECRET"] = settings.pop("clientSecret")
    async with trial.running():
        await trial.talk("hello", "Good day.")
        assert await trial.texts() == ["Good day."]
