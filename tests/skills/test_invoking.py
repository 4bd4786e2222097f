"""Slash commands and `$name`."""

import re

from openclaw import Context, Tool, ToolResult, hookimpl
from openclaw.testing import until

from ..channels.telegram.stand_in import TelegramServer


def invoked(claw):
    notes = [n for n in claw.model.requests[-1].history[-1].notes if n.startswith("The user asks")]
    return re.findall("<name>(.*?)</name>", "".join(notes))


def dispatching(tool):
    return f"command-dispatch: tool\ncommand-tool: {tool}\ncommand-arg-mode: raw"


async def test_the_ways_to_ask_for_a_skill(claw, add):
    async with claw.run() as running:
        await running.ask("hello")
        for name in ("tide-table", "Sea Chart", "help", "home", "天气", "x" * 40, "x" * 41):
            add(name)
        add("quiet", more="disable-model-invocation: true")
        add("inner", more="user-invocable: false")
        for text, expected in {
            "/skill tide-table for Monday": ["tide-table"],
            "/skill sea chart north": ["Sea Chart"],
            "/skill 天气 北京": ["天气"],
            "/tide_table now": ["tide-table"],
            "/Tide-Table": ["tide-table"],
            "/help_2": ["help"],
            f"/{'x' * 30}_2": ["x" * 41],
            "/quiet": ["quiet"],
            "use $tide-table, 再用$sea_chart看看": ["tide-table", "Sea Chart"],
            "$HOME, $5, a$home, \\$home, `$home` and $inner": [],
            "/inner": [],
        }.items():
            await running.ask(text)
            assert invoked(claw) == expected, text
            assert claw.model.requests[-1].history[-1].text == text
        await running.ask("/quiet $quiet", untrusted="a webhook")
        assert invoked(claw) == []
        asked = len(claw.model.requests)
        assert "- /tide_table: About tide-table" in (await running.ask("/help")).reply.text
        assert "/inner" not in (await running.ask("/skill")).reply.text
        assert 'Did you mean "quiet"' in (await running.ask("/skill quite")).reply.text
        assert len(claw.model.requests) == asked


class Echo:
    @hookimpl
    async def build_context(self):
        return Context(tools=(Tool(name="echo", description="Echo.", parameters={}),))

    @hookimpl
    async def run_tool(self, call):
        return ToolResult(text=repr(call.arguments)) if call.name == "echo" else None


async def test_a_command_calls_its_tool_under_the_senders_policy(claw, add, guest):
    add("say-it", more=dispatching("echo"))
    add("run", more=dispatching("exec"))
    add("lost", more=dispatching("no_such_tool"))
    claw.set("plugins.entries.skills.config.shared", ["say-it"])
    async with claw.run({"echo": Echo()}) as running:

        async def reply(text, **fields):
            return (await running.ask(text, **fields)).reply.text

        expected = {"command": "a  'b'", "commandName": "say_it", "skillName": "say-it"}
        assert (
            await reply("/say_it a  'b'") == await reply("/skill say-it a  'b'") == repr(expected)
        )
        assert "42" in await reply("/run echo $((6 * 7))")
        assert 'no tool "no_such_tool"' in await reply("/lost")
        assert (await reply("/say_it hi", **guest)).startswith("Denied")
        claw.set("tools.deny", ["exec"])
        running.host.reload()
        assert (await reply("/run touch ran")).startswith("Denied")
        assert not claw.model.requests
        claw.set("tools.deny", [])
        running.host.reload()
        assert await reply("/skill run touch ran", untrusted="a webhook") == "ok"
    assert not (claw.workspace / "ran").exists()


async def test_telegram_shows_new_skills_in_the_owners_menu_alone(claw, add):
    def names(menu):
        return [entry["command"] for entry in menu]

    with TelegramServer() as telegram:
        claw.set("channels.telegram", dict(telegram.settings) | {"allowFrom": [7, 8]})
        claw.set("commands.ownerAllowFrom", ["telegram:7"])
        async with claw.run(serve="all"):
            await until(lambda: telegram.commands)
            add("diary")
            telegram.say(8, "hello")
            await until(lambda: claw.model.requests)
            telegram.say(7, "hello")
            await until(lambda: telegram.chat_commands)
    assert list(telegram.chat_commands) == ["7"]
    assert {"diary", "help"} <= {*names(telegram.chat_commands["7"])}
    assert "skill" in names(telegram.commands) and "diary" not in names(telegram.commands)
