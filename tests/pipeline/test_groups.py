"""Group rules, mentions, overheard talk, reactions and other bots."""

import pytest

from openclaw import Chat, Message, Sender
from openclaw.testing import until

ROBOT = Sender(id="robot", is_bot=True)


@pytest.fixture(autouse=True)
def group(claw, memory):
    claw.set("channels.memory.groups", {"-1": {"allowFrom": ["*"]}})


@pytest.mark.slow
async def test_which_groups_and_which_members(serve):
    listed, closed = "not listed", "groupAllowFrom"
    topic = {"groups": {"-1": {"topics": {"5": {"enabled": False}}}}}
    async with serve() as bench:
        for rules, sender, thread, verdict in [
            ({}, "owner", None, listed),
            ({"groups": {"-2": {}}}, "owner", None, listed),
            ({"groups": {"-2": {}}, "groupPolicy": "open"}, "owner", None, listed),
            ({"groups": {"-1": {}}}, "ann", None, "guest"),
            ({"groups": {"*": {}}}, "ann", None, closed),
            ({"groups": {"-1": {}}, "allowFrom": ["owner"]}, "ann", None, closed),
            ({"groups": {"-1": {}}, "allowFrom": ["owner"]}, "owner", None, "owner"),
            ({"groupAllowFrom": ["ann"]}, "ann", None, "guest"),
            ({"groupAllowFrom": ["ann"]}, "bob", None, closed),
            ({"groupAllowFrom": ["memory:group:-1"]}, "bob", None, "guest"),
            ({"groupAllowFrom": ["chat_id:-1"]}, "bob", None, "guest"),
            ({"groupAllowFrom": ["group:-2", "-1"]}, "bob", None, closed),
            ({"groupPolicy": "open"}, "bob", None, "guest"),
            ({"groupPolicy": "open", "groups": {"-1": {"users": ["ann"]}}}, "bob", None, closed),
            ({"groups": {"-1": {"roles": [3]}}}, Sender(id="bob", groups=["3"]), None, "guest"),
            ({"groups": {"-1": {"roles": [3]}}}, "bob", None, closed),
            ({"groups": {"-1": {}}, "groupPolicy": "disabled"}, "owner", None, "disabled"),
            (topic, "ann", "5", "disabled"),
            (topic, "ann", "6", "guest"),
        ]:
            bench.configure("channels.memory", rules)
            assert verdict in await bench.verdict(sender, chat="-1", thread=thread), rules


async def test_a_servers_channels_are_listed_by_id_name_or_thread(serve):
    def channel(id, title, thread=None):
        place = {"id": id, "title": title, "thread": thread, "space": "9", "kind": "channel"}
        return Message(
            id=f"{id}/{title}/{thread}",
            chat=Chat(channel="memory", **place),
            sender=Sender(id="ann"),
            text="/whoami",
        )

    off = {"enabled": False}
    listed = {"1": {"systemPrompt": "Be brief."}, "help-desk": {}, "#ops": {}, "50": off, "60": {}}
    async with serve() as bench:
        bench.configure("channels.memory", {"guilds": {"9": {"channels": listed}}})
        for message, status in [
            (channel("1", "general"), "accepted"),
            (channel("2", "Help Desk"), "accepted"),
            (channel("3", "ops"), "accepted"),
            (channel("4", "other"), "denied"),
            (channel("5", "1"), "denied"),
            (channel("1", "general", "50"), "denied"),
            (channel("4", "other", "60"), "accepted"),
        ]:
            assert (await bench.host.receive(message)).status == status, message.id


async def test_what_counts_as_addressing_the_bot(claw, serve):
    claw.set("messages.groupChat.mentionPatterns", ["(broken", r"\bclaw\b"])
    async with serve() as bench:
        assert await bench.verdict("ann", "hi", chat="-1", mentioned=True) == "guest"
        for text in ("Hi, CLAW", "/help", "/help\nme"):
            assert await bench.verdict("ann", text, chat="-1") == "guest", text
        for text in ("claws", "/shrug", "/help.txt"):
            assert "not mentioned" in await bench.verdict("ann", text, chat="-1"), text
        bench.configure("commands.allowFrom", {"*": ["owner"]})
        assert "not mentioned" in await bench.verdict("ann", "/help", chat="-1")
        bench.configure("channels.memory.groups", {"-1": {"users": ["*"], "requireMention": False}})
        assert await bench.verdict("ann", "hi", chat="-1") == "guest"


