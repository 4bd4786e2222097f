"""The browser's processes: what they inherit, and how they end."""

import psutil

from openclaw.testing import until


def are_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return lambda: all(map(is_gone, processes))


async def test_it_survives_a_stop_and_a_crash_and_ends_when_idle(chromium, claw, agent, cli):
    def started():
        driver = psutil.Process(int((claw.state / "python/browser/lock").read_text()))
        return [driver, *driver.children(recursive=True)]

    claw.env["OPENAI_API_KEY"] = "sk-test-0123456789"
    claw.set("browser.executablePath", chromium)
    page = agent.web.page("<button onclick=\"fetch('/pressed')\">Go</button>")
    async with claw.run() as agent.chat:
        host = agent.chat.host
        assert 'button "Go"' in (await agent.call("open", targetUrl=page)).text
        first = started()
        assert "OPENAI_API_KEY" not in first[0].environ() and len(first) > 2
        assert (await cli("browser", "status", "--json"))["running"]
        assert "add --force" in await cli("browser", "open", code=1)

        async def end_the_call(by):
            await until(lambda: agent.web.sent_to("/pressed"))
            agent.web.public.requests.clear()
            await by()

        async def kill():
            first[0].kill()

        steps = [{"kind": "click", "selector": "button"}, {"kind": "wait", "timeMs": 120_000}]
        host.spawn(end_the_call, lambda: host.stop("agent:main:main"))
        assert await agent.call("act", kind="batch", actions=steps) is None
        host.spawn(end_the_call, kill)
        crashed = await agent.call("act", kind="batch", actions=steps)
        assert "check whether the call took effect" in crashed.text

        assert 'button "Go"' in (await agent.call("navigate", targetUrl=page)).text
        second = started()
        claw.set("plugins.entries.browser.config.idleMinutes", 0.01)
        host.reload()
        assert page in (await agent.call("tabs")).text
        await until(are_gone([*first, *second]))
        assert "not running" in (await agent.call("status")).text
