import re

import pytest

from openclaw import ModelError

from .pressing import press

expect = pytest.importorskip("playwright.sync_api").expect
MARKUP = "<img src=x onerror=alert(1)>"
IN_WORDS = {
    "0 7 * * 1-5": "Weekdays at 7:00 AM",
    "5 0 * * *": "Every day at 12:05 AM",
    "0 18 * * 5-7": "Fri, Sat, and Sun at 6:00 PM",
    "30 8 15 * *": "Day 15 of each month at 8:30 AM",
    "*/15 * * * *": "Every 15 minutes",
    "*/7 * * * *": "*/7 * * * *",
    "0 9 1 * 1": "0 9 1 * 1",
}


def test_a_job_from_its_making_to_its_removal(claw, gateway, visit, accessible):
    claw.model.script = [MARKUP, ModelError("The key is wrong.", kind="auth")]
    page = visit("cron", timezone_id="Asia/Tokyo")
    expect(page.get_by_text("No job is scheduled")).to_be_visible()
    press(page, "New job")
    page.get_by_label("What should the agent do?").fill("Water the plants")
    page.get_by_label("Time", exact=True).fill("07:30")
    for day in ("Sat", "Sun"):
        press(page, day)
    page.get_by_label("Send the answer").select_option("none")
    page.get_by_label("Time zone").fill("Asia/Tokio")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("is not a time zone")
    accessible(page)
    page.keyboard.press("Escape")
    press(page.get_by_role("dialog", name="Discard your changes?"), "Cancel")
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    press(page, "Save")

    card = page.get_by_role("article", name="Water the plants")
    expect(card).to_contain_text(re.compile(r"Weekdays at 7:30\sAM.*Next: .*7:30\sAM"))
    [job] = gateway.call("cron.list")["jobs"]
    assert job["schedule"] == {"kind": "cron", "expr": "30 7 * * 1,2,3,4,5", "tz": "Asia/Tokyo"}
    runs = page.get_by_role("group", name="Run history").locator("tbody tr")
    press(card, "Run now")
    expect(runs).to_contain_text([MARKUP])
    press(card, "Run now")
    expect(runs).to_contain_text(["Failed", "Done"])
    expect(card).to_contain_text("Failed")
    accessible(page)

    card.get_by_role("switch").click()
    expect(card).to_contain_text("Paused")
    expect(card).not_to_contain_text("Next")
    card.get_by_role("switch").click()
    press(card, "Edit")
    page.get_by_label("Schedule", exact=True).select_option("at")
    page.get_by_label("Date and time").fill("2099-01-31T09:00")
    press(page, "Save")
    expect(card).to_contain_text("Once, Jan 31, 2099")
    assert gateway.call("cron.get", id=job["id"])["schedule"]["at"] == "2099-01-31T00:00:00.000Z"

    press(card, "Remove")
    press(page.get_by_role("dialog"), "Remove")
    expect(runs).to_contain_text(["(removed)"] * 2)
    runs.last.get_by_role("link").click()
    expect(page.get_by_role("heading", name="Stages")).to_be_visible()


def test_schedules_are_worded_and_an_edit_changes_nothing_else(claw, gateway, visit, accessible):
    declared = {"disk": {"name": "Disk", "every": "47h", "message": "Is the disk full?"}}
    claw.set("plugins.entries.cron.config.jobs", declared)
    claw.set("cron.enabled", False)
    for number, expr in enumerate(IN_WORDS):
        gateway.call("cron.add", name=f"No. {number}", cron=expr, tz="UTC", message="Go")
    payload = {"kind": "systemEvent", "text": "Old", "thinking": "low", "timeoutSeconds": 9}
    schedule = {"kind": "cron", "expr": "0 6 * * 1-3", "tz": "Europe/Oslo", "staggerMs": 5000}
    before = gateway.call("cron.add", name="Rich", schedule=schedule, payload=payload)

    page = visit("cron", phone=True, dark=True, timezone_id="UTC")
    expect(page.get_by_text("cron.enabled is false")).to_be_visible()
    expect(page.locator(".cron-when > :first-child")).to_have_text(
        ["Every 47 hours", *IN_WORDS.values(), "Mon, Tue, and Wed at 6:00 AM (Europe/Oslo)"]
    )
    expect(page.get_by_role("article", name="Disk")).to_contain_text("Next: in 2 days")
    expect(page.get_by_role("article", name="Disk").get_by_role("button")).to_have_text(["Run now"])
    accessible(page)
    press(page.get_by_role("article", name="Rich"), "Edit")
    page.get_by_label("What should the agent do?").fill("New")
    press(page, "Save")
    expect(page.get_by_role("article", name="Rich")).to_contain_text("New")
    after = gateway.call("cron.get", id=before["id"])
    changed = {"payload": payload | {"text": "New"}, "updatedAtMs": after["updatedAtMs"]}
    assert after == before | changed
