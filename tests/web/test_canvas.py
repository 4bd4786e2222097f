import json
import re
import select
import socket

import pytest

from openclaw.testing import calls

expect = pytest.importorskip("playwright.sync_api").expect
HOST = "plugins.entries.canvas.config.host"
CATALOG = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"
FORM = """
<h1>Lunch</h1>
<form data-action="order" data-day="Monday">
  <label>Dish <input name="dish" required></label>
  <label><input type="checkbox" name="side" value="rice" checked> Rice</label>
  <label><input type="checkbox" name="side" value="tea" checked> Tea</label>
  <button name="size" value="large">Order</button>
</form>
<button data-action="skip" data-why="full">Skip</button> <a href="https://menu.test/">Menu</a>
<iframe srcdoc="&lt;script>parent.postMessage('ran', '*')&lt;/script>" hidden></iframe>
"""


def push(**messages):
    lines = [
        json.dumps({"version": "v0.9", kind: {"surfaceId": "table", **body}})
        for kind, body in messages.items()
    ]
    return calls("canvas", action="a2ui_push", jsonl="\n".join(lines))


def present(html, **more):
    return calls("canvas", action="present", html=html, **more)


def field(name):
    return {"id": name, "component": "TextField", "label": name, "value": {"path": f"/{name}"}}


BOOK = {"event": {"name": "book", "context": {"who": {"path": "/Name"}}}}
TABLE = push(
    createSurface={"catalogId": CATALOG},
    updateComponents={
        "components": [
            {"id": "root", "component": "Column", "children": ["news", "Name", "Note", "book"]},
            {"id": "news", "component": "Text", "text": "A table is **free**."},
            field("Name"),
            field("Note"),
            {"id": "book", "component": "Button", "child": "label", "action": BOOK},
            {"id": "label", "component": "Text", "text": "Book"},
        ]
    },
    updateDataModel={"value": {"Name": "", "Note": ""}},
)


@pytest.fixture(autouse=True)
def port(claw, free_port):
    claw.set(f"{HOST}.port", port := free_port())
    return port


def ask(page, claw, *script):
    claw.model.script = [*script, "There it is."]
    page.locator(".chat-main textarea").fill("Show it.")
    page.get_by_role("button", name=re.compile("^(Send|发送)$")).click()
    expect(page.locator(".chat-main .markdown").last).to_have_text("There it is.")


def outer(page):
    return page.locator(".canvas iframe:visible").content_frame


def inner(page):
    return outer(page).locator("iframe").content_frame


def actions(gateway):
    """All that reached the inbox from the Canvas."""
    events = gateway.run(gateway.running.host.store.events, kind="message.received")
    texts = [e.data["message"]["text"] for e in events if e.data["message"].get("automatic")]
    return [json.loads(text[text.index("{") :]) for text in texts]


