import base64
import json
import re

import pytest
import trio

from openclaw import Delta, Entry, ModelError, ModelResponse, Text, hookimpl
from openclaw.testing import Answer, calls

from .pressing import press

expect = pytest.importorskip("playwright.sync_api").expect
PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
HOSTILE = """\
<script>window.ran = 1</script> <img src=x onerror="window.ran = 1"> <style>*{color:red}</style>

<iframe src="http://other.test/"></iframe> <form action="http://other.test/"><input></form>

[a](javascript:window.ran=1) [b](JaVa&#x09;ScRiPt:window.ran=1) [c](data:text/html,hi)
[d](#code=abc) [e](//other.test/) <javascript:window.ran=1> ![f](data:image/svg+xml,<svg/>)

![spy "><b>](http://other.test/spy.png?q="onerror="window.ran=1) [fine](https://other.test/page)

```"><img/src=x/onerror=window.ran=1>
</code></pre><svg onload="window.ran = 1">
```

```html
<script>window.ran = 1</script>
```
"""


class Halting:
    """Answers "slow" in two halves, and holds the second back until it is released."""

    released = False

    @hookimpl(tryfirst=True)
    async def call_model(self, request, emit):
        if request.history[-1].text != "slow":
            return None
        await emit(Delta(text="First half. "))
        while not self.released:
            await trio.sleep(0.02)
        return ModelResponse(content=(Text(text="First half. Second half."),))


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def shows(page, *texts):
    """Exactly these, in this order."""
    expect(page.get_by_role("log").locator(".message-bubble, .markdown")).to_have_text(texts)


def test_a_chat_with_a_tool_call_and_an_approval(claw, gateway, visit, accessible):
    claw.set("tools.exec.ask", "always")
    note = claw.write("note.txt", "keep\nold\n")
    edit = {"path": "note.txt", "edits": [{"oldText": "keep\nold", "newText": "keep\nnew"}]}
    claw.model.script = [
        Answer("<think>hidden</think>Editing.", [("edit", edit)]),
        calls("exec", command="touch denied"),
        calls("exec", command="echo made-$((6*7))"),
        "| Name | Count |\n|---|--:|\n| a | 1 |\n\n```python\nimport os\n```\n\n"
        "1. **好：**行\n\nand\n\n7. later",
    ]
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    say(page, "Go")
    approval = page.get_by_role("group", name="Allow this use of exec?")
    expect(approval).to_contain_text("touch denied")
    expect(page.locator(".diff span")).to_have_text(["keep", "-old", "+new"])
    press(page, "Deny")
    expect(approval).to_contain_text("echo made")
    page.reload()
    expect(approval).to_contain_text("echo made")
    accessible(page)
    press(page, "Allow once")

    expect(page.get_by_role("cell", name="1")).to_have_css("text-align", "end")
    expect(page.locator(".markdown strong")).to_have_text("好：")
    assert page.locator("ol").evaluate_all("lists => lists.map(list => list.start)") == [1, 7]
    expect(page.locator(".hljs-keyword")).to_have_text("import")
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    page.locator("summary", has_text="echo made").click()
    expect(page.locator(".tool-result")).to_contain_text("made-42")
    statuses = [one.get_attribute("aria-label") for one in page.locator(".tool-status").all()]
    assert statuses == ["Done", "Failed", "Done"]
    assert note.read_text() == "keep\nnew\n" and not (claw.workspace / "denied").exists()
    assert "hidden" not in page.get_by_role("log").text_content()
    press(page, "Copy code")
    assert page.evaluate("navigator.clipboard.readText()") == "import os"


def test_nothing_is_lost_or_doubled_by_a_reload_a_restart_or_a_lost_answer(claw, gateway, visit):
    gateway.plugins["halting"] = model = Halting()
    page = visit()
    say(page, "slow")
    shows(page, "slow", "First half.")
    press(page, "Stop")
    expect(page.get_by_text("Stopped")).to_be_visible()
    shows(page, "slow", "First half.")

    say(page, "slow")
    shows(page, "slow", "First half.", "slow", "First half.")
    say(page, "queued")
    gateway.until(lambda: waiting(gateway))
    page.reload()
    shows(page, "slow", "slow", "First half.", "queued")

    gateway.stop()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    say(page, "offline")
    expect(page.get_by_text("Will be sent when the connection is back")).to_be_visible()
    model.released = True
    gateway.start()
    so_far = ["slow", "slow", "First half. Second half.", "queued", "ok", "offline", "ok"]
    shows(page, *so_far)

    # The gateway takes the next message, but the line breaks before its answer arrives.
    page.evaluate("""() => {
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (frame) {
            send.call(this, frame);
            if (!frame.includes("chat.send")) return;
            window.sent = (window.sent ?? 0) + 1;
            if (window.sent === 1) this.onmessage = () => this.close();
        };
    }""")
    say(page, "/whoami")
    say(page, "last")
    shows(page, *so_far, "/whoami", re.compile("owner"), "last", "ok")
    assert page.evaluate("window.sent") == 3
    received = gateway.run(gateway.running.host.store.events, kind="message.received")
    assert [event.data["message"]["text"] for event in received][-3:] == [
        "offline",
        "/whoami",
        "last",
    ]


async def waiting(gateway):
    return (await gateway.running.host.store.backlog())["waiting"]


