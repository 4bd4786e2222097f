import re
import threading
from concurrent.futures import Future
from contextlib import asynccontextmanager
from html import unescape
from html.parser import HTMLParser

import pytest
import trio
from markdown_it import MarkdownIt

from openclaw import Chat, Reply, hookimpl
from openclaw.services import Capabilities, Channels, Renderer
from openclaw.testing import Installation

TELEGRAM = {"markup": "telegram-html", "limit": 4096, "unit": "utf16", "counts_markup": False}


class Platform(Channels):
    """A plugin whose chats can all do what `able` says."""

    def __init__(self, able=None, *dialects):
        self.able, self.dialects = able, dialects

    @hookimpl
    async def lifespan(self):
        yield [self, *self.dialects]

    def capabilities(self, chat):
        return self.able

    def status(self):
        return []

    address = use = fetch = None


@pytest.fixture
def platform():
    return Platform


@pytest.fixture
def renderer_with(claw):
    @asynccontextmanager
    async def opened(*dialects, **able):
        async with claw.run({"platform": Platform(Capabilities(**able), *dialects)}) as running:
            renderer, chat = running.host.service(Renderer), Chat(channel="test", id="chat")
            yield lambda text: renderer.render(Reply(text=text), chat)

    return opened


class SharedHost:
    """One real host in a thread, as a property test cannot open one for each example."""

    def __init__(self, home):
        self.claw, self.platform, self._opened = Installation(home), Platform(), Future()
        accounts = {style: {"markdown": {"tables": style}} for style in ("code", "bullets", "off")}
        accounts["newline"] = {"streaming": {"chunkMode": "newline"}}
        accounts["signed"] = {"responsePrefix": "[Bot]"}
        self.claw.set("channels.test.accounts", accounts)
        self._thread = threading.Thread(target=trio.run, args=[self._serve], daemon=True)
        self._thread.start()
        self.host, self._token, self._done = self._opened.result()

    async def _serve(self):
        try:
            async with self.claw.run({"platform": self.platform}, serve=None) as running:
                done = trio.Event()
                self._opened.set_result((running.host, trio.lowlevel.current_trio_token(), done))
                await done.wait()
        except Exception as error:
            self._opened.set_exception(error)

    def run(self, function, *arguments):
        return trio.from_thread.run(function, *arguments, trio_token=self._token)

    def close(self):
        trio.from_thread.run_sync(self._done.set, trio_token=self._token)
        self._thread.join()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    yield (opened := SharedHost(tmp_path_factory.mktemp("home")))
    opened.close()


@pytest.fixture(scope="module")
def render(shared):
    """The parts of a reply, each checked to be valid and within the limit."""

    def render(reply, markup="plain", account="default", **able):
        usual = TELEGRAM if markup == "telegram-html" else {"markup": markup}
        shared.platform.able = able = Capabilities(**usual | able)
        reply = Reply(text=reply) if isinstance(reply, str) else reply
        chat = Chat(channel="test", id="chat", account=account)
        parts = shared.run(shared.host.service(Renderer).render, reply, chat)
        for part in parts:
            limit, seen = (
                able.caption_limit if part.attachments else able.limit,
                read_as_shown(part),
            )
            assert part.markup == markup
            assert part.attachments or (part.text.strip() and part.plain.strip())
            assert size(part.text if able.counts_markup else seen, able.unit) <= limit
            assert size(part.plain, able.unit) <= limit
        return parts

    return render


@pytest.fixture(scope="session")
def shown():
    return read_as_shown


def size(text, unit):
    if unit == "utf16":
        return sum(2 if ord(character) > 0xFFFF else 1 for character in text)
    return len(text.encode()) if unit == "bytes" else len(text)


def read_as_shown(part):
    if part.markup == "telegram-html":
        return TelegramReader(part.text).shown
    return read_markdown(part.text) if part.markup == "markdown" else part.text


STOCK_PARSER = MarkdownIt("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"])


def read_markdown(text):
    """By a parser that takes raw HTML, and with a line after the text that no fence may swallow."""
    tokens = STOCK_PARSER.parse(f"{text}\n\nEND")
    assert tokens[-2].content == "END"
    kinds = {token.type for outer in tokens for token in [outer, *(outer.children or ())]}
    assert not kinds & {"html_block", "html_inline"}
    html = STOCK_PARSER.renderer.render(tokens[:-3], STOCK_PARSER.options, {})
    return unescape(re.sub(r"<[^>]*>", "", html)).strip("\n")


class TelegramReader(HTMLParser):
    """The Bot API's rules for HTML, written without regard to the renderer."""

    def __init__(self, text):
        super().__init__()
        self.shown, self.open, self.entities = "", [], 0
        bare = re.sub(r'</?[a-z]+( [a-z]+="[^"<>]*")?>|&(amp|lt|gt|quot);', "", text)
        assert not set(bare) & set("<>&")
        self.feed(text)
        self.close()
        assert self.open == [] and self.entities <= 100

    def handle_starttag(self, tag, attributes):
        around, attributes = set(self.open), dict(attributes)
        assert tag in {"b", "i", "s", "a", "code", "pre", "blockquote"} - around
        names_language = tag == "code" and self.open[-1:] == ["pre"]
        if names_language:
            assert attributes.pop("class").startswith("language-")
        elif tag in ("code", "pre"):
            assert around <= {"blockquote"}
        else:
            assert not around & {"code", "pre"}
        if tag == "a":
            assert re.match(r"https?://", attributes.pop("href"), re.I)
        assert attributes == {}
        self.open.append(tag)
        self.entities += not names_language

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.shown += data
