import re

import pytest

from openclaw import Chat, OpenClawError, Price, Receipt, Sender, hookimpl
from openclaw.services import Adapter, Channel
from openclaw.testing import until

GROUP = Chat(channel="test", id="group", kind="group")
LIMIT = "I have reached my spending limit for today. Please ask again tomorrow."


def guest(name):
    return {"sender": Sender(id=name), "chat": GROUP}


class Summariser:
    @hookimpl(tryfirst=True)
    async def call_model(self, turn, request, host, call_next):
        if request.purpose == "turn" and turn.message.text == "summarise":
            await host.call_model(turn, request.model_copy(update={"purpose": "summary"}))
        return await call_next()


@pytest.mark.slow
async def test_a_spent_day_stops_every_kind_of_call_with_one_notice(claw, wallet):
    wallet.cap("overall.dailyUsd", 4)
    claw.set("agents.defaults.userTimezone", "Asia/Tokyo")  # noon in UTC is 21:00 there
    work = [
        ("run", {"session": "agent:main:cron:job", "deliver": False}),
        ("run", {"session": "agent:main:subagent:1", "deliver": False}),
        ("summarise", {"deliver": False}),
    ]
    async with claw.run({"summariser": Summariser}) as running:
        for text, options in work:
            await running.ask(text, **options | {"deliver": text == "summarise"})
        causes = {one["name"]: one["usd"] for one in (await wallet.report(running))["byCause"]}
        assert causes == {"cron": 1, "subagent": 1, "summary": 1, "owner": 1}

    delivered = []
    for _ in range(2):
        async with claw.run({"summariser": Summariser}) as running:
            for text, options in work:
                assert (await running.ask(text, **options)).status == "failed"
        delivered += running.delivered
    [notice] = delivered
    assert notice.chat.id == "chat" and "$4.00 of $4.00" in notice.text

    async with claw.run() as running:
        wallet.at("2030-03-10T14:58Z")
        assert "overall.dailyUsd" in (await running.ask("hello")).reply.text
        assert "/status" in (await running.ask("/help")).reply.text
        assert len(claw.model.requests) == 4
        wallet.at("2030-03-10T15:01Z")
        assert (await running.ask("hello")).reply.text == "ok"


@pytest.mark.slow
async def test_by_default_guests_are_capped_and_the_owner_is_not(claw, wallet):
    async with claw.run() as running:
        for chat in (GROUP, GROUP, GROUP, GROUP, Chat(channel="test", id="chat")):
            assert (await running.ask("hi", chat=chat)).reply.text == "ok"
        answers = [(await running.ask("hi", **guest(name))).reply.text for name in "aaabcde"]
        assert answers == ["ok", LIMIT, LIMIT, "ok", "ok", LIMIT, LIMIT]
        assert (await running.ask("hi")).reply.text == "ok"
    notices = [part for part in running.delivered if "$" in part.text]
    assert [part.chat.id for part in notices] == ["chat", "chat"]
    assert "guest test:a" in notices[0].text and "all guests" in notices[1].text


async def test_a_guests_background_work_is_the_guests(claw, wallet):
    async with claw.run({"summariser": Summariser}) as running:
        assert (await running.ask("summarise", **guest("a"))).reply.text == LIMIT
        outcome = await running.ask("summarise", **guest("a"))
        assert outcome.status == "failed" and not re.search(r"\d", outcome.reply.text)
    assert [request.purpose for request in claw.model.requests] == ["summary"]


async def test_a_named_guest_or_agent_has_its_own_caps(claw, wallet):
    claw.set("agents.entries", {"main": {}, "work": {}})
    claw.set("agents.defaults.systemAgent.agentId", "main")
    wallet.cap("guests", {"test:friend": {"dailyUsd": False}, "test:pest": {"dailyUsd": 0}})
    wallet.cap("eachAgent.dailyUsd", 1)
    wallet.cap("agents.main.dailyUsd", 10)
    async with claw.run() as running:
        names = ("friend", "friend", "pest")
        assert [(await running.ask("hi", **guest(n))).reply.text for n in names] == [
            "ok",
            "ok",
            "My owner has given me no budget for this.",
        ]
        assert (await running.ask("hi", agent="work")).reply.text == "ok"
        assert "(agent work)" in (await running.ask("hi", agent="work")).reply.text
        assert (await running.ask("hi")).reply.text == "ok"


async def test_a_cap_of_nothing_is_not_to_be_waited_out(claw, wallet):
    wallet.cap("overall.dailyUsd", 0)
    async with claw.run() as running:
        said = (await running.ask("hi")).reply.text
    assert said.endswith("is 0. Raise `plugins.entries.budget.config.overall.dailyUsd`.")


async def test_a_month_counts_its_days_and_what_came_before_the_cap(claw, wallet):
    async with claw.run() as running:
        await running.ask("hi")
        wallet.cap("overall.monthlyUsd", 2)
        running.host.reload()
        for day, status in [("03-11", "answered"), ("03-31", "failed"), ("04-01", "answered")]:
            wallet.at(f"2030-{day}T12:00Z")
            assert (await running.ask("hi")).status == status


