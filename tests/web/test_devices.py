import base64
import io
import json
import os
import re

import pytest
from PIL import Image as Picture

from openclaw import Image
from openclaw.kit.client import Endpoint, connect
from openclaw.testing import calls

expect = pytest.importorskip("playwright.sync_api").expect


def become_node(page):
    page.get_by_role("switch", name="Use this browser as a node").click()
    expect(page.get_by_text("Connected", exact=True)).to_be_visible()


def ask_as_node(gateway, name, key, token, commands):
    """Gives its token."""

    async def log_in():
        client = {"id": "test", "mode": "node", "version": "1", "platform": "android"}
        declared = {"role": "node", "client": client | {"displayName": name}, "commands": commands}
        endpoint = Endpoint(gateway.url.replace("http", "ws"), token, identity=key)
        async with connect(endpoint, scopes=(), declared=declared) as node:
            return node.hello["auth"]["deviceToken"]

    return gateway.run(log_in)


def test_a_phone_serves_the_agent_with_its_users_consent(
    claw, gateway, sharing_chromium, visit, accessible
):
    claw.set("gateway.nodes.commands.allow", ["camera.snap"])
    place = {"latitude": 48.20849, "longitude": 16.37208, "accuracy": 12}
    granted = {"geolocation": place, "permissions": ["camera", "geolocation"]}
    page = visit("devices", phone=True, browser=sharing_chromium, **granted)
    become_node(page)

    def start(**arguments):
        claw.model.script = [calls("nodes", **arguments)]
        return gateway.run(gateway.running.say, "Go.")

    def result(turn):
        gateway.run(gateway.running.host.outcome, turn)
        return claw.model.requests[-1].history[-1]

    turn = start(action="camera_snap")
    expect(page.get_by_role("dialog", name="Let the agent use the camera?")).to_be_visible()
    accessible(page)
    page.get_by_role("button", name="Refuse").click()
    assert "USER_DECLINED" in result(turn).text

    turn = start(action="camera_snap", maxWidth=320)
    page.get_by_role("button", name="Allow once").click()
    [image] = [block for block in result(turn).content if isinstance(block, Image)]
    picture = Picture.open(io.BytesIO(base64.b64decode(image.data))).convert("RGB")
    red, green, blue = picture.resize((1, 1)).getpixel((0, 0))
    assert picture.width == 320 and green > red + 50 and green > blue + 50, "the fake one is green"

    turn = start(action="screen_snapshot", maxWidth=200)
    page.get_by_role("button", name="Allow once").click()
    assert [block.type for block in result(turn).content] == ["text", "image"]

    turn = start(action="location_get")
    expect(page.get_by_role("dialog")).to_be_visible()
    gateway.run(gateway.running.host.stop, "agent:main:main")
    expect(page.get_by_role("dialog")).to_be_hidden()

    page.get_by_label("Location").select_option("allow")
    page.get_by_label("Camera").select_option("off")
    page.get_by_label("Notifications").select_option("allow")
    page.reload()
    expect(page.get_by_text("Connected", exact=True)).to_be_visible()
    turn = start(action="location_get")
    expect(page.get_by_text("The agent was told where you are.")).to_be_visible()  # for a moment
    assert '"lat": 48.20849' in result(turn).text
    assert '"lat": 48.21,' in result(start(action="location_get", desiredAccuracy="coarse")).text
    assert "CAMERA_DISABLED" in result(start(action="camera_snap")).text
    assert "PERMISSION_REQUIRED" in result(start(action="notify", body="Tea")).text
    page.context.grant_permissions(["notifications"])
    assert "Shown on" in result(start(action="notify", title="Kitchen", body="Tea")).text
    shown = """navigator.serviceWorker.ready.then((worker) => worker.getNotifications())
        .then((all) => all.map(({title, body}) => [title, body]))"""
    assert page.evaluate(shown) == [["Kitchen", "Tea"]]

    page.get_by_role("switch").click()
    expect(page.get_by_text("No nodes yet")).to_be_visible()
    become_node(page)
    page.goto(f"{gateway.url}/#/settings")
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", name="Log in to OpenClaw")).to_be_visible()
    assert gateway.call("node.list")["nodes"] == []


def test_requests_are_answered_and_nodes_managed(gateway, visit, accessible):
    page = visit("devices", dark=True)
    expect(page.get_by_text("No nodes yet")).to_be_visible()
    page.get_by_role("button", name="Add a computer").click()
    code = page.get_by_text(re.compile("^openclaw node run --pair")).inner_text().split()[-1]
    setup = json.loads(base64.urlsafe_b64decode(f"{code}=="))
    assert setup["url"] == gateway.url.replace("http", "ws")
    page.keyboard.press("Escape")

    name, key = "<b>Shed</b>", os.urandom(32)
    token = ask_as_node(gateway, name, key, setup["bootstrapToken"], ["device.info"])
    for command, button in (("sms.send", "Reject"), ("location.get", "Approve")):
        ask_as_node(gateway, name, key, token, [command])
        expect(page.get_by_role("link", name="Devices 1")).to_be_visible()
        expect(page.get_by_text(command, exact=True)).to_be_visible()
        page.get_by_role("button", name=button).click()
        expect(page.get_by_text("Waiting for you")).to_be_hidden()
    assert gateway.call("node.list")["nodes"][0]["commands"] == ["device.info", "location.get"]

    page.get_by_role("group", name=name).get_by_role("button", name="Rename").click()
    page.get_by_label("Name", exact=True).fill("Garden")
    page.keyboard.press("Enter")
    garden = page.get_by_role("group", name="Garden")
    expect(garden).to_contain_text("Away")
    become_node(page)
    expect(page.get_by_text("""gateway.nodes.commands.allow '["camera.snap"]'""")).to_be_visible()
    accessible(page)
    garden.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(garden).to_be_hidden()
    assert len(gateway.call("node.list")["nodes"]) == 1


def test_it_installs_and_its_worker_keeps_nothing(gateway, visit):
    page = visit("devices", locale="zh-CN")
    expect(page.get_by_text("还没有节点")).to_be_visible()
    tools = page.context.new_cdp_session(page)
    assert tools.send("Page.getAppManifest")["errors"] == []
    objections = tools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {one["errorId"] for one in objections} <= {"in-incognito"}

    page.evaluate("navigator.serviceWorker.ready")
    assert page.reload().from_service_worker
    expect(page.get_by_text("还没有节点")).to_be_visible()
    assert page.evaluate("caches.keys()") == []
    gateway.stop()
    page.reload()
    expect(page.get_by_role("heading", name="无法连接网关")).to_be_visible()
    gateway.start()
    expect(page.get_by_text("还没有节点")).to_be_visible()
