import pytest

from openclaw import Sender


def offered(claw):
    return {tool.name for tool in claw.model.requests[-1].tools}


async def test_a_guest_gets_what_is_safe_or_sandboxed(claw, kit, walls, guest, attempt):
    async with claw.run({"kit": kit} | walls(True)) as running:
        for name in ("dice", "scribble"):
            await attempt(running, name, **guest)
        private = await attempt(running, "journal", **guest)
        escape = await attempt(running, "scribble", {"elevated": True}, **guest)
    assert kit.ran == ["dice", "scribble"]
    assert "for the owner only" in private.result and "diary" not in offered(claw)
    assert escape.result == "Denied: a guest's call never leaves the sandbox"
    first = claw.model.requests[0]
    assert all((r.tools, r.system) == (first.tools, first.system) for r in claw.model.requests)


async def test_a_grant_names_a_tool_and_lifts_no_list(claw, kit, walls, guest, attempt):
    async with claw.run({"kit": kit} | walls(True)) as running:
        for granted, denied, runs in [
            ("*", [], False),
            ("Diary", [], True),
            ("diary", ["d*"], False),
        ]:
            claw.set("plugins.entries.permissions.config.guestTools", [granted])
            claw.set("tools.deny", denied)
            running.host.reload()
            assert ((await attempt(running, "diary", **guest)).result == "dear diary") is runs


@pytest.mark.parametrize("why", ["Install bubblewrap.", "openclaw plugins enable sandbox"])
async def test_without_a_sandbox_nothing_falls_back_to_the_host(
    claw, kit, walls, guest, group, attempt, caplog, why
):
    claw.set("plugins.entries.permissions.config.guestTools", ["scribble"])
    claw.set("plugins.entries.sandbox.enabled", False)
    async with claw.run({"kit": kit} | (walls(why) if "Install" in why else {})) as running:
        for who in (guest, {"chat": group}):
            assert why in (await attempt(running, "scribble", **who)).result
            assert why in claw.model.requests[-1].system
            assert "dice" in offered(claw) and not offered(claw) & {"scribble", "exec", "read"}
    assert kit.ran == []
    assert sum(why in r.message for r in caplog.records if r.name == "openclaw.permissions") == 1


async def test_a_confined_tool_without_walls_is_not_for_guests(claw, kit, walls, guest, attempt):
    async with claw.run({"kit": kit} | walls(None)) as running:
        assert "for the owner only" in (await attempt(running, "scribble", **guest)).result


async def test_in_a_group_the_owners_unconfined_tools_ask(claw, kit, walls, group, attempt):
    async with claw.run({"kit": kit} | walls(True)) as running:
        await running.ask("hello")  # with nowhere to ask the owner, a request is soon denied
        assert (await attempt(running, "scribble", chat=group)).result == "scribbled"
        for name, arguments in [("diary", {}), ("scribble", {"elevated": True})]:
            asked = await attempt(running, name, arguments, chat=group)
            assert "the whole group can read" in asked.ask.reason
            assert (await asked.answer(False)).startswith("Denied")
        assert kit.ran == ["scribble"]
        assert await (await attempt(running, "diary", chat=group)).answer(True) == "dear diary"


async def test_with_policy_disabled_guests_and_groups_get_no_tools(
    claw, kit, guest, group, attempt
):
    claw.set("plugins.entries.permissions.enabled", False)
    async with claw.run({"kit": kit}) as running:
        for who in (guest, {"chat": group}, {"chat": group, "sender": Sender(id="7")}):
            assert (await attempt(running, "diary", **who)).result.startswith("Denied")
            assert offered(claw) == set()
        assert (await attempt(running, "diary")).result == "dear diary"
