import pytest

expect = pytest.importorskip("playwright.sync_api").expect
MARKUP = "<img src=x onerror=alert(1)>"


def test_the_log_is_live_filtered_and_bounded(claw, gateway, visit, accessible):
    claw.set("logging.file", str(path := claw.home / "gateway.log"))

    def log(level, *messages):
        with path.open("a", encoding="utf-8") as file:
            file.writelines(f"2030-01-31T09:00:00+00:00 {level} {one}\n" for one in messages)

    page = visit("logs", timezone_id="Asia/Tokyo")
    expect(page.get_by_text("Nothing is logged yet")).to_be_visible()
    log("info", "Started (a.b)", MARKUP)
    log("warning", "Slow")
    log("error", "Broken\n    in (A.B)")
    shown = page.locator(".logs-record > span")
    expect(shown).to_have_text(["Started (a.b)", MARKUP, "Slow", "Broken in (A.B)"])
    expect(page.locator("time").first).to_have_text("01-31 18:00:00")

    page.get_by_role("searchbox").fill("(a.")
    expect(page.locator("mark")).to_have_text(["(a.", "(A."])
    accessible(page)
    page.get_by_label("Level").select_option("warning")
    expect(shown).to_have_text(["Broken in (A.B)"])
    page.get_by_role("searchbox").fill("")
    expect(shown).to_have_count(2)
    page.get_by_label("Level").select_option("all")

    page.get_by_role("button", name="Pause").click()
    log("info", "Meanwhile")
    page.wait_for_timeout(1300)  # longer than between two reads
    expect(shown).to_have_count(4)
    page.get_by_role("button", name="Resume").click()
    expect(shown).to_have_count(5)

    page.get_by_role("button", name="Pause").click()  # a read amid the writing would miss nothing
    log("info", *(f"Line {number}" for number in range(2500)))
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("2000 of 2000 records")).to_be_visible()
    expect(page.get_by_text("Records may be missing here")).to_have_count(1)
    expect(shown.last).to_have_text("Line 2499")
    expect(shown.last).to_be_in_viewport()
    page.get_by_role("log").evaluate("list => list.scrollTo(0, 0)")
    page.get_by_role("button", name="Newest").click()
    expect(shown.last).to_be_in_viewport()

    path.unlink()
    path.mkdir()
    expect(page.get_by_role("alert")).to_contain_text("Correct logging.file")
