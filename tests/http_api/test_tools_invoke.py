import pytest
import trio

from openclaw import Deny, Image, ToolResult, hookimpl, tool
from openclaw.testing import calls, until

PATH = "/tools/invoke"


def text(answer):
    return answer["result"]["content"][0]["text"]


async def test_runs_a_real_tool_with_no_model_and_journals_it(claw, serve):
    claw.write("notes.md", "buy milk")
    async with serve() as api:
        status, answer = await api.post(PATH, {"tool": "read", "args": {"path": "notes.md"}})
        [event] = await api.host.store.events(kind="tool.finished")
        assert (await api.host.store.session("agent:main:main")).entries == 0
    assert (status, answer["ok"]) == (200, True) and "buy milk" in text(answer)
    assert event.session_key == "agent:main:main" and not claw.model.requests


async def test_gives_images_and_details_without_secrets(claw, serve):
    claw.set("env.vars.SOME_API_KEY", "sk-0123456789")

    class Camera:
        @tool
        async def snap(self, turn) -> ToolResult:
            """Take a picture."""
            image = Image(media_type="image/png", data="aGk=")
            return ToolResult(
                text=turn.session.key, images=(image,), details={"k": ["sk-0123456789"]}
            )

    async with serve(Camera()) as api:
        _, answer = await api.post(PATH, {"tool": "snap", "sessionKey": "Porch"})
    assert answer["result"] == {
        "content": [
            {"type": "text", "text": "agent:main:porch"},
            {"type": "image", "mimeType": "image/png", "data": "aGk="},
        ],
        "details": {"k": ["[redacted]"]},
    }


async def test_the_block_list_covers_aliases_and_only_this_route(claw, serve, chores):
    async def statuses():
        echo = {"command": "echo hello"}
        bodies = [{"tool": "exec", "args": echo}, {"tool": "bash", "args": echo}, {"tool": "count"}]
        return [(await api.post(PATH, body))[0] for body in bodies]

    async with serve(chores) as api:
        assert await statuses() == [404, 404, 200]
        for arguments in ({"command": "true"}, {}):
            status, answer = await api.post(PATH, {"tool": "exec", "args": arguments})
            assert status == 404 and "gateway.tools.allow" in answer["error"]["message"]
        claw.set("gateway.tools", {"allow": ["Exec", "count"], "deny": ["cou*"]})
        api.host.reload()
        assert await statuses() == [200, 200, 404]
        claw.model.script = [calls("count")]
        await api.chat("go")
    assert chores.runs == 2


async def test_cron_is_taken_off_the_block_list_by_either_name(claw, serve):
    async with serve() as api:
        for allowed, status in ([], 404), (["cron"], 200), (["automations"], 200):
            claw.set("gateway.tools.allow", allowed)
            api.host.reload()
            for name in ("cron", "automations"):
                assert (await api.post(PATH, {"tool": name, "action": "list"}))[0] == status


async def test_guards_judge_the_call(serve, chores):
    class Guard:
        @hookimpl
        async def before_tool(self, call):
            return Deny(reason="not today") if call.name == "count" else None

    async def approve(host):
        [approval] = await until(host.store.approvals)
        assert chores.runs == 0
        await host.answer(approval.id, allowed=True, by="test")

    async with serve(chores, Guard()) as api, trio.open_nursery() as nursery:
        status, answer = await api.post(PATH, {"tool": "count"})
        assert status == 403 and "not today" in answer["error"]["message"]
        nursery.start_soon(approve, api.host)
        assert text((await api.post(PATH, {"tool": "risky"}))[1]) == "run 1"


async def test_action_goes_only_to_a_tool_that_takes_it(serve, chores):
    class Lamp:
        runs = 0

        @tool
        async def lamp(self, action: str) -> str:
            """Switch it."""
            return action

        @tool(prepare=lambda arguments: {})
        async def broken(self) -> ToolResult:
            """Drop every argument, and fail."""
            self.runs += 1
            return ToolResult(text="no bulb", is_error=True)

    async with serve(chores, lamp := Lamp()) as api:
        for name, said in (("lamp", "on"), ("count", "run 1"), ("broken", "no bulb")):
            assert text((await api.post(PATH, {"tool": name, "action": "on"}))[1]) == said
    assert (chores.runs, lamp.runs) == (1, 1)


async def test_bad_requests_run_nothing(serve, chores):
    refused = [
        (b"{", 400, "not JSON"),
        ({}, 400, "`tool` is missing"),
        ({"tool": 3}, 400, "`tool` must be a string"),
        ({"tool": "count", "args": []}, 400, "`args` must be an object"),
        ({"tool": "count", "args": {"by": 2}}, 400, "Bad arguments for count"),
        ({"tool": "count", "dryRun": True}, 400, "dryRun"),
        ({"tool": "count", "sessionKey": "agent:nobody:x"}, 400, "no agent"),
        ({"tool": "cuont"}, 404, 'Did you mean "count"?'),
    ]
    async with serve(chores) as api:
        for body, expected, words in refused:
            status, answer = await api.post(PATH, body)
            assert (status, answer["ok"]) == (expected, False)
            assert words in answer["error"]["message"]
        assert (await api.post(PATH, {"tool": "count"}, token=""))[0] == 401
    assert chores.runs == 0


async def test_an_idempotency_key_runs_once(serve, chores):
    async with serve(chores) as api:
        first = await api.post(PATH, {"tool": "count", "idempotencyKey": "k"})
        second = await api.post(PATH, {"tool": "count"}, headers={"Idempotency-Key": "k"})
    assert (first[0], second[0], chores.runs) == (200, 409, 1)


async def test_runs_beside_the_sessions_turn(claw, serve, chores):
    claw.model.script = [calls("slow")]
    async with serve(chores) as api:
        await api.gateway.running.say("go")
        await chores.started.wait()
        assert text((await api.post(PATH, {"tool": "count"}))[1]) == "run 1"
        chores.may_end.set()


async def test_a_hang_up_stops_the_call(serve, chores):
    async with serve(chores) as api:
        async with api.connection(PATH, {"tool": "slow"}):
            await chores.started.wait()
        await chores.ended.wait()
    assert chores.runs == 0


@pytest.mark.parametrize("typed", ["/tools invoke count", "POST /tools/invoke"])
async def test_its_command_is_of_no_use_in_a_chat(claw, serve, chores, typed):
    async with serve(chores) as api:
        await api.gateway.running.ask(typed)
        listed = (await api.gateway.running.ask("/help")).reply.text
        assert not await api.host.store.events(kind="tool.finished")
    assert "/status" in listed and "invoke" not in listed