async def test_a_clock_that_was_wrong_does_not_freeze_the_day(claw, wallet):
    wallet.cap("overall.dailyUsd", 1)
    async with claw.run() as running:
        for day in ("2031-01-01", "2030-03-10", "2030-03-11"):
            wallet.at(f"{day}T12:00Z")
            assert (await running.ask("hi", session=day)).status == "answered"
        wallet.at("2030-03-10T23:00Z")  # as after a change of time zone
        assert (await running.ask("hi")).status == "failed"


async def test_the_last_answer_is_shortened_to_what_is_left(claw, wallet):
    wallet.model(price=Price(output=1000), max_tokens=None, params={"max_tokens": 1000})
    wallet.cap("overall.dailyUsd", 1.5)
    async with claw.run() as running:
        statuses = [(await running.ask("hi")).status for _ in range(3)]
    assert statuses == ["answered", "answered", "failed"]
    sent = [(r.model.max_tokens, r.model.params["max_tokens"]) for r in claw.model.requests]
    assert sent == [(1000, 1000), (500, 500)]


async def test_a_prompt_that_may_not_fit_is_not_sent(claw, wallet):
    wallet.cap("overall.dailyTokens", 50_000)
    async with claw.run() as running:
        assert "/new" in (await running.ask("文" * 20_000)).reply.text
        assert not claw.model.requests
        claw.model.otherwise = wallet.answer(input=3000, output=1)
        # Together they have more bytes than the cap, but the provider has counted the earlier ones.
        for _ in range(3):
            assert (await running.ask("word " * 4000, session="long")).status == "answered"


@pytest.mark.slow
async def test_a_money_cap_holds_an_unpriced_model_but_not_a_local_one(claw, wallet):
    cases = [
        ({}, LIMIT),
        ({"base_url": "http://127.0.0.1:4000/v1"}, LIMIT),
        ({"price": Price(), "base_url": "https://api.example.org/v1"}, LIMIT),
        ({"price": Price(), "provider": "anthropic"}, LIMIT),
        ({"price": Price()}, "ok"),
        ({"price": Price(), "base_url": "http://192.168.1.5/v1"}, "ok"),
        ({"provider": "ollama", "base_url": "http://127.0.0.1:11434"}, "ok"),
    ]
    claw.env["ANTHROPIC_API_KEY"] = "dummy-key-0123456789"
    wallet.model()
    claw.model.otherwise = wallet.answer(input=199_000, output=1000)
    async with claw.run() as running:
        assert (await running.ask("hi", **guest("a"))).reply.text == "ok"
        for facts, expected in cases:
            wallet.model(**facts)
            assert (await running.ask("hi", **guest("a"))).reply.text == expected, facts


async def test_a_token_cap_takes_over_for_an_unpriced_model(claw, wallet):
    wallet.model()
    wallet.cap("overall", {"dailyUsd": 0.01, "dailyTokens": 400_000})
    claw.set("plugins.entries.compaction.enabled", False)  # it would summarise so long a talk
    claw.model.otherwise = wallet.answer(input=199_000, output=1000)
    async with claw.run() as running:
        answers = [(await running.ask("hi")).reply.text for _ in range(3)]
    assert answers[:2] == ["ok", "ok"] and "400,000 tokens of 400,000" in answers[2]


async def test_an_owner_who_never_wrote_is_found_in_the_config(claw, wallet):
    class Quiet(Adapter):
        async def listen(self):
            raise NotImplementedError

        async def send(self, part):
            sent.append(part)
            return Receipt()

    class Platform:
        @hookimpl
        async def lifespan(self):
            yield Channel(name="radio", adapter=Quiet)

    sent = []
    claw.set("channels.radio", {"enabled": True})
    claw.set("commands.ownerAllowFrom", ["*", "other:7", "radio:@name", "radio:42"])
    wallet.cap("eachGuest.dailyUsd", 0)
    async with claw.run({"radio": Platform}, serve=["test", "radio"]) as running:
        await running.ask("hi", **guest("a"))
        await until(lambda: sent)
    assert [(part.chat.id, "eachGuest.dailyUsd" in part.text) for part in sent] == [("42", True)]


@pytest.mark.parametrize("limit", ["$5", -1, True])
async def test_nothing_runs_under_a_cap_that_cannot_be_read(claw, wallet, limit):
    wallet.cap("overall.dailyUsd", limit)
    with pytest.raises(OpenClawError, match=r"Nothing can run.*overall\.dailyUsd"):
        async with claw.run():
            pass


async def test_a_cap_on_nobody_is_pointed_out(claw, wallet, caplog):
    wallet.cap("agents.mian.dailyUsd", 1)
    wallet.cap("guests.123.dailyUsd", 1)
    async with claw.run():
        assert "agents.mian caps nothing" in caplog.text
        assert "guests.123 caps nothing" in caplog.text
