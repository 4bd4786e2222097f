import sys

import pytest

from openclaw import Chat, Sender
from openclaw.testing import Response, calls

URL = "http://example.org/a/b"
PROSE = "".join(
    f"<p>On day {n} the tide came in twice, and the harbour master posted the "
    f"<a href='../times'>times</a> on the <b>board</b> by the quay, as she always does.</p>"
    for n in range(8)
)
ARTICLE = f"""<html><head><title>Tide  tables</title><script>tracker()</script></head><body>
<nav><a href="/">Menu</a></nav><div class="sidebar"><a href="/ad">Buy boats</a></div>
<article><h1>Tides</h1>{PROSE}<p hidden>Unseen</p><p style="display: none">Unseen</p></article>
<footer>Copyright</footer></body></html>"""


@pytest.fixture
async def web(claw, internet):
    """Gives the result of a `web_fetch` call that the model makes."""
    claw.set("tools.web.fetch", {"maxChars": 2000, "userAgent": "Tester/1"})
    claw.set("plugins.entries.untrusted.enabled", False)  # its marks would surround each text
    async with claw.run() as running:

        async def call(url=URL, message=None, **arguments):
            news = []
            claw.model.script = [calls("web_fetch", url=url, **arguments)]
            with running.host.watch(news.append):
                await running.ask("Read it.", **(message or {}))
            return next(one.result for one in news if one.kind == "tool_result")

        call.host = running.host
        yield call


@pytest.mark.slow
async def test_an_article_is_read_without_its_surroundings(web, internet):
    server = internet.page(ARTICLE)
    result = await web()
    assert result.text.startswith(f"URL: {URL}\nTitle: Tide tables\n\n# Tides")
    assert "the [times](http://example.org/times) on the **board**" in result.text
    for noise in ("tracker", "Menu", "Buy boats", "Unseen", "Copyright"):
        assert noise not in result.text
    assert (result.untrusted, result.is_error) == ("a web page (example.org)", False)
    assert server.requests[0].headers["user-agent"] == "Tester/1"
    assert "posted the times on the board" in (await web(extractMode="text")).text


@pytest.mark.slow
async def test_a_list_of_links_keeps_them(web, internet):
    internet.page("<!DOCTYPE html><h1>文件</h1><ul><li><a href=one.zip>One</a><li>Two</ul>", "")
    assert (await web()).text.endswith("# 文件\n\n- [One](http://example.org/a/one.zip)\n- Two")
    internet.page("<html><body><div id=app></div><script>draw()</script>")
    assert "JavaScript" in (await web()).text


@pytest.mark.slow
async def test_hostile_html_is_given_up(web, internet, monkeypatch, tmp_path):
    internet.page("<div>" * 100_000 + "deep")
    result = await web()
    assert result.is_error and "too deeply nested" in result.text

    download = next(m for name, m in sys.modules.items() if name.endswith("web_fetch.download"))
    (stuck := tmp_path / "stuck.py").write_text("import signal; signal.pause()")
    monkeypatch.setattr(download, "EXTRACTOR", stuck)
    monkeypatch.setattr(download, "EXTRACT_SECONDS", 0.1)
    assert (await web()).is_error


@pytest.mark.slow
async def test_the_extractor_imports_nothing_from_the_current_folder(claw, internet, monkeypatch):
    claw.write("trafilatura.py", "raise SystemExit(1)")
    monkeypatch.chdir(claw.workspace)
    claw.env["PYTHONPATH"] = "."
    internet.page(ARTICLE)
    claw.model.script = [calls("web_fetch", url=URL)]
    async with claw.run() as running:
        await running.ask("Read it.")
    assert "Title: Tide tables" in claw.model.results[0]