def test_hostile_text_stays_inert(claw, gateway, page):
    claw.model.script = [Answer("", [("<img src=x>", {"path": HOSTILE})]), HOSTILE]
    say(page, HOSTILE)
    log = page.get_by_role("log")
    expect(log.get_by_role("article", name="Agent")).to_contain_text("<script>window.ran")
    log.locator("summary").click()
    expect(log.locator(".tool-result")).to_be_visible()
    assert log.locator(".message-bubble").text_content() == HOSTILE.strip()
    assert log.locator("script, img, style, iframe, form, input, b, svg:not(.icon)").count() == 0
    assert log.locator("[onerror], [onload], [style]").count() == 0
    links = log.locator("a").evaluate_all("all => all.map(a => [a.origin, a.rel, a.target])")
    assert {tuple(link) for link in links} == {
        (f"{scheme}://other.test", "noopener noreferrer", "_blank") for scheme in ("http", "https")
    }
    expect(log.get_by_role("link", name="spy")).to_contain_text("on other.test, not loaded")
    assert page.evaluate("window.ran") is None


def test_files_go_in_and_come_out(claw, page):
    claw.write("dot.gif", base64.b64decode(PIXEL))
    claw.write("page.svg", drawing := "<svg onload='window.ran = 1'/>")
    claw.model.script = ["Here.\nMEDIA:dot.gif\nMEDIA:page.svg\nMEDIA:https://example.org/far.png"]
    files = {"picked.txt": b"from the picker", "empty.txt": b""}
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )
    expect(page.get_by_text("empty.txt is empty")).to_be_visible()
    page.get_by_role("textbox", name="Message").evaluate("""box => {
        const holding = (name, content) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([content], name, {type: "text/plain"}));
            return transfer;
        };
        const drop = (dataTransfer) => new DragEvent("drop", {dataTransfer, bubbles: true});
        const clipboardData = holding("pasted.txt", "from the clipboard");
        box.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
        box.dispatchEvent(drop(holding("dropped.txt", "from a drop")));
        box.dispatchEvent(drop(holding("unwanted.txt", "taken out")));
        box.dispatchEvent(drop(holding("huge.txt", new Uint8Array(19 * 2 ** 20))));
    }""")
    expect(page.get_by_text("A message takes 18 MB")).to_be_visible()
    press(page, "Remove unwanted.txt")
    say(page, "Look")

    expect(page.get_by_role("img", name="dot.gif")).to_have_js_property("naturalWidth", 1)
    shows(page, "Look", "Here.")
    seen = claw.model.requests[0].history[-1].text
    assert re.findall(r"from \w+ \w+|taken out", seen) == [
        "from the picker",
        "from the clipboard",
        "from a drop",
    ]
    expect(page.get_by_role("link", name="far.png")).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("button", name="page.svg").click()
    assert (saved.value.suggested_filename, saved.value.path().read_text()) == ("page.svg", drawing)


def test_sessions_commands_models_and_older_history(claw, model_server, gateway, visit):
    old = [Entry(role="user", content=(Text(text=f"Line {n}"),)) for n in range(70)]
    gateway.run(gateway.running.host.store.create_session, "agent:main:long", "main", old)
    page = visit("chat/long")
    sessions = page.get_by_role("navigation", name="Conversations").get_by_role("link")
    shows(page, *(f"Line {n}" for n in range(10, 70)))
    expect(page.get_by_text("Line 69")).to_be_in_viewport()
    press(page, "Show earlier messages")
    shows(page, *(f"Line {n}" for n in range(70)))
    expect(page.get_by_text("Line 10", exact=True)).to_be_in_viewport()

    press(page, "New chat")
    page.get_by_role("combobox", name="Model").select_option("test/spare")
    expect(page.locator(".composer-select > span")).to_have_text("spare")
    claw.model.script = ["One", ModelError("It refused.", kind="invalid")]
    say(page, "About plums")
    shows(page, "About plums", "One")
    [row] = gateway.call("sessions.list", search="web-")["sessions"]
    assert row["model"] == "spare"
    say(page, "And pears")
    expect(page.get_by_role("alert")).to_contain_text("It refused.")

    page.get_by_role("button", name="Edit in a fork").last.click()
    expect(page.get_by_role("heading", name="Fork of About plums")).to_be_visible()
    expect(page.get_by_role("textbox", name="Message")).to_have_value("And pears")
    shows(page, "About plums", "One")
    page.get_by_role("textbox", name="Message").fill("/whoa")
    expect(page.get_by_role("option", name="/whoami")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Message")).to_have_value("/whoami ")
    page.keyboard.press("Enter")
    shows(page, "About plums", "One", "/whoami", re.compile("owner"))
    say(page, "/new")
    shows(page, "/new", re.compile("."))

    press(page, "Conversation options")
    press(page, "Rename")
    page.keyboard.type("Orchard\n")
    page.get_by_role("searchbox").fill("orch")
    expect(sessions).to_have_text([re.compile("^Orchard")])
    page.get_by_role("searchbox").fill("")
    press(page, "Conversation options")
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(sessions).to_have_text([re.compile("^About plums"), re.compile("^Line 0")])
    assert "Orchard" not in json.dumps(gateway.call("sessions.list"))


def test_a_phone_in_chinese_reaches_sessions_and_pages(visit, accessible):
    page = visit(phone=True, dark=True, locale="zh-CN")
    page.get_by_role("textbox", name="输入消息").fill("你好")
    press(page, "发送")
    shows(page, "你好", "ok")
    press(page, "对话")
    page.get_by_role("dialog").get_by_role("link", name="主对话").click()
    press(page, "菜单")
    page.get_by_role("dialog").get_by_role("link", name="设置").click()
    page.get_by_label("语言").select_option("en")
    expect(page.get_by_role("heading", name="Settings")).to_be_visible()
    accessible(page)
