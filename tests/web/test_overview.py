import json
import re
from datetime import date, datetime, timedelta

import pytest
import trio

from openclaw import DeliveryError, ModelResponse, Sender, Text, Usage, hookimpl
from openclaw.services import HealthCheck
from openclaw.testing import calls
from openclaw.testing.channel import MemoryChannel

from .pressing import press

expect = pytest.importorskip("playwright.sync_api").expect
MARKUP = "<img src=x onerror=alert(1)>"
SECRET = "test-secret-0123456789"


def test_what_waits_is_answered_in_place(claw, gateway, visit, accessible):
    claw.set("channels.memory", {"token": "x", "accounts": {"default": {}, "two": {}}})
    claw.set("tools.exec.ask", "always")
    claw.set("gateway.auth.token", SECRET)
    claw.set("gateway.controlUi.allowedOrigins", ["http://claw.test"])
    gateway.plugins["memory"] = platform = MemoryChannel()
    platform.script("connect", *[OSError("The line is down")] * 50, account="two")
    claw.model.script = [calls("exec", command="echo made > proof"), "Done."]
    for sender in (Sender(id="7", name=MARKUP), "8", "9"):
        gateway.run(platform.say, sender, "hello")
    other = visit(logged_in=False, address=gateway.url.replace("127.0.0.1", "claw.test"))
    other.get_by_label("Gateway secret").fill(SECRET)
    press(other, "Log in")

    page = visit("overview")
    gateway.call("chat.send", sessionKey="main", message="Go", idempotencyKey="go")
    approval = page.get_by_role("group", name="Allow this use of exec?")
    expect(approval).to_contain_text("echo made > proof")
    expect(page.get_by_role("listitem").filter(has_text="two")).to_contain_text("line is down")
    press(page, "Test connections")
    expect(page.get_by_role("listitem").filter(has_text="Connected")).to_contain_text("Test passed")
    accessible(page)
    press(approval, "Allow once")
    assert gateway.call("agent.wait", runId="go")["status"] == "ok"
    assert [path.read_text() for path in claw.home.rglob("proof")] == ["made\n"]
    press(page, "Approve")
    expect(other.get_by_role("navigation", name="Pages")).to_be_visible()

    press(page.get_by_role("group", name=MARKUP), "Let in")
    expect(page.get_by_text(f"{MARKUP} is paired as a guest.")).to_be_visible()
    press(page.get_by_role("group", name="8", exact=True), "This is me")
    press(page, "Make owner")
    expect(page.get_by_text("8 is paired as the owner.")).to_be_visible()
    expect(page.get_by_role("button", name="This is me")).to_have_count(0)
    press(page, "Reject")
    expect(page.get_by_role("heading", name="People who ask")).to_have_count(0)
    admitted = [gateway.run(platform.say, one, "/id").status == "accepted" for one in "789"]
    assert admitted == [True, True, False]


def test_dead_letters_are_retried_or_dropped(claw, gateway, visit, accessible):
    claw.set("channels.memory", {"token": "x", "allowFrom": ["7", "8"]})
    gateway.plugins["memory"] = platform = MemoryChannel()
    platform.script("send", *[DeliveryError("The bot is blocked.", kind="rejected")] * 2)
    claw.model.otherwise = f"`{MARKUP}`"
    for sender in "78":
        gateway.run(platform.say, sender, "hello")
    page = visit("overview", phone=True, dark=True)
    dead = page.get_by_text("Dead letters", exact=True).locator("+ dd")
    expect(dead).to_have_text("2")
    letter = page.get_by_role("group", name="Message to memory:7")
    expect(letter).to_contain_text(MARKUP)
    expect(letter).to_contain_text("The bot is blocked.")
    accessible(page)

    press(letter, "Drop")
    press(page.get_by_role("dialog"), "Cancel")
    press(page.get_by_role("group", name="Message to memory:8"), "Drop")
    press(page.get_by_role("dialog"), "Drop")
    expect(dead).to_have_text("1")
    press(letter, "Retry")
    expect(dead).to_have_text("0")
    gateway.until(lambda: platform.shown("7"))
    assert platform.shown("8") == []


class SlowHealth:
    """Its first check ends only once a second has begun, and no later one ends in time."""

    checks = 0

    @hookimpl
    async def lifespan(self):
        yield HealthCheck(name="slow", check=self.check)

    async def check(self):
        self.checks += 1
        is_first = self.checks == 1
        while not is_first or self.checks == 1:
            await trio.sleep(0.02)
        return ["The first answer"]


def test_a_slow_answer_is_shown_though_it_was_asked_for_again(gateway, visit, monkeypatch):
    monkeypatch.setattr("openclaw.services.gateway.CHECK_SECONDS", 600)
    gateway.plugins["slow"] = slow = SlowHealth()
    page = visit("overview")
    gateway.until(lambda: slow.checks)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_text("The first answer")).to_be_visible()


def test_spending_is_charted_and_tabled(claw, gateway, visit, accessible):
    claw.clock.move_to(datetime(2030, 1, 15, 12))  # far from midnight
    claw.set("plugins.entries.budget.config.overall.monthlyTokens", 5_000_000)
    page = visit("overview")
    expect(page.get_by_text("No model was called in this time")).to_be_visible()
    expect(page.get_by_text("No chat app is connected")).to_be_visible()
    expect(page.get_by_text("All is well")).to_be_visible()

    usage = Usage(input=100, cache_read=300, output=20, cost=0.5)
    claw.model.script = [ModelResponse(content=(Text(text="Hi"),), usage=usage)]
    gateway.call("chat.send", sessionKey="main", message="Go", idempotencyKey="go")
    gateway.call("agent.wait", runId="go")
    earlier = str(date.fromisoformat(gateway.call("budget.usage")["to"]) - timedelta(days=2))
    lines = {json.dumps(["main", "dear/model", "cron"]): {"calls": 3, "input": 600, "usd": 2}}
    store = gateway.running.host.store
    gateway.run(store.put, "budget.days.1", earlier, {"day": earlier, "lines": lines})
    page.get_by_label("Period").select_option("7")

    cost = page.get_by_role("figure", name="Cost per day")
    expect(cost.locator("g rect")).to_have_count(2)
    dear, cheap = (bar.bounding_box()["height"] for bar in cost.locator("g rect").all())
    assert dear == pytest.approx(4 * cheap, rel=0.01)
    expect(page.get_by_role("figure", name="Cached share").locator("figcaption")).to_contain_text(
        "75%"
    )
    for reading in ("none", r"\$2.00"):
        cost.get_by_role("img").press("ArrowLeft")
        expect(cost.locator("figcaption")).to_have_text(re.compile(f": {reading}$"))
    expect(page.get_by_text("of 5M tokens")).to_be_visible()
    accessible(page)

    press(page, "As a table")
    rows = page.get_by_role("group", name="Day").locator("tbody tr")
    expect(rows).to_have_text([re.compile(r"142075%\$0.50$"), re.compile(r"36000%\$2.00$")])
    press(page, "Cause")
    causes = page.get_by_role("group", name="Cause").locator("td:first-child")
    expect(causes).to_have_text(["cron", "owner"])
