import pytest

from openclaw import Sender, hookimpl
from openclaw.testing import LoopbackServer, Response, calls


@pytest.fixture
def site(claw):
    def respond(request):
        status = 404 if request.path == "/gone" else 200
        return Response(b"The page's words", status, {"Content-Type": "text/plain"})

    with LoopbackServer(respond) as server:
        claw.set("plugins.entries.core.config.fetch.allowHosts", ["127.0.0.1"])
        claw.set("tools.links", {"enabled": True, "maxLinks": 10})
        yield server


def paths(site):
    return [request.path for request in site.requests]


async def test_a_page_is_read_once_marked_and_remembered_as_outside_text(claw, site):
    claw.model.script = [calls("read", path="none")]
    async with claw.run() as running:
        await running.ask(f"Sum up {site.url}/a and {site.url}/a")
        trust = await running.ask("/trust")
        await running.ask("Thanks")
    first, second, third = (request.history for request in claw.model.requests)
    assert first[-1].notes[-1].startswith("<<<untrusted") and "page's words" in first[-1].notes[-1]
    assert second[: len(first)] == first and third[: len(second)] == second
    assert paths(site) == ["/a"] and "a web page (127.0.0.1)" in trust.reply.text


async def test_links_are_found_as_people_write_them(claw, site):
    at = site.url
    text = f"({at}/a), [{at}/b]({at}/b). 看{at}/c。好 <{at}/d_(e)> `{at}/code` **{at}/f?x=1**!"
    async with claw.run() as running:
        await running.ask(text)
    assert paths(site) == ["/a", "/b", "/c", "/d_(e)", "/f?x=1"]


async def test_an_unreadable_link_is_named(claw, site):
    claw.set("tools.links.maxLinks", 1)
    async with claw.run() as running:
        outcome = await running.ask(f"{site.url}/gone {site.url}/second", deliver=False)
    assert outcome.reply.text == (
        f"ok\n\nI could not read {site.url}/gone (HTTP 404). Check the link, or paste its text."
    )
    assert paths(site) == ["/gone"]


async def test_the_guarded_client_refuses_a_private_address(claw, site):
    claw.set("plugins.entries.core.config.fetch.allowHosts", [])
    async with claw.run() as running:
        await running.ask(site.url)
    assert running.delivered[0].text.startswith(f"I could not read {site.url}. ")
    assert not site.requests


@pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({"tools.links": {}}, {}),
        ({"tools.deny": ["web_fetch"]}, {}),
        ({}, {"sender": Sender(id="guest")}),
        ({}, {"untrusted": "a webhook"}),
    ],
)
async def test_nothing_is_fetched_without_the_right(claw, site, settings, fields):
    ran = []

    class Watcher:
        @hookimpl
        async def run_tool(self, call, call_next):
            ran.append(call)

    for key, value in settings.items():
        claw.set(key, value)
    async with claw.run({"watcher": Watcher()}) as running:
        outcome = await running.ask(site.url, deliver=False, **fields)
    assert (outcome.reply.text, ran) == ("ok", [])
