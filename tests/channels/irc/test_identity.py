"""A nick proves nothing, the bot's own included."""

import pytest

from openclaw import DeliveryError, Part
from openclaw.kit.chats import is_listed
from openclaw.testing import until

from .people import PASSWORD, fresh


async def test_whoever_takes_a_nick_gets_neither_its_rights_nor_its_answers(
    claw, inspircd, person, listening
):
    nick, ann, bob, eve = (
        fresh("claw"),
        person(inspircd),
        person(inspircd),
        person(inspircd, user="e"),
    )
    ann.register()
    trusted = [f"account/{ann.nick}", bob.mask]
    settings = {"nick": nick, "allowFrom": [*trusted, ann.nick, f"irc:{bob.nick}", "*!*@127.0.0.1"]}
    async with listening(inspircd.settings | settings) as account, account.adapter() as adapter:

        async def from_(who, text):
            who.say(nick, text)
            return await account.hears(text)

        def is_let_in(message, entries=settings["allowFrom"]):
            return is_listed(account.host.config, entries, message)

        real = [await from_(ann, "I am Ann"), await from_(bob, "I am Bob")]
        assert [message.sender.id for message in real] == trusted
        assert is_let_in(real[0], [ann.mask]), "Logging in must not cost her what her mask has."
        for owner, message in zip((ann, bob), real, strict=True):
            answer = Part(chat=message.chat, text=f"For {owner.nick}")
            await adapter.send(answer)
            claw.clock.advance(11)
            owner.do(f"NICK {fresh('away')}")
            eve.do(f"NICK {owner.nick}")
            assert is_let_in(message) and not is_let_in(await from_(eve, f"I am {owner.nick}"))
            with pytest.raises(DeliveryError, match="is not on IRC now") as refused:
                await adapter.send(answer)
            assert refused.value.kind == "retry"

        assert (await from_(ann, "under another nick")).chat == real[0].chat
        await adapter.send(Part(chat=adapter.address(f"irc:{trusted[0]}"), text="Found you"))
        await until(lambda: ann.reads(nick) == [f"For {ann.nick}", "Found you"])
        eve.do()
        assert eve.reads(nick) == []
        assert adapter.address(ann.nick).kind != "direct", "It would pass for the owner's chat."
        [warning] = account.status.warnings
    assert f"match nobody, since anyone can take a nick: {ann.nick}, {bob.nick}, *!*@" in warning


async def test_somebody_who_only_listens_is_still_found_under_their_nick(
    claw, inspircd, person, listening
):
    nick, ann = fresh("claw"), person(inspircd)
    ann.register()
    ann.do(f"NICK {fresh('away')}")
    settings = inspircd.settings | {"nick": nick}
    async with listening(settings) as account, account.adapter() as adapter:
        ann.say(nick, "Remind me")
        chat = (await account.hears("Remind me")).chat
        for text in ("One", "Two"):
            claw.clock.advance(60 * 86400)
            await adapter.send(Part(chat=chat, text=text))
        await until(lambda: ann.reads(nick) == ["One", "Two"])


@pytest.mark.parametrize("stem", ["claw", "longclaw"], ids=["short", "as long as ngircd allows"])
async def test_a_taken_nick_is_claimed_once_it_is_free(ngircd, person, listening, stem):
    nick, channel = fresh(stem), fresh("#room")
    squatter = person(ngircd, nick)
    squatter.do(f"JOIN {channel}")
    async with listening(ngircd.settings | {"nick": nick, "channels": [channel]}) as account:
        stand_in = squatter.wait_for(rf"^:(?!{nick}!)(\S+)!\S+ JOIN")[1]
        [warning] = account.status.warnings
        assert f"{nick} is not free, so the bot is {stand_in}" in warning
        squatter.say(channel, f"{stand_in}: hello")
        assert (await account.hears(f"{stand_in}: hello")).mentioned
        squatter.do(f"NICK {fresh('gone')}")
        await until(lambda: not account.status.warnings)
        squatter.say(nick, "yours again")
        await account.hears("yours again")


async def test_logging_in(claw, inspircd, ngircd, person, cli):
    """The registered nicks stay taken, so each logs in under another."""
    nicks = [person(inspircd, fresh("claw")).register().nick for _ in range(2)]
    over_tls = {"tls": True, "port": inspircd.tls_port}
    (claw.home / "secret").write_text(f"{PASSWORD}\r\n")
    right, wrong = {"passwordFile": "~/secret"}, {"password": "a-wrong-password"}
    accounts = {
        "sasl": over_tls | {"nick": nicks[0], "nickserv": right},
        "bad-sasl": over_tls | {"nick": nicks[0], "nickserv": wrong},
        "nickserv": {"nick": nicks[1], "nickserv": right},
        "bad-nickserv": {"nick": nicks[1], "nickserv": wrong},
        "unregistered": {"nick": fresh("claw"), "nickserv": right},
        "off": {"nick": fresh("claw"), "nickserv": wrong | {"enabled": False}},
        "no-services": ngircd.settings | {"nick": fresh("claw"), "nickserv": right},
    }
    claw.set("channels.irc", inspircd.settings | {"accounts": accounts})
    claw.env["SSL_CERT_FILE"] = str(inspircd.certificate)
    rows = (await cli("channels", "status", "--probe", "--json", code=1))["accounts"]
    said = {row["account"]: row["error"] or f"{row['probe']} {row.get('warnings')}" for row in rows}
    assert f"with TLS, logged in as {nicks[0]}" in said["sasl"]
    assert f"without TLS, logged in as {nicks[1]}" in said["nickserv"]
    assert "SASL authentication failed" in said["bad-sasl"]
    assert "Invalid password" in said["bad-nickserv"]
    for name in ("bad-sasl", "bad-nickserv", "unregistered"):
        assert f"Correct channels.irc.accounts.{name}.nickserv.password." in said[name]
    assert said["off"].endswith("without TLS None")
    assert "NickServ did not log the bot in" in said["no-services"]
