"""When the tool is offered, and what is refused before any browser starts."""

import sys

import pytest

from openclaw import OpenClawError, Sender
from openclaw.services import HealthCheck, SecurityCheck


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"action": "open", "url": "example.org:81"}, {"targetUrl": "https://example.org:81"}),
        ({"action": "open", "url": "a.org:81?q"}, {"targetUrl": "https://a.org:81?q"}),
        ({"action": "press", "key": "a", "ref": ""},
         {"action": "act", "kind": "press", "key": "a"}),
        ({"action": "act", "request": {"kind": "close"}}, {"action": "close"}),
        ({"action": "snapshot", "mode": "efficient", "refs": "aria"}, {"interactive": True}),
        ({"action": "tabs", "profile": "openclaw", "target": "host", "timeoutMs": 0}, {}),
        ({"action": "upload", "paths": ["a"], "inputRef": "e1"}, {"paths": ["a"], "ref": "e1"}),
    ],
)  # fmt: skip
def test_the_originals_spellings_are_taken(given, meant, module):
    assert module("schema").BROWSER.prepare(given) == {"action": given["action"]} | meant


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"action": "open"}, "needs targetUrl"),
        ({"action": "act", "kind": "type", "text": "x"}, "needs ref or selector"),
        ({"action": "tabs", "profile": "chrome"}, "Leave profile out"),
        ({"action": "batch", "actions": [{"kind": "press"}]}, "needs key"),
        ({"action": "batch", "actions": [{"kind": "batch", "actions": []}]}, "Bad step"),
        ({"action": "batch", "actions": ["click"]}, "Bad step"),
    ],
)
def test_a_call_that_lacks_something_is_told_what(given, told, module):
    with pytest.raises(OpenClawError, match=told):
        module("schema").BROWSER.prepare(given)


async def test_it_is_offered_to_the_owner_when_it_can_work(chromium, claw, agent, cli):
    async def is_offered(**fields):
        tools = []
        with agent.chat.host.watch(lambda progress: tools.extend(progress.turn.tools)):
            await agent.chat.ask("Hello", **fields)
        return any(tool.name == "browser" for tool in tools)

    def ours(kind):
        return next(one for one in agent.chat.host.services(kind) if one.name == "browser")

    broken = claw.write("chrome", "#!/bin/sh\necho no libnss3 >&2\nexit 1")
    claw.set("browser.executablePath", str(broken))
    claw.set("plugins.entries.permissions.config.guestTools", ["browser"])
    async with claw.run() as agent.chat:
        assert not await is_offered()
        assert "executablePath is no program" in (await ours(HealthCheck).problems())[0]
        broken.chmod(0o700)
        agent.chat.host.reload()
        assert await is_offered() and not await is_offered(sender=Sender(id="guest"))
        assert (await cli("browser", "status", "--json"))["running"] is False

        assert "not running" in (await agent.call("tabs")).text
        for script in ({"kind": "evaluate", "fn": "1"}, {"kind": "wait", "fn": "1"}):
            refused = await agent.call("act", kind="batch", actions=[script])
            assert "browser.evaluateEnabled" in refused.text
        for url in ("javascript:go()", "chrome://settings", "view-source:http://example.org"):
            assert "Only http and https" in (await agent.call("open", targetUrl=url)).text
        private = await agent.call("open", targetUrl=agent.web.private.url)
        assert "private or local address" in private.text
        assert "did not start: no libnss3. Set browser.exec" in (await agent.call("start")).text

        claw.set("browser.ssrfPolicy.dangerouslyAllowPrivateNetwork", True)
        agent.chat.host.reload()
        assert "browser.private-network" in [risk.id for risk in await ours(SecurityCheck).check()]


def test_what_is_missing_is_named_with_its_remedy(chromium, claw, run_main, monkeypatch):
    claw.env["PATH"] = str(claw.home)
    monkeypatch.setattr(sys, "platform", "linux")
    assert "apt install chromium" in run_main("browser", "status", code=1).err
    monkeypatch.setitem(sys.modules, "playwright", None)
    assert 'pip install ".[browser]"' in run_main("browser", "status", code=1).err
