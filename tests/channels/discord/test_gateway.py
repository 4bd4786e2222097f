"""Sessions: resuming, catching up, heartbeats and the budget of Identifies."""

import pytest

from openclaw.testing import until

from .world import ANN, FORUM, GENERAL, STAFF_ROLE, THREAD


async def test_a_session_outlives_restarts_and_requests_to_reconnect(trial, discord, caplog):
    async with trial.running():
        await trial.talk("hello", "Good day.")
        discord.sockets.peers[-1].send({"op": 7, "d": None})
        await until(lambda: "resume" in discord.greetings)
        await trial.talk("still there", "Yes.")
        assert trial.status().restarts == 0 and not caplog.records
        await until(lambda: trial.adapter().account.recall("commands.1"))
    await trial.say("meanwhile", "thread")
    async with trial.running():
        message = await trial.heard("meanwhile")
    assert (message.chat.id, message.chat.thread) == (GENERAL, THREAD)
    assert discord.greetings == ["identify", "resume", "resume"]
    assert discord.sockets.peers[-1].request.path.startswith("/resume")
    assert len(discord.calls("PUT", "/commands")) == 1


async def test_what_a_lost_session_missed_is_fetched_in_order(trial, discord):
    bot = trial.driver.bot
    async with trial.running():
        await trial.talk("hello", "Good day.")
    bot.sessions.clear()
    for _ in range(100):  # a whole page, that is not for the agent
        bot.say("", GENERAL, type=7)
    post = bot.add_channel(bot.new_id(), 11, "Printer", FORUM)["id"]
    bot.say("It jams.", post, id=post)
    for text, place in [
        ("one", "direct"),
        ("two", "group"),
        ("three", "group"),
        ("four", "thread"),
    ]:
        await trial.say(text, place)
    discord.refuse("GET", f"/{THREAD}/messages", 502, message="Bad Gateway")
    async with trial.running():
        await trial.until(lambda: len(trial.turns) == 6, "all that was missed")
        await trial.settled()
    said = [message.text.removeprefix("@claw ") for message in trial.turns]
    assert sorted(said) == ["[Post: Printer]\nIt jams.", "four", "hello", "one", "three", "two"]
    assert said.index("two") < said.index("three")
    assert trial.turns[said.index("two")].sender.groups == (STAFF_ROLE,)
    opener = trial.turns[said.index("[Post: Printer]\nIt jams.")]
    assert (opener.chat.id, opener.chat.thread, opener.chat.title) == (FORUM, post, "help")
    assert discord.greetings == ["identify", "resume", "identify", "resume"]


async def test_heartbeats_name_only_what_is_stored_and_silence_ends_the_connection(
    trial, discord, caplog
):
    def beats_when_asked():
        peers[0].send({"op": 1, "d": None})
        return discord.beats[peers[0]]

    peers, discord.resume_url = discord.sockets.peers, f"{discord.sockets.url}/gone"
    trial.driver.bot.say("from before the first start")
    async with trial.running():
        await trial.talk("hello", "Good day.")
        await until(lambda: beats_when_asked()[-1:] == [4])  # ready, the server, hello, its answer

        discord.heartbeat_ms = 100  # a stall may end such a connection, so any that lasts will do
        discord.sockets.disconnect()
        [*_, lasting] = await until(lambda: [p for p in peers[1:] if len(discord.beats[p]) > 2])
        discord.answers_beats = False
        await until(lambda: lasting.close_code and "stopped answering heartbeats" in caplog.text)
        discord.answers_beats, discord.heartbeat_ms = True, 41_250
        await trial.talk("again", "Back.")
    assert [message.text for message in trial.turns] == ["hello", "again"]
    assert discord.greetings.count("identify") == 1


@pytest.mark.slow
async def test_identifies_are_rationed_across_restarts(trial, discord):
    def is_waiting():
        return "token from being reset" in trial.status().error

    async with trial.running():
        for count in range(1, 11):
            await until(lambda n=count: len(trial.driver.bot.sessions) == n)
            await until(lambda: trial.status().state == "running")
            discord.sockets.peers[-1].send({"op": 9, "d": False})
        await until(is_waiting)
    async with trial.running(ready=False):
        await until(is_waiting)
    assert discord.greetings.count("identify") == 10
    trial.claw.clock.advance(3600)
    discord.sessions_left = 20
    async with trial.running(ready=False):
        await until(is_waiting)
        assert "waits 7200 s" in trial.status().error
    discord.sessions_left = 21
    async with trial.running():
        assert discord.greetings.count("identify") == 11


@pytest.mark.parametrize(
    ("code", "remedy"), [(4004, "Reset Token"), (4014, "Message Content Intent"), (4011, "2,500")]
)
async def test_a_hopeless_close_names_its_remedy(trial, discord, code, remedy):
    async with trial.running():
        discord.sockets.peers[-1].close(code)
        await until(lambda: trial.status().state == "failed")
        assert remedy in trial.status().error


async def test_an_unreadable_event_holds_up_no_other(trial, caplog):
    bot = trial.driver.bot
    async with trial.running():
        for event in ({}, [], {"author": ANN, "type": 0, "guild_id": "1", "channel_id": "404"}):
            bot.dispatch("MESSAGE_CREATE", event, 9)
        await trial.talk("hello", "Good day.")
        assert trial.status().restarts == 0
    assert caplog.text.count("is skipped") == 3
