"""The built web app in a real Chromium, against a real gateway in this process."""

import importlib.util
import os
import shutil
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import trio

from openclaw.kit.client import connect
from openclaw.testing import serve_gateway, until

HERE = Path(__file__).parent
AXE = HERE.parents[1] / "plugins/surfaces/web/app/node_modules/axe-core/axe.min.js"
PATIENCE_MS = 60_000
CHROMIUM = pytest.StashKey()
FLAGS = [
    "--disable-gpu",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--use-fake-device-for-media-stream",
]
UNREACHED = ("WebSocket connection to", "Failed to load resource: net::ERR_CONNECTION_REFUSED")
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`The policy's ${event.violatedDirective} stopped ${event.blockedURI}`))"""


class Gateway:
    """It runs in a thread from when it is first used, so set `plugins` and the config before."""

    def __init__(self, claw, port):
        self.claw, self.plugins, self.port = claw, {}, port
        self.was_stopped = False
        self._thread = None

    @property
    def url(self):
        return self.start().url

    @property
    def running(self):
        return self.start().running

    def run(self, function, *arguments, **options):
        """Await a function beside the host."""
        self.start()
        return trio.from_thread.run(
            partial(function, *arguments, **options), trio_token=self._token
        )

    def call(self, method, /, **params):
        async def call():
            async with connect(self.running.host.config) as client:
                return await client.call(method, params)

        return self.run(call)

    def until(self, condition):
        return self.run(until, condition)

    def start(self):
        if not self._thread:
            self._opened = Future()
            self._thread = threading.Thread(target=trio.run, args=[self._serve], daemon=True)
            self._thread.start()
        return self._opened.result()

    def stop(self):
        """Turns in hand are left for the next `start`, which takes the same port."""
        if self._thread and not self._opened.exception():
            self.was_stopped = True
            self._token.run_sync_soon(self._stopping.set)
            self._thread.join()
        self._thread = None

    async def _serve(self):
        self._token, self._stopping = trio.lowlevel.current_trio_token(), trio.Event()
        try:
            async with serve_gateway(
                self.claw, self.plugins, port=self.port, drain_seconds=0
            ) as served:
                self._opened.set_result(served)
                await self._stopping.wait()
        except BaseException as error:
            if not self._opened.done():
                self._opened.set_exception(error)
            raise


@pytest.fixture
def gateway(claw, free_port):
    yield (gateway := Gateway(claw, free_port()))
    gateway.stop()


@pytest.fixture
def chromium(request):
    """One browser for each unbroken run of this folder's tests."""
    if not (importlib.util.find_spec("playwright") and (program := shutil.which("chromium"))):
        pytest.skip("needs the extra `browser`, and chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    if CHROMIUM not in (stash := request.config.stash):
        expect.set_options(timeout=PATIENCE_MS)
        with ExitStack() as stack:
            launch = stack.enter_context(sync_playwright()).chromium.launch
            browser = stack.enter_context(launch(executable_path=program, args=FLAGS))
            stash[CHROMIUM] = browser, stack.pop_all()
    return stash[CHROMIUM][0]


@pytest.fixture
def sharing_chromium(chromium):
    """One that shares a fake screen when asked. It can refuse no camera or microphone."""
    flags = [*FLAGS, "--use-fake-ui-for-media-stream"]
    launch = chromium.browser_type.launch
    with launch(executable_path=shutil.which("chromium"), args=flags) as browser:
        yield browser


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Playwright holds this thread's asyncio loop, which other folders' tests need."""
    try:
        return (yield)
    finally:
        if CHROMIUM in item.config.stash and not (nextitem and HERE in nextitem.path.parents):
            item.config.stash[CHROMIUM][1].close()
            del item.config.stash[CHROMIUM]


@pytest.fixture
def complaints():
    """What the browser objected to. A test that provokes something takes it out again."""
    return []


@pytest.fixture
def visit(chromium, gateway, complaints):
    """Opens a page of the app in a new profile. Other options go to Playwright's `new_context`."""
    contexts = []

    def on_console(message):
        retrying = gateway.was_stopped and message.text.startswith(UNREACHED)
        if message.type == "error" and not retrying:
            complaints.append(message.text)

    def visit(path="", *, logged_in=True, phone=False, dark=False, address=None, **options):
        address = address or gateway.url
        width, height = (390, 800) if phone else (1280, 800)
        usual = {"viewport": {"width": width, "height": height}, "locale": "en-US"}
        usual |= {"is_mobile": phone, "has_touch": phone, "reduced_motion": "reduce"}
        usual |= {"color_scheme": "dark" if dark else "light"}
        browser = options.pop("browser", chromium)
        contexts.append(context := browser.new_context(**usual | options))

        def on_request(request):
            if urlsplit(request.url).hostname not in (None, urlsplit(address).hostname):
                complaints.append(f"A request went to {request.url}")

        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("console", on_console)
        context.on("weberror", lambda failure: complaints.append(str(failure.error)))
        context.on("request", on_request)
        page = context.new_page()
        page.on("websocket", on_request)
        code = f"#code={gateway.call('device.pair.invite')['code']}" if logged_in else ""
        page.goto(f"{address}/{code}")
        if logged_in:
            page.locator(".shell").wait_for()
        if path:
            page.goto(f"{address}/#/{path}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def page(visit):
    """The home page, logged in."""
    return visit()


@pytest.fixture
def accessible():
    """Checks a page with axe-core, where `npm ci` has installed that, as .ci/run does."""

    def check(page):
        if not AXE.exists():
            assert not os.environ.get("FAIL_ON_SKIP"), f"{AXE} is missing"
            pytest.skip("all passed up to the accessibility check, which needs `npm ci`")
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text("utf-8"))
        found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        assert [(v["help"], [n["html"] for n in v["nodes"]]) for v in found["violations"]] == []

    return check
