import re

import pytest
import trio

from openclaw import Chat, Sender, hookimpl
from openclaw.services import Embedder, Memory
from openclaw.testing import calls


@pytest.fixture
def claw(claw):
    claw.set("agents.defaults.skipBootstrap", True)
    return claw


@pytest.fixture(autouse=True)
def unhurried(module_of, monkeypatch):
    """Recall gives up on what takes more than a moment, as anything may on a busy machine."""
    monkeypatch.setattr(module_of("memory", "recall"), "SECONDS", 600)
    monkeypatch.setattr(module_of("memory-core", "library"), "QUICK_SECONDS", 600)
    monkeypatch.setattr(module_of("memory-core", "note_index"), "BATCH_SECONDS", 600)


@pytest.fixture
def guest():
    return lambda name: {"sender": Sender(id=name), "chat": Chat(channel="test", id=name)}


@pytest.fixture
def group():
    return Chat(channel="test", id="room", kind="group")


@pytest.fixture
def call(claw):
    """Has the model call a tool in a real turn, and gives the result."""

    async def call(running, tool, arguments, **who):
        heard = []
        claw.model.script = [calls(tool, **arguments)]
        with running.host.watch(heard.append):
            await running.ask("?", **who)
        [result] = [progress.result for progress in heard if progress.result]
        return result

    return call


@pytest.fixture
def search(call):
    async def search(running, query, who=None, **arguments):
        result = await call(running, "memory_search", {"query": query} | arguments, **(who or {}))
        assert not result.is_error, result.text
        return result

    return search


@pytest.fixture
def paths(search):
    async def paths(*arguments, **options):
        return [hit["path"] for hit in (await search(*arguments, **options)).details["results"]]

    return paths


@pytest.fixture
def index():
    async def index(running, force=False):
        steps = []
        memory = running.host.service(Memory)
        await memory.index("main", force=force, progress=lambda *step: steps.append(step))
        return steps

    return index


class Topics(Embedder):
    """Provider `topics`: a vector counts the words of each topic, so synonyms meet."""

    TOPICS = ("car|vehicle", "dentist|tooth", "cat|kitten")

    def __init__(self):
        self.texts, self.failure, self.hangs, self.padding = [], None, None, [0.3]
        self.calls = 0

    @hookimpl
    async def lifespan(self):
        yield self

    async def choose(self, wanted):
        ours = wanted.provider == "topics"
        return wanted.model_copy(update={"id": wanted.id or "one"}) if ours else None

    async def embed(self, model, texts, *, query):
        self.calls += 1
        if self.failure:
            raise self.failure
        if self.hangs == ("query" if query else "bulk"):
            await trio.sleep_forever()
        self.texts += [] if query else texts
        counts = [[len(re.findall(topic, text)) for topic in self.TOPICS] for text in texts]
        return [vector + self.padding for vector in counts]

    def saw(self, word):
        return sum(word in text for text in self.texts)


@pytest.fixture
def topics(claw):
    claw.set("memory.search.provider", "topics")
    return Topics()