async def test_activation_is_the_owners_and_holds_for_one_place(serve):
    async with serve() as bench:
        assert "Only the owner" in await bench.ask("ann", "/activation always", chat="-1")
        assert "not a mode" in await bench.ask("owner", "/activation often", chat="-1")
        assert "for groups" in await bench.ask("owner", "/activation always")
        assert "every message" in await bench.ask("owner", "/activation always", chat="-1")
        assert await bench.verdict("ann", "hi", chat="-1") == "guest"
        assert "not mentioned" in await bench.verdict("ann", "hi", chat="-1", thread="5")
        await bench.ask("owner", "/activation default", chat="-1")
        assert "not mentioned" in await bench.verdict("ann", "hi", chat="-1")


async def test_recent_talk_is_shown_once_and_its_files_are_not_fetched(claw, memory, serve):
    claw.set("channels.memory.groups", {"-1": {"allowFrom": ["ann", "owner"]}})
    claw.set("channels.memory.historyLimit", 2)
    async with serve() as bench:
        await memory.say("ann", "too old", chat="-1")
        await memory.say("ann", "lunch at noon", chat="-1")
        await memory.say("ann", chat="-1", attachments=[memory.file(b"", name="menu.pdf")])
        await memory.say("eve", "not let in", chat="-1")
        await memory.say("ann", "elsewhere", chat="-1", thread="5")
    async with serve() as bench:
        await bench.turn("owner", "when?", chat="-1", mentioned=True)
        assert "lunch at noon" in bench.notes and "menu.pdf" in bench.notes
        assert not any(text in bench.notes for text in ("too old", "not let in", "elsewhere"))
        await bench.turn("owner", "thanks", chat="-1", mentioned=True)
        assert "lunch" not in bench.notes

        bench.configure("agents.entries.main.groupChat.historyLimit", 1)
        for text in ("first", "second"):
            await memory.say("ann", text, chat="-1")
        await bench.turn("owner", chat="-1", mentioned=True)
        assert "second" in bench.notes and "first" not in bench.notes
    assert not memory.asked("download")


async def test_overheard_talk_is_erased_after_thirty_days(memory, serve):
    async def kept():
        records = await bench.host.store.records("access.overheard.1")
        return [[line["said"] for line in lines] for lines in records.values()]

    async def only_the_newer_is_left():
        return await kept() == [["newer"]]

    async with serve() as bench:
        await memory.say("ann", "older", chat="-1")
        await memory.say("ann", "in a thread", chat="-1", thread="5")
        bench.skip(29 * 86400)
        await memory.say("ann", "newer", chat="-1")
        assert await kept() == [["older", "newer"], ["in a thread"]]
        bench.skip(2 * 86400)
        await until(only_the_newer_is_left)


async def test_a_reaction_starts_no_turn_and_is_told_as_configured(claw, memory, serve):
    async with serve() as bench:
        await bench.turn("owner")
        await bench.settled()
        [own] = memory.sent
        claw.set("channels.memory.reactionAllowlist", ["ann"])
        for mode, told in [(None, "👍"), ("all", "👍🔥"), ("off", ""), ("allowlist", "")]:
            if mode:
                bench.configure("channels.memory.reactionNotifications", mode)
            for emoji, target in (("👍", own), ("🔥", "someone's")):
                assert not (await memory.say("owner", reaction=emoji, reply_to=target)).turn_ids
            await bench.turn("owner")
            assert "".join(emoji for emoji in "👍🔥" if emoji in bench.notes) == told, mode
    assert len({request.system for request in claw.model.requests}) == 1


async def test_echoes_and_bots_are_not_answered(memory, serve):
    async with serve() as bench:
        assert "echo" in await bench.verdict(memory.bot_id, chat="-1")
        assert "allowBots" in await bench.verdict(ROBOT, chat="-1")
        bench.configure("channels.memory.groups", {"-1": {"users": ["*"], "allowBots": "mentions"}})
        assert "allowBots" in await bench.verdict(ROBOT, chat="-1")
        assert await bench.verdict(ROBOT, chat="-1", mentioned=True) == "guest"


async def test_a_run_of_bots_is_cut_until_a_person_writes_or_they_fall_quiet(claw, memory, serve):
    claw.set("channels.memory.allowBots", True)
    async with serve() as bench:
        for _ in range(2):
            verdicts = [await bench.verdict(ROBOT, chat="-1") for _ in range(11)]
            assert verdicts[:10] == ["guest"] * 10 and "loop" in verdicts[10]
            if not claw.clock.offset:
                bench.skip(601)
        await memory.say("ann", "calm down", chat="-1")
        assert await bench.verdict(ROBOT, chat="-1") == "guest"