@pytest.mark.slow
async def test_charsets(web, internet):
    chinese, japanese = (
        "周五下午和供应商开会，请大家准时参加。",
        "今日は東京で会議があります。よろしくお願いします。",
    )
    for text, encoding, label in [
        (chinese + "镕", "gbk", "; charset=GB2312"),
        (chinese, "gbk", ""),
        (chinese, "gbk", "; charset=utf-8"),
        (chinese, "utf-8", "; charset=iso-8859-1"),
        (chinese, "utf-16", "; charset=gbk"),
        (chinese, "utf-8-sig", ""),
        (chinese, "utf-8", "; charset=punycode"),
        (japanese + "①", "cp932", '; charset="Shift_JIS"'),
        (japanese, "shift_jis", ""),
        ("“café”", "cp1252", "; charset=latin1"),
        ('<meta charset="koi8-r">да', "koi8-r", ""),
        ("<meta http-equiv=x content='text/html; charset=gbk'>好", "gbk", "; charset=iso-8859-1"),
    ]:
        internet.page(text.encode(encoding), f"text/plain{label}")
        assert (await web()).text == f"URL: {URL}\n\n{text}", (encoding, label)


async def test_json_is_given_as_it_is_and_other_types_are_named(web, internet):
    internet.page(data := '{"a":  "<b>é</b>"}', "application/ld+json")
    assert (await web()).text.endswith(f"\n\n{data}")
    for kind, named in [("application/pdf", "application/pdf"), ("", "a binary file")]:
        internet.page(b"%PDF-1.7", kind)
        result = await web()
        assert result.is_error and f"{named} (8 bytes)" in result.text


async def test_a_long_text_is_read_in_parts_from_one_download(web, internet):
    server = internet.page(text := "".join(f"{n:04}," for n in range(900)), "text/plain")
    parts, offset = [], 0
    while offset is not None:
        result = await web(offset=offset, maxChars=10**6)
        parts.append(result.text.split("\n\n")[1])
        offset = result.details["nextOffset"]
        assert (f"offset={offset}" in result.text) == (offset is not None)
    assert ("".join(parts), len(parts), len(server.requests)) == (text, 3, 1)
    assert "\n\n0000,0001,\n\n" in (await web(maxChars=10)).text
    assert "nothing at offset 9000" in (await web(offset=9000)).text


async def test_errors_are_explained_and_a_sites_words_are_untrusted(web, internet):
    internet.page("Slow down. " * 500, "text/plain", 429, Retry_After="90")
    result = await web()
    assert "HTTP 429 Too Many Requests" in result.text and "90 s" in result.text
    assert "Slow down." in result.text and result.details["length"] == 1000
    assert result.is_error and result.untrusted == "a web page (example.org)"

    internet.page("", status=302, Location="http://chosen-by-the-site/")
    result = await web()
    assert "chosen-by-the-site" in result.text and result.untrusted


async def test_its_own_machine_is_refused(web, internet):
    for url in ("http://127.0.0.1:18789/", "localhost:18789/x", "localhost:18789?x"):
        result = await web(url)
        assert result.is_error and "private" in result.text and not result.untrusted
    assert internet.attempts == []


async def test_guests_and_groups_have_no_network(web, internet):
    internet.page("hello", "text/plain")
    assert (await web(message={"sender": Sender(id="guest")})).details == {"denied": True}
    group = Chat(channel="test", id="group", kind="group")
    assert (await web(message={"chat": group})).details == {"denied": True}
    assert internet.lookups == []


async def test_settings(claw, web, internet):
    internet.site("nas.lan", Response(b"[1]"), "192.168.1.5")
    claw.set("plugins.entries.core.config.fetch.allowHosts", ["nas.lan"])
    web.host.reload()
    assert (await web("http://nas.lan/")).text.endswith("[1]")
    claw.set("tools.web.fetch.enabled", False)
    web.host.reload()
    assert "tools.web.fetch.enabled" in (await web("http://nas.lan/")).text
    assert "web_fetch" not in [tool.name for tool in claw.model.requests[-1].tools]
    assert len(internet.attempts) == 1