def test_an_a2ui_button_goes_to_the_agent_which_updates_the_surface(
    claw, gateway, page, accessible
):
    ask(page, claw, TABLE)
    surface = outer(page)
    expect(surface.locator("strong")).to_have_text("free")
    surface.get_by_label("Name").fill("Party of two")
    surface.get_by_label("Note").fill("By the window")
    accessible(page)

    news = {"id": "news", "component": "Text", "text": "It is booked."}
    cleared = {"path": "/Name", "value": ""}
    claw.model.script = [push(updateComponents={"components": [news]}, updateDataModel=cleared)]
    surface.get_by_role("button", name="Book").dblclick()
    expect(surface.get_by_text("It is booked.")).to_be_visible()
    expect(surface.get_by_label("Name")).to_have_value("")
    expect(surface.get_by_label("Note")).to_have_value("By the window")
    booking = {"name": "book", "sourceComponentId": "book", "context": {"who": "Party of two"}}
    assert actions(gateway) == [{"surfaceId": "table", **booking}]
    expect(page.get_by_text("Automatic message: canvas")).to_be_visible()

    page.get_by_role("button", name="Close Canvas").click()
    expect(page.get_by_role("button", name="Canvas", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    expect(surface.get_by_label("Note")).to_have_value("By the window")

    gateway.stop()
    surface.get_by_label("Name").fill("Party of three")
    surface.get_by_role("button", name="Book").click()
    expect(page.get_by_text("Sending…")).to_be_attached()
    gateway.start()
    expect(page.get_by_text("Automatic message: canvas")).to_have_count(2)
    page.reload()
    expect(surface.get_by_text("It is booked.")).to_be_visible()
    assert [one["context"]["who"] for one in actions(gateway)] == ["Party of two", "Party of three"]
    gateway.call("sessions.reset", key="main")
    expect(page.locator("#canvas-panel")).to_have_count(0)


def test_a_wide_grid_keeps_its_columns_and_scrolls_in_its_card(claw, visit):
    rows = {"a": ["Month", "Entertainment", *"1234"], "b": ["September", *["$1,234.50"] * 5]}
    parts = [
        {"id": "root", "component": "Card", "child": "grid"},
        {"id": "grid", "component": "Column", "children": list(rows)},
    ]
    for row, texts in rows.items():
        cells = {f"{row}{n}": text for n, text in enumerate(texts)}
        parts.append({"id": row, "component": "Row", "children": list(cells)})
        parts += [{"id": k, "component": "Text", "text": v, "weight": 1} for k, v in cells.items()]
    page = visit(phone=True)
    grid = push(createSurface={"catalogId": CATALOG}, updateComponents={"components": parts})
    ask(page, claw, grid)
    surface = outer(page)
    expect(last := surface.get_by_text("$1,234.50").last).to_be_visible()
    first, second = (
        [cell.bounding_box()["x"] for cell in row.locator(".a2ui-text").all()]
        for row in surface.locator("a2ui-basic-row").all()
    )
    assert first == second and len(first) == 6
    assert surface.locator("html").evaluate("html => html.scrollWidth <= html.clientWidth")
    last.scroll_into_view_if_needed()
    expect(last).to_be_in_viewport(ratio=0.9)


def test_a_plain_form_needs_no_script_on_a_phone_behind_one_port(
    claw, gateway, visit, accessible, complaints
):
    claw.set(f"{HOST}.sharePort", True)
    claw.set("gateway.controlUi.basePath", "claw")
    claw.set("tools.exec.ask", "always")
    page = visit(phone=True, dark=True, locale="zh-CN", address=f"{gateway.url}/claw")
    ask(page, claw, present(FORM, title="Lunch"))
    form = inner(page)
    form.get_by_role("link", name="Menu").tap()
    expect(page.get_by_role("link", name="https://menu.test/")).to_be_visible()
    expect(page.locator(".chat-main")).to_be_hidden()
    # The script that was hidden from the search for scripts did not run.
    assert complaints and all("script-src" in one for one in complaints)
    complaints.clear()

    claw.model.script = [calls("exec", command="true")]
    form.get_by_role("button", name="Skip").tap()
    page.get_by_role("button", name="返回对话").tap()
    page.locator(".chat-main").get_by_role("button", name="拒绝").tap()
    page.get_by_role("button", name="画布", exact=True).tap()
    accessible(page)
    expect(page.locator(".chat-main .markdown").last).to_have_text("ok")
    claw.model.script = [present("<p>Noodles are coming.</p>")]
    form.get_by_label("Dish").fill("面条")
    form.get_by_label("Dish").press("Enter")
    expect(inner(page).get_by_text("Noodles are coming.")).to_be_visible()
    order = {"day": "Monday", "dish": "面条", "side": ["rice", "tea"], "size": "large"}
    assert [(one["name"], one["context"]) for one in actions(gateway)] == [
        ("skip", {"why": "full"}),
        ("order", order),
    ]
    expect(page.get_by_role("heading", name="Lunch")).to_be_visible()
    page.get_by_role("button", name="关闭画布").tap()
    expect(page.locator(".chat-main")).to_be_visible()


PRYING = """
<button id="go">Go</button> <label for="auto">Auto</label>
<button id="auto" data-action="auto">Auto</button> <pre id="found"></pre>
<script>
const tries = {
  storage: () => localStorage.length, cookie: () => document.cookie,
  frame: () => parent.document.title, app: () => top.localStorage.length,
  address: () => top.location.href, database: () => indexedDB.open("x"),
  fetch: () => fetch("http://TRAP/", {mode: "no-cors"}),
  socket: () => new Promise((onopen, onerror) =>
    Object.assign(new WebSocket("ws://TRAP/"), {onopen, onerror})),
  picture: () => Object.assign(new Image(), {src: "http://TRAP/"}).decode(),
  call: () => new RTCPeerConnection(),
  window: () => open("http://TRAP/").closed, away: () => (top.location = "http://TRAP/"),
};
function forge() {
  const action = {name: "forged", context: {}}, {port1, port2} = new MessageChannel();
  parent.postMessage("bridge", "*", [port2]);
  port1.postMessage(["gesture"]);
  port1.postMessage(["action", JSON.stringify(action)]);
  for (const above of [parent, top]) above.postMessage({action}, "*");
  dispatchEvent(new MouseEvent("mousedown"));
  document.querySelector("label").click();
  openclaw.send("unasked");
}
go.onclick = () => { for (let n = 0; n < 20; n++) openclaw.send("pressed", {n}); forge(); };
(async () => {
  forge();
  const worked = [];
  for (const [name, one] of Object.entries(tries)) try { await one(); worked.push(name) } catch {}
  found.textContent = `Origin ${origin}; worked: [${worked}]`;
})();
</script>
"""


@pytest.mark.parametrize("shared", [False, True])
def test_a_script_reaches_nothing_and_gets_one_action_for_a_click(
    claw, gateway, visit, complaints, shared
):
    claw.set(f"{HOST}.sharePort", shared)
    with socket.create_server(("127.0.0.1", 0)) as trap:
        trap_at = f"127.0.0.1:{trap.getsockname()[1]}"
        page = visit()
        ask(page, claw, present(PRYING.replace("TRAP", trap_at)))
        expect(inner(page).locator("#found")).to_have_text("Origin null; worked: []")
        inner(page).get_by_role("button", name="Go").click()
        expect(page.locator(".chat-main .markdown").last).to_have_text("ok")
        assert actions(gateway) == [{"surfaceId": "main", "name": "pressed", "context": {"n": 0}}]
        assert claw.model.requests[-1].history[-1].untrusted == "a script on the Canvas"

        complaints.clear()
        ask(page, claw, present(f"<script>location = 'http://{trap_at}/'</script>"))
        while not any("frame-src" in one for one in complaints):
            page.wait_for_timeout(50)
        assert select.select([trap], [], [], 0)[0] == []
        page.close()
    complaints.clear()


def test_the_panel_names_the_remedy_for_a_port_that_is_taken_or_not_forwarded(
    claw, port, page, complaints
):
    with socket.create_server(("127.0.0.1", port)):
        ask(page, claw, present("<p>At last</p>"))
        expect(page.get_by_role("alert").filter(has_text=f"{HOST}.port")).to_be_visible()
    page.route(f"http://127.0.0.1:{port}/**", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("alert").filter(has_text=f"forward port {port}")).to_be_visible()
    page.get_by_role("button", name="Try again").click()
    expect(inner(page).get_by_text("At last")).to_be_visible()
